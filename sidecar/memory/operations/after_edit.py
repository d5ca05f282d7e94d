"""The notes that an agent's edit may have unsettled."""

from collections.abc import Iterator

from sidecar.memory.operations import lookup
from sidecar.memory.operations.view import View
from sidecar.memory.store.note_set import LoadedNote
from sidecar.store.locks import in_turns
from sidecar.syntax.ids import SymbolId
from sidecar.syntax.model import WORD

_MOST_NAMES = 50


def unsettled(view: View, changed: list[str]) -> list[LoadedNote]:
    """The active notes that are suspect, stale or orphaned where these symbols are, or through them."""
    return list(dict.fromkeys([*_on(view, changed), *_naming(view, changed)]))


def _on(view: View, changed: list[str]) -> Iterator[LoadedNote]:
    """A note on a member is not about an edit to the rest of its class or file."""
    for hit in lookup.active_hits(view, changed):
        anchors = zip(hit.loaded.note.anchors, view.judged(hit.loaded), strict=True)
        here = (
            each.judgement for anchor, each in anchors if hit.symbol in (anchor.target, each.place.symbol)
        )
        if hit.match != "inside" and any(
            one.suspicion or one.freshness in ("stale", "orphaned") for one in here
        ):
            yield hit.loaded


def _naming(view: View, changed: list[str]) -> Iterator[LoadedNote]:
    """Notes on other code that are suspect because of one of these: `MAX_TRIES`, for a note on `fetch`."""
    names = {word for symbol in changed[:_MOST_NAMES] for word in SymbolId.parse(symbol).words[-1:]}
    for loaded in in_turns(view.note_set.by_id.values()):
        note = loaded.note
        text = f"{note.title} {note.body} {note.rationale or ''}"
        if (
            any(name in text for name in names)
            and view.note_set.status(loaded) == "active"
            and names.intersection(WORD.findall(view.suspicion(loaded) or ""))
        ):
            yield loaded
