"""The structure that indentation shows, which survives when the brackets do not match."""

import re
from bisect import bisect_right
from functools import cached_property

RowRange = tuple[int, int]
"""The first and the last, counted from 0."""

_CONTINUES = re.compile(
    rb"\s*+(?:[{})\]]|(?:else|elif|elsif|except|finally|catch|rescue|ensure|when|then|do|done|end|fi|esac|where)\b"
    rb"|\w+:\s*$|#\s*(?:if|el|endif))"
)
_CLOSES = re.compile(rb"\s*+(?:[})\]]|(?:end|fi|done|esac)\b)")
_FRAME = re.compile(rb"\s*+(?:#\s*(?:if|ifn?def|else|elif|endif)\b|(?:namespace|extern)\b.*\{|<\?|/\*+\s*$)")
_LEADS = re.compile(rb"\s*+(?:[@*\[]|#(?!\s*(?:if|el|endif|include|define))|/[/*]|template\b)")
_ASIDE = re.compile(rb"\s*+(?:$|#|//|/?\*|\w+:\s*$)")
# In capitals it is a macro, which needs no semicolon.
_LOOSE_START = re.compile(rb"(?![A-Z_][A-Z_0-9]+\b|template\b)\w[^\n{;/]*+(?<![,(])\n(?:[ \t]*\n)+([ \t]*)")


class Lines:
    def __init__(self, source: bytes) -> None:
        self.lines = source.split(b"\n")

    def indent(self, row: int) -> int:
        line = self.lines[row]
        return len(line[: len(line) - len(line.lstrip())].expandtabs(4))

    def is_blank(self, row: int) -> bool:
        return not self.lines[row].strip()

    def closes(self, row: int) -> bool:
        return _CLOSES.match(self.lines[row]) is not None

    def is_frame(self, row: int) -> bool:
        """Whether it opens something whose contents are not indented, so that it cannot go alone."""
        return _FRAME.match(self.lines[row]) is not None

    def code_row(self, row: int, step: int) -> int | None:
        """The nearest row above or below that is not blank, a comment or a label."""
        row += step
        while 0 <= row < len(self.lines) and _ASIDE.match(self.lines[row]):
            row += step
        return row if 0 <= row < len(self.lines) else None

    def block(self, row: int) -> RowRange:
        """The construct that a row starts, continues or closes, with all that is indented under it."""
        indent, first, last = self.indent(row), row, row
        while _CONTINUES.match(self.lines[first]):
            above = self._shallower(first, indent + 1)
            if above is None or self.indent(above) < indent:
                break
            first = above
        while (below := self.code_row(last, 1)) is not None:
            depth = self.indent(below)
            if depth < indent or (depth == indent and not _CONTINUES.match(self.lines[below])):
                break
            last = below
        return first, last

    def outer(self, row: int) -> int | None:
        """The row that a row is indented under."""
        return self._shallower(row, self.indent(row))

    def with_lead(self, rows: RowRange) -> RowRange:
        """Takes in the comments and attributes above a definition, which would otherwise go to the next."""
        first = rows[0]
        while rows[0] < rows[1] and first and _LEADS.match(self.lines[first - 1]):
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
            if row is not None and not _CONTINUES.match(self.lines[row]):
                found.setdefault(self.indent(row), []).append(row)
        return found

    def text(self, rows: RowRange) -> bytes:
        return b"\n".join(self.lines[rows[0] : rows[1] + 1])

    def _shallower(self, row: int, indent: int) -> int | None:
        above = self.code_row(row, -1) if indent else None
        while above is not None and self.indent(above) >= indent:
            above = self.code_row(above, -1)
        return above


def starts_loosely(source: bytes, start: int, column: int, name: int) -> bool:
    """Whether a definition's first line is the start of another, being typed a blank line above it.

    `private` or `const a =` parses as part of whatever follows.
    """
    found = _LOOSE_START.match(source, start)
    if found is None or len(found[1]) > column:
        return False
    return name >= found.end() or found[0].rstrip().endswith((b"=", b"=>"))


def is_balanced(code: bytes) -> bool:
    return all(code.count(pair[:1]) == code.count(pair[1:]) for pair in (b"{}", b"()", b"[]"))


def is_closed(code: bytes) -> bool:
    """A guess at whether its brackets, quotes and comments all end."""
    quotes = (code.count(quote) % 2 for quote in (b'"', b"'''", b"`"))
    return is_balanced(code) and not any(quotes) and code.count(b"/*") <= code.count(b"*/")
