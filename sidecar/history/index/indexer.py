"""Digesting commits in background workers, newest first. What is stored is the only record of progress."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import partial

import msgspec

from sidecar.api.system import IndexProgress
from sidecar.history.index.backlog import BATCH_COMMITS, Backlog
from sidecar.history.index.worker import CommitToDigest, Job, digest_commits
from sidecar.history.store.episodes import EpisodeStore
from sidecar.repo.discovery import read_line
from sidecar.repo.workers import BadInput, Worker
from sidecar.syntax.model import FINGERPRINT_VERSION

_INDEX_VERSION = f"2.{FINGERPRINT_VERSION}"
"""Raise it when commits would be digested differently. Stores then index their history again."""
_MAX_WORKERS = 4
_STALL_SECONDS = 60
_LINGER_SECONDS = 20


class Indexer:
    def __init__(self, store: EpisodeStore) -> None:
        self._store = store
        self._repository = store.repository
        self.exclude: tuple[str, ...] | None = None
        """Work waits for the first call, which brings the settings."""
        self.pending: set[int] = set()
        self.refused: set[str] = set()
        """Blobs and commits that crashed or stalled a worker."""
        self._backlog = Backlog([])
        self._workers: dict[int, Worker] = {}
        self._generation = -1
        if (indexed_as := store.fact("index_version")) != _INDEX_VERSION:
            with store.writing():
                if indexed_as:
                    store.keep_listings(int(indexed_as.partition(".")[2]))
                self.rebuild()
        self.wake()

    def rebuild(self) -> None:
        with self._store.writing():
            self._store.undigest(None)
            self._store.set_fact("index_version", _INDEX_VERSION)
        self.refused.clear()

    def progress(self) -> IndexProgress:
        total = self._store.commit_count()
        self.wake()
        return IndexProgress(max(total - len(self.pending), 0), total, not self.pending)

    def whole_digest_of(self, commit: str) -> int | None:
        """The commit's number, if its changes are stored and leave nothing out."""
        store = self._store
        number = store.graph.numbers.get(commit)
        is_current = self._generation == store.generation and not store.undigested
        return number if is_current and number not in self.pending and number not in store.gaps else None

    def wake(self) -> None:
        """Take up commits that are new, and start as many workers as there is work for."""
        store = self._store
        if self.exclude is not None and (
            lifted := [p for p in store.exclusions if _is_lifted(p, self.exclude)]
        ):
            with store.writing():
                store.undigest([n for n, patterns in store.gaps.items() if patterns in lifted])
        if self._generation != store.generation:
            with store.writing():
                if self._generation != store.generation:
                    self.pending = store.commits_to_digest()
                    self._backlog, self._generation = Backlog(self.pending), store.generation
        if store.undigested:
            self._backlog.add(store.undigested)
            self.pending.update(store.undigested)
            store.undigested.clear()
        if not self._backlog or self.exclude is None:
            return
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        for slot in range(min(_MAX_WORKERS, cores, 1 + len(self._backlog) // BATCH_COMMITS)):
            self._repository.in_background(("index", slot), partial(self._work, slot))
        self._repository.lock.notify()

    def wait_for(self, numbers: Collection[int], seconds: float) -> bool:
        """Have these commits digested first, and say whether they are."""
        self.wake()
        wanted = self.pending.intersection(numbers)
        if not wanted or not self._repository.lasting:
            return not wanted
        self._backlog.hurry(wanted)
        return self._repository.lock.wait_until(lambda: self.pending.isdisjoint(wanted), seconds)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def _work(self, slot: int) -> None:
        repository, git = self._repository, self._repository.git
        job = Job(
            git.git_dir,
            tuple(git.environment.items()),
            repository.checkout,
            str(repository.store / f"worker-{slot}"),
        )
        worker = self._workers[slot] = Worker(priority="idle" if slot else "low")  # one must not starve
        wait = repository.lock.wait_until
        try:
            while (
                wait(lambda: self._backlog or repository.is_closing, _LINGER_SECONDS)
                and not repository.is_closing
            ):
                backlog = self._backlog
                batch, done = backlog.take(slot), 0
                try:
                    done = self._digest(worker, job, batch)
                finally:
                    backlog.put_back(slot, batch[done:])
                self.wake()
                repository.lock.notify()
        finally:
            self._workers.pop(slot).close()

    def _digest(self, worker: Worker, job: Job, batch: list[int]) -> int:
        generation, graph = self._generation, self._store.graph
        if generation != self._store.generation:
            return 0
        commits: list[CommitToDigest] = [
            (number, graph.hashes[number], tuple(graph.hashes[parent] for parent in graph.parents[number]))
            for number in batch
        ]
        arguments = (job, commits, self.exclude, frozenset(self.refused))
        in_hand = partial(read_line, job.trace_file)
        try:
            done, rows = worker.run(_STALL_SECONDS, digest_commits, *arguments, progress=in_hand)
        except BadInput:
            if not in_hand() or in_hand() in self.refused:
                raise
            self.refused.add(in_hand())
            with suppress(OSError):
                os.truncate(job.trace_file, 0)
            return 0
        if not self._store.add_digests(rows, generation):
            return 0
        self.pending.difference_update(batch[:done])
        progress, events = self.progress(), self._repository.events
        events.publish("progress", indexed=progress.indexed, total=progress.total, complete=progress.complete)
        if progress.complete:
            events.publish("history")
        return done


def _is_lifted(used: str, now: tuple[str, ...]) -> bool:
    """Whether files that `used` excluded may count now: a pattern has gone, or one with `!` has come."""
    was = set(msgspec.json.decode(used, type=list[str]))
    return any(pattern.startswith("!") != (pattern in was) for pattern in was.symmetric_difference(now))
