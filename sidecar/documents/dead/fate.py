"""What a symbol, file or folder became, and in which commits.

`follow` decides every rename and move. It would parse each version of the file on the way, though, and a
document may be years old. So git is asked for the commit in which the id left its file, and `follow` takes
that one step.
"""

import re
from collections import Counter
from posixpath import basename, splitext
from typing import NamedTuple

from sidecar.history.follow import Follower, follow_directly
from sidecar.repo.cache import Cache
from sidecar.repo.snapshot import Snapshot
from sidecar.repo.worktree import Worktree
from sidecar.syntax.ids import SymbolId

_MOST_STEPS = 20
_FILES_SAMPLED = 5


class Step(NamedTuple):
    id: str | None
    """None once it is removed."""
    commit: str | None
    """None for a change that is not committed."""
    is_changed: bool = False
    """A symbol's code changed with its id."""


class Fates:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._committed: Cache[object, list[Step]] = Cache(20_000)

    def of(self, worktree: Worktree, code: Snapshot, symbol: str, start: str) -> list[Step]:
        """Each change of its id from the commit `start`, which has it, to `code`."""
        key = (worktree.head, symbol, start, worktree.repository.gaps_stamp(), worktree.settings.history)
        if (steps := self._committed.get(key)) is None:
            steps = self._committed.put(key, self._up_to_head(worktree, symbol, start))
        if (last := steps[-1].id if steps else symbol) is None:
            return steps
        now = follow_directly(last, worktree.head_code, code)
        return steps if now == last else [*steps, _step(last, now, None, worktree.head_code, code)]

    def of_folder(self, worktree: Worktree, code: Snapshot, folder: str, start: str) -> Step:
        """It went where most of the files went that it had last."""
        before: str | None = worktree.head
        commit = None
        if not worktree.head_code.paths_under(folder):
            changes = worktree.git.changes_to(start, worktree.head or start, folder)
            commit, before = next(
                (each for each in changes if not worktree.code_at(each[0]).paths_under(folder)),
                (worktree.head, start),
            )
        files = worktree.code_at(before).paths_under(folder)
        sample = files[:: len(files) // _FILES_SAMPLED + 1]
        homes: Counter[str] = Counter()
        for file in sample:
            steps = self.of(worktree, code, file, before or start)
            if steps and (now := steps[-1].id) and now.endswith(inside := file[len(folder) :]):
                homes[now.removesuffix(inside) + "/"] += 1
        for home, count in homes.most_common(1):
            # Files that join a larger folder do not make it the old one's successor.
            if 2 * count > len(sample) and not worktree.code_at(before).paths_under(home[:-1]):
                return Step(home, commit)
        return Step(None, commit)

    def _up_to_head(self, worktree: Worktree, symbol: str, start: str) -> list[Step]:
        steps: list[Step] = []
        while worktree.head and len(steps) < _MOST_STEPS and not _has(worktree.head_code, symbol):
            commit, parent = _leaving(worktree, symbol, start) or (worktree.head, start)
            followed = self._follower.follow(worktree, symbol, parent, commit)
            if followed.exists and followed.symbol == symbol:  # its file can no longer be read
                break
            now = followed.symbol if followed.exists else None
            steps.append(_step(symbol, now, commit, _code(worktree, parent), _code(worktree, commit)))
            if steps[-1].id is None:
                break
            symbol, start = followed.symbol, commit
        return steps


def _code(worktree: Worktree, commit: str) -> Snapshot:
    return worktree.repository.lazy_code_at(commit, worktree.settings)


def _step(was: str, now: str | None, commit: str | None, before: Snapshot, after: Snapshot) -> Step:
    if now is None or _was_split(was, now, before, after):
        return Step(None, commit)
    old, new = (before.find(was), after.find(now)) if SymbolId.parse(was).key else (None, None)
    return Step(now, commit, bool(old and new and old.symbol.fingerprint.body != new.symbol.fingerprint.body))


def _was_split(was: str, now: str, before: Snapshot, after: Snapshot) -> bool:
    """A file's history goes on in its largest part, but a document that meant the whole does not mean that.

    `cli.rs` may become `cli/mod.rs`, whatever is left in it.
    """
    if SymbolId.parse(was).key or basename(was) == basename(now) or now.startswith(f"{splitext(was)[0]}/"):
        return False
    return 2 * len(after.text(now) or "") < len(before.text(was) or "")


def _has(code: Snapshot, symbol: str) -> bool:
    return symbol in code.blobs or code.find(symbol) is not None


def _leaving(worktree: Worktree, symbol: str, start: str) -> tuple[str, str] | None:
    """The latest commit that lacks the id while its parent has it, and that parent."""
    own, head = SymbolId.parse(symbol), worktree.head or start
    pattern = "|".join(word for word in own.words if re.fullmatch(r"\w+", word)) or None
    for in_merges in (False, True):
        for commit, parent in worktree.git.changes_to(start, head, own.path, pattern, in_merges=in_merges):
            if not _has(_code(worktree, commit), symbol) and _has(_code(worktree, parent), symbol):
                return commit, parent
    return None
