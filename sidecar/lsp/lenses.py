"""Code lenses, only above symbols that have notes."""

from lsprotocol import types

from sidecar.lsp.commands import command
from sidecar.lsp.document import Document
from sidecar.lsp.markup import one_line
from sidecar.lsp.placed_notes import PlacedNote
from sidecar.lsp.session import Session
from sidecar.syntax.ids import symbol_id
from sidecar.text.wording import counted

_FIRST_LOAD_SECONDS = 10


async def lenses(session: Session, params: types.CodeLensParams) -> list[types.CodeLens]:
    document = session.documents.get(params.text_document.uri)
    if not (document and document.path and document.project):
        return []
    notes = document.project.notes
    if document.path not in notes.by_path:  # some editors never ask again
        await notes.feed.settled(_FIRST_LOAD_SECONDS)
    places: dict[tuple[int, str], list[PlacedNote]] = {}
    for mark in document.marks if session.editor.options.code_lens else ():
        places.setdefault((mark.symbol.line, mark.symbol.key), []).append(mark)
    return [
        types.CodeLens(document.name_range(marks[0].symbol), each)
        for _, marks in sorted(places.items())
        for each in _commands(document, marks)
    ]


def _commands(document: Document, marks: list[PlacedNote]) -> list[types.Command]:
    states = [_state(mark) for mark in marks]
    if len(marks) == 1:
        parts = [
            one_line(marks[0].memory.title).replace("$(", "$ ("),
            *filter(None, states),
        ]  # $(x) is an icon
    else:
        parts = [counted(len(marks), "note"), *(f"{states.count(s)} {s}" for s in sorted(set(states) - {""}))]
    symbol, ids = symbol_id(document.path, marks[0].symbol.key), [mark.memory.id for mark in marks]
    found = [command(" · ".join(parts), "showNotes", document, symbol=symbol, ids=ids)]
    answers = {
        "stale": {"Still true": "confirmNote", "What changed": "showChange"},
        "proposed": {"Approve": "approveNote", "Reject": "rejectNote"},
    }
    for state, offers in answers.items():
        if states == [state]:
            found += [command(title, name, document, id=ids[0]) for title, name in offers.items()]
    return found


def _state(mark: PlacedNote) -> str:
    if mark.memory.status == "draft":
        return "proposed"
    return mark.freshness if mark.needs_attention and mark.freshness != "drifted" else ""
