"""Telling the files that git wrote from those that someone edited.

`git stash pop` and an editor's save both leave a changed file and an unmoved HEAD. The watcher saw the first
come while git held its index lock. Without a watcher, a file that equals its stashed or committed version,
or that was written just before git's own files, is taken for git's.
"""

import os

from sidecar.repo.git.commands import FileChange
from sidecar.repo.git.head import file_signature
from sidecar.repo.monitor import Monitor
from sidecar.repo.worktree import Worktree
from sidecar.store.locks import in_turns

# git writes one of these just after the files of a merge that it leaves uncommitted.
_MERGE_MARKS = ("MERGE_HEAD", "SQUASH_MSG", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")
_MERGE_WINDOW_NS = 3_000_000_000


class GitWrites:
    def __init__(self, monitor: Monitor) -> None:
        self._scanner = monitor.scanner
        self._stash_seen: object = ()
        self._stash: str | None = None
        self._watched = False
        """Whether a watcher has seen all since the last question."""

    def among(self, worktree: Worktree, files: list[FileChange], seen_from_git: set[str]) -> set[str]:
        watched, self._watched = self._watched and self._scanner.watcher.exact, True
        found = {path for path, _, _ in files if path in seen_from_git}
        unexplained = [file for file in files if file[0] not in found]
        found |= self._stashed(worktree, unexplained, watched)
        if not watched:
            found |= {
                path for path, _, new in in_turns(unexplained) if self._looks_checked_out(worktree, path, new)
            }
        return found

    def _stashed(self, worktree: Worktree, files: list[FileChange], watched: bool) -> set[str]:
        """Files that went into the stash or came out of it. It handles untracked ones outside git's lock."""
        git, common_dir = worktree.git, worktree.place.common_dir
        seen = [file_signature(os.path.join(common_dir, name)) for name in ("logs/refs/stash", "reftable")]
        earlier = self._stash
        if seen != self._stash_seen:
            self._stash = git.find_commit("refs/stash") if any(seen) else None
            self._stash_seen = seen
        if not files or (watched and earlier == self._stash):
            return set()
        held: set[tuple[str, str]] = set()
        for stash in filter(None, {earlier, self._stash}):
            for commit in filter(None, (git.find_commit(stash), git.find_commit(f"{stash}^3"))):
                held.update(git.files(commit).items())
        committed = worktree.head_code.blobs
        return {
            path
            for path, old, new in files
            if ((path, old) in held if new == committed.get(path) else (path, new) in held)
        }

    def _looks_checked_out(self, worktree: Worktree, path: str, blob: str | None) -> bool:
        """With no events to go by: git's own files were written just after this one."""
        place = worktree.place
        written = file_signature(os.path.join(place.root, path))
        if written is None:
            return False
        is_committed = blob == worktree.head_code.blobs.get(path)
        marks = [file_signature(os.path.join(place.git_dir, name)) for name in _MERGE_MARKS]
        if any(mark and 0 <= mark[0] - written[0] < _MERGE_WINDOW_NS for mark in marks):
            return True
        index = file_signature(os.path.join(place.git_dir, "index"))
        return is_committed and index is not None and index[0] >= written[0]
