"""Code lenses, only above symbols that have notes."""

from lsprotocol import types

from sidecar.lsp.commands import command
from sidecar.lsp.document import Document
from sidecar.lsp.markup import one_line
from sidecar.lsp.session import Session
from sidecar.memory.freshness.placed_notes import PlacedNote
from sidecar.syntax.ids import symbol_id
from sidecar.text.wording import counted

_FIRST_LOAD_SECONDS = 10
_STATES = ("suspect", "orphaned", "proposed")


async def lenses(session: Session, params: types.CodeLensParams) -> list[types.CodeLens]:
    found = session.find(params.text_document.uri)
    if not (found and found[1].path):
        return []
    project, document = found
    if document.path not in project.notes.by_path:  # some editors never ask again
        await project.notes.refresher.settled(_FIRST_LOAD_SECONDS)
    places: dict[tuple[int, str], list[PlacedNote]] = {}
    for note in project.notes.in_document(document) if session.editor.options.code_lens else ():
        places.setdefault((note.symbol.line, note.symbol.key), []).append(note)
    return [
        types.CodeLens(document.name_range(notes[0].symbol), each)
        for _, notes in sorted(places.items())
        for each in _commands(document, notes)
    ]


def _commands(document: Document, notes: list[PlacedNote]) -> list[types.Command]:
    states = [_state(note) for note in notes]
    if len(notes) == 1:
        parts = [
            one_line(notes[0].memory.title).replace("$(", "$ ("),
            *filter(None, states),
        ]  # $(x) is an icon
    else:
        parts = [counted(len(notes), "note"), *(f"{states.count(s)} {s}" for s in _STATES if s in states)]
    symbol, ids = symbol_id(document.path, notes[0].symbol.key), [note.memory.id for note in notes]
    found = [command(" · ".join(parts), "showNotes", document, symbol=symbol, ids=ids)]
    answers = {
        "suspect": {"Still true": "confirmNote", "What changed": "showChange"},
        "proposed": {"Approve": "approveNote", "Reject": "rejectNote"},
    }
    for state, offers in answers.items():
        if states == [state]:
            found += [command(title, name, document, id=ids[0]) for title, name in offers.items()]
    return found


def _state(note: PlacedNote) -> str:
    if note.memory.status == "draft":
        return "proposed"
    if note.is_suspect:
        return "suspect"
    return "orphaned" if note.needs_attention and note.freshness == "orphaned" else ""
