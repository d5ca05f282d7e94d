"""The notes that an agent's edit may have unsettled."""

from collections.abc import Iterator

from sidecar.memory.freshness.evidence_format import decode_dependencies
from sidecar.memory.operations import lookup
from sidecar.memory.operations.view import View
from sidecar.memory.store.note_set import LoadedNote
from sidecar.store.locks import in_turns
from sidecar.syntax.ids import SymbolId, name_parts, path_of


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
    names = {word for symbol in changed for word in SymbolId.parse(symbol).words[-1:]}
    for loaded in in_turns(view.note_set.by_id.values()):
        # An import belongs to its file's own node.
        touched = [
            each.name
            for anchor in loaded.note.anchors
            for version in anchor.versions[-1:]
            for each in (decode_dependencies(version.uses) if version.uses else ())
            if name_parts(each.name)[-1] in names
            or (each.kind == "import" and path_of(version.symbol) in changed)
        ]
        if touched and view.note_set.status(loaded) == "active":
            reason = view.suspicion(loaded) or ""
            if any(name in reason for name in touched):
                yield loaded
