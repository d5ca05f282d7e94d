"""The operations that read notes by their code or their id."""

from sidecar.api import memory as api
from sidecar.api.errors import SidecarError
from sidecar.api.memory_checks import FileNote, FileNotes, FileNotesParams, NotedSymbols, TrackedAnchor
from sidecar.api.operation import PagedParams, Params
from sidecar.api.paging import page
from sidecar.memory.operations.view import View
from sidecar.memory.store.note_set import SHOWN_IN_EDITORS, LoadedNote
from sidecar.repo.targets import Target
from sidecar.syntax.ids import SymbolId, is_folder, path_of

_SURVEY_SECONDS = 0.02
_EPISODES_SHOWN = 10


def target_of(symbol: str, *, exists: bool = True) -> Target:
    if is_folder(symbol):
        return Target("folder", "" if symbol == "./" else symbol[:-1], exists=exists)
    path, key = SymbolId.parse(symbol)
    return Target("symbol" if key else "file", path, key, exists)


def targets_named(view: View, raw: str) -> list[Target]:
    """What a caller means, also by the bare name of a symbol, file or folder that is gone or not yet made."""
    try:
        target = view.call.target(raw, missing_ok=True)
    except SidecarError as error:
        if error.code != "NOT_FOUND":
            raise
        view.desk.anchor_index.survey()
        name, loaded_notes = raw.strip(), view.note_set.loaded_notes.values()
        known = {
            v.symbol for loaded in loaded_notes for anchor in loaded.note.anchors for v in anchor.versions
        }
        known.update(place.symbol for loaded in loaded_notes for place in view.places(loaded))
        former = [
            s for s in sorted(known) if s == name or ("::" in s and s.endswith((f"::{name}", f".{name}")))
        ]
        if any(symbol.startswith(f"{name}/") for symbol in known):
            former = [f"{name}/"]
        if not former:
            raise
        return [target_of(symbol, exists=False) for symbol in former]
    if target.exists or target.key:
        return [target]
    return [target, Target("file" if target.kind == "folder" else "folder", target.path, exists=False)]


def by_path(view: View, params: api.ByPathParams) -> api.MemoriesAt:
    targets = targets_named(view, params.path)
    nearest = {}
    for hit in sorted((hit for target in targets for hit in view.hits(target)), key=lambda hit: hit.distance):
        if hit.loaded.id not in nearest and view.note_set.has_status(hit.loaded, params.status):
            nearest[hit.loaded.id] = hit
    hits, cursor = page(list(nearest.values()), params)
    memories = [view.memory(hit.loaded, api.MatchedMemory, match=hit.match) for hit in hits]
    notice = None if targets[0].exists else _absence(view, params.path)
    return api.MemoriesAt(targets[0].id, memories, len(nearest), cursor, notice)


def _absence(view: View, raw: str) -> str | None:
    try:
        view.call.target(raw)
    except SidecarError as error:
        return f"{error.message} {error.hint}" if (error.details or {}).get("near") else error.message
    return None


def details(view: View, params: api.NoteParams) -> api.MemoryDetails:
    loaded = view.note_set.find(params.id)
    return api.MemoryDetails(
        memory=view.memory(loaded, api.Memory),
        edges=view.note_set.edges(loaded),
        supersede_chain=[view.mention(each) for each in view.note_set.chain(loaded)],
        diffs=view.diffs(loaded),
        trajectory=_trajectory(view, loaded),
    )


def _trajectory(view: View, loaded: LoadedNote) -> list[api.TrajectoryStep]:
    note = loaded.note
    steps = [api.TrajectoryStep("revision", note.created_at, note.author, "created")]
    steps += [
        api.TrajectoryStep("revision", done.time, done.actor, done.action, done.reason)
        for done in (entry.revision for entry in note.history)
    ]
    places = [] if view.desk.anchor_index.is_foreign(loaded) else view.places(loaded)
    for symbol in list(dict.fromkeys(place.symbol for place in places))[:_EPISODES_SHOWN]:
        for event in reversed(view.desk.history.timeline(view.worktree, target_of(symbol), _EPISODES_SHOWN)):
            steps.append(
                api.TrajectoryStep("episode", event.reference_time, event.actor, event.summary, event=event)
            )
    return sorted(steps, key=lambda step: step.time)


def links(view: View, params: PagedParams) -> api.EdgeList:
    loaded_notes = view.note_set.loaded_notes
    edges = [
        loaded.note.edge(link)
        for loaded in loaded_notes.values()
        for link in loaded.note.links
        if link.target in loaded_notes
    ]
    listed, cursor = page(sorted(edges, key=lambda edge: edge.id), params)
    return api.EdgeList(listed, len(edges), cursor)


def file_notes(view: View, params: FileNotesParams) -> FileNotes:
    """An editor waits for this. Notes that moved here from afar follow with a `notes` event."""
    path, anchor_index = view.call.path(params.path), view.desk.anchor_index
    anchor_index.survey(_SURVEY_SECONDS)
    notes = []
    for loaded in sorted(
        anchor_index.notes_on([path]), key=lambda loaded: loaded.note.created_at, reverse=True
    ):
        if view.note_set.status(loaded) not in SHOWN_IN_EDITORS:
            continue
        tracked = []
        for index, (place, judgement, _) in enumerate(view.judged(loaded)):
            if path_of(place.symbol) == path:
                baseline = view.baselines(loaded)[index]
                arrived = judgement.freshness != "elsewhere"
                tracked.append(TrackedAnchor(index, SymbolId.parse(place.symbol).key, baseline, arrived))
        if tracked:
            notes.append(FileNote(view.memory(loaded, api.Memory), tracked))
    return FileNotes(notes, view.code.text(path) if notes else None)


def noted_symbols(view: View, _: Params) -> NotedSymbols:
    anchor_index = view.desk.anchor_index
    anchor_index.survey(_SURVEY_SECONDS)
    hidden = view.note_set.hidden()
    noted = (symbol for symbol, ids in anchor_index.by_symbol.items() if "::" in symbol and not ids <= hidden)
    return NotedSymbols(sorted(noted))
