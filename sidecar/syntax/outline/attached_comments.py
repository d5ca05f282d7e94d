"""Which comments and attributes go with which of a container's children."""

from collections.abc import Iterator

from tree_sitter import Node

from sidecar.syntax.language.grammar import Grammar

_DEEPEST_INDENT = 200


def units(nodes: list[Node], source: bytes, grammar: Grammar) -> Iterator[tuple[list[Node], Node]]:
    """Each node with the attributes and comments that belong to it; other comments come alone."""
    comments, attributes, separators = grammar.comments, grammar.attributes, grammar.separators
    trailers = grammar.trailers
    lead: list[Node] = []
    attributed = False
    unit: list[Node] = []
    main = None
    for node in nodes:
        kind = node.kind_id
        if kind in separators and not node.is_missing:
            continue
        if (
            main
            and not lead
            and (kind in trailers or (kind in comments and node.start_point[0] == last_row(unit[-1])))
        ):
            unit.append(node)
            continue
        if main and kind in grammar.call_blocks and _awaits_block(unit, main, source, grammar):
            unit += (*lead, node)
            lead = []
            continue
        if lead and not attributed and node.start_point[0] > last_row(lead[-1]) + 1:
            if main:
                yield unit, main
            unit, main, lead = lead, lead[-1], []
        is_attribute = kind in attributes and bool(grammar.attribute_text.match(source, node.start_byte))
        if kind in comments or is_attribute:
            attributed = attributed or is_attribute
            if lead or attributed or _may_lead(node, source):
                lead.append(node)
                continue
        if main:
            yield unit, main
        lead.append(node)
        unit, main, lead, attributed = lead, node, [], False
    if main:
        yield unit, main
    if lead:
        yield lead, lead[-1]


def _awaits_block(unit: list[Node], main: Node, source: bytes, grammar: Grammar) -> bool:
    is_call = grammar.before_call_block.fullmatch(source, main.start_byte, main.end_byte)
    return is_call is not None and not any(each.kind_id in grammar.call_blocks for each in unit)


def _may_lead(node: Node, source: bytes) -> bool:
    """Whether a comment starts its line, and is no `#!` line."""
    start, column = node.start_byte, node.start_point[1]
    if start == 0:
        return not source.startswith(b"#!")
    return column < _DEEPEST_INDENT and not source[start - column : start].strip()


def last_row(node: Node) -> int:
    """Some nodes take in the line end that follows them."""
    row, column = node.end_point
    return row if column else max(row - 1, node.start_point[0])
