"""The innermost statements, and headers of compound ones, in some lines."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from sidecar.syntax.fingerprint.hashes import CLOSE, END, OPEN, OWN_NAME, digest
from sidecar.syntax.fingerprint.tokens import layout_rules, readable, tokenise
from sidecar.syntax.language.grammar import COMMENT, HOLE, INLINE, Grammar
from sidecar.syntax.model import FILE_KEY, Enclosure, Outline, Statement
from sidecar.syntax.outline.attached_comments import last_row
from sidecar.syntax.parse.trees import ParsedSource

_WORD = re.compile(r"\w+|\S")
_PLAIN_COMMENT = re.compile(r"\s*(?:#|//|;|--\s|/\*|<!--)")
_SECTION = re.compile(r"\[[^\]]+\]\s*")
_Rows = tuple[int, int]
_AROUND_BLOCKS = frozenset((b"", b"{", b"}", b";", b",", OPEN, CLOSE, END))


def plain_statements(text: str, first_line: int, last_line: int) -> tuple[Statement, ...]:
    """Each line is one. It is inside the lines above it that are indented less, and an `[ini]` section."""
    found, around = [], list[tuple[float, Enclosure]]()
    for number, line in enumerate(text.split("\n", last_line)[:last_line], 1):
        if not (words := tuple(_WORD.findall(line))):
            continue
        hashed, is_comment = digest(line.encode("utf-8", "replace").split()), _PLAIN_COMMENT.match(line)
        indent = -0.5 if _SECTION.fullmatch(line) else len(line) - len(line.lstrip())
        while around and around[-1][0] >= indent and not is_comment:
            around.pop()
        if number >= first_line:
            enclosing = (
                (Enclosure(number, "comment", ""),) if is_comment else tuple(each for _, each in around)
            )
            found.append(Statement(number, number, hashed, words, enclosing))
        around += [] if is_comment else [(indent, Enclosure(number, "", hashed))]
    return tuple(found)


def statements_in(
    parsed: ParsedSource, outline: Outline, first_line: int, last_line: int
) -> tuple[Statement, ...]:
    root, source, grammar = parsed.tree.root_node, parsed.source, parsed.grammar
    wanted = (first_line - 1, last_line - 1)
    head = source.split(b"\n", last_line)
    start = sum(map(len, head[: first_line - 1])) + max(first_line - 1, 0)
    end = len(source) - len(head[-1]) if len(head) > last_line else len(source)
    rules = layout_rules(grammar, root, (min(start, end), end))
    names = _names_by_line(outline, first_line, last_line)
    found = []
    top = _inner(root, grammar, rules, (start, end))
    stack: list[tuple[Node, tuple[Enclosure, ...]]]
    stack = [(node, ()) for node, _ in top[::-1] if _overlaps(_rows(node), wanted)]
    while stack:
        node, enclosing = stack.pop()
        branches = _inner(node, grammar, rules)
        inner, line, hashed = [each for each, _ in branches], node.start_point[0] + 1, ""
        stretches = [rows for rows in _own_rows(node, inner, grammar) if _overlaps(rows, wanted)]
        if stretches:
            if node.start_byte < start or node.end_byte > end:
                rules |= layout_rules(grammar, node)
            code = _header(node, inner, parsed, rules)
            if words := tuple(filter(None, map(readable, code))):
                name = (names[line] if line in names else _name(outline, line)).encode()
                hashed = digest(OWN_NAME if token == name else token for token in code)
                found += [
                    Statement(first + 1, last + 1, hashed, words, enclosing) for first, last in stretches
                ]
        keyword = first.type if inner and (first := node.child(0)) and not first.is_named else ""
        stack += [
            (each, (*enclosing, Enclosure(line, f"{keyword} {branch}", hashed)))
            for each, branch in reversed(branches)
            if _overlaps(_rows(each), wanted)
        ]
    return tuple(sorted(found, key=lambda statement: statement.line))


def _header(node: Node, inner: list[Node], parsed: ParsedSource, rules: dict[int, int]) -> list[bytes]:
    """A statement's tokens, without those of the statements inside it."""
    holes = {each.id: HOLE for each in inner}
    covered = {each: rules[each] for each in holes if each in rules}
    rules |= holes  # in place: a copy for each statement would be quadratic
    code = _without_holes(tokenise([node], parsed.source, parsed.grammar, rules).code)
    for each in holes:
        del rules[each]
    rules |= covered
    return code


