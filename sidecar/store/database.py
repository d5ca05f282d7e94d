"""The one connection to DuckDB.

A statement or a transaction has the connection to itself, and runs without the repository's lock, so a call
that needs no database never waits for one that does.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

import msgspec

from sidecar.store.locks import Mutex, unlocked

if TYPE_CHECKING:  # parse workers import this module, and have no use for DuckDB
    import duckdb

Row = tuple[Any, ...]

_MAX_BOUND_CHARACTERS = 4_000_000  # parsing JSON takes many times its size, out of a fixed memory limit


class Database:
    def __init__(self, connection: "duckdb.DuckDBPyConnection") -> None:
        self._connection = connection
        self._in_use = Mutex()
        self._call = threading.local()
        self._is_open = False
        """Whether the holder of `_in_use` is in a transaction."""
        self._begun = False
        self._undo: list[Callable[[], None]] = []
        self._column_types: dict[str, list[str]] = {}

    def rows(self, sql: str, *values: object) -> list[Row]:
        with self._in_use, unlocked():
            return self._connection.execute(sql, values or None).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def write(self, sql: str, *values: object) -> list[Row]:
        if getattr(self._call, "is_running", False):
            self.begin()
        if self.is_mine and not self._begun:
            self.rows("BEGIN")
            self._begun = True
        return self.rows(sql, *values)

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """Whole rows, in bulk. A JSON array for each column binds far faster than Python values do."""
        if not rows:
            return
        if len(rows) == 1:
            self.write(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", *rows[0])
            return
        if table not in self._column_types:
            self._column_types[table] = [column[1] for column in self.rows(f"DESCRIBE {table}")]
        columns = [as_json(column) for column in zip(*rows, strict=True)]
        if (pieces := 1 + sum(map(len, columns)) // _MAX_BOUND_CHARACTERS) > 1:
            step = max(1, len(rows) // (pieces + 1))
            for start in range(0, len(rows), step):
                self.insert(table, rows[start : start + step])
            return
        select = ", ".join(map(_unpacked, self._column_types[table]))
        self.write(f"INSERT INTO {table} SELECT {select}", *columns)

    @property
    def is_mine(self) -> bool:
        """Whether this thread is in a transaction, so that all others wait for it."""
        return self._is_open and self._in_use.is_mine

    @property
    def has_writes(self) -> bool:
        return self.is_mine and self._begun

    def begin(self) -> None:
        """Keep other writers out from here to the end of the call or the `transaction`."""
        if not self.is_mine:
            self._in_use.__enter__()
            self._is_open = True

    @contextmanager
    def call(self) -> Iterator[None]:
        """Around a handler. From its first write to its end is one transaction, so it should write last."""
        self._call.is_running = True
        try:
            with self._ending():
                yield
        finally:
            self._call.is_running = False

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """For writes that stand whatever becomes of the call. It joins a transaction that is open."""
        with nullcontext() if self.is_mine else self._ending():
            self.begin()
            yield

    def on_rollback(self, undo: Callable[[], None]) -> None:
        """Run `undo` if the open transaction fails, to mend what is held in memory."""
        assert self.is_mine
        self._undo.append(undo)

    @contextmanager
    def _ending(self) -> Iterator[None]:
        try:
            yield
            if self.has_writes:
                self.rows("COMMIT")
        except BaseException:
            if self.has_writes:
                with suppress(Exception):  # a failed commit has already ended the transaction
                    self.rows("ROLLBACK")
            while self.is_mine and self._undo:
                self._undo.pop()()
            raise
        finally:
            if self.is_mine:
                self._is_open = self._begun = False
                self._undo.clear()
                self._in_use.__exit__()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """For several statements that are no transaction, and between which no other may run."""
        with self._in_use:
            yield

    def reconnect(self, connect: "Callable[[], duckdb.DuckDBPyConnection]") -> None:
        """`connect` runs while the file is closed. Temporary tables are lost."""
        with self._in_use, unlocked():
            self._connection.close()
            self._connection = connect()

    def close(self) -> None:
        with self._in_use:
            self._connection.close()


def _unpacked(kind: str) -> str:
    """A column from its JSON array, in which bytes are Base64."""
    if kind == "BLOB":
        return f"from_base64({_unpacked('VARCHAR')})"
    return f"""unnest(from_json(?, '["{kind}"]'))"""


def as_json(values: Iterable[object]) -> str:
    return msgspec.json.encode(list(values)).decode()


STRINGS = """(SELECT unnest(from_json(?, '["VARCHAR"]')))"""
"""For `IN {STRINGS}`, bound to `as_json(strings)`."""


def among(column: str, numbers: Iterable[int]) -> str:
    """A condition on an integer column. The range lets DuckDB skip whole row groups."""
    ordered = sorted(map(int, numbers))
    if not ordered:
        return "false"
    return (
        f"({column} BETWEEN {ordered[0]} AND {ordered[-1]} AND {column} IN ({', '.join(map(str, ordered))}))"
    )
