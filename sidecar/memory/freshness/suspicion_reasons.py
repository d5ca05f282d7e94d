"""Shows statements, which are only tokens by now, in the sentence that says why a note is suspect."""

import re
from collections.abc import Set

from sidecar.memory.freshness.suspicion_diff import Diff, Tokens
from sidecar.memory.freshness.suspicion_words import token_terms
from sidecar.text.wording import shorten

_LONGEST = 60
_TOKENS_AHEAD = 4
_SPACE_TO_DROP = re.compile(r" ?(\.|::|/|@) (?=\w)| ([,;)\]]|:(?!=))|(?<=\w) ([(\[])|(?<=[(\[!]) ")


def what_became(diff: Diff, index: int) -> str:
    """Such as "`timeout = 30` is now `timeout = 5`". A long statement is cut to the part that differs."""
    old, (new, loss) = diff.removed[index], diff.successor(index)
    if not new or loss > 0.7:
        return f"{code(old)} is gone"
    same = next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    start = _start(max(old, new, key=len), same)
    return f"{_shown(old, start)} is now {_shown(new, start)}"


def code(tokens: Tokens, terms: Set[str] = frozenset()) -> str:
    """A long statement is cut to where one of the terms is."""
    at = next((index for index, token in enumerate(tokens) if not terms.isdisjoint(token_terms(token))), 0)
    return _shown(tokens, _start(tokens, at))


def _start(tokens: Tokens, wanted: int) -> int:
    return 0 if len(_spelled(tokens[: wanted + _TOKENS_AHEAD])) < _LONGEST else max(0, wanted - _TOKENS_AHEAD)


def _shown(tokens: Tokens, start: int) -> str:
    return f"`{'…' if start else ''}{shorten(_spelled(tokens[start:]), _LONGEST)}`"


def _spelled(tokens: Tokens) -> str:
    text = re.sub(r'" ([^"]*?) "', r'"\1"', " ".join(tokens[:_LONGEST]).replace("`", "'"))
    return _SPACE_TO_DROP.sub(r"\1\2\3", text).replace("= =", "==").rstrip(",;")
