"""Whether the change that a local note was written on has reached this worktree."""

from sidecar.api.memory_checks import Version
from sidecar.memory.anchors.code_versions import CodeVersions, Found
from sidecar.memory.freshness.rules import matches
from sidecar.repo.cache import Cache
from sidecar.repo.worktree import Worktree
from sidecar.syntax.ids import is_folder


class BranchMerged:
    def __init__(self, worktree: Worktree, code_versions: CodeVersions) -> None:
        self._worktree = worktree
        self._code_versions = code_versions
        self._bases: Cache[tuple[str, str], tuple[str | None]] = Cache(2000)

    def has_arrived(self, versions: tuple[Version, ...], current: str) -> bool:
        here = self._worktree
        if any(
            v.worktree is None or (v.branch and (v.worktree, v.branch) == (here.key, here.branch))
            for v in versions
        ):
            return True
        return not versions or any(self._is_here(version, current) for version in versions)

    def _is_here(self, version: Version, current: str) -> bool:
        here, code_versions = self._worktree, self._code_versions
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
        tip = here.git.find_commit(f"refs/heads/{version.branch}") if version.branch else None
        if tip in (None, version.commit) and base == version.commit:
            return version.worktree == here.key or (tip is None and at_head != _state(at_base))
        if at_head == _state(at_base):
            return False
        return (
            tip is None
            or self._merge_base(tip, here.head) == tip
            or _state(code_versions.in_commit(tip, *symbols)) == at_head
        )

    def _merge_base(self, commit: str, head: str) -> str | None:
        known = self._bases.get((commit, head))
        if known is None:
            known = self._bases.put(
                (commit, head), (head if commit == head else self._worktree.git.merge_base(commit, head),)
            )
        return known[0]


def _state(found: Found | None) -> tuple[str, str, str] | None:
    return found.anchored.state if found else None
