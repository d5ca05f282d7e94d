"""One side of a comparison: which of its symbols are still free, and how they stand to each other."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from sidecar.syntax.model import FILE_KEY, Located, Outline, Symbol

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")
Id = tuple[str, str]
"""A path and a key."""


class Side:
    """One version, and its symbols that have no partner yet."""

    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        self.outlines = outlines
        self.free: dict[Id, Located] = {}
        self._members: dict[str, dict[str | None, list[Symbol]]] = {}

    def is_free(self, located: Located) -> bool:
        return id_of(located) in self.free

    def members(self, path: str, key: str | None) -> list[Symbol]:
        if path not in self._members:
            self._members[path] = grouped(self.outlines[path].symbols.values(), lambda each: each.parent)
        return self._members[path].get(key, [])

    def free_members(self, parent: Located) -> list[Located]:
        ids = ((parent.path, member.key) for member in self.members(*id_of(parent)))
        return [self.free[each] for each in ids if each in self.free]

    def neighbours(self, located: Located) -> tuple[str, str]:
        """The names of the symbols before and after it."""
        siblings = self.members(*parent_of(located))
        at = bisect_left(siblings, _position(located.symbol), key=_position)
        return siblings[at - 1].name if at else "", siblings[at + 1].name if at + 1 < len(siblings) else ""

    def inside(self, parent: Located) -> list[Symbol]:
        """It and all that it holds, in order."""
        found, stack = [], [parent.symbol]
        while stack:
            found.append(symbol := stack.pop())
            if symbol.container:
                stack += self.members(parent.path, symbol.key)[::-1]
        return found


def id_of(located: Located) -> Id:
    return located.path, located.symbol.key


def parent_of(located: Located) -> Id:
    return located.path, located.symbol.parent or FILE_KEY


def _position(symbol: Symbol) -> tuple[int, int]:
    return symbol.line, symbol.column


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
