"""History's operations, and what it offers to the rest of the core."""

import os
from collections.abc import Callable, Iterable
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from sidecar.api import history as api
from sidecar.api import system
from sidecar.api.operation import Done
from sidecar.api.times import format_time
from sidecar.history.index.indexer import Indexer
from sidecar.history.query import changes_since, symbols
from sidecar.history.query.operations import Queries
from sidecar.history.record.scheduler import Scheduler
from sidecar.history.store.episodes import EpisodeStore
from sidecar.history.store.export import export_history
from sidecar.history.store.rows import bits
from sidecar.repo.cache import Cache
from sidecar.repo.call import Call, Handler, Service
from sidecar.repo.diffs import as_change
from sidecar.repo.repository import Repository
from sidecar.repo.targets import Target
from sidecar.repo.worktree import Worktree
from sidecar.syntax.ids import SymbolId

_MAX_PARTNERS = 20


class History(Service):
    def __init__(self, repository: Repository, report: Callable[[Exception], object]) -> None:
        """`report` takes the failures of background work."""
        self._repository = repository
        self._store = EpisodeStore(repository)
        self._indexer = Indexer(self._store, report)
        self._scheduler = Scheduler(self._store, self._indexer, report)
        self._queries = Queries(self._store, self._indexer, self._scheduler)
        self._partners: Cache[object, list[api.Partner]] = Cache(200)
        self.save_listeners = self._scheduler.listeners
        """Called when a write is credited to a person or an agent."""
        self.catch_up = self._scheduler.catch_up

    def handlers(self) -> list[Handler[Any, Any]]:
        return [
            Handler(api.LIST_SYMBOLS, symbols.list_symbols),
            Handler(api.DIFF_SYMBOLS, symbols.diff_symbols),
            Handler(api.GET_CHANGES_SINCE, self.changes_since),
            Handler(api.GET_EVOLUTION, self._queries.evolution),
            Handler(api.GET_TIMELINE, self._queries.timeline),
            Handler(api.GET_EPISODE, self._queries.episode),
            Handler(api.GET_COCHANGE, self._queries.cochange),
            Handler(api.EXPECT_SAVE, self.expect_save),
            Handler(api.RECORD_SAVE, self.record_save),
            Handler(api.GET_LAST_CHANGES, self._last_changes),
            Handler(system.GET_INDEX_PROGRESS, self._wait_for_index),
            Handler(system.EXPORT_HISTORY, self._export),
        ]

    def changes_since(
        self, call: Call, params: api.ChangesSinceParams, *, at_a_glance: bool = False
    ) -> api.Arrivals:
        recorder = self._scheduler.with_past(call.worktree)
        return changes_since.changes_since(self._store, self._indexer, recorder, call, params, at_a_glance)

    def expect_save(self, call: Call, params: api.PathsParams) -> Done:
        paths, recorder = [call.path(path) for path in params.paths], self._scheduler.recorder(call.worktree)
        recorder.forget_writes(paths)
        recorder.claim(paths, call.actor)
        return Done()

    def record_save(self, call: Call, params: api.PathsParams) -> api.SavedChanges:
        paths = [call.path(path) for path in params.paths]
        self._scheduler.recorder(call.worktree).claim(paths, call.actor)
        self.catch_up(call.worktree)
        pairs = self._scheduler.recorder(call.worktree).credit(paths, call.actor)
        return api.SavedChanges([as_change(pair) for pair in pairs if pair.changes])

    def timeline(self, worktree: Worktree, target: Target, limit: int | None = None) -> list[api.Event]:
        """What is indexed so far. It never waits, so other calls do not run meanwhile."""
        recorder, timelines = self._scheduler.recorder(worktree), self._queries.timelines
        return timelines.events(recorder, target, timelines.moments(recorder, target)[:limit])

    def last_edit(self, worktree: Worktree, symbol: str, kinds: Iterable[api.ChangeKind]) -> api.Event | None:
        """The latest event in which a symbol or file had one of these kinds of change."""
        path, key = SymbolId.parse(symbol)
        target, wanted = Target("symbol" if key else "file", path, key), bits(kinds)
        recorder, timelines = self._scheduler.recorder(worktree), self._queries.timelines
        latest = [moment for moment in timelines.moments(recorder, target) if moment.kinds & wanted][:1]
        return next(iter(timelines.events(recorder, target, latest)), None)

    def successors(self, symbol: str) -> list[str]:
        """What a symbol was ever seen to become, on any branch, newest first."""
        sql = "SELECT symbol FROM changes WHERE previous = ? GROUP BY symbol ORDER BY max(episode) DESC"
        return [successor for (successor,) in self._repository.database.rows(sql, symbol)]

    def partners(self, worktree: Worktree, target: Target) -> list[api.Partner]:
        """The closest ones that changed with the target more than once. Saves do not refresh them."""
        key = (worktree.key, worktree.head, self._store.version, target)
        found = self._partners.get(key)
        if found is None:
            question = self._queries.question(self._scheduler.recorder(worktree), 0, target=target)
            repeated = takewhile(lambda partner: partner.together > 1, question.partners(worktree.code))
            found = self._partners.put(key, list(islice(repeated, _MAX_PARTNERS)))
        return found

    def hot_symbols(
        self, worktree: Worktree, target: Target | None, since: int, limit: int
    ) -> list[api.HotSymbol]:
        question = self._queries.question(self._queries.indexed(worktree), since, target=target)
        return question.hot_symbols(worktree.code, limit)

    def progress(self, worktree: Worktree | None = None) -> system.IndexProgress:
        if worktree:
            self._scheduler.with_past(worktree)
        return self._indexer.progress()

    def last_arrival(self, worktree: Worktree) -> str | None:
        self._scheduler.with_past(worktree)
        time = self._repository.database.value("SELECT max(arrived_at) FROM arrivals")
        return None if time is None else format_time(time)

    def _wait_for_index(self, call: Call, params: system.WaitParams) -> system.IndexProgress:
        self.progress(call.worktree)
        self._repository.wait_until(lambda: not self._indexer.pending, params.wait_seconds)
        return self.progress()

    def _last_changes(self, call: Call, params: api.LastChangesParams) -> api.LastChanges:
        return self._queries.timelines.last_changes(
            self._queries.indexed(call.worktree), call.path(params.path)
        )

    def _export(self, call: Call, params: system.ExportParams) -> system.Exported:
        recorder = self._queries.indexed(call.worktree)
        recorder.saves.seal()
        folder = Path(os.path.abspath(os.path.join(call.caller.cwd, params.folder)))
        return export_history(
            self._repository, recorder.arrivals.number, folder, complete=not self._indexer.pending
        )

    def tick(self) -> None:
        self._scheduler.tick()

    def problems(self, worktree: Worktree) -> list[str]:
        problems = []
        if self._store.cut_off:
            problems.append(
                "This is a shallow clone, so history ends early. `git fetch --unshallow` completes it."
            )
        if refused := sorted(self._indexer.refused):
            problems.append(
                f"History passes over objects that crashed or stalled a parser: {', '.join(refused[:5])}."
            )
        return problems

    def rebuild(self) -> None:
        self._indexer.rebuild()

    def purge(self, path: str | None, before: int | None) -> int:
        self._scheduler.seal_saves()  # merging into one would need the text that it started from
        self._queries.scope.state = None  # its tables do not survive the rewriting of the database
        return self._repository.contents.purge(path, before)

    def is_busy(self) -> bool:
        return bool(self._indexer.pending) and self._indexer.exclude is not None

    def close(self) -> None:
        self._scheduler.closed = True
        self._indexer.close()
        self._queries.lineage.close()
