"""Nested entries to a file's symbols, each with a key of its own."""

from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from sidecar.syntax.fingerprint.hashes import END, digest, letters
from sidecar.syntax.model import FILE_KEY, Fingerprint, Symbol, mixed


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
    condition: tuple[bytes, ...] = ()
    """The tokens of the conditions around it. They govern its members too."""
    sections: tuple[tuple[str, bytes], ...] = ()
    context: tuple[bytes, ...] = ()
    """Its directives and amendments. Those of a file govern all its symbols."""
    secondary: bool = False
    """Where it has a namesake that is not, that one keeps its key: `parse`, and `parse(suite)`."""


_Placed = tuple[str, Entry, int, int, str, tuple[bytes, ...], bool]
"""A qualified name, its entry, its first line, the index of its parent, and what it may inherit from that:
its role, its condition, and whether it is secondary."""


def symbols_of(file: Entry, name: str, lines: int) -> dict[str, Symbol]:
    placed = _flatten(file)
    keys = [each[0] for each in placed]
    if len(set(keys)) < len(keys):
        _tell_apart(keys, placed)
    keys.append(FILE_KEY)  # the parent at index -1
    fingerprint = (
        _in_context(file.fingerprint, file.context, (), (), ()) if file.context else file.fingerprint
    )
    own = Symbol(FILE_KEY, name, "file", None, 1, 0, 1, lines, fingerprint, file.tokens, True, file.broken)
    symbols = {FILE_KEY: own}
    for key, (qualified, entry, line, parent, role, condition, _) in zip(keys, placed, strict=False):
        fingerprint = entry.fingerprint
        if file.context or condition or entry.sections or entry.context:
            fingerprint = _in_context(fingerprint, file.context, condition, entry.sections, entry.context)
        symbols[key] = Symbol(
            key,
            entry.name,
            entry.kind,
            keys[parent],
            line + entry.name_row,
            entry.column,
            line,
            line + entry.last_row,
            fingerprint,
            entry.tokens,
            entry.container,
            entry.broken,
            qualified,
            role,
            entry.parameters,
            letters(condition) if condition else "",
        )
    return symbols


@lru_cache(maxsize=20_000)
def _in_context(
    fingerprint: Fingerprint,
    of_file: tuple[bytes, ...],
    condition: tuple[bytes, ...],
    sections: tuple[tuple[str, bytes], ...],
    own: tuple[bytes, ...],
) -> Fingerprint:
    values = [value for _, value in sorted(sections) if value]
    if not (of_file or condition or values or own):
        return fingerprint
    context = digest((*of_file, END, *condition, END, *values, END, *own))
    return replace(fingerprint, signature=mixed(fingerprint.signature, context), context=context)


def _flatten(file: Entry) -> list[_Placed]:
    placed: list[_Placed] = []
    stack = [(iter(file.members), "", 1, -1, "", file.condition, False)]
    while stack:
        members, prefix, first_line, parent, inherited, around, in_secondary = stack[-1]
        for row, entry in members:
            qualified, line, role = prefix + entry.path, first_line + row, entry.role or inherited
            condition, secondary = around + entry.condition, in_secondary or entry.secondary
            placed.append((qualified or "_", entry, line, parent, role, condition, secondary))
            if entry.members:
                stack.append(
                    (iter(entry.members), qualified + ".", line, len(placed) - 1, role, condition, secondary)
                )
                break
        else:
            stack.pop()
    return placed


_DISTINCTIONS: tuple[Callable[[_Placed], str], ...] = (
    lambda each: f"({each[4]})" if each[4] else "",
    lambda each: each[1].parameters,
    lambda each: f"({each[1].kind})",
)


def _tell_apart(keys: list[str], placed: list[_Placed]) -> None:
    """A secondary symbol never changes the key of one that is not."""
    primary, secondary = ([at for at, each in enumerate(placed) if each[6] == flag] for flag in (False, True))
    kinds = {keys[index]: placed[index][1].kind for index in primary}
    _add_suffixes(keys, placed, primary)
    taken = {*kinds, *(keys[index] for index in primary)}
    for index in secondary:
        kind = placed[index][1].kind
        if kinds.get(keys[index], kind) != kind:
            keys[index] += f"({kind})"
    _add_suffixes(keys, placed, [index for index in secondary if keys[index] not in kinds])
    clashing = [index for index in secondary if keys[index] in taken]
    taken.update(keys)
    numbers: dict[str, int] = {}
    for index in clashing:
        base = key = keys[index]
        while key in taken:
            numbers[base] = numbers.get(base, 1) + 1
            key = f"{base}#{numbers[base]}"
        keys[index] = key
        taken.add(key)


def _add_suffixes(keys: list[str], placed: list[_Placed], indexes: list[int]) -> None:
    """Tells namesakes apart by role, parameter types, kind or else order: `size(setter)`, `app#2`."""
    groups = _repeated(keys, indexes)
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
    while groups := _repeated(keys, indexes):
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
