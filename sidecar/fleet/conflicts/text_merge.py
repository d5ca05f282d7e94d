"""Where a three-way merge of text would stop. Symbols miss these: two imports added at one spot, say."""

from collections.abc import Iterator

from sidecar.repo.cache import Cache
from sidecar.repo.snapshot import Snapshot

_MOST_COMPARED_LINES = 20_000  # the comparison takes a bit for each pair of lines

_Hunk = tuple[int, int, list[str]]
_File = tuple[Snapshot, str]


class TextMerges:
    """Each version of a file is compared with its base once, however many others it is merged with."""

    def __init__(self) -> None:
        self._known: Cache[object, tuple[list[str], list[_Hunk]]] = Cache(200_000)

    def colliding_lines(self, base: _File, ours: _File, theirs: _File) -> list[tuple[int, int]] | None:
        """Ranges of the base's lines, from 0 and without their end, that the sides change in different ways.

        None if one of the three is missing, or is not text.
        """
        one, other = self._compared(base, ours), self._compared(base, theirs)
        return list(_colliding(one[0], [one[1], other[1]])) if one and other else None

    def _compared(self, *files: _File) -> tuple[list[str], list[_Hunk]] | None:
        """The lines of the first, and how the second differs."""
        key = tuple(code.blobs.get(path) for code, path in files)
        known = self._known.get(key)
        if known is None:
            old, new = (code.text(path) for code, path in files)
            if old is None or new is None:
                return None
            lines = old.split("\n")
            known = self._known.put(
                key, (lines, _hunks(lines, new.split("\n"))), len(lines) + new.count("\n")
            )
        return known


def _colliding(lines: list[str], sides: list[list[_Hunk]]) -> Iterator[tuple[int, int]]:
    hunks = sorted((hunk, number) for number, side in enumerate(sides) for hunk in side)
    group: list[tuple[_Hunk, int]] = []
    end = 0
    for hunk, number in (*hunks, ((len(lines) + 2, 0, []), 0)):
        if group and hunk[0] > end:  # git also stops at changes that only touch
            start = group[0][0][0]
            halves = [[each for each, side in group if side == wanted] for wanted in (0, 1)]
            if all(halves) and _applied(lines, halves[0], start, end) != _applied(
                lines, halves[1], start, end
            ):
                yield start, end
            group = []
        end = max(end, hunk[1]) if group else hunk[1]
        group.append((hunk, number))


def _hunks(base: list[str], changed: list[str]) -> list[_Hunk]:
    from rapidfuzz.distance import Indel  # slow to load, and the daemon starts without it

    shortest = min(len(base), len(changed))
    head = next((at for at in range(shortest) if base[at] != changed[at]), shortest)
    tail = next((at for at in range(shortest - head) if base[-1 - at] != changed[-1 - at]), shortest - head)
    old, new = base[head : len(base) - tail], changed[head : len(changed) - tail]
    blocks = []
    if max(len(old), len(new)) <= _MOST_COMPARED_LINES:
        blocks = [
            (b.a + head, b.b + head, b.size) for b in Indel.editops(old, new).as_matching_blocks() if b.size
        ]
    hunks: list[_Hunk] = []
    at, to = head, head
    for start, target, size in (*blocks, (len(base) - tail, len(changed) - tail, 0)):
        if (start, target) != (at, to):
            hunks.append((at, start, changed[to:target]))
        at, to = start + size, target + size
    limits = [*(start for start, _, _ in hunks[1:]), len(base)]
    return [_slid(base, hunk, limit) for hunk, limit in zip(hunks, limits, strict=False)]


def _slid(base: list[str], hunk: _Hunk, limit: int) -> _Hunk:
    """An insertion or deletion between like lines could stand in several places. Both sides must agree."""
    start, end, lines = hunk
    if start < end and lines:
        return hunk
    by = 0
    while end + by < limit and base[end + by] == (lines[by % len(lines)] if lines else base[start + by]):
        by += 1
    turn = by % len(lines) if lines else 0
    return start + by, end + by, lines[turn:] + lines[:turn]


def _applied(base: list[str], hunks: list[_Hunk], start: int, end: int) -> list[str]:
    result: list[str] = []
    for first, last, lines in hunks:
        result += base[start:first] + lines
        start = last
    return result + base[start:end]
