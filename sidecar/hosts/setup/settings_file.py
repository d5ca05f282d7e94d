"""A host's settings file, read however it was saved and written back the same way."""

import codecs
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from tomlkit.exceptions import TOMLKitError

from sidecar.api.errors import SidecarError, invalid
from sidecar.store.files import write_atomically

T = TypeVar("T")

MAX_SETTINGS_BYTES = 32 * 1024 * 1024
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class SettingsFile:
    def __init__(self, path: Path, root: Path | None) -> None:
        self.path = path
        self._root = root
        self._target = Path(os.path.realpath(path))  # people link their own settings from a dotfiles folder
        if root and (not self._target.is_relative_to(root) or self._target.is_relative_to(root / ".git")):
            raise invalid(
                f"{path} is a link that leads outside the repository's files.", "Use `--scope user` instead."
            )
        self._data = self._read()
        self._mark = next((mark for mark in _MARKS if self._data.startswith(mark)), b"")
        self._encoding = _MARKS.get(self._mark, "utf-8")
        text = self.parsed(lambda: self._data[len(self._mark) :].decode(self._encoding, "surrogateescape"))
        self._newline = "\r\n" if "\r\n" in text else "\r" if "\r" in text and "\n" not in text else "\n"
        self.text = text.replace(self._newline, "\n")

    def parsed(self, read: Callable[[], T]) -> T:
        try:
            return read()
        except (ValueError, RecursionError, TOMLKitError) as error:
            raise invalid(
                f"{self.path} cannot be read: {error}.", "Fix that file. Nothing was changed."
            ) from None

    def check_unchanged(self) -> None:
        if self._read() != self._data:
            raise SidecarError("UNAVAILABLE", f"{self.path} has just changed.", "Run the command again.")

    def write(self, text: str) -> None:
        """With no text left, the file goes, and so do the folders that held only it."""
        try:
            if text or self.path.is_symlink():
                text = text or ("{}\n" if self.path.suffix in (".json", ".jsonc") else "")
                data = self._mark + text.replace("\n", self._newline).encode(
                    self._encoding, "surrogateescape"
                )
                self._target.parent.mkdir(parents=True, exist_ok=True)
                mode = self._target.stat().st_mode & 0o777 if self._target.exists() else None
                write_atomically(self._target, data, mode=mode or (0o666 if self._root else 0o600))
                return
            self._target.unlink()
        except OSError as error:
            raise _unusable(self.path, error) from None
        with suppress(OSError):
            for folder in self.path.parents[:4]:
                if folder in (self._root, Path.home()):
                    break
                folder.rmdir()

    def _read(self) -> bytes:
        try:
            if self._target.stat().st_size > MAX_SETTINGS_BYTES:
                raise SidecarError("TOO_LARGE", f"{self.path} is larger than 32 MB.", "Edit it by hand.")
            return self._target.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise _unusable(self.path, error) from None


def _unusable(path: Path, error: OSError) -> SidecarError:
    return SidecarError("UNAVAILABLE", f"{path}: {error.strerror}.", "Check that file and its folder.")
