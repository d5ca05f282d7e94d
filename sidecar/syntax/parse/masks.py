"""Finds the fewest tokens to hide from the grammar so that one statement or header parses.

    pub safe fn abs(x: i32);      pub      fn abs(x: i32);       a token is blanked
    load<typeof import("a")>()    load<typeof ______     >()     or a name stands in for several
    return new(1 + n)             return new(     )              or brackets are emptied

Every byte stays where it was. What is hidden is compared all the same: see `unreadable.py`.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from sidecar.syntax.language.grammar import Grammar, cursor_for
from sidecar.syntax.language.lexer import CLOSERS, Span
from sidecar.syntax.parse.trees import parse_exactly

_NEAR_TRIES = 60
_COARSE_TRIES = 24
_MOST_ROUNDS = 3
_LONGEST_RUN = 4
_WORD = re.compile(rb"\w+")
_MACRO = re.compile(rb"_*[A-Z][A-Z0-9]*_\w*|__\w+|[A-Z]{3,}")
_LAST_COMMA = re.compile(rb",(?=\s*\})")
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))

_Mask = tuple[tuple[int, ...], bool]
"""The indexes of some tokens, and whether a name stands in for them."""


class _Trial(NamedTuple):
    code: bytes
    errors: list[Span]
    names: int
    """How many definitions the tree shows in the code."""


def masked(grammar: Grammar, before: bytes, code: bytes, after: bytes) -> bytes | None:
    """The code with tokens hidden, such that it parses between the other two. None if nothing helps."""
    cursor = cursor_for(grammar.symbols)
    cursor.set_byte_range(len(before), len(before) + len(code))

    def tried(attempt: bytes, *, is_first: bool = False) -> _Trial:
        root = parse_exactly(grammar, without_last_commas(before + attempt + after)).root_node
        errors = [(each.start_byte - len(before), each.end_byte - len(before)) for each in error_nodes(root)]
        names = cursor.captures(root).get("name", ()) if is_first or not errors else ()
        return _Trial(attempt, errors, sum(0 <= each.start_byte - len(before) < len(code) for each in names))

    first = best = tried(code, is_first=True)
    for _ in range(_MOST_ROUNDS):
        if not best.errors:
            break
        start, statement = best, _Statement(grammar, best.code)
        for mask in islice(_distinct(statement.near(start.errors[0])), _NEAR_TRIES):
            trial = tried(statement.without(mask))
            # `new(a) mod b {}` parses without `mod b` too, but then it defines nothing.
            if not trial.errors and (trial.names or not first.names):
                return trial.code
            if len(trial.errors) < len(best.errors) and _size(trial.errors) < _size(best.errors):
                best = trial
        if best is start:
            break
    if not best.errors:
        return best.code
    statement = _Statement(grammar, code)
    attempts = map(statement.without, _distinct(statement.coarse()))
    return next((each for each in attempts if not tried(each).errors), None)


def without_last_commas(code: bytes) -> bytes:
    """An item that is tried alone is the last in its braces, and JSON allows no comma there."""
    return _LAST_COMMA.sub(b" ", code)


def blanked(grammar: Grammar, code: bytes) -> bytes:
    """With its comments alone."""
    statement = _Statement(grammar, code)
    return statement.without((tuple(range(len(statement.tokens))), False))


def error_nodes(root: Node) -> Iterator[Node]:
    """The innermost, in order."""
    stack = [root] if root.has_error else []
    while stack:
        node = stack.pop()
        inner = [child for child in node.children if child.has_error or child.is_error]
        stack += inner[::-1]
        if not inner:
            yield node


def _size(errors: list[Span]) -> int:
    return sum(end - start + 1 for start, end in errors)


def _distinct(masks: Iterator[_Mask]) -> Iterator[_Mask]:
    seen = set()
    for mask in masks:
        if mask[0] and mask not in seen:
            seen.add(mask)
            yield mask


class _Statement:
    def __init__(self, grammar: Grammar, code: bytes) -> None:
        self._code, self._has_macros = code, bool(grammar.language.macros)
        self._spans = list(grammar.lexer.spans(code))
        self.tokens = [code[start:end] for start, end in self._spans]
        self._closing: dict[int, int] = {}
        """For each opening bracket."""
        self._depths = []
        opened: list[int] = []
        for index, token in enumerate(self.tokens):
            if opened and token == CLOSERS[self.tokens[opened[-1]]]:
                self._closing[opened.pop()] = index
            self._depths.append(len(opened))
            if token in CLOSERS:
                opened.append(index)

    def without(self, mask: _Mask) -> bytes:
        indexes, is_named = mask
        code = bytearray(self._code)
        for index in indexes:
            start, end = self._spans[index]
            code[start:end] = code[start:end].translate(_BLANKS)
        if is_named:
            # A whole word, so that a keyword which is used as a name is still that name.
            start, end = self._spans[indexes[0]]
            length = end - start if _WORD.fullmatch(self.tokens[indexes[0]]) else 1
            code[start : start + length] = b"_" * length
        return bytes(code)

    def near(self, error: Span) -> Iterator[_Mask]:
        """Small masks around an error, the likeliest first."""
        count = len(self.tokens)
        at = next((index for index, span in enumerate(self._spans) if span[1] > error[0]), count - 1)
        # An error shows at its cause or after it, and a modifier stands before the name.
        nearest = sorted(range(max(at - 6, 0), min(at + 4, count)), key=lambda index: abs(index - at + 0.9))
        if self._has_macros:
            yield from self._macros()
        yield from sorted(self._around(at, nearest), key=lambda mask: len(mask[0]))

    def _around(self, at: int, nearest: list[int]) -> Iterator[_Mask]:
        for index in sorted(nearest[:5]):
            yield self._run(index, 1), False
        for index in nearest[:5]:
            yield self._run(index, 1), True
        around = [first for first, last in self._closing.items() if first <= at <= last]
        for length in range(2, _LONGEST_RUN + 1):
            for index in nearest[: length + 2]:
                yield self._run(index, length), False
                yield self._run(index, length), True
            for first in around[length - 2 : length - 1]:
                yield self._inside(first), False
                yield self._inside(first), True

    def coarse(self) -> Iterator[_Mask]:
        """Masks that keep less and less of the start, where a definition has its name."""
        outermost = [index for index, depth in enumerate(self._depths) if not depth]
        pairs = [first for first in outermost if first in self._closing]
        for first in pairs[:_LONGEST_RUN]:
            yield self._inside(first), False
        insides = tuple(index for first in pairs for index in self._inside(first))
        yield insides, False
        end = len(self.tokens) - (self.tokens[-1:] in ([b";"], [b","], [b":"]))
        body = next((first for first in pairs[::-1] if self.tokens[first] == b"{"), end)
        starts = [index for index in outermost if self.tokens[index] not in CLOSERS.values()]
        for first in starts[:_COARSE_TRIES][::-1]:
            for last in (body, end):
                yield tuple(range(first, last)), False
                yield tuple(range(first, last)), True
            yield (*range(first, body), *insides), False
        yield tuple(range(len(self.tokens))), False

    def _macros(self) -> Iterator[_Mask]:
        """`API ~File();` and `void f() LOCKED(a);`: each word in capitals, and then more and more of them."""
        found = [index for index, token in enumerate(self.tokens) if _MACRO.fullmatch(token)][:_LONGEST_RUN]
        calls = [self._run(index, 1 + (self.tokens[index + 1 : index + 2] == [b"("])) for index in found]
        for call in calls:
            yield call, False
        for number, call in enumerate(calls):
            yield call, True
            yield tuple(index for each in calls[: number + 1] for index in each), False

    def _run(self, first: int, length: int) -> tuple[int, ...]:
        """Tokens from `first` on, where a pair of brackets with its contents counts as one."""
        end = first
        for _ in range(length):
            if end == len(self.tokens) or self.tokens[end] in CLOSERS.values():
                return ()
            end = self._closing.get(end, end) + 1
        return tuple(range(first, end))

    def _inside(self, opening: int) -> tuple[int, ...]:
        return tuple(range(opening + 1, self._closing[opening]))
