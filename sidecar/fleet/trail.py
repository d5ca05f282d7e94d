"""The append-only record of what the fleet did."""

import os
from collections.abc import Iterable
from typing import Any

import msgspec

from sidecar.api import fleet as api
from sidecar.api.errors import not_found, quoted
from sidecar.api.paging import read_cursor, write_cursor
from sidecar.api.times import format_time
from sidecar.fleet.work.model import Claim
from sidecar.repo.call import Call
from sidecar.store.database import Database

_TOUCHED_SHOWN = 200


def new_id(prefix: str) -> str:
    return f"{prefix}-{os.urandom(5).hex()}"


class Trail:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._seq: int = database.value("SELECT max(seq) FROM fleet_trail") or 0

    def add(
        self,
        kind: api.TrailKind,
        time: int,
        agent: str,
        branch: str,
        claims: Iterable[Claim] = (),
        **details: Any,
    ) -> str:
        """`details` are further fields of the episode. Returns its id."""
        claimed = list(claims)
        episode = api.FleetEpisode(
            id=new_id("int" if kind == "intent" else "ep"),
            kind=kind,
            time=format_time(time),
            agent_id=agent,
            branch=branch,
            touched=[claim.symbol for claim in claimed[:_TOUCHED_SHOWN]],
            **details,
        )
        symbols = "".join(f"\n{symbol}" for claim in claimed for symbol in claim.ids) + "\n"
        self._seq += 1
        row = (self._seq, episode.id, kind, time, agent, branch, episode.conflict_class, symbols)
        self._database.insert("fleet_trail", [(*row, msgspec.json.encode(episode).decode())])
        return episode.id

    def symbols_of_intent(self, intent_id: str) -> list[str]:
        symbols = self._database.value("SELECT symbols FROM fleet_trail WHERE id = ?", intent_id)
        if symbols is None:
            raise not_found(
                f"There is no intent {quoted(intent_id)}.", "Pass `intent_id` from fleet_declare_intent."
            )
        return list(filter(None, symbols.split("\n")))

    def query(self, call: Call, params: api.QueryParams) -> api.Trail:
        wanted = {
            "kind = ?": None if params.kind == "all" else params.kind,
            "conflict_class = ?": params.conflict_class,
            "agent = ?": params.agent_id,
            "branch = ?": params.branch,
            "time > ?": None if params.since is None else call.time(params.since),
        }
        conditions = [condition for condition, value in wanted.items() if value is not None]
        values: list[object] = [value for value in wanted.values() if value is not None]
        if params.node is not None:
            spellings = _spellings(call, params.node)
            conditions.append("(" + " OR ".join(["contains(symbols, ?)"] * len(spellings)) + ")")
            values += spellings
        matching = f"FROM fleet_trail WHERE {' AND '.join(conditions) or 'true'}"
        before = read_cursor(params.cursor, 1)[0] if params.cursor else self._seq + 1
        rows = self._database.rows(
            f"SELECT seq, episode {matching} AND seq < ? ORDER BY seq DESC LIMIT ?",
            *values,
            before,
            params.limit + 1,
        )
        return api.Trail(
            [msgspec.json.decode(episode, type=api.FleetEpisode) for _, episode in rows[: params.limit]],
            self._database.value(f"SELECT count(*) {matching}", *values),
            write_cursor(rows[-2][0]) if len(rows) > params.limit else None,
        )


def _spellings(call: Call, node: str) -> list[str]:
    """What the column `symbols` holds if an entry touches the node. The trail outlives the code's names."""
    typed = node.strip()
    target = call.resolver().find(node, missing_ok=True)
    if target is None:
        return [f"{start}{typed}\n" for start in ("\n", "::", ".")]
    if not target.path:
        return ["\n"]
    return [f"\n{target.id}\n", f"\n{target.prefix}", f"\n{typed}\n"]
