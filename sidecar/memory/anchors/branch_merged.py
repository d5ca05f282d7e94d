"""Whether the change that a local note was written on has reached this worktree.

A note written on `topic` about a function as `topic` left it is not stale on `main`, where the function is
still the old one: it is `elsewhere`. It has arrived once `main` has had that code, by a merge, a squash or a
cherry-pick. From then on a difference is a real change.
"""

from sidecar.api.memory_checks import Version
from sidecar.history.follow import Follower
from sidecar.memory.anchors.code_versions import CodeVersions, Found
from sidecar.memory.freshness.rules import matches
from sidecar.repo.cache import Cache
from sidecar.repo.worktree import Worktree
from sidecar.syntax.ids import is_folder, path_of


class BranchMerged:
    def __init__(self, follower: Follower, code_versions: CodeVersions) -> None:
        self._merge_base = follower.merge_base
        self._code_versions = code_versions
        self._answers: Cache[object, bool] = Cache(20_000)
        self._tips: dict[str, str | None] = {}

    def has_arrived(self, here: Worktree, versions: tuple[Version, ...], current: str) -> bool:
        if any(
            v.worktree is None or (v.branch and (v.worktree, v.branch) == (here.key, here.branch))
            for v in versions
        ):
            return True
        state = (current, here.head, here.code.blobs.get(path_of(current)), here.repository.fetch_stamp())
        for version in versions:
            key = (version, tip := self._tip(version.branch), state)
            known = self._answers.get(key)
            if self._answers.put(key, self._is_here(here, version, current, tip)) if known is None else known:
                return True
        return False

    def has_any_branch_moved(self) -> bool:
        """Of those that an answer has depended on."""
        return any([tip != self._tip(branch) for branch, tip in list(self._tips.items())])  # noqa: C419

    def _tip(self, branch: str | None) -> str | None:
        if branch is None:
            return None
        tip = self._tips[branch] = self._code_versions.repository.contents.objects.find(
            f"refs/heads/{branch}"
        )
        return tip

    def _is_here(self, here: Worktree, version: Version, current: str, tip: str | None) -> bool:
        """`tip` is where the version's branch is now, if it still exists."""
        code_versions = self._code_versions
        if version.commit is None or here.head is None:
            return version.worktree == here.key
        base = self._merge_base(version.commit, here.head)
        if is_folder(version.symbol):
            code = code_versions.code_at(here, base)
            return code is not None and code_versions.folder_blob(code, version.symbol) == version.blob
        symbols = (version.symbol, current)
        at_base = code_versions.in_commit(base, *symbols)
        if at_base and matches(version, at_base.anchored):
            return True
        if not version.body:
            return base == version.commit
        # A squash, a rebase or a cherry-pick brings the same code in another commit.
        if any(
            found and matches(version, found.anchored)
            for _, found in code_versions.past(here, *symbols, since=base)
        ):
            return True
        at_head = _state(code_versions.in_commit(here.head, *symbols))
        on_disk = _state(code_versions.find(here.code, current))
        if on_disk == at_head == _state(at_base):
            return False
        # The code may have been changed again before it was committed or merged.
        if tip in (None, version.commit) and base == version.commit:
            return version.worktree == here.key or (tip is None and at_head != _state(at_base))
        if at_head == _state(at_base):
            return False
        return (
            tip is None
            or self._merge_base(tip, here.head) == tip
            or _state(code_versions.in_commit(tip, *symbols)) == at_head
        )


def _state(found: Found | None) -> tuple[str, str, str] | None:
    return found.anchored.state if found else None
