"""The code from which a party's work started: HEAD, less the commits made in its worktree since."""

from collections.abc import Collection, Iterable
from itertools import pairwise, takewhile

from sidecar.fleet.work.claims import Changes
from sidecar.repo.cache import Cache
from sidecar.repo.compare import compare
from sidecar.repo.snapshot import Snapshot, versions
from sidecar.repo.worktree import Worktree
from sidecar.syntax.model import Pair

_MOST_MOVES = 500
_MADE_HERE = ("commit:", "commit (amend):", "commit (initial):", "cherry-pick:", "revert:")


class WorkBases:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._known: Cache[object, tuple[Snapshot, set[str] | None]] = Cache(60_000)

    def start(self, worktree: Worktree, base: str | None) -> Snapshot:
        return self._start(worktree, base)[0]

    def work_since(
        self, worktree: Worktree, base: str | None, code: Snapshot, paths: Collection[str]
    ) -> list[Pair]:
        """How `code` differs from the starting code in `paths`, by work done here."""
        start, committed = self._start(worktree, base)
        pairs = self._changes.pairs(start, code, paths)
        if committed is None:
            return pairs
        own = committed | _ids(self._changes.pairs(worktree.head_code, code, paths))
        return [pair for pair in pairs if not own.isdisjoint(_ids([pair]))]

    def _start(self, worktree: Worktree, base: str | None) -> tuple[Snapshot, set[str] | None]:
        """With it, if commits also came from elsewhere, the symbols that the ones made here changed."""
        if base == worktree.head:
            return worktree.head_code, None
        key = (worktree.key, base, worktree.head, worktree.settings.history.exclude)
        known = self._known.get(key)
        if known is None:
            known = self._from_reflog(worktree, base)
            self._known.put(key, known, len(known[0].blobs) + 100)
        return known

    def _from_reflog(self, worktree: Worktree, base: str | None) -> tuple[Snapshot, set[str] | None]:
        log = worktree.git.reflog(_MOST_MOVES)
        moves: list[tuple[str | None, str]] = list(takewhile(lambda move: move[0] != base, log))
        if not log:
            moved_on = base is None or (
                worktree.head and worktree.git.merge_base(base, worktree.head) == base
            )
            return worktree.code_at(base if moved_on else worktree.head), None
        steps = pairwise([(base, ""), *reversed(moves)])
        own = [
            (commit, parent)
            for (parent, _), (commit, cause) in steps
            if commit and cause.startswith(_MADE_HERE)
        ]
        blobs: dict[str, str | None] = dict(worktree.head_code.blobs)
        committed: set[str] = set()
        sources = worktree.repository.sources
        for files in reversed(worktree.git.parent_differences(own) if own else []):
            kept = [file for file in files if not worktree.is_excluded(file[0])]
            blobs |= {path: old for path, old, _ in kept}
            if len(own) < len(moves):
                committed |= _ids(compare(*versions(sources, kept)))
        start = Snapshot(sources, {path: blob for path, blob in blobs.items() if blob})
        return start, committed if len(own) < len(moves) else None


def _ids(pairs: Iterable[Pair]) -> set[str]:
    return {end.id for pair in pairs for end in (pair.old, pair.new) if end}
