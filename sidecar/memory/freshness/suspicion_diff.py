"""What an edit removed and added, without the noise: log lines, type annotations and renamed locals."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from functools import cached_property, lru_cache
from itertools import chain, islice, pairwise

from sidecar.memory.freshness.suspicion_words import token_terms
from sidecar.syntax.model import Statement

Tokens = tuple[str, ...]

_MOST_COMPARED = 40
_WORDS_TO_A_NAME = 6
"""`private static final int LIMIT` has it fifth."""
_LOG_CALL = re.compile(
    r"(?:(?:self|this|\w) \. )?_?(?:(?:log|logger|logging|console|slog|tracing) (?:\.|::) \w+|"
    r"(?:fmt \. |System \. \w+ \. )?e?print(?:ln|f)?|log|debug\w*|trace|info|warn) (?:! )?\(",
    re.I,
)
_DEFINES = frozenset(("def", "function", "fn", "func", "fun"))
_DECLARES = frozenset(("let", "const", "var", "val", "mut", "for", "as"))
_OPENS, _CLOSES = frozenset("([{<"), frozenset(")]}>")


class Diff:
    """Statements are matched by content, so one that only moved is neither removed nor added."""

    def __init__(
        self, was: Sequence[Statement], now: Sequence[Statement], with_logging: bool, own_names: Sequence[str]
    ) -> None:
        self.was, self.now, self._own_names = was, now, own_names
        self._old, self._new = ([_identity(each, own_names) for each in side] for side in (was, now))
        removed, added = _unmatched(was, self._old, self._new), _unmatched(now, self._new, self._old)
        for side in (removed, added):
            for index, tokens in list(side.items()):
                if not with_logging and is_logging(tokens):
                    del side[index]
        self.renamed = self._renamed_locals(removed.values(), added.values())
        """The new name of each local variable or parameter that has one."""
        spare = Counter(added.values())
        self.removed: dict[int, Tokens] = {}
        """By index in `was`."""
        for index, tokens in removed.items():
            renamed = tuple(self.renamed.get(token, token) for token in tokens)
            if spare[renamed]:
                spare[renamed] -= 1
            else:
                self.removed[index] = renamed
        self.added = list(spare.elements())
        self.added_as = {tokens: now[index] for index, tokens in added.items()}
        self._present: dict[str, bool] = {}
        self._successors: dict[int, tuple[Tokens, float]] = {}

    @cached_property
    def old_tokens(self) -> frozenset[str]:
        return frozenset(chain.from_iterable(each.words for each in self.was))

    @cached_property
    def new_tokens(self) -> frozenset[str]:
        """With the symbol's old name, which does not count as gone after a rename."""
        return frozenset(chain(self._own_names, *(each.words for each in self.now)))

    def had(self, term: str) -> bool:
        return bool(_holding(term, self.old_tokens))

    def has_now(self, term: str) -> bool:
        if term not in self._present:
            self._present[term] = bool(_holding(term, self.new_tokens))
        return self._present[term]

    def terms_beside(self, term: str, side: Sequence[Statement]) -> list[frozenset[str]]:
        """The terms of each statement, in `was` or `now`, that has this one."""
        tokens = _holding(term, self.old_tokens if side is self.was else self.new_tokens)
        return [terms_in(each.words) for each in side if not tokens.isdisjoint(each.words)] if tokens else []

    def now_with_number(self, number: str) -> list[Tokens]:
        start = number.partition(".")[0]
        near = (each.words for each in self.now if number in each.words or start in each.words)
        return [tokens for tokens in near if number in _with_whole_numbers(tokens)]

    @cached_property
    def kept_places(self) -> list[tuple[int, int]]:
        """The old and the new index of each unchanged statement that has no duplicate."""
        places = {each: index for index, each in enumerate(self._new)}
        counts = Counter(chain(self._old, self._new))
        kept = ((index, each) for index, each in enumerate(self._old) if each in places and counts[each] == 2)
        return [(index, places[each]) for index, each in kept]

    def successor(self, index: int) -> tuple[Tokens, float]:
        """The added statement most like a removed one, and the share of words that did not survive."""
        if index not in self._successors:
            old = _words(self.removed[index])
            # In a large rewrite, only those at about the same place are compared.
            middle = self._ranks[index] * len(self.added) // len(self.removed)
            near = self.added[max(0, middle - _MOST_COMPARED) : middle + _MOST_COMPARED]
            best = max(near, key=lambda new: (len(old & _words(new)), -len(new)), default=())
            self._successors[index] = best, len(old - _words(best)) / len(old)
        return self._successors[index]

    def loss(self, index: int) -> float:
        return self.successor(index)[1] if index in self.removed else 0.0

    @cached_property
    def _ranks(self) -> dict[int, int]:
        return {index: rank for rank, index in enumerate(self.removed)}

    def _renamed_locals(self, removed: Iterable[Tokens], added: Iterable[Tokens]) -> dict[str, str]:
        """`let s = 0` to `let sum = 0` is a rename if `s` is now nowhere, and `sum` was nowhere before."""
        binders = [(tokens, _bound(tokens)) for tokens in removed]
        vanished = {name for _, names in binders for name in names if name not in self.new_tokens}
        if not vanished:
            return {}
        by_shape = {tuple(each if each in self.old_tokens else "" for each in new): new for new in added}
        renamed: dict[str, str] = {}
        for old, names in binders:
            new = by_shape.get(tuple("" if each in vanished else each for each in old), ())
            renamed |= {a: b for a, b in zip(old, new, strict=False) if a in names and a != b}
        return renamed


