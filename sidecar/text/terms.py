"""Splits text into stemmed terms, for keyword search and for matching a note's words with code."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

_WORD = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LONGEST_WORD = 100
STOP_WORDS = frozenset(
    _WORD.findall(
        "a an and are as at be by can do does for from has have how i if in is it its of on or so that the "
        "their there this to was we were what when where which who why will with you"
    )
)


@cache
def _stemmer() -> Any:
    from Stemmer import Stemmer

    return Stemmer("english", 0)


def words_of(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text)


@lru_cache(maxsize=20_000)
def forms_of(word: str) -> tuple[str, ...]:
    """The whole of an identifier, then its parts: `verifyToken` and `verify_token` are the same."""
    word = word[:_LONGEST_WORD]
    if word.isascii():
        parts = _PART.findall(word)
    else:
        parts = []
        for number, run in enumerate(_UNSPACED.split(word)):
            # Scripts without spaces are found by single characters and pairs of them.
            parts += (
                [*run, *(run[at : at + 2] for at in range(len(run) - 1))] if number % 2 else run.split("_")
            )
    forms = [form.casefold() for form in (word.replace("_", ""), *parts) if form]
    return tuple(dict.fromkeys(_stemmer().stemWords(forms)))


def terms_of(text: str) -> list[str]:
    return [form for word in words_of(text) for form in forms_of(word)]


def telling_words(query: str) -> list[str]:
    """Without stop words, unless that leaves none: `why is the cache cold` gives `cache` and `cold`."""
    words = list(dict.fromkeys(words_of(query)))
    return [word for word in words if word.lower() not in STOP_WORDS] or words
