"""Reading git's objects through one long-lived `git cat-file`."""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from sidecar.repo.cache import cached_property
from sidecar.repo.git.commands import Git
from sidecar.store.locks import Mutex, unlocked
from sidecar.text.encoding import MAX_FILE_BYTES

_NOT_TEXT = b"\0"
_OFFLINE_SETTINGS = "[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = {}\n"


class Objects:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._in_use = Mutex()

    @cached_property
    def _offline(self) -> Git | None:
        """For a partial clone, a repository that shares its objects and has no remote to fetch from.

        Before 2.44, git tries to fetch each object that is missing and then dies, which takes 100 ms.
        """
        objects = Path(self._git.git_dir, "objects")
        if not any(objects.glob("pack/*.promisor")):
            return None
        folder, algorithm = objects.with_name("sidecar") / "offline", self._git.object_format()
        with suppress(OSError):
            if not (folder / "HEAD").exists():
                folder.parent.mkdir(mode=0o700, exist_ok=True)
                (folder / "refs").mkdir(parents=True, exist_ok=True)
                (folder / "config").write_text(_OFFLINE_SETTINGS.format(algorithm))
                (folder / "HEAD").write_text("ref: refs/heads/none\n")
            return Git(str(folder), None, {**self._git.environment, "GIT_OBJECT_DIRECTORY": str(objects)})
        return None

    def read(self, blob: str) -> bytes | None:
        """None if the clone lacks it. One that is larger than a file may be reads as binary."""
        with self._in_use, unlocked():
            header = self._ask("--batch", blob)
            if header is None:
                return None
            size, output = int(header[2]), self._processes["--batch"].stdout
            data = output.read(size + 1) if output and size <= MAX_FILE_BYTES else b""
            if len(data) > size:
                return data[:-1]
            self._end("--batch")  # restarting git beats reading a huge object
            return _NOT_TEXT if size > MAX_FILE_BYTES else None

    def find(self, name: str) -> str | None:
        """The id of what git knows as `name`: a ref, or `commit:path`."""
        if self._offline and name.startswith("refs/"):
            return self._git.find_commit(name)
        with self._in_use, unlocked():
            header = None if "\n" in name or "\0" in name else self._ask("--batch-check", name)
        return header[0].decode() if header else None

    def blob_at(self, commit: str | None, path: str) -> str | None:
        if commit is None or path.startswith(("./", "../")) or not path:
            return None
        if not self._offline or "\n" in path or "\0" in path:
            return self.find(f"{commit}:{path}")
        # The blob itself may be missing, so its id is read from its folder's tree.
        folder, _, name = path.rpartition("/")
        entries = re.findall(
            rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(commit) // 2), self.read(f"{commit}:{folder}") or b""
        )
        return next((blob.hex() for _, each, blob in entries if each == os.fsencode(name)), None)

    def _ask(self, mode: str, name: str) -> list[bytes] | None:
        if mode not in self._processes or self._processes[mode].poll() is not None:
            self._end(mode)
            self._processes[mode] = (self._offline or self._git).start("cat-file", mode)
        process = self._processes[mode]
        assert process.stdin and process.stdout
        with suppress(OSError):
            process.stdin.write(os.fsencode(name) + b"\n")
            process.stdin.flush()
        header = process.stdout.readline().split()
        if not header:  # git dies on an object that a partial clone lacks
            self._end(mode)
        return header if len(header) == 3 and header[2].isdigit() else None

    def _end(self, mode: str) -> None:
        if process := self._processes.pop(mode, None):
            process.kill()
            with suppress(OSError, ValueError):
                process.communicate()

    def close(self) -> None:
        with self._in_use:
            for mode in list(self._processes):
                self._end(mode)
