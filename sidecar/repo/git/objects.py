"""Reading git's objects through one long-lived `git cat-file`."""

import os
import subprocess
from contextlib import suppress

from sidecar.repo.git.commands import Git
from sidecar.store.locks import Mutex, unlocked
from sidecar.text.encoding import MAX_FILE_BYTES

_NOT_TEXT = b"\0"


class Objects:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._in_use = Mutex()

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
        with self._in_use, unlocked():
            header = None if "\n" in name or "\0" in name else self._ask("--batch-check", name)
        return header[0].decode() if header else None

    def blob_at(self, commit: str | None, path: str) -> str | None:
        """From the folder's listing where need be, since a partial clone may lack the blob itself."""
        if commit is None or path.startswith(("./", "../")) or not path:
            return None
        with self._in_use:
            found = self.find(f"{commit}:{path}")
            has_died = "--batch-check" not in self._processes
        return self._git.files(commit, path).get(path) if has_died and "\0" not in path else found

    def _ask(self, mode: str, name: str) -> list[bytes] | None:
        if mode not in self._processes or self._processes[mode].poll() is not None:
            self._end(mode)
            self._processes[mode] = self._git.start("cat-file", mode)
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
