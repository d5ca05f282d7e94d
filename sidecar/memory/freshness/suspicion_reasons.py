"""Shows statements as they are written, in the sentence that says why a note is suspect."""

import re
from collections.abc import Set

from sidecar.memory.freshness.suspicion_diff import Diff
from sidecar.memory.freshness.suspicion_words import token_terms
from sidecar.syntax.model import WORD, Statement
from sidecar.text.wording import shorten

_LONGEST = 72
_CHARACTERS_AHEAD = 20
_QUOTES = re.compile(r"""["'`]+""")
_CLOSER = re.compile(r"[\s,]*\)")
_SPACE_TO_DROP = re.compile(r" (?=[.,)\]])|(?<=[(\[]) |,(?= ?[)\]])")


def what_became(diff: Diff, index: int) -> str:
    """Such as "`timeout = 30` is now `timeout = 5`". A long statement is cut to the part that differs."""
    tokens, loss = diff.successor(index)
    if not tokens or loss > 0.7:
        return f"{code(diff.was[index])} is gone"
    old, new = _written(diff.was[index]), _written(diff.added_as[tokens])
    same = next(
        (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    start = _start(max(old, new, key=len), same)
    return f"{_shown(old, start)} is now {_shown(new, start)}"


def code(statement: Statement, terms: Set[str] = frozenset()) -> str:
    """A long statement is cut to where one of the terms is."""
    text = _written(statement)
    at = next((each.start() for each in WORD.finditer(text) if not terms.isdisjoint(token_terms(each[0]))), 0)
    return _shown(text, _start(text, at))


def _start(text: str, wanted: int) -> int:
    if min(wanted + _CHARACTERS_AHEAD, len(text)) < _LONGEST:
        return 0
    return text.rfind(" ", wanted - 2 * _CHARACTERS_AHEAD, wanted - _CHARACTERS_AHEAD) + 1 or (
        wanted - _CHARACTERS_AHEAD
    )


def _shown(text: str, start: int) -> str:
    return f"`{'…' if start else ''}{shorten(text[start:], _LONGEST)}`"


def _written(statement: Statement) -> str:
    """On one line, from its first token to its last: its lines may hold comments and other statements too."""
    source, spans = statement.source, list[tuple[int, int]]()
    for word in statement.words:
        # A string with escapes, or a number that is spelt in another way, is not found. It stays in a gap.
        if (start := source.find(word, spans[-1][1] if spans else 0)) >= 0:
            spans.append((start, start + len(word)))
    if not spans:
        return " ".join(" ".join(statement.words).split()).replace("`", "'")
    start, end = spans[0][0], spans[-1][1]
    start = len(source[:start].rstrip("\"'`"))
    if source[slice(*spans[-1])] != statement.words[-1]:
        end += len(source[end:].partition("\n")[0])
    end += len(quotes[0]) if (quotes := _QUOTES.match(source, end)) else 0
    while source.count("(", start, end) > source.count(")", start, end) and (
        more := _CLOSER.match(source, end)
    ):
        end = more.end()  # spare parentheses are no tokens
    lines = source[start:end].split("\n")
    text = " ".join(" ".join(lines).split()).replace("`", "'").rstrip(",;")
    return _SPACE_TO_DROP.sub("", text) if len(lines) > 1 else text
