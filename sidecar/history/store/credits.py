"""The credits in the store. They are also held in memory, from when the first is asked for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from sys import intern
from typing import Any

from msgspec.structs import replace

from sidecar.api.history import WrittenBy
from sidecar.history.credit.model import Credit, Keys
from sidecar.history.store.episodes import EpisodeStore
from sidecar.store.database import STRINGS, Row, as_json
from sidecar.store.locks import in_turns
from sidecar.syntax.ids import SymbolId, path_of
from sidecar.syntax.model import FINGERPRINT_VERSION

_LATER_NAMES = """
    WITH RECURSIVE renames AS MATERIALIZED (
        SELECT DISTINCT previous, symbol FROM changes WHERE previous IS NOT NULL
    ), names(origin, name) AS (
        SELECT previous, symbol FROM renames WHERE previous IN (SELECT symbol FROM credits)
        UNION SELECT origin, symbol FROM names JOIN renames ON previous = name
    )
    SELECT name, list(origin) FROM names WHERE name != origin GROUP BY 1
"""


class CreditIndex:
    def __init__(self) -> None:
        self.by_symbol: dict[str, list[Credit]] = {}
        self.paths: set[str] = set()
        self.added: dict[str, set[str]] = defaultdict(set)
        """The symbols that someone is credited with adding, both by their file and by `::key`."""

    def add(self, credit: Credit) -> None:
        self.by_symbol[credit.symbol] = [*self.by_symbol.get(credit.symbol, ()), credit]
        self.paths.add(path_of(credit.symbol))
        if not credit.keys.before:
            for part in parts_of(credit.symbol):
                self.added[part].add(credit.symbol)


def parts_of(symbol: str) -> tuple[str, str]:
    """A rename keeps the first, and a move the second."""
    path, key = SymbolId.parse(symbol)
    return path, f"::{key}"


class CreditStore:
    def __init__(self, store: EpisodeStore) -> None:
        self._store, self._database = store, store.database
        self._index: CreditIndex | None = None
        self._version = 0
        self._former_names: tuple[object, dict[str, list[str]]] = (None, {})

    @property
    def index(self) -> CreditIndex:
        if self._index is None:
            with self._database.alone():
                index = CreditIndex()
                sql = "FROM credits WHERE scheme = ? ORDER BY time"
                for row in in_turns(self._database.rows(sql, FINGERPRINT_VERSION)):
                    index.add(_credit(row))
                self._index = index
        return self._index

    def former_names(self) -> Mapping[str, list[str]]:
        """For each id that a save or commit gave to a credited symbol, the ids that hold its credit."""
        state = (self._version, self._store.version, self._store.saves_digested)
        if self._former_names[0] != state:
            self._former_names = (state, dict(self._database.rows(_LATER_NAMES)))
        return self._former_names[1]

    def add(self, credits: Sequence[Credit]) -> None:
        """A person's credit replaces their last on the same work, since an editor may save every second."""
        with self._database.transaction():
            self._database.on_rollback(self._forget)
            index = self.index
            for credit in (each for each in credits if each.writer.kind == "person"):
                for earlier in index.by_symbol.get(credit.symbol, ()):
                    if _work(earlier) == _work(credit) and earlier.time <= credit.time:
                        self._drop(earlier)
            self.insert(credits)

    def insert(self, credits: Sequence[Credit]) -> None:
        """As they are, replacing none."""
        with self._database.transaction():
            self._database.on_rollback(self._forget)
            index = self.index
            self._database.insert("credits", [_row(credit) for credit in credits])
            for credit in credits:
                index.add(credit)
            self._version += 1

    def _drop(self, credit: Credit) -> None:
        sql = "DELETE FROM credits WHERE time = ? AND symbol = ? AND aspect = ? AND kind = 'person'"
        self._database.write(sql, credit.time, credit.symbol, credit.keys.aspect)
        by_symbol = self.index.by_symbol
        by_symbol[credit.symbol] = [each for each in by_symbol[credit.symbol] if each is not credit]

    def replace_refs(self, refs: Mapping[str, str]) -> None:
        """Once the turns are known that some tool calls belong to."""
        with self._database.transaction():
            self._database.on_rollback(self._forget)
            by_symbol = self.index.by_symbol
            sql = f"SELECT DISTINCT symbol FROM credits WHERE source_ref IN {STRINGS}"
            for (symbol,) in self._database.rows(sql, as_json(refs)):
                by_symbol[symbol] = [
                    replace(each, writer=with_ref(each.writer, refs)) for each in by_symbol.get(symbol, ())
                ]
            for old, new in refs.items():
                self._database.write("UPDATE credits SET source_ref = ? WHERE source_ref = ?", new, old)

    def refs_under(self, path: str | None, before: int | None) -> set[str]:
        """The turns that wrote at or under `path` before that time."""
        rows = self._database.rows(
            "SELECT DISTINCT source_ref FROM credits WHERE source_ref IS NOT NULL AND time < ? "
            "AND (split_part(symbol, '::', 1) = ? OR starts_with(symbol, ?))",
            2**62 if before is None else before,
            path,
            f"{path}/" if path else "",
        )
        return {ref for (ref,) in rows}

    def _forget(self) -> None:
        self._index = None
        self._version += 1


def with_ref(writer: WrittenBy, refs: Mapping[str, str]) -> WrittenBy:
    turn = refs.get(writer.source_ref or "")
    return replace(writer, source_ref=turn) if turn else writer


def _work(credit: Credit) -> object:
    return credit.writer, credit.base, credit.keys.aspect, credit.keys.before


def _row(credit: Credit) -> Row:
    writer = credit.writer
    who = (writer.kind, writer.name, writer.host, writer.source_ref)
    return credit.symbol, credit.scheme, *credit.keys, *who, credit.base, credit.time


def _credit(row: Row) -> Credit:
    values: list[Any] = [intern(value) if isinstance(value, str) else value for value in row]
    symbol, scheme, aspect, before, after, edit, *who, base, time = values
    return Credit(symbol, scheme, Keys(aspect, before, after, edit), WrittenBy(*who), base, time)
