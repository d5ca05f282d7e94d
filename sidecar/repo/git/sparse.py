"""Sidecar's own files in a sparse checkout that leaves them out. They are read from git's index."""

import os

from sidecar.repo.git.commands import Git
from sidecar.repo.git.head import file_signature
from sidecar.repo.git.objects import Objects


class LeftOut:
    def __init__(self, git: Git, objects: Objects) -> None:
        self._git, self._objects = git, objects
        self._known: tuple[object, dict[str, str]] = (None, {})

    def blobs(self) -> dict[str, str]:
        """By path, under `.sidecar`."""
        if not os.path.exists(os.path.join(self._git.git_dir, "info", "sparse-checkout")):
            return {}
        if self._known[0] != (index := file_signature(os.path.join(self._git.git_dir, "index"))):
            self._known = (index, self._git.sparse_files(".sidecar"))
        return self._known[1]

    def read(self, path: str) -> bytes | None:
        blob = self.blobs().get(path)
        return self._objects.read(blob) if blob else None
