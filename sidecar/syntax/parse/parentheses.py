"""Finds, without a syntax tree, the parentheses that a formatter may add or remove.

    return (               they hold all the rest of an expression
      a + b
    );
    (x) => y               they hold one word, or one element of markup, and call nothing
    ready && (<b/>)

All others count, since a missed change is worse than a false one.
"""

import re

from sidecar.syntax.language.lexer import CLOSERS, Span

_LONGEST_CONTEXT = 8
_ENDS_EXPRESSION = re.compile(
    rb"\s*(?:[;,)\]}]|\Z)|[ \t]*\n\s*(?!(?:as|in|is|if|or|and|not|for|else|instanceof|satisfies)\b)\w"
)
_OPERATOR = frozenset(b"=?:&|(,[{")


def spare(text: bytes, spans: list[Span], before: str) -> set[int]:
    """Their indexes in `spans`. `before` is the language's `spare_parentheses`."""
    if not before:
        return set()
    starts_expression = re.compile(rb"(?:%b)\Z" % before.encode())
    tokens = [text[start:end] for start, end in spans]
    found, opened, lists = set(), list[int](), set()
    for last, token in enumerate(tokens):
        if token in CLOSERS:
            opened.append(last)
        elif token == b"," and opened:
            lists.add(opened[-1])
        elif token in CLOSERS.values() and opened:
            first = opened.pop()
            if tokens[first] != b"(" or not first or first + 1 == last:
                continue
            end = spans[first - 1][1]
            is_start = starts_expression.search(text, max(0, end - _LONGEST_CONTEXT), end)
            is_markup = (tokens[first + 1], tokens[last - 1]) == (b"<", b">")
            is_parameter = first + 2 == last and tokens[last + 1 : last + 3] == [b"=", b">"]
            if is_markup or is_parameter:
                is_spare = bool(is_start) or text[end - 1] in _OPERATOR or tokens[first - 1] == b"async"
            else:  # `=> ({})` is an object, and `=> {}` a block
                is_whole = is_start and _ENDS_EXPRESSION.match(text, spans[last][1])
                is_spare = bool(is_whole) and first not in lists and tokens[first + 1] != b"{"
            found |= {first, last} if is_spare else set()
    return found
