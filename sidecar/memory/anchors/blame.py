"""Who last changed anchored code, and when."""

from itertools import islice, pairwise
from typing import NamedTuple

from sidecar.api.history import ChangeKind, WrittenBy
from sidecar.api.operation import Actor
from sidecar.api.times import format_time
from sidecar.history.service import History
from sidecar.history.store.rows import UNCOMMITTED_ID, bits
from sidecar.memory.anchors.code_versions import CodeVersions, Found
from sidecar.repo.cache import Cache
from sidecar.repo.call import Call
from sidecar.repo.targets import Target
from sidecar.syntax.ids import is_folder, path_of, symbol_id

_MEANING: tuple[ChangeKind, ...] = ("signature", "body", "added", "removed")
_COMMITS_READ = 15


class LastEdit(NamedTuple):
    actor: Actor
    time: str
    episode: str
    symbol: str
    """Its id at the time."""


class Blame:
    def __init__(self, history: History, code_versions: CodeVersions) -> None:
        self._history = history
        self._code_versions = code_versions
        self._committed: Cache[object, tuple[LastEdit | None]] = Cache(20_000)

    def last_edit(
        self, call: Call, symbol: str, recorded: str, *, signature_only: bool, patient: bool
    ) -> LastEdit | None:
        """Where history cannot say, a `patient` caller waits for the file's last commits to be read."""
        worktree = call.worktree
        is_indexed = self._history.is_indexed(worktree)
        blob = worktree.version if is_folder(symbol) else worktree.code.blobs.get(path_of(symbol))
        key = (symbol, recorded, blob, worktree.head, signature_only, is_indexed)
        if known := self._committed.get(key):
            return known[0]
        edit = (
            self._latest(call, symbol, _MEANING)
            if is_folder(symbol)
            else self._edit(call, symbol, recorded, signature_only, is_indexed, patient)
        )
        if (edit.episode != UNCOMMITTED_ID) if edit else patient:  # a save may yet be credited to someone
            self._committed.put(key, (edit,))
        return edit

    def writer(self, call: Call, edit: LastEdit, *, signature_only: bool) -> WrittenBy:
        kinds = bits(_MEANING[:1] if signature_only else _MEANING)
        authorship = self._history.authorship
        return authorship.of_last_edit(call, edit.episode, edit.actor, Target.of(edit.symbol), kinds)

    def _edit(
        self, call: Call, symbol: str, recorded: str, signature_only: bool, is_indexed: bool, patient: bool
    ) -> LastEdit | None:
        worktree, code_versions = call.worktree, self._code_versions
        now = code_versions.find(worktree.code, symbol)
        committed = code_versions.find(worktree.head_code, symbol) or code_versions.find(
            worktree.head_code, recorded
        )
        has_members = bool(now and now.symbol.key and now.anchored.inside and not signature_only)
        is_uncommitted = _state(now, signature_only) != _state(committed, signature_only)
        if is_uncommitted or (is_indexed and not has_members):
            asked = path_of(symbol) if has_members else symbol
            kinds = _MEANING[:1] if signature_only else _MEANING
            if edit := self._latest(call, asked, kinds):
                return edit._replace(symbol=symbol) if has_members else edit
        if is_uncommitted or not patient:
            return None
        for (commit, after), (_, before) in pairwise(
            islice(code_versions.past(worktree, symbol, recorded), _COMMITS_READ)
        ):
            if _state(after, signature_only) != _state(before, signature_only):
                then = symbol_id(found.file.path, found.symbol.key) if (found := after or before) else symbol
                return LastEdit(Actor("person", commit.author), format_time(commit.time), commit.commit, then)
        return None

    def _latest(self, call: Call, symbol: str, kinds: tuple[ChangeKind, ...]) -> LastEdit | None:
        events = (
            self._history.timeline(call, Target.of(symbol), 1, kinds)
            if call.worktree.repository.lasting
            else []
        )
        return next((LastEdit(e.actor, e.reference_time, e.episode_id, e.symbol) for e in events), None)


def _state(found: Found | None, signature_only: bool) -> tuple[str, ...] | None:
    return found.anchored.state[: 1 if signature_only else None] if found else None
