"""The structure that indentation shows, which survives when the brackets do not match."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property

from tree_sitter import Node

from sidecar.syntax.language.grammar import LinePatterns

RowRange = tuple[int, int]
"""The first and the last, counted from 0."""

_DEEPEST_BLOCK = 16
_NOT_CODE = re.compile(rb"\s*+(?:$|#|//|/?\*|\w+:\s*$)")


class Lines:
    def __init__(self, source: bytes, patterns: LinePatterns) -> None:
        self._patterns = patterns
        self.lines = source.split(b"\n")

    def indent(self, row: int) -> int:
        line = self.lines[row]
        return len(line[: len(line) - len(line.lstrip())].expandtabs(4))

    def is_blank(self, row: int) -> bool:
        return not self.lines[row].strip()

    def closes(self, row: int) -> bool:
        return self._patterns.closes.match(self.lines[row]) is not None

    def is_wrapper(self, row: int) -> bool:
        """Whether it opens something whose contents are not indented, so that it cannot be left out alone."""
        return self._patterns.wraps.match(self.lines[row]) is not None

    def code_row(self, row: int, step: int) -> int | None:
        """The nearest row above or below that is not blank, a comment or a label."""
        row += step
        while 0 <= row < len(self.lines) and _NOT_CODE.match(self.lines[row]):
            row += step
        return row if 0 <= row < len(self.lines) else None

    def block(self, row: int) -> RowRange:
        """The construct that a row starts, continues or closes, with all that is indented under it.

        For the row of an `else:`, that is from its `if` to the end of its last branch.
        """
        indent, first, last = self.indent(row), row, row
        while self._patterns.continues.match(self.lines[first]):
            above = self._less_indented_above(first, indent + 1)
            if above is None or self.indent(above) < indent:
                break
            first = above
        while (below := self.code_row(last, 1)) is not None:
            depth = self.indent(below)
            if depth < indent or (depth == indent and not self._patterns.continues.match(self.lines[below])):
                break
            last = below
        return first, last

    def open_blocks(
        self, first: int, last: int, is_closed: Callable[[bytes], bool], depth: int = 0
    ) -> Iterator[RowRange]:
        """The blocks in some rows that leave something open, inner ones first."""
        row = self.code_row(first - 1, 1)
        while row is not None and row <= last:
            end = row if self.closes(row) or self.is_wrapper(row) else min(self.block(row)[1], last)
            if not (self.closes(row) or self.is_wrapper(row) or is_closed(self.text((row, end)))):
                if depth < _DEEPEST_BLOCK:
                    yield from self.open_blocks(row + 1, end, is_closed, depth + 1)
                yield row, end
            row = self.code_row(end, 1)

    def outer(self, row: int) -> int | None:
        """The row that a row is indented under."""
        return self._less_indented_above(row, self.indent(row))

    def with_comments_above(self, rows: RowRange) -> RowRange:
        """Takes in the comments and attributes above a definition, which would otherwise go to the next."""
        first = rows[0]
        while rows[0] < rows[1] and first and self._patterns.leads.match(self.lines[first - 1]):
            first -= 1
        return first, rows[1]

    def is_interrupted(self, first: int, last: int) -> bool:
        """Whether a paragraph of code starts within the rows that is not indented under the first."""
        indent = self.indent(first)
        for depth, rows in self._paragraphs.items():
            if depth <= indent and (at := bisect_right(rows, first)) < len(rows) and rows[at] <= last:
                return True
        return False

    @cached_property
    def _paragraphs(self) -> dict[int, list[int]]:
        """Rows of code that follow a blank one, by indentation."""
        found: dict[int, list[int]] = {}
        for blank in [row for row, line in enumerate(self.lines) if not line]:
            row = self.code_row(blank, 1) if blank + 1 < len(self.lines) and self.lines[blank + 1] else None
            if row is not None and not self._patterns.continues.match(self.lines[row]):
                found.setdefault(self.indent(row), []).append(row)
        return found

    def text(self, rows: RowRange) -> bytes:
        return b"\n".join(self.lines[rows[0] : rows[1] + 1])

    def _less_indented_above(self, row: int, indent: int) -> int | None:
        above = self.code_row(row, -1) if indent else None
        while above is not None and self.indent(above) >= indent:
            above = self.code_row(above, -1)
        return above


def starts_unfinished(source: bytes, definition: Node, name: Node, patterns: LinePatterns) -> bool:
    """Whether a definition's first line is the start of another, being typed a blank line above it.

    `private` or `const a =` parses as part of whatever follows.
    """
    found = patterns.unfinished.match(source, definition.start_byte)
    if found is None or len(found[1]) > definition.start_point[1]:
        return False
    return name.start_byte >= found.end() or found[0].rstrip().endswith((b"=", b"=>"))


def is_balanced(code: bytes) -> bool:
    return all(code.count(pair[:1]) == code.count(pair[1:]) for pair in (b"{}", b"()", b"[]"))


def is_closed(code: bytes) -> bool:
    """A guess at whether its brackets, quotes and comments all end."""
    quotes = (code.count(quote) % 2 for quote in (b'"', b"'''", b"`"))
    return is_balanced(code) and not any(quotes) and code.count(b"/*") <= code.count(b"*/")
