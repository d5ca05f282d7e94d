"""Digesting commits in background workers, newest first. What is stored is the only record of progress."""

import os
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from sidecar.api.system import IndexProgress
from sidecar.history.index.backlog import BATCH_COMMITS, Backlog
from sidecar.history.index.worker import CommitToDigest, Job, digest_commits
from sidecar.history.store.episodes import EpisodeStore
from sidecar.history.store.rows import ChangeRows
from sidecar.repo.discovery import read_line
from sidecar.repo.workers import Worker, WorkerFailed
from sidecar.syntax.model import FINGERPRINT_VERSION

_INDEX_VERSION = f"1.{FINGERPRINT_VERSION}"
"""Raise it when commits would be digested differently. Stores then index their history again."""

_MAX_WORKERS = 4
_STALL_SECONDS = 60
_LINGER_SECONDS = 20
_RETRY_SECONDS = 5
_COMMITS = "episode IN (SELECT seq FROM episodes WHERE source_type = 'git_commit')"


class Indexer:
    def __init__(self, store: EpisodeStore, report: Callable[[Exception], object]) -> None:
        self._store = store
        self._repository = store.repository
        self._report = report
        self.exclude: tuple[str, ...] | None = None
        """Work waits for the first call, which brings the settings."""
        self.pending: set[int] = set()
        self.refused: set[str] = set()
        """Blobs and commits that crashed or stalled a worker."""
        self._backlog = Backlog([])
        self._workers: dict[int, Worker] = {}
        self._round = 0
        self._closed = False
        if store.fact("index_version") != _INDEX_VERSION:
            with store.database.transaction():
                self.rebuild()
        self._load()

    def _load(self) -> None:
        sql = "SELECT seq FROM episodes ANTI JOIN digests ON episode = seq WHERE source_type = 'git_commit'"
        self.pending = {number for (number,) in self._store.database.rows(sql)}
        self._backlog = Backlog(self.pending)
        self._store.undigested.clear()
        self._round += 1

    def rebuild(self) -> None:
        self._store.database.on_rollback(self._load)
        self._store.drop_changes(_COMMITS)
        self._store.set_fact("index_version", _INDEX_VERSION)
        self._store.version += 1
        self.refused.clear()
        self._load()

    def progress(self) -> IndexProgress:
        self.wake()
        total = self._store.commit_count()
        return IndexProgress(total - len(self.pending), total, not self.pending)

    def wake(self) -> None:
        """Take up commits that are new, and start as many workers as there is work for."""
        if self._store.undigested:
            self._store.database.on_rollback(self._load)
            new = [number for number in self._store.undigested if number in self._store.graph.hashes]
            self._store.undigested.clear()
            if self.pending.isdisjoint(new):
                self._backlog.add(new)
                self.pending.update(new)
            else:  # a commit has got its parents, and a worker may be digesting it without them
                self._load()
        if not self._backlog or self._closed or self.exclude is None or not self._repository.lasting:
            return
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        for slot in range(min(_MAX_WORKERS, cores, 1 + len(self._backlog) // BATCH_COMMITS)):
            if slot not in self._workers:
                self._workers[slot] = Worker(priority="idle" if slot else "low")  # one must not starve
                threading.Thread(target=self._work, args=(slot,), daemon=True).start()
        self._repository.lock.notify_all()

    def wait_for(self, numbers: Collection[int], seconds: float) -> bool:
        """Have these commits digested first, and say whether they are."""
        self.wake()
        wanted = self.pending.intersection(numbers)
        if not wanted or not self._repository.lasting:
            return not wanted
        self._backlog.hurry(wanted)
        return self._repository.wait_until(lambda: self.pending.isdisjoint(wanted), seconds)

    def close(self) -> None:
        self._closed = True
        for worker in self._workers.values():
            worker.kill()
        self._repository.lock.notify_all()

    def _work(self, slot: int) -> None:
        lock, git = self._repository.lock, self._repository.git
        job = Job(git.git_dir, tuple(git.environment.items()), str(self._repository.store / f"worker-{slot}"))
        worker = self._workers[slot]
        with lock:
            while lock.wait_for(lambda: self._backlog or self._closed, _LINGER_SECONDS) and not self._closed:
                batch = self._backlog.take(slot)
                started_in, done = self._round, 0
                try:
                    done = self._digest(worker, job, batch)
                except Exception as error:
                    self._report(error)
                    with self._repository.unlocked():
                        time.sleep(_RETRY_SECONDS)
                if started_in == self._round:
                    self._backlog.put_back(slot, batch[done:])
                lock.notify_all()
            del self._workers[slot]
        worker.close()

    def _digest(self, worker: Worker, job: Job, batch: list[int]) -> int:
        graph, started_in = self._store.graph, self._round
        commits: list[CommitToDigest] = [
            (number, graph.hashes[number], tuple(graph.hashes[parent] for parent in graph.parents[number]))
            for number in batch
        ]
        arguments = (job, commits, self.exclude, frozenset(self.refused))
        in_hand = partial(read_line, job.trace_file)
        try:
            with self._repository.unlocked():
                done, rows = worker.run(_STALL_SECONDS, digest_commits, *arguments, progress=in_hand)
        except WorkerFailed:
            if self._closed:
                return 0
            if not in_hand() or in_hand() in self.refused:
                raise
            self.refused.add(in_hand())
            with suppress(OSError):
                os.truncate(job.trace_file, 0)
            return 0
        if self._closed or started_in != self._round:
            return 0
        self._save(batch[:done], rows)
        return done

    def _save(self, numbers: list[int], rows: ChangeRows) -> None:
        with self._store.database.transaction():
            self._store.store(rows)
        self.pending.difference_update(numbers)
        self._store.version += 1
        progress = self.progress()
        events = self._repository.events
        events.publish("progress", indexed=progress.indexed, total=progress.total, complete=progress.complete)
        if progress.complete:
            events.publish("history")
