"""The text of a file's version, by its git blob id, whether or not git has that blob."""

import hashlib
import zlib
from collections.abc import Iterable

from sidecar.repo.cache import Cache
from sidecar.repo.git.commands import Git
from sidecar.repo.git.objects import Objects
from sidecar.store.database import Database
from sidecar.store.locks import in_turns
from sidecar.text.encoding import decode

_CACHED_CHARACTERS = 16_000_000
_PART_BYTES = 16_000
"""DuckDB holds 2,048 rows in memory at once. A longer text goes on in the rows `<blob>.1`, `<blob>.2`, …"""


class Contents:
    def __init__(self, git: Git, database: Database) -> None:
        self.objects = Objects(git)
        self._database = database
        self._algorithm = git.object_format()
        self._texts: Cache[str, str] = Cache(_CACHED_CHARACTERS)
        self._pinned: Cache[str, bool] = Cache(10_000)

    def blob_id(self, data: bytes) -> str:
        digest = hashlib.new(self._algorithm, b"blob %d\0" % len(data), usedforsecurity=False)
        digest.update(data)
        return digest.hexdigest()

    def text(self, blob: str) -> str | None:
        """None for a version that is binary, too large, purged or missing from a partial clone."""
        text = self._texts.get(blob)
        if text is None:
            data = self.objects.read(blob)
            if data is None:
                data = self._kept(blob)
            text = decode(data) if data is not None else None
            if text is not None:
                self.remember(blob, text)
        return text

    def cached(self, blob: str) -> str | None:
        return self._texts.get(blob)

    def remember(self, blob: str, text: str) -> None:
        self._texts.put(blob, text, len(text) + 100)

    def keep(self, versions: Iterable[tuple[str, str, str]], now: int) -> None:
        """Store versions, given as path, blob and text, so that they outlive the file on disk."""
        rows = []
        for path, blob, text in in_turns(versions):
            data = zlib.compress(text.encode(), 1)
            for number, start in enumerate(range(0, len(data), _PART_BYTES)):
                rows.append((_part(blob, number), path, now, data[start : start + _PART_BYTES]))
        with self._database.transaction():
            self._database.insert("texts", rows)

    def _kept(self, blob: str) -> bytes | None:
        stream, parts = zlib.decompressobj(), list[bytes]()
        while not stream.eof:
            part = self._database.value(
                "SELECT compressed FROM texts WHERE blob = ?", _part(blob, len(parts))
            )
            if part is None:
                return None
            parts.append(stream.decompress(part))
        return b"".join(parts)

    def pin(self, blob: str) -> None:
        """Something refers to this version, so it stays when quick saves merge over it."""
        self._pinned.put(blob, True)

    def drop(self, path: str, blob: str, *, kept_since: int) -> None:
        if not self._pinned.get(blob):
            sql = "DELETE FROM texts WHERE starts_with(blob, ?) AND path = ? AND kept_at >= ?"
            self._database.write(sql, blob, path, kept_since)

    def purge(self, path: str | None, before: int | None) -> int:
        """Drop the versions at or under `path` that were kept before that time, and count them."""
        wanted = "FROM texts WHERE (path = ? OR starts_with(path, ?)) AND kept_at < ?"
        values = (path, f"{path}/" if path else "", 2**62 if before is None else before)
        count: int = self._database.value(f"SELECT count(*) {wanted} AND NOT contains(blob, '.')", *values)
        with self._database.transaction():
            self._database.write(f"DELETE {wanted}", *values)
        self._texts.clear()  # last, since a reader may have cached one meanwhile
        return count


def _part(blob: str, number: int) -> str:
    return f"{blob}.{number}" if number else blob
