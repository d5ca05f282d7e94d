"""Keeping every open worktree recorded: at the start of each call, and in the background."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from sidecar.api.errors import SidecarError
from sidecar.history.index.indexer import Indexer
from sidecar.history.record.recorder import Recorder, SaveListener
from sidecar.history.store.commit_graph import list_commits
from sidecar.history.store.episodes import EpisodeStore
from sidecar.repo.worktree import Worktree

_LONGEST_BURST_SECONDS = 3
_RECONCILE_SECONDS = 120  # a watcher can die without a word
_SCAN_SECONDS = 3
_SCAN_SHARE = 0.005
"""Of the time, what scanning an unwatched worktree may take."""


@dataclass
class _Pace:
    busy_since: float | None = None
    next_scan: float = 0
    next_try: float = 0


class Scheduler:
    def __init__(self, store: EpisodeStore, indexer: Indexer, report: Callable[[Exception], object]) -> None:
        self.listeners: list[SaveListener] = []
        self.closed = False
        self._store = store
        self._repository = store.repository
        self._indexer = indexer
        self._report = report
        self._recorders: dict[str, Recorder] = {}
        self._paces: dict[str, _Pace] = {}

    def recorder(self, worktree: Worktree) -> Recorder:
        root, database = worktree.place.root, self._store.database
        if root not in self._recorders or self._recorders[root].worktree is not worktree:
            if worktree.version == 0:
                worktree.refresh()
            with database.transaction():
                database.on_rollback(lambda: self._forget(root))
                self._follow_deepening()
                recorder = self._recorders[root] = Recorder(self._store, worktree, self.listeners)
            if not recorder.arrivals.has_past and self._repository.lasting:
                threading.Thread(target=self._enter_past, args=(recorder,), daemon=True).start()
        self._indexer.exclude = worktree.settings.history.exclude
        return self._recorders[root]

    def with_past(self, worktree: Worktree) -> Recorder:
        """Its recorder, with all its commits entered, if not yet indexed."""
        recorder = self.recorder(worktree)

        def enter() -> None:
            self._follow_deepening()
            recorder.arrivals.enter_past()

        if self._repository.lasting:
            self._write(recorder, enter)
        return recorder

    def _follow_deepening(self) -> None:
        if self._store.follow_deepening():
            for recorder in self._recorders.values():
                recorder.arrivals.has_past = False

    def seal_saves(self) -> None:
        for recorder in self._recorders.values():
            recorder.saves.seal()

    def catch_up(self, worktree: Worktree, *, thorough: bool = True) -> None:
        worktree.refresh(thorough=thorough)
        if not self._repository.lasting:
            return
        recorder = self.recorder(worktree)
        if recorder.has_news():
            if worktree.head != recorder.arrivals.head:
                self.with_past(worktree)
            self._write(recorder, recorder.record)
            self._repository.events.publish("history", worktree=worktree.place.root)

    def tick(self) -> None:
        for root, worktree in list(self._repository.open_worktrees.items()):
            if not worktree.exists():
                self._repository.close_worktree(root)
                self._forget(root)
                self._paces.pop(root, None)
            elif self._is_due(worktree, pace := self._paces.setdefault(root, _Pace())):
                began = time.monotonic()
                try:
                    with self._store.database.outside_transaction():  # or a failure would not roll back
                        self.catch_up(worktree, thorough=False)
                except SidecarError:  # broken settings, say. The next call reports it.
                    pace.next_try = _after_a_pause(began, _SCAN_SECONDS)
                if began >= pace.next_scan:
                    pace.next_scan = _after_a_pause(began, _between_scans(worktree))
        self._indexer.wake()

    def _is_due(self, worktree: Worktree, pace: _Pace) -> bool:
        """A burst of writes is recorded once it has paused, so that it makes one episode."""
        now = time.monotonic()
        is_stirring = worktree.disk.collect_events()
        if not pace.next_scan:
            pace.next_scan = now + _between_scans(worktree)
        if now >= pace.next_scan:
            worktree.disk.doubt_everything()
        if now < pace.next_try or not (worktree.has_news() or worktree.unrecorded):
            pace.busy_since = None
            return False
        if pace.busy_since is None:
            pace.busy_since = now
            return False
        if worktree.git_is_writing() or (is_stirring and now - pace.busy_since < _LONGEST_BURST_SECONDS):
            return False
        pace.busy_since = None
        return True

    def _write(self, recorder: Recorder, work: Callable[[], None]) -> None:
        with self._store.database.transaction():
            self._store.database.on_rollback(lambda: self._forget(recorder.worktree.place.root))
            work()
            self._indexer.wake()
            # What was recorded stands even if the call that prompted it fails.
            self._store.database.commit()

    def _forget(self, root: str) -> None:
        self._recorders.pop(root, None)

    def _enter_past(self, recorder: Recorder) -> None:
        """Listing a long history takes seconds, during which calls that need none are answered."""
        with self._repository.lock:
            head = recorder.arrivals.head
            try:
                tips = [] if self.closed else self._store.graph.tips()
                with self._repository.unlocked():
                    listed = list_commits(self._repository.git, head, tips) if head else []
                if not self.closed and recorder in self._recorders.values():
                    self._write(recorder, lambda: recorder.arrivals.enter_past(listed))
            except Exception as error:
                self._report(error)
            self._repository.lock.notify_all()


def _between_scans(worktree: Worktree) -> float:
    return _SCAN_SECONDS if worktree.disk.watcher.name == "scan" else _RECONCILE_SECONDS


def _after_a_pause(began: float, seconds: float) -> float:
    """When to repeat work that has just ended. The longer it took, the later."""
    return began + max(seconds, (time.monotonic() - began) / _SCAN_SHARE)
