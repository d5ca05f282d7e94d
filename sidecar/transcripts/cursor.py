"""How far a log has been read, and reading on from there, a line at a time."""

import codecs
import hashlib
import json
import os
from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec

from sidecar.hosts.records import LogState

MAX_LINE_BYTES = 32 * 1024 * 1024
_CHECKED_BYTES = 4096


class Cursor(LogState):
    """Stored as JSON, so fields may be added but not changed."""

    offset: int = 0
    lines: int = 0
    """Line ends before `offset`."""
    check: str = ""
    """A digest of the first bytes and of those before `offset`, which tells if the log was rewritten."""
    inode: int = 0
    drained: tuple[int, int] | None = None
    """The log's size and time when it was last read to its end."""
    unclaimed: tuple[str, ...] = ()
    """Files edited since the last turn, which belong to the assistant's next."""

    def has_drained(self, status: os.stat_result) -> bool:
        return self.inode == status.st_ino and self.drained == (status.st_size, status.st_mtime_ns)

    def continues(self, file: BinaryIO, status: os.stat_result) -> bool:
        """Whether the log has only grown."""
        rewritten = self.drained is not None and status.st_size <= self.drained[0]
        return not rewritten and self.inode == status.st_ino and self.check == check_of(file, self.offset)


def check_of(file: BinaryIO, offset: int) -> str:
    position, length = file.tell(), min(offset, _CHECKED_BYTES)
    digest = hashlib.blake2b(digest_size=8)
    for start in (0, offset - length):
        file.seek(start)
        digest.update(file.read(length))
    file.seek(position)
    return digest.hexdigest()


def read_lines(file: BinaryIO, cursor: Cursor) -> Iterator[dict[str, Any] | None]:
    """Each record, or None for a bad line. The cursor passes a line when the next is asked for."""
    file.seek(cursor.offset)
    while line := file.readline(MAX_LINE_BYTES):
        is_whole = len(line) < MAX_LINE_BYTES
        record = _decode(line) if is_whole else None
        while not is_whole and line and not line.endswith(b"\n"):
            line = file.readline(1024 * 1024)
        has_ended = line.endswith(b"\n")
        if record is None and not has_ended:
            return  # half written
        end = file.tell()
        if record is not None or not is_whole or line.strip():
            yield record
        cursor.offset, cursor.lines = end, cursor.lines + has_ended


def _decode(line: bytes) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(line, type=dict[str, Any])
    except (ValueError, msgspec.DecodeError, RecursionError):
        pass
    # Hosts cut text in the middle of a character, which leaves bytes or surrogates that are not valid.
    try:
        lenient = json.loads(line.removeprefix(codecs.BOM_UTF8).decode(errors="replace"))
        record = json.loads(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
