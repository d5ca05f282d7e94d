"""Weighs how much of the code that a note is about was rewritten, when nothing contradicts it directly.

The score is a logistic regression on a few shares from 0 to 1. `python -m benchmarks.suspicion.fit` prints
the weights below.
"""

from collections import Counter
from functools import lru_cache
from math import exp
from statistics import fmean
from typing import NamedTuple

from sidecar.memory.freshness.suspicion_diff import Diff, Tokens, is_word, terms_in
from sidecar.memory.freshness.suspicion_words import Prose


class Signals(NamedTuple):
    linked_loss: float
    """The share of words lost from the statements that hold the note's words. Rare words count for more."""
    linked_changed: float
    """The share of those statements that changed at all."""
    deepest_loss: float
    """The most that any one statement lost."""
    growth: float
    """The words added, as a share of those that there were."""
    shift: float
    """How much more or less often the note's words now occur."""
    brevity: float
    """1 for code of one statement, 1/2 for four: in long code some statement is always losing something."""
    line_changed: float = 0.0
    """1 if the statement at which the note was written changed."""
    nearby_loss: float = 0.0
    """The share of words lost from that statement and its neighbours."""


class Model(NamedTuple):
    bias: float
    weights: Signals

    def chance(self, signals: Signals) -> float:
        return 1 / (1 + exp(-self.bias - sum(a * b for a, b in zip(self.weights, signals, strict=True))))


WITHOUT_LINE = Model(-4.8, Signals(2.6, 1.2, 2.0, 2.0, 2.2, 1.5, 0.0, 0.0))
WITH_LINE = Model(-5.1, Signals(1.7, 0.1, 1.4, 2.2, 2.4, 0.9, 2.2, 3.5))
THRESHOLD = 0.22
"""The least chance that makes a note suspect. It gave the best F1 on the sets used for fitting."""

_UNLINKED_WEIGHT = 0.5
"""A note that shares few words with the code is taken to be about all of it, as if by half a word."""


def link_strengths(prose: Prose, statements: list[Tokens]) -> list[float]:
    """For each statement, the note's terms in it. A term in four statements counts a quarter in each."""
    shared = [terms_in(each) & prose.terms.keys() for each in statements]
    spread = Counter(term for terms in shared for term in terms)
    return [sum(1 / spread[term] for term in sorted(terms)) for terms in shared]


def measure(prose: Prose, diff: Diff, written_at: int | None) -> Signals:
    was = [each.words for each in diff.was]
    links = link_strengths(prose, was)
    losses = [diff.loss(index) for index in range(len(was))]
    linked_loss = sum(links[index] * losses[index] for index in diff.removed) + _UNLINKED_WEIGHT * fmean(
        losses
    )
    before = Counter(term for each in was for term in terms_in(each))
    change = Counter(term for each in diff.added for term in terms_in(each))
    change.subtract(term for each in diff.removed.values() for term in terms_in(each))
    shifts = [
        abs(change[t]) / max(before[t], before[t] + change[t], 1)
        for t in prose.terms
        if before[t] or change[t]
    ]
    grown = sum(map(_size, diff.added)) - sum(map(_size, diff.removed.values()))
    deepest = (
        fmean(max(0, -change[term]) / max(before[term], -change[term], 1) for term in sorted(terms))
        for each in diff.removed.values()
        if (terms := terms_in(each))
    )
    signals = Signals(
        linked_loss=linked_loss / (sum(links) + _UNLINKED_WEIGHT),
        linked_changed=sum(links[index] for index in diff.removed) / (sum(links) or 1),
        deepest_loss=max(deepest, default=0.0),
        growth=min(1.0, max(0, grown) / max(1, sum(map(_size, was)))),
        brevity=len(was) ** -0.5,
        shift=sum(shifts) / (len(shifts) + 1),
    )
    if written_at is None:
        return signals
    nearby = losses[max(0, written_at - 1) : written_at + 3]
    return signals._replace(line_changed=float(written_at in diff.removed), nearby_loss=fmean(nearby))


@lru_cache(maxsize=5000)
def _size(tokens: Tokens) -> int:
    return sum(map(is_word, tokens))
