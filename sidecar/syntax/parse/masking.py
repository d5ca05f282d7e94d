"""Finds the statements that a grammar cannot read in code that leaves nothing open, and masks them.

Brackets and indentation split code into *items*: statements and definitions. Each is parsed alone, between
the first and last lines of the items around it. Only one that fails is split further, so what is masked in
a function does not depend on the other functions, and an edit costs little more than the item that it is in.

    class A {               class A {
      fun f() = 1             fun g() {
      fun g() {                 $$"b"         <- is parsed like this, fails, and is masked
        a()                   }
        $$"b"               }
      }
    }
"""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from sidecar.syntax.language.grammar import Grammar
from sidecar.syntax.language.lexer import Row
from sidecar.syntax.parse.indentation import Lines, RowRange
from sidecar.syntax.parse.masks import blanked, masked, without_last_commas
from sidecar.syntax.parse.trees import ParseRefused, parses

_DEEPEST_ITEM = 24
_LONGEST_BLANKED_BODY = 80
"""In rows. A longer one is likely to hold definitions."""
_MOST_MASKED_ITEMS = 400
_MOST_SEARCHED_BYTES = 20_000
_CPU_SECONDS = 2.0
_CPU_SECONDS_PER_BYTE = 16.0 / 2**20
_MOST_CACHED = 2000
_ENDS_UNFINISHED = re.compile(rb"(?:[&|=.\\]|\s[-+*/?:]|=>|->)\s*$")
_STARTS_UNFINISHED = re.compile(rb"\s*+(?:\??\.[^.]|[?:|=&]\s|=?>|&&|\|\|)")
_LABEL = re.compile(rb"\s*\w+:\s*$")
_ASSIGNMENT = re.compile(rb"\s*(?:\*|[@\[][^(]* =)")
"""It starts as an annotation does: `*p = 1`, `@a = 1`, `[a] = b`."""

_Context = tuple[bytes, bytes]
"""The code before an item and after it."""

_masked = lru_cache(_MOST_CACHED)(masked)


MaskedItems = tuple[tuple[RowRange, RowRange], ...]
"""For each item with a mask: its rows, and those from its first masked row to its last."""


@dataclass(frozen=True, slots=True)
class Masked:
    shown: bytes
    items: MaskedItems


def mask(grammar: Grammar, shown: bytes) -> Masked | None:
    """None if the code leaves something open."""
    rows = grammar.lexer.rows(shown)
    return None if rows is None else _Masker(grammar, shown, rows).result()


