"""A syntax tree to tokens that no formatter changes and every edit of meaning does."""

from collections.abc import Container, Sequence
from typing import Any

from tree_sitter import Node

from sidecar.syntax.fingerprint.hashes import CLOSE, END, OPEN, OWN_NAME, TEXT
from sidecar.syntax.fingerprint.literals import lexemes, listing, number, prose, string_parts, words
from sidecar.syntax.fingerprint.spacing import markup_parts, starts_statement, template_text
from sidecar.syntax.fingerprint.values import value_parts
from sidecar.syntax.language.grammar import (
    ANONYMOUS,
    ATOM,
    BARE,
    BLOCK,
    CLOSER,
    COMMENT,
    GROUP,
    HOLE,
    IGNORE,
    INDENTED,
    INLINE,
    KEEP,
    LEADING,
    LEXED,
    LISTING,
    MARKUP,
    NUMBER,
    PROSE,
    SPACER,
    STRING,
    TEMPLATE,
    TUPLE,
    UNORDERED,
    UNWRAP,
    VALUE,
    WORDS,
    Grammar,
    cursor_for,
)

# A later capture overrules an earlier one on the same node.
_CAPTURES = {
    "group": GROUP,
    "unwrap": UNWRAP,
    "inline": INLINE,
    "bare": BARE,
    "verbatim": ATOM,
    "prose": PROSE,
    "doc": COMMENT,
    "ignore": IGNORE,
    "space": SPACER,
    "leading": LEADING,
    "keep": KEEP,
}
_ACCESSORS = frozenset((b".", b"?.", b"->", b"?->", b"::", b"&."))
_AT_START = (END, OPEN, b"{", b"")


class Tokens:
    """The tokens of some nodes, with their comments set aside."""

    __slots__ = ("anonymous", "code", "comments", "spans")

    def __init__(self) -> None:
        self.code: list[bytes] = []
        self.comments: list[Node] = []
        self.spans: dict[int, tuple[int, int]] = {}
        """Where in `code` each watched node lies, by its id."""
        self.anonymous: list[Node] = []


def layout_rules(grammar: Grammar, node: Node, within: tuple[int, int] | None = None) -> dict[int, int]:
    """What `layout.scm` says about nodes under `node`, by their id."""
    if grammar.layout is None:
        return {}
    cursor = cursor_for(grammar.layout)
    if within:
        cursor.set_byte_range(*within)
    captured = cursor.captures(node)
    if not captured:
        return {}
    return {found.id: action for name, action in _CAPTURES.items() for found in captured.get(name, ())}


