"""Dead references as diagnostics, and their quick fixes."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from lsprotocol import types

from sidecar.api.documents import DeadReference
from sidecar.lsp.buffer import Buffer
from sidecar.lsp.editor import SOURCE, Editor
from sidecar.lsp.markup import one_line
from sidecar.text.references import fate_of
from sidecar.text.wording import counted

_CODE = "dead-reference"
_SILENCER = " <!-- sidecar: ignore -->"


class PlacedReferences:
    def __init__(self, text: str, references: list[DeadReference]) -> None:
        self.text, self._references = text, references
        self._lines = text.split("\n")

    def in_buffer(self, buffer: Buffer) -> Iterator[tuple[DeadReference, types.Range]]:
        """While the user types, each keeps to its line. One on an edited line waits for the next check."""
        places: dict[str, list[int]] = {}
        for number, line in enumerate(buffer.text.split("\n"), 1):
            places.setdefault(line, []).append(number)
        for each in self._references:
            line = self._lines[each.line - 1] if each.line <= len(self._lines) else ""
            if line in places and line.startswith(each.name, each.column):
                number = min(places[line], key=lambda number: abs(number - each.line))
                yield each, buffer.range(number, each.column, len(each.name))

    def diagnostics(self, buffer: Buffer) -> list[types.Diagnostic]:
        return [_diagnostic(*each) for each in self.in_buffer(buffer)]

    def fixes(self, uri: str, buffer: Buffer, selected: types.Range) -> Iterator[types.CodeAction]:
        silenced = set()
        for each, span in self.in_buffer(buffer):
            if not selected.start.line <= (row := span.start.line) <= selected.end.line:
                continue
            edits = {}
            if each.replacement:
                edits[f"Change to {one_line(each.replacement)}"] = types.TextEdit(span, each.replacement)
            if row not in silenced and not each.doc.lower().endswith(".rst"):
                silenced.add(row)
                end = buffer.range(row + 1, len(buffer.line(row + 1).rstrip()), 0)
                edits["Ignore dead references on this line"] = types.TextEdit(end, _SILENCER)
            for title, edit in edits.items():
                change = types.WorkspaceEdit({uri: [edit]})
                is_preferred = edit.range == span or None
                yield types.CodeAction(
                    title, "quickfix", [_diagnostic(each, span)], is_preferred, edit=change
                )


def publish_closed(editor: Editor, root: str, path: str, placed: PlacedReferences | None) -> None:
    """For a document that is not open, so that it shows in the editor's list of problems."""
    found = placed.diagnostics(Buffer(placed.text, editor.encoding)) if placed else []
    editor.server.text_document_publish_diagnostics(
        types.PublishDiagnosticsParams(Path(root, path).as_uri(), found)
    )


def announcement(references: list[DeadReference]) -> str:
    first, others = references[0], len(references) - 1
    more = f" So are {counted(others, 'other reference')}." if others > 1 else " So is one more." * others
    return f"{first.doc}:{first.line} is out of date: {fate_of(msgspec.to_builtins(first))}.{more}"


def _diagnostic(reference: DeadReference, span: types.Range) -> types.Diagnostic:
    message = one_line(fate_of(msgspec.to_builtins(reference)), 600)
    return types.Diagnostic(span, message, types.DiagnosticSeverity.Warning, _CODE, source=SOURCE)
