"""The four kinds of evidence, and the only code that knows how a note file spells them.

t3                        QuotedWords(3)
p1.0                      QuotedPart(1, 0)
s2.0a1b2c3d4e5f.1         QuotedStatements((Run(2, "0a1b2c3d4e5f", 1),)); several runs are joined by `+`
0a1b2c3d4e5f7c09          NamedStatements("0a1b2c3d4e5f", ("7c", "09"))

A dependency is spelt `MAX_TRIES=c0a1b2c3d@src/limits.py`: its name, the first letter of its kind, its hash,
and its file unless that is the anchor's.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple, get_args
from urllib.parse import quote, unquote

from msgspec import Struct


class QuotedWords(Struct, frozen=True):
    """A quote that is in no statement, such as one from a comment."""

    count: int


class QuotedPart(Struct, frozen=True):
    """A quote of part of a statement: how often it ends an argument or a statement, and how often not."""

    ending: int
    continued: int


class Run(NamedTuple):
    """Consecutive statements of one symbol, and how often they occur."""

    length: int
    digest: str
    times: int


class QuotedStatements(Struct, frozen=True):
    runs: tuple[Run, ...]


class NamedStatements(Struct, frozen=True):
    """The statements that hold any of a note's backticked names."""

    digest: str
    by_name: tuple[str, ...]
    """Two digits of a hash of each name's statements: enough to say which name's have changed."""


Evidence = QuotedWords | QuotedPart | QuotedStatements | NamedStatements


def encode(evidence: Evidence | None) -> str:
    match evidence:
        case QuotedWords(count):
            return f"t{count}"
        case QuotedPart(ending, continued):
            return f"p{ending}.{continued}"
        case QuotedStatements(runs):
            return "s" + "+".join(".".join(map(str, run)) for run in runs)
        case NamedStatements(digest, by_name):
            return digest + "".join(by_name)
    return ""


def decode(stored: str) -> Evidence | None:
    """None if there is none, or a hand has mangled it."""
    tag, rest = stored[:1], stored[1:]
    try:
        if tag == "t":
            return QuotedWords(int(rest))
        if tag == "p":
            ending, continued = map(int, rest.split("."))
            return QuotedPart(ending, continued)
        if tag == "s":
            runs = (run.split(".") for run in rest.split("+"))
            return QuotedStatements(tuple(Run(int(size), digest, int(times)) for size, digest, times in runs))
    except ValueError:
        return None
    named = re.fullmatch(r"([0-9a-f]{12})((?:[0-9a-f]{2})+)", stored)
    return NamedStatements(named[1], tuple(re.findall("..", named[2]))) if named else None


DependencyKind = Literal["constant", "import", "function", "type", "annotation", "value", "order"]
"""The last two need not be named: a constant whose value the note gives, and what stands beside a route."""
_KINDS = {kind[0]: kind for kind in get_args(DependencyKind)}


class Dependency(NamedTuple):
    """Something that a note names, outside its evidence."""

    name: str
    kind: DependencyKind
    digest: str
    home: str
    """The file that defines it. Empty for the anchor's own."""

    @property
    def label(self) -> str:
        kind = {"value": "constant", "order": "place of"}.get(self.kind, self.kind)
        return value_label(self.name) if kind == "constant" else f"the {kind} `{self.name}`"


def value_label(name: str) -> str:
    """Fields and variables count as constants do, but are not called that."""
    return f"the constant `{name}`" if name.rpartition(".")[2].isupper() else f"`{name}`"


def encode_dependencies(dependencies: Iterable[Dependency]) -> str:
    return " ".join(
        f"{each.name}={each.kind[0]}{each.digest}{f'@{quote(each.home)}' if each.home else ''}"
        for each in dependencies
    )


@lru_cache(maxsize=4096)
def decode_dependencies(stored: str) -> tuple[Dependency, ...]:
    found = (re.fullmatch(r"([^=]+)=([ciftavo])([0-9a-f]+)(?:@(.+))?", each) for each in stored.split())
    return tuple(Dependency(m[1], _KINDS[m[2]], m[3], unquote(m[4] or "")) for m in found if m)
