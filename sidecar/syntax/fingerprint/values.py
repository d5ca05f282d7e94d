r"""The values of YAML, JSON and TOML as tokens, however they are spelt.

    ports: [80, 'a b']        ports:             both give    ports : [ 80 <text>a b ]
                                - 80
                                - a
                                  b

A string is marked as one, so `"3.10"` differs from `3.10`.
"""

import re

from tree_sitter import Node

from sidecar.syntax.fingerprint.hashes import TEXT
from sidecar.syntax.language.grammar import Grammar

_NULL = b"null"
_ESCAPE = re.compile(rb"\\(?:(x\w{2}|u\w{4}|U\w{8})|[ \t]*\n\s*|.)", re.S)
_ESCAPED = {b"\\n": b"\n", b"\\t": b"\t", b"\\\\": b"\\", b'\\"': b'"', b"\\/": b"/", b"\\ ": b" "}
_BREAK = re.compile(rb"(?<![ \t])[ \t]*+(\n\s*)")
_BREAK_OR_ESCAPE = re.compile(rb"\\.|" + _BREAK.pattern, re.S)
_BETWEEN_UNINDENTED_LINES = re.compile(rb"^(\S.*)\n(\n*+)(?=\S)", re.M)


def value_parts(node: Node, source: bytes, grammar: Grammar) -> list[bytes | Node]:
    """What stands for a node of data in a list of tokens: marks, values, and nodes still to be walked."""
    data, kind = grammar.data, node.kind_id
    if kind in data.scalars:
        return [scalar(node, source, grammar)]
    parts: list[bytes | Node] = []
    values = 0
    for child in node.named_children:
        if child.is_error:
            parts += source[child.start_byte : child.end_byte].split()
        elif child.is_extra or values or kind not in data.keyed:
            parts.append(child)
            values += not child.is_extra
        else:
            parts += (*key_path(child, source, grammar), b":")
            values += 1
    if kind in data.mappings:
        return [b"{", *parts, b"}"]
    if kind in data.sequences:
        return [b"[", *parts, b"]"]
    if kind in data.tables:
        return [b"[[" if kind in data.repeated_tables else b"[", *parts]
    return parts if values > (kind in data.keyed) else [*parts, _NULL]


def key_path(key: Node, source: bytes, grammar: Grammar) -> list[bytes]:
    """`a` and `b c` for `a."b c"`."""
    path, stack = [], [key]
    while stack:
        node = stack.pop()
        if node.kind_id in grammar.data.scalars:
            text = source[node.start_byte : node.end_byte]
            path.append(_string(text, grammar) if text[:1] in b"\"'" else text)
        elif node.named_child_count and not node.is_error:
            stack += node.named_children[::-1]
        else:
            path.append(source[node.start_byte : node.end_byte])
    return path


def scalar(node: Node, source: bytes, grammar: Grammar) -> bytes:
    text = source[node.start_byte : node.end_byte]
    if text[:1] in b"\"'":
        return TEXT + _string(text, grammar)
    if text[:1] in b"|>":
        return TEXT + _block(text)
    if text in (b"~", b"Null", b"NULL"):
        return _NULL
    if grammar.data.not_a_string.fullmatch(text):
        return text.lower() if text.isalpha() else text
    return TEXT + _folded(text, escapes=False)


def _string(text: bytes, grammar: Grammar) -> bytes:
    is_raw = text.startswith(b"'")
    if grammar.data.folds_strings:
        text = _folded(text[1:-1], escapes=not is_raw)
        text = text.replace(b"''", b"'") if is_raw else text
    else:
        text = text[3:-3].removeprefix(b"\n") if text.startswith(text[:1] * 3) else text[1:-1]
    return text if is_raw or b"\\" not in text else _ESCAPE.sub(_unescaped, text)


def _unescaped(escape: re.Match[bytes]) -> bytes:
    if escape[1]:
        try:
            return chr(int(escape[1][1:], 16)).encode()
        except (ValueError, OverflowError):
            return b"\xfd" + escape[1].lower()
    # The rest stay escapes, marked so that `\r` differs from a backslash and an `r`.
    return b"" if b"\n" in escape[0] else _ESCAPED.get(escape[0], b"\xfd" + escape[0][1:])


def _folded(text: bytes, *, escapes: bool) -> bytes:
    """A line break is a space, and each blank line is a line break."""
    if b"\n" not in text:
        return text
    pattern = _BREAK_OR_ESCAPE if escapes else _BREAK
    return pattern.sub(
        lambda found: b"\n" * (found[1].count(b"\n") - 1) or b" " if found[1] else found[0], text
    )


def _block(text: bytes) -> bytes:
    """The value of `|` or `>` and the lines under it."""
    header, *lines = text.rstrip().split(b"\n")
    marks = header.split()[0]
    shared = min((len(line) - len(line.lstrip(b" ")) for line in lines if line.strip()), default=0)
    value = b"\n".join(line[shared:].rstrip() for line in lines)
    if marks.startswith(b">"):
        value = _BETWEEN_UNINDENTED_LINES.sub(lambda found: found[1] + (found[2] or b" "), value)
    return value + (b"" if b"-" in marks else b"\n\n" if b"+" in marks else b"\n")
