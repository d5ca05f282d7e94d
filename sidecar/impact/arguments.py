"""Whether a call's arguments fit a function's parameters, by their number and names alone."""

from itertools import takewhile
from typing import NamedTuple

from sidecar.fleet.conflicts.signatures import Words, bracketed
from sidecar.repo.snapshot import Snapshot
from sidecar.syntax.language.settings import language_of
from sidecar.syntax.model import Located

_SPREADS = ("*", "**", "...")


class Parameter(NamedTuple):
    words: frozenset[str]
    """Its name is among them, wherever the language puts it. None are if it cannot be passed by name."""
    is_optional: bool
    is_positional: bool


class Parameters(NamedTuple):
    named: tuple[Parameter, ...]
    takes_more: bool
    takes_any_keyword: bool
    decorators: tuple[str, ...]

    def accept(self, call: list[Words]) -> bool:
        keywords = [each[0] for each in call if each[1:2] in (["="], [":"])]
        count, slots = len(call) - len(keywords), sum(each.is_positional for each in self.named)
        if count > slots and not self.takes_more:
            return False
        left = self.named[min(count, slots) :]
        is_known = self.takes_any_keyword or all(
            any(word in each.words for each in left) for word in keywords
        )
        return is_known and all(each.is_optional or not each.words.isdisjoint(keywords) for each in left)


def parameters_of(code: Snapshot, located: Located) -> Parameters | None:
    """None for what is no function, or is in a language that takes any number of arguments."""
    symbol, language = located.symbol, language_of(located.path)
    if not (language and language.counts_arguments) or symbol.kind not in ("function", "method"):
        return None
    statements = code.parser.statements(
        located.path, code.text(located.path) or "", symbol.start_line, symbol.line
    )
    words = [word for each in statements for word in each.words]
    ends = [
        at
        for at, word in enumerate(words)
        if word == symbol.name and words[at + 1 : at + 2] in (["("], ["<"], ["["])
    ]
    if not ends:
        return None
    parts = bracketed(words[ends[0] :], "()[]{}<>")
    if parts and not set(language.selves).isdisjoint(parts[0][:4]) and ":" not in parts[0][:2]:
        parts = parts[1:]
    if any("lambda" in part for part in parts):  # its commas divide no parameters
        return None
    named: list[Parameter] = []
    takes_more, takes_any_keyword, is_positional = False, False, True
    for part in parts:
        declared = [part[0], *takewhile(lambda word: word != "=", part[1:])]
        if part[0] == "**":
            takes_any_keyword = True
        elif _is_rest(declared):
            takes_more, is_positional = takes_more or part != ["*"], False
        elif part == ["/"]:
            named = [each._replace(words=frozenset()) for each in named]
        elif part != ["void"]:
            named.append(
                Parameter(frozenset(declared), declared != part or part[1:2] == ["?"], is_positional)
            )
    decorators = tuple(words[: ends[0]]) if "@" in words[: ends[0]] else ()
    return Parameters(tuple(named), takes_more, takes_any_keyword, decorators)


def _is_rest(declared: Words) -> bool:
    """`*args`, `vararg a` and `String... a`, but not `a: tuple[int, ...]` or `params: int`."""
    has_keyword = declared[0] in ("vararg", "params") and declared[1:2] not in ([], [":"])
    has_dots = any(
        word == "..." and declared[at + 1 : at + 2] not in (["]"], [","]) for at, word in enumerate(declared)
    )
    return declared[0] == "*" or has_keyword or has_dots


def arguments_at(code: Snapshot, path: str, name: str, line: int) -> list[Words] | None:
    """Those of the call of `name` at a line. None if there is no one call, or they cannot be counted."""
    for statement in code.parser.statements(path, code.text(path) or "", line, line):
        words = list(statement.words)
        places = [at for at, word in enumerate(words) if word == name]
        if len(places) == 1 and words[places[0] + 1 : places[0] + 2] == ["("]:
            call = bracketed(words[places[0] :])
            is_spread = any(each[0] in _SPREADS or each[-1] == "..." or "lambda" in each for each in call)
            return None if is_spread else call
    return None
