"""What the page says, gathered through the published operations."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from sidecar.api.history import Evolution
from sidecar.api.memory import Edge, Memory, MemoryDetails
from sidecar.api.memory_choices import OPEN_ENDED
from sidecar.api.operation import MAX_LIMIT
from sidecar.api.system import Status
from sidecar.cli.paging import joined, pages_of
from sidecar.daemon.client import Client
from sidecar.syntax.ids import path_of

HOTSPOTS_SHOWN = 15
DIFFS_SHOWN = 100

Cover = Literal["noted", "stale", "bare"]


@dataclass(frozen=True)
class Hotspot:
    target: str
    count: int
    cover: Cover
    titles: list[str]


@dataclass(frozen=True)
class Facts:
    status: Status
    activity: Evolution
    hot_symbols: list[Hotspot]
    hot_files: list[Hotspot]
    notes: dict[str, Memory]
    """Of every status, by id."""
    active: list[Memory]
    stale: list[Memory]
    """Orphans too, at the end."""
    details: dict[str, MemoryDetails]
    """Of the first stale notes."""
    links: list[Edge]


def gather(client: Client, since: str, *, shared_only: bool) -> Facts:
    activity, hot = (
        msgspec.convert(client.call("get_evolution", {"from": since} | query), Evolution)
        for query in ({"mode": "summary", "limit": MAX_LIMIT}, {"mode": "compound", "limit": HOTSPOTS_SHOWN})
    )
    wanted = {"status": "all", "full": True, "scope": "shared" if shared_only else None}
    found = msgspec.convert(_all(client, "search_memory", wanted, "memories"), list[Memory])
    edges = msgspec.convert(_all(client, "list_memory_links", {}, "edges"), list[Edge])
    notes = {note.id: note for note in found}
    active = [note for note in found if note.status == "active"]
    stale = sorted(filter(_is_stale, active), key=lambda note: note.freshness == "orphaned")
    return Facts(
        status=msgspec.convert(client.call("get_status"), Status),
        activity=activity,
        hot_symbols=[_hotspot(row.symbol, row.count, active) for row in hot.hot_symbols or ()],
        hot_files=[_hotspot(row.path, row.count, active) for row in hot.hot_files or ()],
        notes=notes,
        active=active,
        stale=stale,
        details={
            note.id: msgspec.convert(client.call("get_memory", {"id": note.id}), MemoryDetails)
            for note in stale[:DIFFS_SHOWN]
        },
        links=[edge for edge in edges if edge.source in notes and edge.target in notes],
    )


def _is_stale(note: Memory) -> bool:
    return note.freshness in ("stale", "orphaned") and note.type not in OPEN_ENDED


def _hotspot(target: str, count: int, notes: list[Memory]) -> Hotspot:
    """A symbol has the notes on itself, and a file also those on its symbols."""
    here = [
        (note, anchor)
        for note in notes
        for anchor in note.anchors
        if anchor.current and target in (anchor.current, path_of(anchor.current))
    ]
    stale = any(anchor.freshness == "stale" and _is_stale(note) for note, anchor in here)
    titles = list({note.id: note.title for note, _ in here}.values())
    return Hotspot(target, count, "stale" if stale else "noted" if here else "bare", titles)


def _all(client: Client, operation: str, params: dict[str, Any], field: str) -> object:
    return joined(pages_of(client, operation, params), field)[field]
