"""White space and line breaks that have meaning."""

import re

from tree_sitter import Node

from sidecar.syntax.fingerprint.hashes import SPACE
from sidecar.syntax.language.grammar import SPACER, Grammar

_WORD_OR_GAP = re.compile(rb"(\s+)|([\w\x80-\xf7]+|\S)")
_BREAK_AT_EDGE = re.compile(rb"\A[ \t]*+\n\s*+|(?<!\s)[ \t]*+\n\s*+\Z")
_FARTHEST_BRACKET = 50


def markup_parts(node: Node, source: bytes, grammar: Grammar, rules: dict[int, int]) -> list[bytes | Node]:
    """An element's children, with a mark where a page shows a space.

    `<b/> <i/>` has one, and so has `<b/>{" "}` with `<i/>` on the next line. A line break alone makes none.
    """
    parts: list[bytes | Node] = []
    start = node.start_byte
    for child in node.children:
        if child.kind_id not in grammar.prose:
            text = _BREAK_AT_EDGE.sub(b"", source[start : child.start_byte])
            for part in (*_spaced(text), SPACE if rules.get(child.id) == SPACER else child):
                if part is not SPACE or not parts or parts[-1] is not SPACE:
                    parts.append(part)
            start = child.end_byte
    return parts


def template_text(node: Node, source: bytes) -> list[bytes]:
    """With the tags around it. PHP prints no line break that directly follows `?>`."""
    text = source[node.start_byte : node.end_byte].replace(b"?>\n", b"?>", 1)
    return _spaced(text if source.find(b"<?", node.end_byte) == node.end_byte else text.rstrip())


def _spaced(text: bytes) -> list[bytes]:
    return [word or SPACE for _, word in _WORD_OR_GAP.findall(text)]


def starts_statement(token: Node, source: bytes, grammar: Grammar) -> bool:
    """Whether it is the first on its line, outside parentheses: in Kotlin, `+ b` there adds to nothing."""
    before = token.prev_sibling
    while before is not None and before.is_extra:
        before = before.prev_sibling
    if before is None or source.find(b"\n", before.end_byte, token.start_byte) < 0:
        return False
    node = token.parent
    for _ in range(_FARTHEST_BRACKET):
        inner, node = node, node.parent if node else None
        if inner is None or node is None or node.kind_id in grammar.blocks:
            break
        marks = [each.type for each in node.children if each.end_byte <= inner.start_byte]
        if marks.count("(") + marks.count("[") > marks.count(")") + marks.count("]"):
            return False
    return True
