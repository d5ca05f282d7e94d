"""The fleet's present state: held in memory, undone with a failed call, and logged so that it survives."""

import logging
from collections.abc import Iterator, MutableMapping, ValuesView
from typing import Any, Generic, TypeVar

import msgspec

from sidecar.fleet.escalation.rules import Dispute
from sidecar.fleet.work.attribution import FileCredits
from sidecar.fleet.work.model import Work
from sidecar.store.database import Database

V = TypeVar("V")

_SLACK_BYTES = 4_000_000

log = logging.getLogger(__name__)


class Table(MutableMapping[str, V], Generic[V]):
    """Values are replaced, never changed in place, and only inside a transaction."""

    def __init__(self, database: Database, kind: type[V]) -> None:
        self._database = database
        self.kind = kind
        self.entries: dict[str, V] = {}
        self.changes = 0
        self.unsaved: dict[str, None] = {}
        """In order, so that entries come back in the order in which they began."""

    def __getitem__(self, key: str) -> V:
        return self.entries[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def values(self) -> ValuesView[V]:
        return self.entries.values()

    def __setitem__(self, key: str, value: V) -> None:
        self._remember(key)
        self.entries[key] = value

    def __delitem__(self, key: str) -> None:
        self._remember(key)
        del self.entries[key]

    def _remember(self, key: str) -> None:
        was = self.entries.get(key)
        self.changes += 1

        def undo() -> None:
            self.changes += 1  # another call may have computed from what is undone
            self.unsaved.pop(key, None)
            if was is None:
                self.entries.pop(key, None)
            else:
                self.entries[key] = was

        self._database.on_rollback(undo)
        self.unsaved[key] = None


class State:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.works = Table(database, Work)
        self.credits: Table[FileCredits] = Table(database, FileCredits)
        self.disputes = Table(database, Dispute)
        self.seen = Table(database, int)
        self._tables: dict[str, Table[Any]] = {
            "work": self.works,
            "credit": self.credits,
            "dispute": self.disputes,
            "seen": self.seen,
        }
        self._seq, self._logged = database.rows("SELECT max(seq), sum(strlen(value)) FROM fleet_state")[0]
        self._seq, self._logged, self._needed = self._seq or 0, self._logged or 0, 0
        for name, key, value in database.rows(
            "SELECT name, key, arg_max(value, seq) FROM fleet_state GROUP BY name, key ORDER BY min(seq)"
        ):
            if value and name in self._tables:
                self._load(self._tables[name], key, value)

    def _load(self, table: Table[Any], key: str, value: str) -> None:
        self._needed += len(value)
        try:
            table.entries[key] = msgspec.json.decode(value, type=table.kind)
        except msgspec.DecodeError as error:  # live work lasts half an hour: no reason to refuse to start
            log.warning("passed over fleet state %r: %s", key, error)

    @property
    def version(self) -> int:
        """Grows with every change that could alter a verdict."""
        return self.works.changes + self.credits.changes + self.disputes.changes

    def dispute(self, escalation_id: str) -> Dispute | None:
        """One that goes on or is over, or the one that it was merged into."""
        found = self.disputes.get(escalation_id)
        if found is None:
            kept = self._database.value("SELECT dispute FROM fleet_escalations WHERE id = ?", escalation_id)
            found = msgspec.json.decode(kept, type=Dispute) if kept else None
        return self.dispute(found.merged_into) if found and found.merged_into else found

    def save(self) -> None:
        """Append what has changed. An empty value is a deletion."""
        over = [self.disputes.pop(key) for key in list(self.disputes.unsaved) if not self.disputes[key].live]
        self._database.insert(
            "fleet_escalations", [(each.id, msgspec.json.encode(each).decode()) for each in over]
        )
        rows = []
        for name, table in self._tables.items():
            for key in table.unsaved:
                value = msgspec.json.encode(table[key]).decode() if key in table else ""
                self._seq += 1
                self._logged += len(value)
                rows.append((self._seq, name, key, value))
            table.unsaved = {}
        self._database.insert("fleet_state", rows)

    def compact(self) -> None:
        if self._logged > 2 * self._needed + _SLACK_BYTES:
            self._database.write("DELETE FROM fleet_state")
            for table in self._tables.values():
                table.unsaved = dict.fromkeys(table)
            self._logged = 0
            self.save()
            self._needed = self._logged