def _name(outline: Outline, line: int) -> str:
    symbol = outline.at_line(line)
    return symbol.name if symbol.key != FILE_KEY else ""


def _names_by_line(outline: Outline, first_line: int, last_line: int) -> dict[int, str]:
    names = dict.fromkeys(range(first_line, min(last_line, outline.symbols[FILE_KEY].end_line) + 1), "")
    for symbol in outline.symbols.values():
        if symbol.key != FILE_KEY and symbol.start_line <= last_line and first_line <= symbol.end_line:
            lines = range(max(symbol.start_line, first_line), min(symbol.end_line, last_line) + 1)
            names.update(dict.fromkeys(lines, symbol.name))
    return names


def _inner(
    node: Node, grammar: Grammar, rules: dict[int, int], root_bytes: tuple[int, int] | None = None
) -> list[tuple[Node, str]]:
    """The statements directly inside a node, each with the name of its branch, such as `alternative`.

    Of a file's root, only those that touch `root_bytes` are read: a large file has thousands.
    """
    found, is_root = [], root_bytes is not None
    stack = [(node, False, "")]
    while stack:
        each, is_statement, branch = stack.pop()
        if is_statement:
            found.append((each, branch))
            continue
        inline = rules.get(each.id) == INLINE
        is_block = not inline and (each.kind_id in grammar.blocks or (is_root and each is node))
        children = each.named_children
        if root_bytes and each is node:
            first, last = root_bytes
            children = [child for child in children if child.end_byte >= first and child.start_byte <= last]
        for index, child in reversed(list(enumerate(children))):
            kind = child.kind_id
            if kind not in grammar.comments and rules.get(child.id) != COMMENT:
                listed = is_block or (kind in grammar.statements and not inline)
                if each is node and not is_root:
                    is_clause = not listed and kind not in grammar.blocks
                    branch = node.field_name_for_named_child(index) or (child.type if is_clause else "")
                stack.append((child, listed and kind not in grammar.blocks, branch))
    return found


def _own_rows(node: Node, inner: list[Node], grammar: Grammar) -> Iterator[_Rows]:
    """The stretches of a statement that lie between those inside it, and are more than brackets."""
    if not inner:
        yield _rows(node)
        return
    holes = {each.id for each in inner}
    stretch: _Rows | None = None
    stack = [node]
    while stack:
        each = stack.pop()
        if each.id in holes:
            if stretch:
                yield stretch
            stretch = None
        elif each.kind_id in grammar.comments:
            continue
        elif each.kind_id in grammar.blocks:
            stack += [
                child
                for child in reversed(each.children)
                if child.id in holes or child.kind_id in grammar.blocks
            ]
        elif each.child_count and each.kind_id not in grammar.data.scalars:
            stack += each.children[::-1]
        elif (
            stretch
            or each.is_named
            or (each.type.isalpha() and each.type not in grammar.language.lines.closing)
        ):
            stretch = (stretch[0] if stretch else each.start_point[0], _rows(each)[1])
    if stretch:
        yield stretch


def _without_holes(code: list[bytes]) -> list[bytes]:
    """A header is the same however many statements stand under it."""
    kept: list[bytes] = []
    in_hole = False
    for token in code:
        if not token:
            while kept and kept[-1] in _AROUND_BLOCKS:
                kept.pop()
            in_hole = True
        elif not (in_hole and token in _AROUND_BLOCKS):
            in_hole = False
            kept.append(token)
    while kept and kept[-1] in (b",", END):
        kept.pop()
    return kept


def _rows(node: Node) -> _Rows:
    return node.start_point[0], last_row(node)


def _overlaps(rows: _Rows, wanted: _Rows) -> bool:
    return rows[0] <= wanted[1] and wanted[0] <= rows[1]