def tokenise(
    nodes: Sequence[Node],
    source: bytes,
    grammar: Grammar,
    rules: dict[int, int],
    watched: Container[int] = (),
) -> Tokens:
    result = Tokens()
    code, spans = result.code, result.spans
    emit, by_kind, by_id = code.append, grammar.actions.get, rules.get
    # Holds nodes, finished tokens, and (node id, first token) for a node whose end is awaited.
    stack: list[Any] = list(reversed(nodes))
    pop, push = stack.pop, stack.append
    while stack:
        node = pop()
        if node.__class__ is not Node:
            if node is END:
                if code and code[-1] not in _AT_START:
                    emit(END)
            elif node.__class__ is bytes:
                if node is CLOSE and code[-1] == b",":
                    code.pop()
                emit(node)
            elif node[0]:
                spans[node[0]] = (node[1], len(code))
            else:
                code[node[1] :] = _sorted_items(code[node[1] :])
            continue
        identity = node.id
        if identity in watched:
            push((identity, len(code)))
        action = by_id(identity) or by_kind(node.kind_id)
        if action is None:
            if node.child_count:
                stack += node.children[::-1]
            else:
                emit(source[node.start_byte : node.end_byte])
        elif action == CLOSER:
            if code and code[-1] == b",":
                code.pop()
            emit(source[node.start_byte : node.end_byte])
        elif action == STRING:
            stack += string_parts(node, source, grammar)[::-1]
        elif action == GROUP:
            emit(OPEN)
            push(CLOSE)
            stack += node.children[::-1] or [source[node.start_byte : node.end_byte]]
        elif action in (BLOCK, INDENTED):
            if action == INDENTED:
                emit(OPEN)
                push(CLOSE)
            for child in reversed(node.children):
                if child.is_named and not child.is_extra:
                    push(END)
                push(child)
        elif action == COMMENT:
            if grammar.disguises and source[node.start_byte] != ord("/"):
                code += lexemes(source[node.start_byte : node.end_byte])
            else:
                result.comments.append(node)
        elif action in (UNWRAP, TUPLE, INLINE):
            brackets = grammar.brackets if action == INLINE else grammar.parentheses
            inner = [child for child in reversed(node.children) if child.kind_id not in brackets]
            for index, child in enumerate(inner):
                if not child.is_extra:
                    if child.kind_id in grammar.separators and child.type == ",":
                        del inner[index]
                    break
            if action == TUPLE:
                emit(OPEN)
                push(CLOSE)
            stack += inner
        elif action == VALUE:
            stack += value_parts(node, source, grammar)[::-1]
        elif action == NUMBER:
            emit(number(source[node.start_byte : node.end_byte]))
        elif action == ATOM:
            emit(source[node.start_byte : node.end_byte])
        elif action == PROSE:
            code += prose(node, source, grammar)
        elif action == WORDS:
            code += words(node, source, grammar)
        elif action == LISTING:
            code += listing(node, source)
        elif action == LEXED:
            code += lexemes(source[node.start_byte : node.end_byte])
        elif action == BARE:
            emit(source[node.start_byte + 1 : node.end_byte - 1])
        elif action == KEEP:
            # The space keeps a comma from being taken for a trailing one.
            stack += node.children[::-1] or [source[node.start_byte : node.end_byte] + b" "]
        elif action == UNORDERED:
            push((0, len(code)))
            stack += node.children[::-1]
        elif action == ANONYMOUS:
            result.anonymous.append(node)
            stack += node.children[::-1]
        elif action == MARKUP:
            stack += markup_parts(node, source, grammar, rules)[::-1]
        elif action == TEMPLATE:
            code += template_text(node, source)
        elif action == LEADING:
            code += [END] * starts_statement(node, source, grammar) + [
                source[node.start_byte : node.end_byte]
            ]
        elif action == HOLE:
            emit(b"")
    return result


def _sorted_items(tokens: list[bytes]) -> list[bytes]:
    """A bracketed list with its items in order."""
    items: list[list[bytes]] = [[]]
    depth = 0
    for token in tokens[1:-1]:
        depth += (token in (b"{", OPEN)) - (token in (b"}", CLOSE))
        if depth or token != b",":
            items[-1].append(token)
        if not depth and token in (b",", CLOSE):
            items.append([])
    items = sorted(filter(None, items))
    if len(items) == 1:
        return items[0]
    return [*tokens[:1], *(token for item in items for token in (*item, b",")), *tokens[-1:]]


def without_own_name(
    code: list[bytes], name: bytes, selves: Container[bytes], *, bare: bool, only_calls: bool
) -> list[bytes]:
    """Masks a symbol's uses of its own name, but not another object's member of that name.

    `bare` says whether the name alone can mean the symbol; `only_calls`, that it does so only in a call.
    """
    if name not in code:
        return code
    masked = code.copy()
    last = len(code) - 1
    for index, token in enumerate(code):
        if token != name:
            continue
        following = code[index + 1] if index < last else b""
        if only_calls and following != b"(":
            continue
        if index > 1 and code[index - 1] in _ACCESSORS:
            if code[index - 2] in selves:
                masked[index] = OWN_NAME
        elif bare and following != b"=":
            masked[index] = OWN_NAME
    return masked


def readable(token: bytes) -> str:
    """A token as a person would type it; empty for a mark."""
    return token.removeprefix(TEXT).replace(b"\xfd", b"\\").decode("utf-8", "ignore").rstrip(" ")
