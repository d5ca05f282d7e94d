"""Following symbols back through commits.

The walk goes from one version of a file to the commit that made it, and on to the versions before.
That is git's own rule: a merge whose file equals a parent's is passed through to the first such
parent. It visits only commits that changed the file, however long the history is.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.history.index.indexer import Indexer
from sidecar.history.store.episodes import EpisodeStore
from sidecar.history.store.rows import ADDED, MEANING, REMOVED
from sidecar.repo.cache import Cache
from sidecar.repo.git.commands import Objects
from sidecar.syntax.ids import path_of

_CACHED_STEPS = 50_000


class SymbolStep(NamedTuple):
    """What one commit did to a symbol, seen from one parent."""

    kinds: int
    previous: str | None
    reported: bool


class Visit(NamedTuple):
    """A commit that made a version of the file in which the symbol lay."""

    commit: int
    symbol: str
    step: SymbolStep | None
    """None if it left the symbol as it was."""


class _FileHistory:
    def __init__(self, rows: list[tuple[int, int, str | None, str | None]]) -> None:
        self.makers: dict[str | None, set[int]] = defaultdict(set)
        self.before: dict[tuple[int, int], str | None] = {}
        self.found: dict[tuple[int, str], int | None] = {}
        for commit, parent, old, new in rows:
            self.makers[new].add(commit)
            self.before[commit, parent] = old


Steps = dict[tuple[int, int], dict[str, SymbolStep]]
"""By commit and parent, then by symbol."""


class Lineage:
    def __init__(self, store: EpisodeStore, indexer: Indexer) -> None:
        self._store = store
        self._indexer = indexer
        self._objects = Objects(store.repository.git, "--batch-check")
        self._version = -1
        self._files: Cache[str, _FileHistory] = Cache(30_000)
        self._steps: Cache[tuple[str, str], Steps] = Cache(_CACHED_STEPS)
        self._is_small = False
        """Whether all changes fit the cache. Reading a file's at once then beats the index of symbols."""
        self.was_cut_short = False
        """Whether the last walk met a commit that is not indexed yet."""

    def walk(self, commit: int, symbol: str, blob: str) -> Iterator[Visit]:
        """From a symbol in a version of its file at `commit`, to its introduction on every branch."""
        self._begin()
        seen: set[tuple[int, str]] = set()
        waiting = [(commit, symbol, blob)]
        while waiting:
            start, symbol, blob = waiting.pop()
            maker = self._maker(start, path_of(symbol), blob)
            if maker is None or (maker, symbol) in seen:
                continue
            seen.add((maker, symbol))
            steps = (
                self._steps_where("path", path_of(symbol))
                if self._is_small
                else self._steps_where("symbol", symbol)
            )
            parents = self._store.graph.parents[maker]
            own = [steps.get((maker, parent), {}).get(symbol) for parent in range(len(parents) or 1)]
            yield Visit(maker, symbol, next((step for step in own if step and step.reported), None))
            for parent, step in zip(range(len(parents)), own, strict=False):
                earlier = (step and step.previous) or symbol
                old = self._file(path_of(earlier)).before.get((maker, parent))
                if old and not (step and step.kinds & ADDED):
                    waiting.append((parents[parent], earlier, old))

    def last_meanings(
        self, commit: int, path: str, blob: str, symbols: list[str]
    ) -> dict[str, tuple[int, int]]:
        """For all these symbols of a file at once, the commit that last changed their meaning, and how."""
        self._begin()
        graph = self._store.graph
        found: dict[str, tuple[int, int]] = {}
        # For each version to visit, what the symbols that are still sought were called in it.
        sought: dict[tuple[int, str], dict[str, str]] = {}
        order: list[tuple[int, int, str]] = []

        def seek(start: int, path: str, blob: str | None, names: dict[str, str]) -> None:
            maker = self._maker(start, path, blob) if blob and names else None
            if maker is not None:
                if (maker, path) not in sought:
                    heapq.heappush(order, (-graph.depths[maker], maker, path))
                sought.setdefault((maker, path), {}).update(names)

        seek(commit, path, blob, {symbol: symbol for symbol in symbols})
        while order and len(found) < len(symbols):
            _, maker, path = heapq.heappop(order)
            names, steps, parents = (
                sought.pop((maker, path)),
                self._steps_where("path", path),
                graph.parents[maker],
            )
            for parent in range(len(parents) or 1):
                staying = dict(names)
                for name, step in steps.get((maker, parent), {}).items():
                    symbol = staying.pop(name, None) if name in names else None
                    if symbol is None or symbol in found:
                        continue
                    # A merge that combines two sides' edits has no reason of its own to give.
                    if step.reported and step.kinds & (MEANING if len(parents) < 2 else ADDED):
                        found[symbol] = (maker, step.kinds)
                    elif not step.kinds & ADDED:
                        earlier = step.previous or name
                        old = self._file(path_of(earlier)).before.get((maker, parent))
                        seek(parents[parent], path_of(earlier), old, {earlier: symbol})
                if parents:
                    seek(parents[parent], path, self._file(path).before.get((maker, parent)), staying)
        return found

    def close(self) -> None:
        self._objects.close()

    def _begin(self) -> None:
        self.was_cut_short = False
        if self._version != self._store.version:
            self._files.clear()
            self._steps.clear()
            self._version = self._store.version
            self._is_small = self._store.database.value("SELECT count(*) FROM changes") <= _CACHED_STEPS

    def _maker(self, start: int, path: str, blob: str) -> int | None:
        """The commit that gave the file the version that it has at `start`."""
        graph, history = self._store.graph, self._file(path)
        makers = history.makers.get(blob, ())
        if start in makers:
            return start
        if not self._indexer.pending:
            older = [commit for commit in makers if graph.depths[commit] < graph.depths[start]]
            if len(older) <= 1:
                return older[0] if older else None
        # A revert or a cherry-pick made the same version twice, or the index may not have the right one yet.
        if (start, blob) not in history.found:
            commit = start
            while commit not in makers and graph.parents[commit] and commit not in self._indexer.pending:
                *firsts, last = graph.parents[commit]
                commit = next((p for p in firsts if self._objects.find(graph.hashes[p], path) == blob), last)
            if commit in self._indexer.pending:
                self.was_cut_short = True
                return None
            history.found[start, blob] = commit if commit in makers else None
        return history.found[start, blob]

    def _file(self, path: str) -> _FileHistory:
        history = self._files.get(path)
        if history is None:
            sql = "SELECT episode, parent, old_blob, new_blob FROM file_changes WHERE path = ?"
            rows = [row for row in self._store.database.rows(sql, path) if row[0] in self._store.graph.hashes]
            history = self._files.put(path, _FileHistory(rows), len(rows) + 1)
        return history

    def _steps_where(self, column: str, value: str) -> Steps:
        steps = self._steps.get((column, value))
        if steps is None:
            # One condition alone, because another would lose the index.
            sql = f"SELECT episode, parent, symbol, kinds, previous, reported FROM changes WHERE {column} = ?"
            rows = self._store.database.rows(sql, value)
            steps = self._steps.put((column, value), {}, len(rows) + 1)
            for commit, parent, symbol, kinds, previous, reported in rows:
                if not kinds & REMOVED:
                    steps.setdefault((commit, parent), {})[symbol] = SymbolStep(kinds, previous, reported)
        return steps
