"""Where a worktree's HEAD is, asking git only when the files that hold it have changed."""

import os

from sidecar.repo.discovery import Place, read_line
from sidecar.repo.git.commands import Git

HeadState = tuple[str | None, str | None]
"""The commit and the branch."""


class Head:
    def __init__(self, place: Place, git: Git) -> None:
        self._place = place
        self._git = git
        self._known: tuple[object, HeadState] = (None, (None, None))

    def current(self) -> HeadState:
        """In a rebase the branch is the one being rebased, and with a detached HEAD it is None."""
        signature, known = self._sign(), self._known
        if signature != known[0]:
            # Status 1 is a branch with no commit yet. Any other failure must not pass for that.
            found = self._git.run("rev-parse", "--verify", "--quiet", "HEAD^{commit}", ok=(0, 1))
            known = self._known = (signature, (found.decode().strip() or None, self._branch()))
        return known[1]

    def may_differ_from(self, state: HeadState) -> bool:
        """It does not ask git, so it neither waits nor fails."""
        return self._known != (self._sign(), state)

    def _branch(self) -> str | None:
        ref = read_line(os.path.join(self._place.git_dir, "HEAD")).removeprefix("ref: ")
        if ref == "refs/heads/.invalid":  # the reftable format keeps HEAD elsewhere
            ref = self._git.line("symbolic-ref", "--quiet", "HEAD") or ""
        ref = ref if ref.startswith("refs/") else self._rebased()
        name = os.fsencode(ref.removeprefix("refs/heads/")).decode(errors="replace")
        return name if ref.startswith("refs/") and self._place.has_git else None

    def _rebased(self) -> str:
        folders = ("rebase-merge", "rebase-apply")
        return "".join(read_line(os.path.join(self._place.git_dir, name, "head-name")) for name in folders)

    def _sign(self) -> object:
        git_dir, common_dir = self._place.git_dir, self._place.common_dir
        head = read_line(os.path.join(git_dir, "HEAD"))
        return (
            head,
            read_line(os.path.join(common_dir, head[5:])) if head.startswith("ref: ") else self._rebased(),
            file_signature(os.path.join(common_dir, "packed-refs")),
            file_signature(os.path.join(common_dir, "reftable", "tables.list")),
            file_signature(os.path.join(git_dir, "reftable", "tables.list")),
        )


def file_signature(path: str, *, through_link: bool = False) -> tuple[int, int, int, int] | None:
    try:
        status = os.stat(path, follow_symlinks=through_link)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
