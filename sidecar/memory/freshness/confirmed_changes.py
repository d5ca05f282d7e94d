"""Recognising code that is a merge of changes, each of which was confirmed on its own branch.

Nobody has seen that code, so no version matches it. Each confirmed version therefore records its *change*:
the code before and after, as short hashes of its pieces. A piece is a statement up to a comma, or a constant
or import that the note names. Merging those lists as git merges lines gives all that the branches can
make together:

    before  a b c        before  a b c
    after   A b c        after   a b C        ->  A b C

It needs no old code, so it works after a squash and in a shallow clone.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from sidecar.api.memory_checks import Version
from sidecar.memory.freshness.anchored_code import AnchoredCode
from sidecar.memory.freshness.evidence import short_hash
from sidecar.syntax.ids import SymbolId

Pieces = tuple[str, ...]
_Edit = tuple[int, int, Pieces]
"""From where to where, and what stands there instead."""

_WIDTH = 4
_MOST_PIECES = 3000
_MOST_CHANGES = 8
"""Each doubles the number of merges, at worst."""
_ENCODED = re.compile(r"(?:[0-9a-f]{4})*(?:/\d{1,4}-\d{1,4}-(?:[0-9a-f]{4})*)*")


class Change(NamedTuple):
    before: Pieces
    after: Pieces


def pieces_of(anchored: AnchoredCode, dependencies: Mapping[str, str | None]) -> Pieces:
    """`dependencies` has the hash of each constant and import by name, or None if it is gone."""
    own_name = SymbolId("", anchored.name).name
    statements = anchored.statements()
    found = [
        short_hash(str(len(each.enclosing)), *("" if word == own_name else word for word in words))
        for each in statements
        for is_comma, words in groupby(each.words, ",".__eq__)
        if not is_comma
    ]
    if not statements:  # a folder has only those of the files that hold the note's names
        found = [short_hash(each.key) for block in anchored.blocks() for each in block.statements]
    found += [short_hash(name, digest) for name, digest in sorted(dependencies.items()) if digest]
    return tuple(each[:_WIDTH] for each in found)


def encode_change(versions: Sequence[Version], unrecorded: Iterable[Pieces], after: Pieces) -> str:
    """The change that a confirmation of `after` accepts: that from the nearest code that was accepted before.

    `unrecorded` is the code of the versions that record no change. The text is the pieces after the
    change, then each edit that undoes it: `/start-end-pieces`.
    """
    if len(after) > _MOST_PIECES:
        return ""
    recorded = _recorded(versions)
    if same := next((text for text in recorded if _decode(text).after == after), None):
        return same
    accepted = sorted({*unrecorded, *(_decode(text).after for text in recorded), *_merges(recorded)})
    undo = min((_edits(after, each) for each in accepted), key=_size, default=[])
    return "".join(after) + "".join(f"/{start}-{end}-{''.join(pieces)}" for start, end, pieces in undo)


def possible_merges(versions: Sequence[Version]) -> frozenset[Pieces]:
    """What two or more of the confirmed changes make together, unless a version is just that."""
    return _merges(_recorded(versions))


def _recorded(versions: Sequence[Version]) -> tuple[str, ...]:
    texts = [each.change for each in versions if each.change and _ENCODED.fullmatch(each.change)]
    return tuple(texts[-_MOST_CHANGES:])


@lru_cache(maxsize=256)
def _merges(recorded: tuple[str, ...]) -> frozenset[Pieces]:
    changes = [_decode(text) for text in recorded]
    # A change that was made on top of another comes only with it. Otherwise undoing the first would pass.
    reached: dict[frozenset[int], Pieces] = {}
    for index, (before, after) in enumerate(changes):
        needed = next((held for held, code in reached.items() if code == before), frozenset[int]())
        for held, code in list(reached.items()):
            if needed < held and (merged := _merge(before, code, after)) is not None:
                reached[held | {index}] = merged
        reached[needed | {index}] = after
    return frozenset(reached.values()) - {change.after for change in changes}


def _merge(base: Pieces, ours: Pieces, theirs: Pieces) -> Pieces | None:
    """None if both sides changed one piece, in different ways."""
    merged: list[str] = []
    done = 0
    for start, end, pieces in sorted({*_edits(base, ours), *_edits(base, theirs)}):
        if start < done:
            return None
        merged += (*base[done:start], *pieces)
        done = end
    return (*merged, *base[done:])


def _edits(old: Pieces, new: Pieces) -> list[_Edit]:
    """Pieces that were replaced one for one are single edits, since the other side may have some of them."""
    edits: list[_Edit] = []
    for tag, start, end, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "replace" and end - start == last - first:
            edits += [(start + n, start + n + 1, (new[first + n],)) for n in range(end - start)]
        elif tag != "equal":
            edits.append((start, end, new[first:last]))
    return edits


def _size(edits: list[_Edit]) -> int:
    return sum(end - start + len(pieces) for start, end, pieces in edits)


def _decode(text: str) -> Change:
    whole, *undo = text.split("/")
    after = _split(whole)
    before = list(after)
    for start, end, pieces in (each.split("-") for each in reversed(undo)):
        before[int(start) : int(end)] = _split(pieces)
    return Change(tuple(before), after)


def _split(text: str) -> Pieces:
    return tuple(text[at : at + _WIDTH] for at in range(0, len(text), _WIDTH))
