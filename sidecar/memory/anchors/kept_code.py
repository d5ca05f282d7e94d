"""Code that notes rest on and that git does not have, in plain files beside the local notes.

They are not in the database, which only the daemon can open, because `sidecar check` must reach the same
verdicts without it.
"""

import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from sidecar.api.memory_checks import Version
from sidecar.repo.repository import Repository
from sidecar.store.files import write_atomically

_UNREADABLE = (OSError, ValueError, zlib.error, msgspec.DecodeError)


class KeptCode:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._texts = repository.store / "note-code" / "texts"
        self._first_seen = repository.store / "note-code" / "first-seen"

    def text(self, blob: str) -> str | None:
        with suppress(*_UNREADABLE):
            return _unpacked(self._texts / blob)[1] if blob.isalnum() else None
        return None

    def keep_text(self, path: str, blob: str, text: str) -> None:
        if not (self._texts / blob).exists():
            self._write(self._texts / blob, zlib.compress(f"{path}\0{text}".encode(), 1))

    def purge(self, path: str | None, before: int | None) -> None:
        for file in self._texts.glob("*"):
            with suppress(*_UNREADABLE):
                is_old = before is None or file.stat().st_mtime_ns // 1000 < before
                if is_old and (not path or f"{_unpacked(file)[0]}/".startswith(f"{path}/")):
                    file.unlink()

    def first_seen(self, anchor: str) -> Version | None:
        """The code that a hand-written anchor was first seen with. Older stores have it in the database."""
        with suppress(*_UNREADABLE):
            return msgspec.json.decode((self._first_seen / anchor).read_bytes(), type=Version)
        sql = "SELECT version FROM note_baselines WHERE anchor = ?"
        if stored := self._repository.database.value(sql, anchor):
            self.keep_first_seen(anchor, version := msgspec.json.decode(stored, type=Version))
            return version
        return None

    def keep_first_seen(self, anchor: str, version: Version) -> None:
        self._write(self._first_seen / anchor, msgspec.json.encode(version))

    def _write(self, file: Path, data: bytes) -> None:
        if self._repository.lasting:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(file, data, durable=False)


def _unpacked(file: Path) -> tuple[str, str]:
    return zlib.decompress(file.read_bytes()).decode().partition("\0")[::2]
