"""How alike two symbols are, and which few of many are worth comparing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from zlib import crc32

_LONGEST_COMPARED = 4000
_ALL_PAIRS = 2500
"""Up to so many pairs, all are compared."""
_COMMON_FEATURE = 30
"""A feature that more items share says nothing about any of them."""
_CANDIDATES = 8
_SHINGLE = 4
"""Tokens in a run."""
_SKETCH = 32
"""Runs that are sampled from a symbol."""


def similarity(old: str, new: str, floor: float = 0.0) -> float:
    """The longest common subsequence as a share of both: 0.75 for `abcd` and `abxd`. 0 below the floor."""
    from rapidfuzz.distance import Indel  # slow to load, and most edits do without it

    if len(old) > _LONGEST_COMPARED and len(new) > _LONGEST_COMPARED:
        scale = 2 * min(len(old), len(new)) / (len(old) + len(new))
        score = scale * Indel.normalized_similarity(old[:_LONGEST_COMPARED], new[:_LONGEST_COMPARED])
        return score if score >= floor else 0.0
    return Indel.normalized_similarity(old, new, score_cutoff=floor)


def candidates(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Indexes of token strings to compare: all pairs of a few, or else those that share rare runs."""
    if len(old) * len(new) <= _ALL_PAIRS or min(len(old), len(new)) <= _CANDIDATES:
        return ((left, right) for left in range(len(old)) for right in range(len(new)))
    return sharing(map(_sketch, old), map(_sketch, new))


def sharing(old: Iterable[Iterable[object]], new: Iterable[Iterable[object]]) -> Iterator[tuple[int, int]]:
    """For each old item, the new ones that share most of its features. Common features do not count."""
    holders: defaultdict[object, list[int]] = defaultdict(list)
    for index, features in enumerate(new):
        for feature in features:
            holders[feature].append(index)
    for left, features in enumerate(old):
        votes: Counter[int] = Counter()
        for feature in features:
            if 0 < len(found := holders.get(feature, ())) <= _COMMON_FEATURE:
                votes.update(found)
        for right, _ in votes.most_common(_CANDIDATES):
            yield left, right


def _sketch(tokens: str) -> list[int]:
    """A sample of the runs of tokens, chosen so that similar strings choose the same ones."""
    data = tokens[:_LONGEST_COMPARED].encode("utf-16-le")
    width = 2 * _SHINGLE
    return nsmallest(
        _SKETCH, {crc32(data[at : at + width]) for at in range(0, max(len(data) - width, 0) + 1, 2)}
    )