class _Masker:
    def __init__(self, grammar: Grammar, shown: bytes, rows: list[Row]) -> None:
        self._grammar, self._rows = grammar, rows
        self._original = Lines(shown, grammar.lines)
        self._shown = list(self._original.lines)
        self._code = grammar.lexer.without_comments(shown).split(b"\n")
        self._allowed = _CPU_SECONDS + len(shown) * _CPU_SECONDS_PER_BYTE
        self._deadline = time.thread_time() + self._allowed
        self._items: list[tuple[RowRange, RowRange]] = []

    def result(self) -> Masked:
        """An `#if` belongs to no item, so the items are tried without them."""
        conditionals = list(self._conditionals())
        for row in conditionals:
            self._shown[row] = self._code[row] = b""
        prelude = self._grammar.language.lexing.prelude.encode()
        first = 1 if prelude and self._shown[0].startswith(prelude) and not self._rows[1].brackets else 0
        self._mend_all((first, len(self._shown) - 1), (self._joined([0] * first), b""), 0)
        for row in conditionals:
            self._shown[row] = self._original.lines[row]
        return Masked(b"\n".join(self._shown), tuple(self._items))

    def _mend_all(self, rows: RowRange, context: _Context, depth: int) -> None:
        """The items in some rows."""
        items = list(self._split(rows))
        lead = previous = b""
        skip = False
        for item, following in zip(items, [*items[1:], None], strict=False):
            text = self._text(item)
            if skip or self._parses(context, text) or (lead and self._parses(context, lead + text)):
                skip = False
            elif previous and self._parses(context, previous + text):
                lead = previous  # as the methods of a Java enum need its constants before them
            elif following and self._parses(context, text + self._text(following)):
                skip = True
            elif len(self._items) < _MOST_MASKED_ITEMS:
                self._mend(item, (context[0] + lead, context[1]), depth)
            previous = self._text(item)
        if len(items) > 1 and not self._parses(context, self._text(rows)):
            for above, item in pairwise(items):
                self._separate(above, item, context)

    def _mend(self, item: RowRange, context: _Context, depth: int) -> None:
        """Its own rows first, then the items inside it, and then whatever fails only when they meet."""
        bodies = list(self._bodies(item)) if depth < _DEEPEST_ITEM else []
        inside = {row for first, last in bodies for row in range(first, last + 1)}
        own = [row for row in range(item[0], item[1] + 1) if row not in inside]
        if not self._mask(item, own, context):
            return
        if bodies and not any(self._shown[row].strip() for row in own if self._code[row].strip()):
            self._blank(item, sorted(inside))
        known = len(self._items)
        for first, last in bodies:
            before = context[0] + self._joined([row for row in own if row < first])
            after = self._joined([row for row in own if row > last]) + context[1]
            self._mend_all((first, last), (before, after), depth + 1)
        for inner, _ in self._items[known:]:
            if inner[1] - inner[0] < _LONGEST_BLANKED_BODY and not self._parses(context, self._text(item)):
                self._blank(inner, list(range(inner[0], inner[1] + 1)))
        if len(inside) <= _LONGEST_BLANKED_BODY and not self._parses(context, self._text(item)):
            self._blank(item, sorted(inside))

    def _separate(self, above: RowRange, item: RowRange, context: _Context) -> None:
        """Two overloads without a semicolon parse alone, but `(): A` and `<T>(): B` are read as `A<T>`."""
        first = next(row for row in range(item[0], item[1] + 1) if self._code[row].strip())
        line, before = self._shown[first], self._text(above)
        if self._parses(context, before + self._text(item)) or not self._parses(context, before):
            return
        if self._grammar.language.optional_semicolons and line[:1].isspace():
            self._shown[first] = b";" + line[1:]
            if not self._parses(context, before + self._text(item)):
                self._shown[first] = line

    def _mask(self, item: RowRange, rows: list[int], context: _Context) -> bool:
        if time.thread_time() > self._deadline:
            raise ParseRefused(f"reading past errors took more than {self._allowed:.0f} s")
        code = self._joined(rows)
        if self._parses(context, code):
            return True
        try:
            is_small = len(code) + sum(map(len, context)) < _MOST_SEARCHED_BYTES
            found = _masked(self._grammar, context[0], code, context[1]) if is_small else None
        except ParseRefused:
            return False
        if found is not None:
            self._replace(item, rows, found)
        return found is not None

    def _blank(self, item: RowRange, rows: list[int]) -> None:
        self._replace(item, rows, blanked(self._grammar, self._joined(rows)))

    def _replace(self, item: RowRange, rows: list[int], code: bytes) -> None:
        changed = []
        for row, line in zip(rows, code.split(b"\n"), strict=False):
            if line != self._shown[row]:
                self._shown[row] = line
                changed.append(row)
        if changed:
            self._items.append((item, (changed[0], changed[-1])))

    def _split(self, rows: RowRange) -> Iterator[RowRange]:
        """Into items, each with the annotations above it."""
        depth, first = len(self._rows[rows[0]].brackets), None
        head = last = rows[0]
        for row in range(rows[0], rows[1] + 1):
            if not self._code[row].strip():
                continue
            if first is None:
                first = head = row
            elif len(self._rows[row].brackets) > depth or self._continues(head, last, row):
                pass
            elif self._is_annotation(head, last):
                head = row
            else:
                yield first, last
                first = head = row
            last = row
        if first is not None:
            yield first, last

    def _continues(self, head: int, above: int, row: int) -> bool:
        code, lines = self._code[row], self._original
        if self._grammar.language.macros and (_LABEL.match(code) or _LABEL.match(self._code[head])):
            return False  # `public:` is no part of the members around it
        return bool(
            lines.indent(row) > lines.indent(head)
            or self._grammar.lines.continues.match(code)
            or _ENDS_UNFINISHED.search(self._code[above][-200:])
            or _STARTS_UNFINISHED.match(code)
        )

    def _is_annotation(self, first: int, last: int) -> bool:
        return bool(
            self._grammar.lines.leads.match(self._code[first])
            and not _ASSIGNMENT.match(self._code[first])
            and not self._code[last].rstrip().endswith((b";", b"}"))
        )

    def _conditionals(self) -> Iterator[int]:
        goes_on = False
        for row, code in enumerate(self._code) if self._grammar.language.lexing.directives else ():
            if goes_on or (code.lstrip().startswith(b"#") and self._original.is_wrapper(row)):
                goes_on = code.endswith(b"\\")
                yield row

    def _bodies(self, item: RowRange) -> Iterator[RowRange]:
        """The runs of rows between an item's braces, or indented under it where that makes a block."""
        rows, lines, depth = self._rows, self._original, len(self._rows[item[0]].brackets)
        row, indent = item[0] + 1, lines.indent(item[0])
        while row <= item[1]:
            brackets, last = rows[row].brackets, None
            is_braced = len(brackets) > depth and brackets.endswith(b"{")
            is_indented = self._grammar.language.lexing.indented and len(brackets) == depth
            for each in range(row, item[1] + 1) if is_braced or is_indented else ():
                is_outdented = self._code[each].strip() and lines.indent(each) <= indent
                if rows[each].lowest < len(brackets) or (
                    is_indented and is_outdented and rows[each].brackets == brackets
                ):
                    break
                if rows[each + 1].brackets == brackets:
                    last = each
            if last is not None:
                yield row, last
            row = (last or row) + 1

    def _parses(self, context: _Context, code: bytes) -> bool:
        return parses(self._grammar, without_last_commas(context[0] + code + context[1]))

    def _text(self, rows: RowRange) -> bytes:
        return b"\n".join(self._shown[rows[0] : rows[1] + 1]) + b"\n"

    def _joined(self, rows: list[int]) -> bytes:
        return b"".join(self._shown[row] + b"\n" for row in rows)