@lru_cache(maxsize=5000)
def terms_in(tokens: Tokens) -> frozenset[str]:
    return frozenset().union(*map(token_terms, tokens))


def _holding(term: str, tokens: Set[str]) -> set[str]:
    """A stem keeps the start of its word, which spares stemming the whole vocabulary of a folder."""
    start = term[:2]
    near = (each for each in tokens if start in each.lower().replace("_", "") or not each.isascii())
    return {token for token in near if term in token_terms(token)}


def is_logging(tokens: Tokens) -> bool:
    return bool(_LOG_CALL.match(" ".join(tokens[:8])))


def is_word(token: str) -> bool:
    return token[0].isalnum() or any(character.isalnum() for character in token[1:20])


@lru_cache(maxsize=5000)
def _words(tokens: Tokens) -> frozenset[str]:
    return frozenset(filter(is_word, tokens)) or frozenset(tokens)


def _identity(statement: Statement, own_names: Sequence[str]) -> str:
    """A digest leaves out the name that a statement defines, but `debug: true` is not `verify: true`."""
    names = islice(filter(str.isidentifier, statement.words), _WORDS_TO_A_NAME)
    return " ".join((statement.digest, *("" if name in own_names else name for name in names)))


def _unmatched(these: Sequence[Statement], identities: list[str], others: list[str]) -> dict[int, Tokens]:
    """Of five `return err` that became four, the one that went is the one whose neighbours changed."""
    ours, theirs = ["", *identities, ""], ["", *others, ""]
    surplus = Counter(ours) - Counter(theirs)
    if not surplus:
        return {}
    adjacent, found = set(pairwise(theirs)), {}
    candidates = (index for index, each in enumerate(identities) if each in surplus)
    for index in sorted(
        candidates, key=lambda at: sum(map(adjacent.__contains__, pairwise(ours[at : at + 3])))
    ):
        surplus[identities[index]] -= 1
        tokens = _without_annotations(_with_whole_numbers(these[index].words))
        if surplus[identities[index]] >= 0 and tokens:
            found[index] = tokens
    return dict(sorted(found.items()))


def _with_whole_numbers(tokens: Tokens) -> Tokens:
    """A file with no grammar is split at every dot: `3`, `.`, `11` becomes `3.11`."""
    joined: list[str] = []
    for token in tokens:
        if token[0].isdigit() and len(joined) > 1 and joined[-1] == "." and joined[-2][-1].isdigit():
            joined[-2:] = [f"{joined[-2]}.{token}"]
        else:
            joined.append(token)
    return tuple(joined)


def _without_annotations(tokens: Tokens) -> Tokens:
    """`def f(a: int = 1) -> str:` becomes `def f(a = 1)`, and `key: str = k` becomes `key = k`."""
    is_header = not _DEFINES.isdisjoint(tokens[:3]) and "(" in tokens
    end = len(tokens) if is_header else tokens.index("=") if "=" in tokens else 0
    if not is_header and (":" not in tokens[:end] or "-" in tokens[:end]):
        return tokens
    kept, depth, in_type = [], 0, False
    for token in tokens[:end]:
        if in_type and depth == 0 and token in (",", ")", "="):
            in_type = False
        if in_type:
            depth += (token in _OPENS) - (token in _CLOSES)
        elif token in (":", "->"):
            in_type, depth = True, 0
        else:
            kept.append(token)
    return (*kept, *tokens[end:])


def _bound(tokens: Tokens) -> set[str]:
    """The names that a statement seems to introduce: parameters, loop variables, what it assigns."""
    is_header = not _DEFINES.isdisjoint(tokens[:3])
    names, depth = set(), 0
    for before, token, after in zip(("", *tokens), tokens, (*tokens[1:], ""), strict=False):
        depth += (token == "(") - (token == ")")
        if token.isidentifier() and before != ".":
            is_target = depth == 0 and (after in ("=", ":=") or (after == "," and not before))
            if is_target or before in _DECLARES or (is_header and depth and before in ("(", ",")):
                names.add(token)
    return names
