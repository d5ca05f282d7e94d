"""Reads a note's prose, and the tokens of code, into terms that can be compared.

A *term* is a stemmed word, a part of an identifier, or a number: "retries" and `withRetry` share `retri`.
"""

import re
from collections.abc import Iterator, Set
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from sidecar.text.terms import STOP_WORDS, forms_of, words_of

_LONGEST_PROSE = 4000
_LONGEST_TOKEN = 4000
# English and code both use these everywhere, so sharing one means nothing.
_EMPTY_WORDS = STOP_WORDS | frozenset(
    words_of(
        "class default final int match private protected public static string void "
        "about after again all already also always another any because been before being both but cannot "
        "case code const could def did doesn don each either else err even ever every false fn func "
        "function get had here instead into isn just let like ll made make makes may might more most much "
        "must need needed needs never new nil no none nor not note now null off ok once one only other "
        "otherwise our out over own put re return returned returns same see self set sets should since "
        "some still such sure than them then these they those too true under until up us use used uses "
        "using var ve very via want way while without won would yet your "
    )
)
_MOST_VERSION_PARTS = 4
_NUMBER = re.compile(r"(?<![\w.])v?(0x[\da-f]+\b|\d+(?:[,_]\d{3})*(?:\.\d+)*)", re.I)
_NUMBER_WORDS = {
    **{word: n for n, word in enumerate(words_of("zero one two three four five six seven eight nine ten"))},
    **{
        word: 10 * n
        for n, word in enumerate(words_of("twenty thirty forty fifty sixty seventy eighty ninety"), 2)
    },
    "eleven": 11,
    "twelve": 12,
    "fifteen": 15,
    "sixteen": 16,
    "hundred": 100,
    "thousand": 1000,
    "twice": 2,
}
# What code may multiply an amount by: "five minutes" is 5, 300 or 300000.
_UNITS = {
    r"ms|milliseconds?": (0.001,),
    r"s|secs?|seconds?": (1000,),
    r"mins?|minutes?": (60, 60_000),
    r"h|hours?": (60, 3600, 3_600_000),
    r"days?": (24, 86_400, 86_400_000),
    r"weeks?": (7, 604_800, 604_800_000),
    r"k|ki?b": (1000, 2**10),
    r"mi?b|million": (10**6, 2**10, 2**20),
    r"gi?b": (10**9, 2**10, 2**30),
    r"%|percent|per cent": (0.01,),
}
_AMOUNT = re.compile(
    rf"(?:(?<!#){_NUMBER.pattern}|\b({'|'.join(_NUMBER_WORDS)}|an?(?= (?:minute|hour|day|week)))\b)"
    rf"(?:[ -]?({'|'.join(_UNITS)})(?!\w))?",
    re.I,
)
_NUMBERED_PART = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+)\d+")
_LIGHT_VERB = re.compile(r"(?:run|call|support|allow|add|include|import|perform|depend|rely)\w{0,3}", re.I)
_PASSIVE = re.compile(r"\b(?:is|are|be|gets?)(?: not| never|n['’]t) ", re.I)
_NAME = re.compile(r"`+([^`\n]+)`+|\b(\w+_\w+|_\w+|\w*[a-z][A-Z]\w*|\w+(?=\(\)))")
_DENIAL = re.compile(
    r"(?:\b(?:no|not|never|without|avoids?|nothing|instead of|rather than)|\b\w+n['’]t)"
    r"\s+((?:[\w`'-]+ ?){1,6})",
    re.I,
)
_CLAUSE = re.compile(r"\b(?:so|because|since|as|if|when|unless|but|and|until|which|that|for|here)\b", re.I)
_CONDITION = re.compile(r"\b(?:if|when|unless|whether|case|otherwise|may|might)\b[^.,;:]*$", re.I)
# Some changes lose no word, and matter only to a note that makes a claim of their kind.
_CLAIMS = {
    "order": r"before|after|then|precedes?|(?<!in )order|first|last|above|below",
    "fixed order": r"(?:not|never|don't) (?:be )?re-?order\w*|append[- ]only|only append|ordinals?",
    "position": r"(?:first|last)(?=\W*$| thing)",
    "boundary": r"equals?|(?:in|ex)clusive|at (?:least|most)|strictly|exceeds?|boundary|up to|only|unless",
    "inside": r"inside|within|under|hold(?:s|ing)|held",
    "outside": r"outside",
    "always": r"always|every|unconditional(?:ly)?|regardless|even (?:if|when|on)",
    "pinned": r"pin(?:s|ned)?(?! with| by| using| via)|(?:not|never|don't) (?:upgrade|bump)|stays? (?:on|at)",
}
# What a note may deny in one word, and code brings in under another.
_SYNONYMS = {
    "retry backoff": "retry backoff attempt",
    "lock mutex thread": "lock mutex rlock synchronized semaphore",
    "cache memoize memoise": "cache memoize memoise memo lru",
    "log print": "log logger print println printf console",
    "sort": "sort orderby",
    "timeout deadline": "timeout deadline",
    "throw raise panic": "throw raise panic",
    "catch swallow": "catch except rescue",
    "validate verify": "validate verify",
}


