"""Who last changed anchored code, and when."""

from itertools import islice, pairwise
from typing import NamedTuple

from sidecar.api.history import ChangeKind
from sidecar.api.operation import Actor
from sidecar.api.times import format_time
from sidecar.history.query.uncommitted import UNCOMMITTED_ID
from sidecar.history.service import History
from sidecar.memory.anchors.code_versions import CodeVersions, Found
from sidecar.repo.cache import Cache
from sidecar.repo.targets import Target
from sidecar.repo.worktree import Worktree
from sidecar.syntax.ids import is_folder, path_of

_MEANING: tuple[ChangeKind, ...] = ("signature", "body", "added", "removed")
_COMMITS_READ = 15


class LastEdit(NamedTuple):
    actor: Actor
    time: str
    episode: str


class Blame:
    def __init__(self, worktree: Worktree, history: History, code_versions: CodeVersions) -> None:
        self._worktree = worktree
        self._history = history
        self._code_versions = code_versions
        self._committed: Cache[object, tuple[LastEdit | None]] = Cache(20_000)

    def last_edit(
        self, symbol: str, recorded: str, *, signature_only: bool, patient: bool
    ) -> LastEdit | None:
        """Where history cannot say, a `patient` caller waits for the file's last commits to be read."""
        worktree = self._worktree
        is_indexed = worktree.repository.lasting and self._history.progress().complete
        blob = worktree.version if is_folder(symbol) else worktree.code.blobs.get(path_of(symbol))
        key = (symbol, recorded, blob, worktree.head, signature_only, is_indexed)
        if known := self._committed.get(key):
            return known[0]
        edit = (
            self._folder_edit(symbol)
            if is_folder(symbol)
            else self._edit(symbol, recorded, signature_only, is_indexed, patient)
        )
        if (edit.episode != UNCOMMITTED_ID) if edit else patient:  # a save may yet be credited to someone
            self._committed.put(key, (edit,))
        return edit

    def _edit(
        self, symbol: str, recorded: str, signature_only: bool, is_indexed: bool, patient: bool
    ) -> LastEdit | None:
        worktree, code_versions = self._worktree, self._code_versions
        now = code_versions.find(worktree.code, symbol)
        committed = code_versions.find(worktree.head_code, symbol) or code_versions.find(
            worktree.head_code, recorded
        )
        has_members = bool(now and now.symbol.key and now.anchored.inside and not signature_only)
        is_uncommitted = _state(now, signature_only) != _state(committed, signature_only)
        if is_uncommitted or (is_indexed and not has_members):
            asked = path_of(symbol) if has_members else symbol
            kinds = _MEANING[:1] if signature_only else _MEANING
            if worktree.repository.lasting and (event := self._history.last_edit(worktree, asked, kinds)):
                return LastEdit(event.actor, event.reference_time, event.episode_id)
        if is_uncommitted or not patient:
            return None
        for (commit, after), (_, before) in pairwise(
            islice(code_versions.past(worktree, symbol, recorded), _COMMITS_READ)
        ):
            if _state(after, signature_only) != _state(before, signature_only):
                return LastEdit(commit.author, format_time(commit.time), commit.id)
        return None

    def _folder_edit(self, folder: str) -> LastEdit | None:
        if not self._worktree.repository.lasting:
            return None
        events = self._history.timeline(
            self._worktree, Target("folder", "" if folder == "./" else folder[:-1]), 20
        )
        event = next((event for event in events if set(event.changes) & set(_MEANING)), None)
        return LastEdit(event.actor, event.reference_time, event.episode_id) if event else None


def _state(found: Found | None, signature_only: bool) -> tuple[str, ...] | None:
    return found.anchored.state[: 1 if signature_only else None] if found else None
