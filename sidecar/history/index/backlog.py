"""The commits that wait to be indexed, and which worker gets which."""

from bisect import bisect_left
from collections.abc import Collection, Iterable

BATCH_COMMITS = 250
_RUN_COMMITS = 1500


class Backlog:
    """Newest first, but each worker keeps to a run of neighbouring commits.

    A file is parsed from the version that the worker saw last, so taking turns costs a third more.
    """

    def __init__(self, numbers: Iterable[int]) -> None:
        self._waiting = sorted(numbers)
        self._urgent: set[int] = set()
        self._reached: dict[int, int] = {}
        """By worker, the oldest commit of its latest batch."""

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, numbers: Iterable[int]) -> None:
        self._waiting = sorted([*self._waiting, *numbers])

    def hurry(self, numbers: Collection[int]) -> None:
        self._urgent.update(numbers)

    def take(self, worker: int) -> list[int]:
        """Newest first. What the worker does not finish goes to `put_back`."""
        if self._urgent:
            batch = sorted(self._urgent.intersection(self._waiting), reverse=True)[:BATCH_COMMITS]
            if batch:
                self._waiting = sorted(set(self._waiting).difference(batch))
                return batch
            self._urgent.clear()
        start, end = self._run_for(worker)
        start = max(start, end - BATCH_COMMITS)
        batch = self._waiting[start:end][::-1]
        del self._waiting[start:end]
        self._reached[worker] = batch[-1]
        return batch

    def put_back(self, worker: int, numbers: list[int]) -> None:
        if numbers:
            self.add(numbers)
            self._reached[worker] = numbers[0] + 1

    def _run_for(self, worker: int) -> tuple[int, int]:
        # Where each run ends in the list. One that has run into another belongs to the worker ahead.
        by_age = sorted(self._reached, key=self._reached.__getitem__, reverse=True)
        owners = {bisect_left(self._waiting, self._reached[each]): each for each in by_age}
        owners.setdefault(len(self._waiting), worker)
        ends = sorted(filter(None, owners))
        runs = list(zip([0, *ends], ends, strict=False))
        if own := [run for run in runs if owners[run[1]] == worker]:
            return own[-1]
        start, end = max(runs, key=lambda run: run[1] - run[0])
        return start, end - min(_RUN_COMMITS, (end - start) // 2)