class Denial(NamedTuple):
    """Something that a note says is absent."""

    phrase: str
    term: str
    objects: frozenset[str]
    """The other terms of its clause: `token` in "never log the token" and "the token is never logged"."""
    is_loose: bool
    """Part of a name counts: "no retry" denies `withRetry`; "don't match", only `match`."""


class Prose:
    """Each mapping leads to the note's own spelling. Storing a note needs few of them, so each is lazy."""

    def __init__(self, text: str) -> None:
        self._text = re.sub(r"\w+://\S+", " ", text[:_LONGEST_PROSE])

    @cached_property
    def terms(self) -> dict[str, str]:
        words = words_of(self._text)
        terms = {term: word for word in reversed(words) for term in _word_terms(word)}
        for first, second in pairwise(words):
            # "blue-green" and "time out" may be one word in code.
            if first.isalpha() and second.isalnum() and len(first) > 1 and first.lower() not in STOP_WORDS:
                joined = f"{first}-{second}" if f"{first}-{second}" in self._text else f"{first} {second}"
                terms.setdefault(whole_term(first + second), joined)
        return terms

    @cached_property
    def names(self) -> dict[str, str]:
        """What it puts in backticks or spells as an identifier, by the term for the whole name."""
        named = (word for found in _NAME.finditer(self._text) for word in words_of(found[1] or found[2]))
        return {whole_term(word): word for word in named if _word_terms(word)}

    @cached_property
    def amounts(self) -> dict[str, str]:
        """By each number that may stand for it in code."""
        return dict(_amounts(self._text))

    @cached_property
    def denials(self) -> tuple[Denial, ...]:
        return tuple(_denials(self._text))

    @cached_property
    def claims(self) -> dict[str, frozenset[str]]:
        """For each kind in `_CLAIMS` that it makes, the terms of the clauses that make it."""
        return _claims(self._text)

    @property
    def speaks_of_logging(self) -> bool:
        return not (synonyms("log") | {"warn"}).isdisjoint(self.terms)

    def amount(self, number: str) -> str | None:
        """How the note spells this number, if it does. "Node 18" covers `18.2.0`."""
        parts = number.split(".", _MOST_VERSION_PARTS)
        starts = (".".join(parts[:end]) for end in range(len(parts) - 1, parts[0] == "0", -1))
        return next(filter(None, map(self.amounts.get, (number, *starts))), None)

    def spelling(self, terms: Set[str]) -> str:
        """The longest of the note's words that has one of these terms."""
        return max((self.terms[term] for term in sorted(terms & self.terms.keys())), key=len, default="")


@lru_cache(maxsize=2000)
def read_prose(text: str) -> Prose:
    return Prose(text)


@lru_cache(maxsize=50_000)
def token_terms(token: str) -> frozenset[str]:
    return frozenset(term for word in words_of(token[:_LONGEST_TOKEN]) for term in _word_terms(word))


