"""The files under one ref of a scratch repository: a flat tree, read within limits and written whole."""

import re
from collections.abc import Mapping

from sidecar.api.errors import SidecarError, quoted
from sidecar.api.sync import SyncNotice
from sidecar.repo.git.commands import Git
from sidecar.store.locks import in_turns

MAX_FILE_BYTES = 4 * 2**20
MAX_FILES = 20_000
MAX_TREE_BYTES = 100 * 2**20

_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}\.json")


class Tree:
    def __init__(self, git: Git, ref: str) -> None:
        self.ref = ref
        self.ignored: list[SyncNotice] = []
        self._git = git
        self._tip = git.find_commit(ref)
        self.files = self._read(self._tip) if self._tip else {}

    def ignore(self, name: str, reason: str) -> None:
        self.ignored.append(SyncNotice(quoted(name, 80), reason))

    def _read(self, commit: str) -> dict[str, bytes]:
        entries = self._git.run("ls-tree", "-z", "--long", commit).split(b"\0")[:-1]
        self._check_size(len(entries), 0)
        blobs: dict[str, tuple[str, int]] = {}
        for entry in in_turns(entries):
            fields, _, name = entry.decode(errors="replace").partition("\t")
            mode, _, blob, size = fields.split()
            if not (mode.startswith("100") and size.isdecimal() and _NAME.fullmatch(name)):
                self.ignore(name, "is not a file of Sidecar's")
            elif int(size) > MAX_FILE_BYTES:
                self.ignore(name, f"is larger than {MAX_FILE_BYTES // 2**20} MB")
            else:
                blobs[name] = blob, int(size)
        self._check_size(len(blobs), sum(size for _, size in blobs.values()))
        asked = "".join(f"{blob}\n" for blob, _ in blobs.values()).encode()
        output, files, end = self._git.run("cat-file", "--batch", stdin=asked), {}, -1
        for name, (_, length) in blobs.items():
            start = output.index(b"\n", end + 1) + 1
            files[name] = output[start : (end := start + length)]
        return files

    def _check_size(self, files: int, size: int) -> None:
        if files > MAX_FILES or size > MAX_TREE_BYTES:
            raise SidecarError(
                "TOO_LARGE",
                f"{self.ref} can hold {MAX_FILES:,} files and {MAX_TREE_BYTES // 2**20} MB at most.",
                "Sync under another name with --as, or delete that ref on the remote.",
            )

    def commit(self, files: Mapping[str, bytes], seconds: int) -> None:
        """On top of what was fetched. It holds these files and no others."""
        self._check_size(len(files), sum(map(len, files.values())))
        header = f"commit {self.ref}\ncommitter Sidecar <> {seconds} +0000\ndata 5\nSync\n"
        parent = f"from {self._tip}\n" if self._tip else ""
        entries = (
            b"M 100644 inline %b\ndata %d\n%b\n" % (name.encode(), len(data), data)
            for name, data in files.items()
        )
        self._git.run(
            "fast-import", "--quiet", stdin=f"{header}{parent}deleteall\n".encode() + b"".join(entries)
        )
