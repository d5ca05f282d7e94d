"""Whether a call's arguments fit a function's parameters, by their number and names alone."""

from typing import NamedTuple

from sidecar.fleet.conflicts.signatures import Words, bracketed
from sidecar.repo.snapshot import Snapshot
from sidecar.syntax.language.settings import language_of
from sidecar.syntax.model import Located, Reference, Statement

_REST = frozenset(("...", "vararg", "params"))
_SPREADS = ("*", "**", "...")


class Parameter(NamedTuple):
    words: frozenset[str]
    """Its name is among them, wherever the language puts it."""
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
    named, takes_more, takes_any_keyword, is_positional = [], False, False, True
    for part in parts:
        if part[0] == "**":
            takes_any_keyword = True
        elif part[0] == "*" or not _REST.isdisjoint(part):
            takes_more, is_positional = takes_more or part != ["*"], False
        elif part not in (["/"], ["void"]):
            named.append(Parameter(frozenset(part), "=" in part or part[1:2] == ["?"], is_positional))
    decorators = tuple(words[: ends[0]]) if "@" in words[: ends[0]] else ()
    return Parameters(tuple(named), takes_more, takes_any_keyword, decorators)


def calls_at(code: Snapshot, path: str, use: Reference) -> tuple[Statement | None, list[list[Words]]]:
    """The statement of a use, and the arguments of its call. No arguments if they cannot be counted."""
    for statement in code.parser.statements(path, code.text(path) or "", use.line, use.line):
        words = list(statement.words)
        places = [at for at, word in enumerate(words) if word == use.name]
        if len(places) == 1 and words[places[0] + 1 : places[0] + 2] == ["("]:
            call = bracketed(words[places[0] :])
            is_spread = any(each[0] in _SPREADS or each[-1] == "..." or "lambda" in each for each in call)
            return statement, [] if is_spread else [call]
    return None, []