@lru_cache(maxsize=50_000)
def whole_terms(token: str) -> frozenset[str]:
    """Without the parts of identifiers."""
    return frozenset(whole_term(word) for word in words_of(token[:_LONGEST_TOKEN]) if _word_terms(word))


def whole_term(word: str) -> str:
    return forms_of(word)[0]


def numbers_in(token: str) -> list[str]:
    return [_by_value(number) for number in _NUMBER.findall(token[:_LONGEST_TOKEN])]


@lru_cache(maxsize=10_000)
def _word_terms(word: str) -> tuple[str, ...]:
    if word.lower() in _EMPTY_WORDS or word[0].isdigit():
        return ()
    # `sha1` is one word in `lazy_sha1`.
    forms = (*forms_of(word), *map(str.lower, _NUMBERED_PART.findall(word[:100])))
    return tuple(form for form in forms if len(form) > 1 and form not in _EMPTY_WORDS and not form.isdigit())


def _by_value(number: str) -> str:
    """`0x10`, `16.0` and `16` are the same, and the versions `3.1` and `3.10` are not."""
    if number[:2].lower() == "0x":
        return str(int(number[:40], 16))
    return re.sub(r"[,_]|\.0+$", "", number)


def _amounts(text: str) -> Iterator[tuple[str, str]]:
    for found in _AMOUNT.finditer(text):
        digits, word, unit = found.groups()
        number = _by_value(digits) if digits else str(_NUMBER_WORDS.get(word.lower(), 1))
        if number in ("0", "1") and not unit and not digits:
            continue  # "one" is seldom an amount
        yield number, found[0]
        for units, factors in _UNITS.items():
            if unit and number.count(".") < 2 and re.fullmatch(units, unit, re.I):
                yield from ((f"{float(number) * factor:.12g}", found[0]) for factor in factors)


def _claims(text: str) -> dict[str, frozenset[str]]:
    clauses = re.split(r"[.!?;,:]\s|\n\s*\n|\b(?:so|because|since|but|which)\b", text)
    made = {
        kind: [each for each in clauses if re.search(rf"\b(?:{pattern})\b", each, re.I)]
        for kind, pattern in _CLAIMS.items()
    }
    return {kind: frozenset().union(*map(token_terms, found)) for kind, found in made.items() if found}


def _denials(text: str) -> Iterator[Denial]:
    for found in _DENIAL.finditer(text):
        ahead = text[max(0, found.start() - 60) : found.start()]
        # "If there is no cache" describes a case, and denies nothing.
        if _CONDITION.search(ahead):
            continue
        denied = _CLAUSE.split(found[1])[0].strip()
        phrase = " ".join((text[found.start() : found.start(1)] + denied).split())
        subject = re.split(r"[.,;:](?!\w)", _CLAUSE.split(ahead)[-1])[-1]
        clause = token_terms(f"{subject} {denied}")
        words = [word for word in words_of(denied) if _word_terms(word) and not _LIGHT_VERB.fullmatch(word)]
        for position, term in enumerate(map(whole_term, words)):
            # Further words count only if they are the usual things to deny: "no client-side caching".
            is_usual = len(synonyms(term)) > 1
            if position == 0 or is_usual:
                is_loose = is_usual or not re.match(r"not |\w+n['’]t", phrase, re.I)
                yield Denial(phrase, term, clause - synonyms(term), is_loose)
        # "SVG is not supported" denies its subject.
        subjects = [word for word in words_of(subject) if _word_terms(word)]
        if subjects and _PASSIVE.search(subject + phrase) and not any(len(synonyms(t)) > 1 for t in clause):
            yield Denial(" ".join((subject + phrase).split()), whole_term(subjects[0]), frozenset(), False)


@lru_cache(maxsize=1000)
def synonyms(term: str) -> frozenset[str]:
    groups = (token_terms(coded) for said, coded in _SYNONYMS.items() if term in token_terms(said))
    return next(groups, frozenset((term,)))
