"""Where a definition's name and end are, and whether the code between them parses."""

from tree_sitter import Node

from sidecar.syntax.fingerprint.literals import is_whole
from sidecar.syntax.language.grammar import Grammar
from sidecar.syntax.outline.attached_comments import last_row


def position(node: Node, name: str, source: bytes) -> tuple[int, int]:
    row, column = node.start_point
    start = node.start_byte
    if (node.child_count or node.end_byte - start > len(name)) and node.end_point[0] == row:
        inside = max(0, source.rfind(name.encode(), start, node.end_byte) - start)
        start, column = start + inside, column + inside
    before = source[start - column : start]
    return row, column if before.isascii() else len(before.decode("utf-8", "replace"))


def end_row(node: Node, source: bytes) -> int:
    """Code without semicolons puts one before the next statement, where it is needed."""
    start, end = node.byte_range
    if source[end - node.end_point[1] : end].lstrip() == b";":
        return node.start_point[0] + source[start : end - 1].rstrip().count(b"\n")
    return last_row(node)


def tail(members: Node, last: Node, source: bytes) -> bytes:
    """The code after a container's members, such as a store's options, unless it only closes brackets."""
    rest = source[members.end_byte : last.end_byte]
    return rest if rest.strip(b" \t\n)]};,") not in (b"", b"end") else b""


def is_broken(node: Node, source: bytes, grammar: Grammar) -> bool:
    return node.has_error and not (grammar.language.macros and is_whole(source[slice(*node.byte_range)]))


def is_broken_around(node: Node, members: Node, source: bytes, grammar: Grammar) -> bool:
    """Whether a container has an error outside its members."""
    if grammar.language.macros:
        return is_broken(node, source, grammar)
    if members.child_count and members.child(members.child_count - 1).is_missing:
        return True
    while node != members:
        inner = node.child_with_descendant(members) or members
        if any(child.has_error and child != inner for child in node.children):
            return True
        node = inner
    return False
