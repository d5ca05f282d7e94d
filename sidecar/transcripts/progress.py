"""What scans have stored: how far each log was read, and the digests of the turns that were returned."""

from collections.abc import Iterable

import msgspec

from sidecar.store.database import STRINGS, Database, among, as_json
from sidecar.transcripts.cursor import Cursor
from sidecar.transcripts.reader import ScanStep


class Progress:
    def __init__(self, database: Database) -> None:
        self._database = database

    def cursors(self) -> dict[str, Cursor]:
        rows = self._database.rows("SELECT log, state FROM transcript_cursors")
        return {log: msgspec.json.decode(state, type=Cursor) for log, state in rows}

    def returned(self, digests: Iterable[int]) -> set[int]:
        sql = f"SELECT digest FROM transcript_turns WHERE {among('digest', digests)}"
        return {digest for (digest,) in self._database.rows(sql)}

    def advance(self, steps: list[ScanStep]) -> None:
        cursors = {step.log: step.cursor for step in steps}
        if cursors:
            self._database.write(f"DELETE FROM transcript_cursors WHERE log IN {STRINGS}", as_json(cursors))
        rows = [(log, msgspec.json.encode(cursor).decode()) for log, cursor in cursors.items()]
        self._database.insert("transcript_cursors", rows)
        digests = [(digest,) for step in steps if step.turn for digest in step.turn.digests]
        self._database.insert("transcript_turns", digests)
