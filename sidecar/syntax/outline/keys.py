"""Nested entries to a file's symbols, each with a key of its own."""

from collections.abc import Callable

from msgspec import Struct

from sidecar.syntax.model import FILE_KEY, Fingerprint, Symbol


class Entry(Struct, frozen=True, gc=False):
    """A symbol wherever it may stand: rows count from its own first one."""

    name: str
    path: str
    """The name with any scope that is written before it, such as a Go method's receiver."""
    kind: str
    name_row: int
    column: int
    last_row: int
    fingerprint: Fingerprint
    tokens: str
    members: "tuple[tuple[int, Entry], ...]" = ()
    container: bool = False
    broken: bool = False
    role: str = ""
    parameters: str = ""


_Placed = tuple[str, Entry, int, int, str]
"""A qualified name, its entry, its first line, the index of its parent, and its role."""


def symbols_of(file: Entry, name: str, lines: int) -> dict[str, Symbol]:
    placed = _flatten(file)
    keys = [each[0] for each in placed]
    if len(set(keys)) < len(keys):
        _add_suffixes(keys, placed)
    keys.append(FILE_KEY)  # the parent at index -1
    own = Symbol(
        FILE_KEY, name, "file", None, 1, 0, 1, lines, file.fingerprint, file.tokens, True, file.broken
    )
    symbols = {FILE_KEY: own}
    for key, (qualified, entry, line, parent, role) in zip(keys, placed, strict=False):
        symbols[key] = Symbol(
            key,
            entry.name,
            entry.kind,
            keys[parent],
            line + entry.name_row,
            entry.column,
            line,
            line + entry.last_row,
            entry.fingerprint,
            entry.tokens,
            entry.container,
            entry.broken,
            qualified,
            role,
            entry.parameters,
        )
    return symbols


def _flatten(file: Entry) -> list[_Placed]:
    placed: list[_Placed] = []
    stack = [(iter(file.members), "", 1, -1, "")]
    while stack:
        members, prefix, first_line, parent, inherited = stack[-1]
        for row, entry in members:
            qualified, line, role = prefix + entry.path, first_line + row, entry.role or inherited
            placed.append((qualified or "_", entry, line, parent, role))
            if entry.members:
                stack.append((iter(entry.members), qualified + ".", line, len(placed) - 1, role))
                break
        else:
            stack.pop()
    return placed


_DISTINCTIONS: tuple[Callable[[_Placed], str], ...] = (
    lambda each: f"({each[4]})" if each[4] else "",
    lambda each: each[1].parameters,
    lambda each: f"({each[1].kind})",
)


def _add_suffixes(keys: list[str], placed: list[_Placed]) -> None:
    """Tells namesakes apart by role, parameter types, kind or else order: `size(setter)`, `app#2`."""
    groups = _repeated(keys, list(range(len(keys))))
    for distinction in _DISTINCTIONS:
        remaining = []
        for group in groups:
            suffixes = [distinction(placed[index]) for index in group]
            if len(set(suffixes)) > 1:
                for index, suffix in zip(group, suffixes, strict=True):
                    keys[index] += suffix
            remaining += _repeated(keys, group)
        groups = remaining
    # A heading can be spelt like another's suffixed key, so look at every key again.
    while groups := _repeated(keys, list(range(len(keys)))):
        for group in groups:
            for number, index in enumerate(group, 1):
                keys[index] += f"#{number}"


def _repeated(keys: list[str], indexes: list[int]) -> list[list[int]]:
    first: dict[str, int] = {}
    groups: dict[int, list[int]] = {}
    for index in indexes:
        earliest = first.setdefault(keys[index], index)
        if earliest != index:
            groups.setdefault(earliest, [earliest]).append(index)
    return list(groups.values())
