"""Confines the effect of code that does not parse to the symbol that holds it.

One unclosed bracket or quote makes a grammar misread all that follows. So look for the fewest lines whose
absence lets the rest parse, outline the file without them, and mark the symbol that they were in as broken.

    def a():            as the grammar reads it:  one error that takes in `b`
        x = f(1,        with this line blanked:   `a` is broken, and `b` is as it was
        return x

    def b(): ...

The *suspects* are rows where the cause may be, and the *candidates* are the indented blocks around them.
Since scheme 2, this is only for code that leaves something open: `unreadable.py` takes the rest.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, pairwise

from msgspec.structs import replace
from tree_sitter import Node

from sidecar.syntax.fingerprint.hashes import digest
from sidecar.syntax.fingerprint.literals import is_whole, lexemes
from sidecar.syntax.language.grammar import Grammar
from sidecar.syntax.model import FILE_KEY, WORD, Outline, Symbol
from sidecar.syntax.parse.indentation import Lines, RowRange, is_balanced, is_closed
from sidecar.syntax.parse.trees import (
    ParsedSource,
    ParseRefused,
    Source,
    parse,
    parse_masked,
    parse_without,
    top_level_runs,
)
from sidecar.syntax.parse.unreadable import compared_by_tokens, owners, with_masks
from sidecar.text.encoding import lines_between

_MOST_PARSES = 24
_MOST_PARSED_BYTES = 3 * 1024 * 1024
"""With `_MOST_PARSES`, the budget of one search: a large file gets fewer tries."""
_TRIES_PER_ERROR = 10
_MOST_SUSPECTS = 12
_MOST_LEVELS = 16
"""How far out from a suspect, or down into a node, to look."""
_NEIGHBOURS = 150
"""How many siblings on each side of an error are checked against their indentation."""
_MOST_EXAMINED = 600
_MOST_CHILDREN_OF_STRING = 2
"""Its quotes. A comment has none."""
_MOST_NODES_IN_STRAY_TOKEN = 3
_CPU_SECONDS = 1.0
"""Half-typed code needs a fraction of it. A file in another language would take all the parses."""

SymbolsOf = Callable[[ParsedSource], dict[str, Symbol]]


@dataclass(slots=True)
class _Errors:
    """What is wrong with a tree."""

    ranges: list[RowRange] = field(default_factory=list)
    suspects: list[int] = field(default_factory=list)
    """Rows where the cause may be. Empty if every error is harmless."""
    size: int = 0
    """How many rows the harmful errors span: what the search tries to lessen."""


def recover(
    parsed: Source, earlier: ParsedSource | None, symbols_of: SymbolsOf
) -> tuple[ParsedSource, Outline]:
    """The best tree to be had for source with errors, and its outline.

    `parsed` has a tree only if made from scratch. `earlier` saves time, and never changes the result.
    """
    grammar, source = parsed.grammar, parsed.source
    uses_masks = grammar.language.scheme > 1
    lines = Lines(source, grammar.lines)
    if uses_masks and (masked := with_masks(parsed, earlier)):
        takes_neighbours = any(first < last for _, (first, last) in masked[1])
        if not (grammar.data.pairs and takes_neighbours and _lacks_one_line(parse(grammar, source), lines)):
            return masked[0], compared_by_tokens(masked[0], symbols_of(masked[0]), masked[1])
        uses_masks = False

    @cache
    def from_scratch() -> ParsedSource:
        return parsed if isinstance(parsed, ParsedSource) else parse(grammar, source)

    best, errors, hidden, (offset, searched) = _search_one_part(parsed, earlier or from_scratch()) or (
        *_search(from_scratch(), lines),
        (0, lines),
    )
    symbols = symbols_of(best)
    unreadable: tuple[tuple[int, int], ...] = ()
    left_open = _left_open(hidden, errors, lines, grammar) if uses_masks else hidden
    if uses_masks and (errors.ranges or left_open != hidden):
        # Besides what is left open, there may be code that is merely unreadable.
        if masked := with_masks(parse_without(parsed, left_open, best), None):
            best, errors, hidden = masked[0], _Errors(), left_open
            outline = compared_by_tokens(best, symbols_of(best), masked[1])
            symbols, unreadable = outline.symbols, outline.unreadable
        elif not (left_open or errors.ranges):  # the lexer was misled, as by a bracket in unquoted text
            best = parse_masked(parsed, best.shown, best)
            return best, compared_by_tokens(best, symbols_of(best), tuple((rows, rows) for rows in hidden))
        else:
            symbols |= {key: replace(symbols[key], broken=True) for key in owners(symbols, errors.ranges)}
    # A definition in syntax newer than the grammar is whole, and better tracked roughly than not at all.
    whole = [rows for rows in hidden if is_closed(lines.text(rows))]
    may_define = any(searched is lines or _owner(symbols, rows, lines).container for rows in whole)
    kept = _defined_within(symbols_of(from_scratch()), whole, symbols) if may_define else []
    if kept:
        ordered = sorted((*symbols.values(), *kept), key=lambda each: (bool(each.key), each.start_line))
        symbols = {symbol.key: symbol for symbol in ordered}
    for rows in hidden:
        owner = _owner(symbols, rows, lines)
        if not _any_within(kept, rows):
            # An unfinished member is no change to its container.
            counts = not owner.container or (rows in whole and rows[0] < rows[1])
            symbols[owner.key] = _marked_broken(owner, rows, lines.text(rows) if counts else b"")
            # A function includes the methods of the classes that are written inside it.
            while owner.parent and not (owner := symbols[owner.parent]).container:
                symbols[owner.key] = _marked_broken(owner, rows, lines.text(rows))
    for above, symbol in pairwise(list(symbols.values())):
        # A broken symbol on the same line may have taken this one's first words.
        if above.broken and not above.container and above.line == above.end_line == symbol.start_line:
            symbols[symbol.key] = replace(symbol, broken=True)
    doubtful = hidden + errors.ranges
    if errors.suspects:
        doubtful.append((min(errors.suspects), len(lines.lines) - 1))
    # Errors pass for macros, so the cause of an open bracket may have been missed.
    if grammar.language.macros and not is_whole(source):
        doubtful.append((0, len(lines.lines) - 1))
    for symbol in symbols.values() if hidden or errors.suspects else ():
        first, last = symbol.line - 1 - offset, symbol.end_line - 1 - offset
        is_long = not symbol.container and 0 <= first < last - 1 < len(searched.lines)
        if is_long and searched.is_interrupted(first, last):  # it may have swallowed its neighbours
            doubtful.append((first + offset, last + offset))
    text = b"\n".join(map(lines.text, doubtful)).decode("utf-8", "replace")
    ranges = tuple(sorted((first + 1, last + 1) for first, last in hidden + errors.ranges))
    unread = frozenset(WORD.findall(text))
    return best, Outline(grammar.language.name, symbols, ranges, unread=unread, unreadable=unreadable)


def _lacks_one_line(parsed: ParsedSource, lines: Lines) -> bool:
    """Whether it parses without one line. In data, that is a key being typed, which opens no bracket."""
    _, errors, hidden = _search(parsed, lines)
    return not errors.ranges and len(hidden) == 1 and hidden[0][0] == hidden[0][1]


def without_errors(parsed: ParsedSource, symbols: dict[str, Symbol]) -> Outline:
    """Source that parses can still hold a half-typed definition, which has swallowed the next."""
    if parsed.grammar.language.scheme > 1:
        return compared_by_tokens(parsed, symbols, ())
    loose = tuple((each.start_line, each.end_line) for each in symbols.values() if each.broken)
    text = "\n".join(lines_between(parsed.source.decode(), *each) for each in loose)
    return Outline(parsed.grammar.language.name, symbols, loose, unread=frozenset(WORD.findall(text)))


def _left_open(hidden: list[RowRange], errors: _Errors, lines: Lines, grammar: Grammar) -> list[RowRange]:
    """The least of `hidden` that leaves something open. Unreadable code may have misled the search."""
    is_closed = grammar.lexer.is_closed

    def narrowed(first: int, last: int) -> RowRange | None:
        for start, end in islice(lines.open_blocks(first, last, is_closed), _MOST_SUSPECTS):
            if is_closed(b"\n".join(lines.lines[first:start] + lines.lines[end + 1 : last + 1])):
                return start, end
        return None

    if errors.ranges and (rows := narrowed(0, len(lines.lines) - 1)):
        return [rows]
    return [narrowed(*rows) or rows for rows in hidden if not is_closed(lines.text(rows))]


def _search_one_part(
    parsed: Source, earlier: ParsedSource
) -> tuple[ParsedSource, _Errors, list[RowRange], tuple[int, Lines]] | None:
    """Where only one top-level part fails to parse, searches that. Gives its first row and lines too."""
    grammar = parsed.grammar
    if grammar.language.macros:  # there, valid code has errors too
        return None
    failing, start, runs = [], 0, top_level_runs(grammar, parsed.shown)
    for text, fails in runs:
        failing += [(start, start + len(text))] if fails else []
        start += len(text) + 2
    if len(failing) != 1 or not grammar.lines.top_level_gap.search(parsed.shown):
        return None
    [(start, end)] = failing
    row, text = parsed.source.count(b"\n", 0, start), parsed.source[start:end] + b"\n"
    try:
        lines = Lines(text, grammar.lines)
        _, errors, hidden = _search(parse(grammar, text), lines)
        hidden = [(row + first, row + last) for first, last in hidden]
        rest = None if errors.ranges else parse_without(parsed, hidden, earlier)
    except ParseRefused:
        return None
    return None if rest is None or rest.has_error else (rest, errors, hidden, (row, lines))


def _search(parsed: ParsedSource, lines: Lines) -> tuple[ParsedSource, _Errors, list[RowRange]]:
    """Leaves out the block that lessens the errors most, again and again until none are left."""
    hidden: list[RowRange] = []
    errors = _examine(parsed, lines)
    budget = min(_MOST_PARSES, max(2, _MOST_PARSED_BYTES // (len(parsed.source) + 1)))
    if parsed.grammar.language.macros and len(errors.ranges) > _MOST_PARSES and is_balanced(parsed.source):
        budget = 0  # these are macros, and nothing is left open
    deadline = time.thread_time() + _CPU_SECONDS
    while errors.suspects and budget:
        found: tuple[ParsedSource, _Errors, RowRange, Lines] | None = None
        for rows in _candidates(errors.suspects, lines)[: min(budget, _TRIES_PER_ERROR)]:
            if time.thread_time() > deadline:
                break
            budget -= 1
            try:
                attempt = parse_without(parsed, [rows], parsed)
            except ParseRefused:
                return parsed, errors, hidden
            rest = Lines(attempt.source, parsed.grammar.lines)
            left = _examine(attempt, rest)
            if left.size < (found[1] if found else errors).size:
                found = attempt, left, rows, rest
                if not left.suspects or (min(left.suspects) > rows[1] and rows[0] == rows[1]):
                    break
        if found is None:
            break
        parsed, errors, rows, lines = found
        hidden.append(rows)
    return parsed, errors, hidden


def _candidates(suspects: list[int], lines: Lines) -> list[RowRange]:
    """The blocks around the suspects. Those that leave something open go first, and then the small ones."""
    found: dict[RowRange, None] = {}
    for suspect in list(dict.fromkeys(suspects))[:_MOST_SUSPECTS]:
        row: int | None = suspect
        if lines.closes(suspect):
            found[suspect, suspect] = None
        for _ in range(_MOST_LEVELS):
            if row is None:
                break
            block = lines.block(row)
            if (rows := lines.with_comments_above(block)) in found and block != (suspect, suspect):
                break
            found[rows] = None
            row = lines.outer(block[0])

    def rank(rows: RowRange) -> tuple[bool, bool, int]:
        size = rows[1] - rows[0]
        text = lines.text(rows)
        # A namespace's own first or last line would mend the count of brackets too.
        edge = not size and (lines.closes(rows[0]) or (text.endswith(b"{") and not lines.indent(rows[0])))
        return is_closed(text) or edge, edge, size

    return sorted((rows for rows in found if rows[0] < rows[1] or not lines.is_wrapper(rows[0])), key=rank)


def _examine(parsed: ParsedSource, lines: Lines) -> _Errors:
    errors = _Errors()
    root = parsed.tree.root_node
    has_macros = parsed.grammar.language.macros
    near: list[Node] = []
    stack = [root] if root.has_error else []
    while stack:
        node = stack.pop()
        children = node.children
        inner = [child for child in children if child.has_error or child.is_error]
        stack += inner[::-1]
        if len(near) < _MOST_EXAMINED:
            at = children.index(inner[0]) if inner and not node.is_error else 0
            around = children[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
            near += [child for child in around if child.start_point[0] < child.end_point[0]]
        if node.is_error or not inner:
            rows = node.start_point[0], node.end_point[0]
            errors.ranges.append(rows)
            if not (has_macros and _is_harmless(node, rows, lines)):
                errors.size += 1 + rows[1] - rows[0]
                if len(errors.suspects) < 4 * _MOST_SUSPECTS:
                    errors.suspects += _suspect_rows(node, root, lines)
                if (
                    parsed.grammar.data.pairs and children
                ):  # a key without its colon runs on into the next line
                    errors.suspects.append(max(children[-1].end_point[0] - 1, 0))
    if errors.suspects:
        errors.suspects[:0] = sorted(
            set(islice(_indentation_conflicts(near, lines, parsed), _MOST_SUSPECTS))
        )[: _MOST_SUSPECTS // 2]
        errors.suspects = [row for row in errors.suspects if not lines.is_blank(row)]
    return errors


def _indentation_conflicts(nodes: list[Node], lines: Lines, parsed: ParsedSource) -> Iterator[int]:
    """Rows where the tree and the indentation disagree."""
    for node in nodes:
        yield from _misplaced_brackets(node, lines, parsed)
        if lines.is_interrupted(node.start_point[0], node.end_point[0] - 1):
            yield node.start_point[0]


def _is_harmless(error: Node, rows: RowRange, lines: Lines) -> bool:
    """Whether it looks like a macro within one statement or header, as in `int f(void) NOEXCEPT_IF(a);`."""
    if error.is_missing:
        return error.type not in ("}", ")", "]", '"')
    parent = error.parent
    if parent is not None and parent.parent is not None and error.prev_sibling is not None:
        rows = min(rows[0], error.prev_sibling.end_point[0]), rows[1]
    return is_balanced(error.text or b"") and not any(map(lines.is_blank, range(rows[0], rows[1] + 1)))


def _suspect_rows(error: Node, root: Node, lines: Lines) -> Iterator[int]:
    row = error.start_point[0]
    above = lines.code_row(row, -1)
    yield row
    for each in (row,) if above is None else (row, above):
        yield each
        # A quote or comment that was left open ends at the next one, and the error shows only after that.
        token = root.descendant_for_point_range((each, 0), (each, 1))
        if (
            token is not None
            and token.start_point[0] < each
            and token.child_count <= _MOST_CHILDREN_OF_STRING
        ):
            yield token.start_point[0]
    stray = [
        child
        for child in error.children
        if not child.is_extra and child.descendant_count <= _MOST_NODES_IN_STRAY_TOKEN
    ]
    yield from list(dict.fromkeys(child.start_point[0] for child in reversed(stray)))[:_MOST_SUSPECTS]
    if error.is_missing and (before := error.prev_named_sibling) is not None:
        # It may have taken its container's closing bracket.
        while before.is_extra and before.prev_named_sibling is not None:
            before = before.prev_named_sibling
        yield before.start_point[0]
    yield error.end_point[0]


def _misplaced_brackets(node: Node, lines: Lines, parsed: ParsedSource) -> Iterator[int]:
    """Rows of the innermost bracket in a node that closes where indentation says that it should not.

    Below, the grammar pairs the `if` with the function's brace, and so the `if` is the suspect.

        void f() {
            if (a) {
        }
    """
    found = None
    for _ in range(_MOST_LEVELS):
        first, (last, column) = node.start_point[0], node.end_point
        if first == last or not column or not node.child_count:
            break
        shift = lines.indent(last) - lines.indent(first)
        if shift > 0 and parsed.source[node.end_byte - 1] == ord("}") and not node.has_error:
            below = lines.code_row(last, 1)
            if below is not None and lines.indent(below) > lines.indent(first):
                yield last
        if shift > 0 or (shift == 0 and (found is not None or not parsed.grammar.language.macros)):
            break
        inner = [child for child in node.children if child.start_point[0] < child.end_point[0]]
        if shift == 0 and inner:
            node = inner[-1]  # it may have taken the bracket of a namespace, whose contents are not indented
            continue
        found = first if shift else None
        deeper = (
            each for each in inner if lines.indent(each.end_point[0]) < lines.indent(each.start_point[0])
        )
        if (following := next(deeper, None)) is None:
            break
        node = following
    if found is not None:
        yield found


def _defined_within(
    symbols: dict[str, Symbol], hidden: list[RowRange], known: dict[str, Symbol]
) -> list[Symbol]:
    found: dict[str, Symbol] = {}
    for symbol in symbols.values():
        placed = symbol.parent in known or symbol.parent in found
        if placed and symbol.key not in known and any(_any_within([symbol], rows) for rows in hidden):
            found[symbol.key] = symbol
    return list(found.values())


def _any_within(symbols: list[Symbol], rows: RowRange) -> bool:
    return any(rows[0] < each.line and each.end_line <= rows[1] + 1 for each in symbols)


def _owner(symbols: dict[str, Symbol], rows: RowRange, lines: Lines) -> Symbol:
    """The innermost symbol that the rows are indented under."""
    owner, above = symbols[FILE_KEY], lines.code_row(rows[0], -1) or 0
    for symbol in symbols.values():
        if symbol.key and symbol.start_line <= rows[0]:
            under = symbol.end_line > above and lines.indent(symbol.line - 1) < lines.indent(rows[0])
            if under or symbol.end_line > rows[1]:
                owner = symbol
    return owner


def _marked_broken(symbol: Symbol, rows: RowRange, code: bytes) -> Symbol:
    fingerprint = symbol.fingerprint
    if code:
        fingerprint = replace(fingerprint, body=digest([fingerprint.body.encode(), *lexemes(code)]))
    return replace(symbol, fingerprint=fingerprint, broken=True, end_line=max(symbol.end_line, rows[1] + 1))
