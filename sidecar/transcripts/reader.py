"""From logs to this repository's turns. It touches nothing shared, so it runs without the daemon's lock."""

import copy
import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import BinaryIO

from sidecar.api.errors import has_controls
from sidecar.api.transcripts import Role, Source
from sidecar.hosts.claude_code import transcript as claude_code
from sidecar.hosts.codex import transcript as codex
from sidecar.hosts.records import Edit, Record
from sidecar.transcripts.cursor import Cursor, check_of, read_lines

_HOSTS: dict[Source, ModuleType] = {"claude_code": claude_code, "codex": codex}
_MAX_EDITS = 200
_KEPT_CHARACTERS = 64_000
# Claude Code keeps its worktrees here, and removes them when their work is done.
_GONE_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+/")


@dataclass
class Spoken:
    """A turn before redaction."""

    source: Source
    session: str
    role: Role
    text: str
    is_cut: bool
    line: int
    digest: int
    """The same wherever a copy of this turn appears: in a resumed, archived or rewritten log."""
    edits: list[Edit]


@dataclass
class ScanStep:
    """Once `turn` is dealt with, reading may go on from `cursor`."""

    log: str
    cursor: Cursor
    turn: Spoken | None
    bad_lines: int
    is_ours: bool


def read_logs(
    environment: Mapping[str, str], cursors: Mapping[str, Cursor], root_of: Callable[[str], str | None]
) -> Iterator[ScanStep]:
    """Oldest log first. `root_of` gives the worktree that holds a folder, if it is this repository's."""
    home = environment.get("HOME") or os.path.expanduser("~")
    logs = []
    for source, host in _HOSTS.items():
        for path in host.find_logs(environment, home):
            with suppress(OSError):
                status, key = path.stat(), log_key(path)
                if stat.S_ISREG(status.st_mode) and not (key in cursors and cursors[key].has_drained(status)):
                    logs.append((status.st_mtime_ns, path, source))
    for _, path, source in sorted(logs):
        with suppress(OSError), path.open("rb", buffering=256 * 1024) as file:
            yield from _Log(source, path, file, cursors.get(log_key(path)), root_of).steps()


def log_key(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


class _Log:
    """An edit belongs to what the assistant said just before it, or else to what it says next.

    user, "I will round it", edit, "Done"  ->  the edit belongs to "I will round it"
    user, edit, "Done"                     ->  it belongs to "Done"
    """

    def __init__(
        self,
        source: Source,
        path: Path,
        file: BinaryIO,
        stored: Cursor | None,
        root_of: Callable[[str], str | None],
    ) -> None:
        self._source: Source = source
        self._path, self._file, self._root_of = path, file, root_of
        self._status = os.fstat(file.fileno())
        self._cursor = copy.copy(stored) if stored and stored.continues(file, self._status) else Cursor()
        self._cursor.inode, self._cursor.drained = self._status.st_ino, None
        self._edits = [Edit(path) for path in self._cursor.unclaimed]
        self._held: Spoken | None = None
        self._bad_lines = 0
        self._is_ours = False

    def steps(self) -> Iterator[ScanStep]:
        read_record, cursor = _HOSTS[self._source].read_record, self._cursor
        for raw in read_lines(self._file, cursor):
            if raw is None:
                self._bad_lines += 1
                continue
            record: Record | None = read_record(raw, cursor, self._path)
            if record is None or not self._root_of(cursor.cwd):
                continue
            self._is_ours = True
            if record.text:
                if self._held:
                    yield self._step()
                if record.role == "user":
                    self._edits = []
                self._held = self._spoken(record)
            self._note_edits(record)
        cursor.drained = (self._status.st_size, self._status.st_mtime_ns)
        yield self._step()

    def _note_edits(self, record: Record) -> None:
        if record.failed_calls:
            self._edits = [edit for edit in self._edits if edit.call not in record.failed_calls]
        for edit in record.edits[: _MAX_EDITS - len(self._edits)]:
            with suppress(ValueError):  # a path with a null byte
                absolute = os.path.realpath(os.path.join(self._cursor.cwd, edit.path[:4096]))
                root = self._root_of(os.path.dirname(absolute))
                if root and not has_controls(relative := os.path.relpath(absolute, root)):
                    self._edits.append(
                        edit._replace(path=_GONE_WORKTREE.sub("", relative.replace(os.sep, "/")))
                    )

    def _spoken(self, record: Record) -> Spoken:
        session, line = self._cursor.session[:200], self._cursor.lines + 1
        identity = "\0".join((record.uuid or f"{session}:{line}", record.role, record.text))
        digest = int.from_bytes(hashlib.blake2b(identity.encode(), digest_size=8).digest(), signed=True)
        is_cut = len(record.text) > _KEPT_CHARACTERS
        # Cut between words: half a secret would no longer look like one.
        text = record.text[:_KEPT_CHARACTERS].rsplit(None, 1)[0] if is_cut else record.text
        return Spoken(self._source, session, record.role, text, is_cut, line, digest, [])

    def _step(self) -> ScanStep:
        turn, self._held = self._held, None
        if turn and turn.role == "assistant":
            turn.edits, self._edits = self._edits, []
        cursor = copy.copy(self._cursor)
        cursor.check = check_of(self._file, cursor.offset)
        cursor.unclaimed = tuple(dict.fromkeys(edit.path for edit in self._edits))
        # Bad lines in another repository's log are not reported.
        is_ours = self._is_ours or bool(self._root_of(cursor.cwd))
        bad_lines, self._bad_lines = self._bad_lines * is_ours, 0
        return ScanStep(log_key(self._path), cursor, turn, bad_lines, is_ours)
