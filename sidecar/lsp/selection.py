"""What a cursor or a selection means as the subject of a note."""

from lsprotocol import types

from sidecar.lsp.document import Document
from sidecar.syntax.ids import symbol_id
from sidecar.syntax.model import Symbol


class Selection:
    def __init__(self, document: Document, span: types.Range) -> None:
        self.document = document
        self.range = span
        buffer, outline = document.buffer, document.outline
        (first, start), (last, end) = sorted(map(buffer.point, (span.start, span.end)))
        named = document.defined_at(first, start)
        # In Helix the cursor is a selection of one character, which may be the end of a line.
        is_cursor = (first == last and end - start <= 1) or (
            (last, end) == (first + 1, 0) and start > 0 and start >= len(buffer.line(first))
        )
        self._is_cursor = is_cursor or (first == last and named is document.defined_at(last, end) is not None)
        while last > first and not buffer.line(last)[:end].strip():
            last, end = last - 1, len(buffer.line(last - 1))
        while first < last and not buffer.line(first)[start:].strip():
            first, start = first + 1, 0
        self._first, self._last = first, last
        self.symbol = named or outline.at_line(first)
        """The innermost one that holds it all."""
        while self.symbol.parent is not None and self.symbol.end_line < last:
            self.symbol = outline.symbols[self.symbol.parent]

    def touches(self, symbol: Symbol) -> bool:
        """Whether notes that are shown on that symbol are at hand."""
        return self._first <= symbol.line <= self._last or (
            bool(symbol.key) and symbol.key == self.symbol.key
        )

    def anchors(self) -> list[str | dict[str, str]]:
        """The symbol at the cursor, the symbols that are selected whole, or else the lines as a quote."""
        path, lines = self.document.path, range(self._first, self._last + 1)
        quote = "\n".join(map(self.document.buffer.line, lines))
        if self._is_cursor or not quote.strip():
            return [symbol_id(path, self.symbol.key)]
        symbols = self.document.outline.symbols.values()
        whole = {
            each.key: each for each in symbols if each.key and each.line in lines and each.end_line in lines
        }
        outermost = [symbol_id(path, key) for key, each in whole.items() if each.parent not in whole]
        return [*outermost] or [{"target": symbol_id(path, self.symbol.key), "quote": quote}]
