"""`scan_sessions`. Only cursors and digests are stored, never what was said."""

import os
from collections.abc import Generator
from contextlib import closing
from functools import lru_cache
from itertools import islice
from typing import Any

from sidecar.api.errors import SidecarError
from sidecar.api.transcripts import SCAN_SESSIONS, Scan, ScanParams, Turn
from sidecar.hosts.records import Edit
from sidecar.repo.call import Call, Handler, Service
from sidecar.repo.discovery import locate_known
from sidecar.repo.repository import Repository
from sidecar.repo.settings import REPOSITORY_SETTINGS
from sidecar.repo.snapshot import Snapshot
from sidecar.store.locks import unlocked
from sidecar.syntax.ids import symbol_id
from sidecar.text.secrets import redact
from sidecar.transcripts.progress import Progress
from sidecar.transcripts.reader import ScanStep, Spoken, read_logs, turn_ref
from sidecar.transcripts.unread import UnreadTurns

MAX_TURN_CHARACTERS = 16_000
_DEFAULT_TURNS = 100
_DEFAULT_CHARACTERS = 60_000  # within what hosts take from one tool call
_BATCH = 128
_PATIENCE_SECONDS = 600


class Transcripts(Service):
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._progress = Progress(repository.database)
        self._unread_turns = UnreadTurns(repository, self._progress)
        self._is_scanning = False

    def handlers(self) -> list[Handler[Any, Any]]:
        return [Handler(SCAN_SESSIONS, self._scan)]

    def count_unread(self, call: Call) -> int | None:
        if not call.settings.mcp.allow_scan_sessions:
            return None
        return self._unread_turns.count(call.caller.environment, lru_cache(1024)(self.root_of))

    def _scan(self, call: Call, params: ScanParams) -> Scan:
        if not call.settings.mcp.allow_scan_sessions:
            raise self.refusal(call)
        # Two scans at once would read from the same cursors, and both return each turn.
        if not self._repository.lock.wait_until(lambda: not self._is_scanning, _PATIENCE_SECONDS):
            raise SidecarError("UNAVAILABLE", "Another scan is still running.", "Try again later.")
        self._is_scanning = True
        try:
            steps, more = self._read(call, params)
            spoken = [step.turn for step in steps if step.turn]
            with unlocked():
                texts = [redact(turn.text) for turn in spoken]
            turns = [as_turn(turn, text, call.code) for turn, text in zip(spoken, texts, strict=True)]
            if not params.peek:
                self._progress.advance(steps)
        finally:
            self._is_scanning = False
        ours = [step for step in steps if step.is_ours]
        return Scan(
            turns=turns,
            sessions_scanned=len({step.log for step in ours}),
            turns_returned=len(spoken),
            cursor_advanced=bool(ours) and not params.peek,
            bad_lines=sum(step.bad_lines for step in steps),
            more=more,
        )

    def _read(self, call: Call, params: ScanParams) -> tuple[list[ScanStep], bool]:
        """The steps that fit in one reply, and whether a turn is left over."""
        steps: list[ScanStep] = []
        turns = characters = 0
        with closing(self._unread(call)) as unread:
            for step in unread:
                if step.turn:
                    turns += 1
                    characters += min(len(step.turn.text), MAX_TURN_CHARACTERS)
                    is_long = params.max_turns is None and characters > _DEFAULT_CHARACTERS
                    if is_long or turns > (params.max_turns or _DEFAULT_TURNS):
                        return steps, True
                elif steps and steps[-1].log == step.log and not steps[-1].turn:
                    step.bad_lines += steps.pop().bad_lines
                steps.append(step)
        return steps, False

    def _unread(self, call: Call) -> Generator[ScanStep, None, None]:
        """Steps, with the turns that were returned before taken out."""
        steps = read_logs(call.caller.environment, self._progress.cursors(), lru_cache(1024)(self.root_of))
        seen: set[int] = set()
        while True:
            with unlocked():
                batch = list(islice(steps, _BATCH))
            if not batch:
                return
            seen |= self._progress.returned(each for step in batch if step.turn for each in step.turn.digests)
            for step in batch:
                if step.turn and seen.isdisjoint(step.turn.digests):
                    seen.update(step.turn.digests)
                else:
                    step.turn = None
                yield step

    def root_of(self, folder: str) -> str | None:
        try:
            place = locate_known(folder[:4096], self._repository.home) if os.path.isabs(folder) else None
        except (SidecarError, OSError, ValueError):
            return None
        return place.root if place and place.store == self._repository.place.store else None

    def refusal(self, call: Call) -> SidecarError:
        message = "Scanning agents' transcripts is off."
        if "mcp.allow_scan_sessions" in call.monitor.settings_files.overruled:
            message += f" {REPOSITORY_SETTINGS} cannot turn it on, because git tracks that file."
        settings = self._repository.user_settings
        hint = f"The user can set `allow_scan_sessions = true` under `[mcp]` in {settings}."
        return SidecarError("SCAN_DISABLED", message, hint)


def as_turn(spoken: Spoken, redacted: str, code: Snapshot) -> Turn:
    return Turn(
        source=spoken.source,
        session_id=spoken.session,
        role=spoken.role,
        text=redacted[:MAX_TURN_CHARACTERS],
        line=spoken.line,
        source_ref=turn_ref(spoken),
        touched=list(dict.fromkeys(edit.path for edit in spoken.edits)),
        touched_symbols=list(dict.fromkeys(filter(None, (_symbol_of(edit, code) for edit in spoken.edits)))),
        truncated=spoken.is_cut or len(redacted) > MAX_TURN_CHARACTERS,
    )


def _symbol_of(edit: Edit, code: Snapshot) -> str | None:
    text = code.text(edit.path) if edit.sample else None
    if text is None or text.count(edit.sample) != 1 or not (outline := code.outline(edit.path)):
        return None
    key = outline.at_line(text.count("\n", 0, text.index(edit.sample)) + 1).key
    return symbol_id(edit.path, key) if key else None
