"""The operations that read the index."""

import re
from itertools import islice

from msgspec.structs import asdict, replace

from sidecar.api import history as api
from sidecar.api.errors import SidecarError, invalid, not_found, quoted
from sidecar.api.operation import MAX_LIMIT
from sidecar.api.paging import page, page_offset, write_cursor
from sidecar.history.index.indexer import Indexer
from sidecar.history.query.changes_since import INDEX_PATIENCE_SECONDS, past_target
from sidecar.history.query.episode_diffs import stored_changes, with_diffs
from sidecar.history.query.evolution import Question, buckets, suitable_bucket, totals
from sidecar.history.query.lineage import Lineage
from sidecar.history.query.timeline import Timelines
from sidecar.history.query.uncommitted import UNCOMMITTED_ID, UNCOMMITTED_NUMBER, uncommitted_episode
from sidecar.history.record.recorder import Recorder
from sidecar.history.record.scheduler import Scheduler
from sidecar.history.store.analytics import AnalyticsTables
from sidecar.history.store.episodes import EpisodeStore
from sidecar.repo.call import Call
from sidecar.repo.targets import Target
from sidecar.repo.worktree import Worktree

_WORTH_WAITING_FOR = 500
"""With more commits than this to index, a reply comes at once and says that it is incomplete."""


class Queries:
    def __init__(self, store: EpisodeStore, indexer: Indexer, scheduler: Scheduler) -> None:
        self._store = store
        self._indexer = indexer
        self._scheduler = scheduler
        self.lineage = Lineage(store, indexer)
        self.timelines = Timelines(store, self.lineage)
        self.scope = AnalyticsTables(store)

    def indexed(self, worktree: Worktree) -> Recorder:
        """Its recorder, once the commits that have just arrived are indexed."""
        self._scheduler.with_past(worktree)
        pending = self._indexer.pending
        if 0 < len(pending) <= _WORTH_WAITING_FOR:
            self._indexer.wait_for(list(pending), INDEX_PATIENCE_SECONDS)
        elif pending and (head := self._store.graph.numbers.get(worktree.head or "")):
            self._indexer.wait_for([head], INDEX_PATIENCE_SECONDS)
        return self._scheduler.with_past(worktree)

    def question(
        self, recorder: Recorder, start: int, end: int | None = None, target: Target | None = None
    ) -> Question:
        self.scope.open(self._store.graph.numbers.get(recorder.worktree.head or ""), recorder)
        now = self._store.repository.clock.now()
        return Question(self._store.database, start, now if end is None else min(end, now), target)

    def timeline(self, call: Call, params: api.TimelineParams) -> api.Timeline:
        recorder = self.indexed(call.worktree)
        target = past_target(self._store, call.resolver(call.worktree.code), params.target)
        self.lineage.was_cut_short = False
        moments = self.timelines.moments(recorder, target)
        if not moments and not target.exists and not self._indexer.pending:
            call.target(params.target)
        shown, cursor = page(moments, params)
        events = self.timelines.events(recorder, target, shown, diffs=params.diffs)
        is_walked = target.exists and target.kind != "folder"
        complete = not (self.lineage.was_cut_short if is_walked else self._indexer.pending)
        return api.Timeline(target.id, events, len(moments), complete, cursor)

    def evolution(self, call: Call, params: api.EvolutionParams) -> api.Evolution:
        worktree = call.worktree
        start, end = call.time(params.start), call.time("now" if params.to is None else params.to)
        if params.to is not None and end < start:
            raise invalid("`to` lies before `from`.", "Swap them, or leave `to` out.")
        is_own = params.branch is None or params.branch == worktree.branch
        other = None if params.branch is None or is_own else worktree.git.commit(params.branch)
        head = self._store.commit_number(other) if other else None
        recorder = self.indexed(worktree)
        code = worktree.code_at(other) if other else worktree.code
        target = (
            None if params.target is None else past_target(self._store, call.resolver(code), params.target)
        )
        self.scope.open(
            head if other else self._store.graph.numbers.get(worktree.head or ""),
            None if other else recorder,
        )
        question = Question(self._store.database, start, end, target, params.text or None)
        episodes = question.episodes()
        reply = api.Evolution(totals=totals(episodes), complete=self._covers(start, end), next_cursor=None)
        if params.mode == "recent":
            shown, reply.next_cursor = page([row[0] for row in episodes], params)
            reply.episodes = self._episodes(recorder, question, shown)
        elif params.mode == "summary":
            reply.bucket = params.bucket or suitable_bucket(episodes)
            reply.buckets = buckets(episodes, reply.bucket, call.zone)
        else:
            first, last = page_offset(params), page_offset(params) + params.limit
            files, symbols = question.hot_files(code, last + 1), question.hot_symbols(code, last + 1)
            reply.hot_files, reply.hot_symbols = files[first:last], symbols[first:last]
            reply.next_cursor = write_cursor(last) if max(len(files), len(symbols)) > last else None
        return reply

    def _episodes(self, recorder: Recorder, question: Question, numbers: list[int]) -> list[api.Episode]:
        found = self._store.episodes(numbers, self._store.arrivals_of(recorder.arrivals.number, numbers))
        if self.scope.uncommitted:
            found[UNCOMMITTED_NUMBER] = self.scope.uncommitted
        if question.target or question.text:
            nodes = question.nodes(numbers)
            return [replace(found[number], nodes=nodes[number]) for number in numbers]
        return [found[number] for number in numbers]

    def _covers(self, start: int, end: int) -> bool:
        return not self._indexer.pending or not self._store.database.value(
            "SELECT count(*) FROM episodes ANTI JOIN digests ON episode = seq "
            "WHERE reference_time BETWEEN ? AND ?",
            start,
            end,
        )

    def cochange(self, call: Call, params: api.CochangeParams) -> api.Cochange:
        recorder = self.indexed(call.worktree)
        target = call.resolver(call.worktree.code).target(params.target)
        question = self.question(
            recorder, 0 if params.start is None else call.time(params.start), target=target
        )
        partners = list(islice(question.partners(call.worktree.code), MAX_LIMIT))
        shown, cursor = page(partners, params)
        return api.Cochange(
            target.id, shown, len(partners), self._covers(question.start, question.end), cursor
        )

    def episode(self, call: Call, params: api.EpisodeParams) -> api.FullEpisode:
        worktree = call.worktree
        recorder = self._scheduler.with_past(worktree)
        if params.id == UNCOMMITTED_ID and (found := uncommitted_episode(self._store, recorder)):
            pairs = [pair for pair in worktree.uncommitted() if pair.changes]
            return _in_full(found[1], with_diffs(pairs, worktree.head_code, worktree.code))
        number = self._episode_number(worktree, params.id.strip())
        recorder.saves.seal()
        if not self._indexer.wait_for([number], 3 * INDEX_PATIENCE_SECONDS):
            raise SidecarError("UNAVAILABLE", "That commit is still being indexed.", "Try again shortly.")
        episode = self._store.episodes([number], self._store.arrivals_of(recorder.arrivals.number, [number]))[
            number
        ]
        message = self._store.database.value("SELECT message FROM episodes WHERE seq = ?", number)
        return _in_full(episode, stored_changes(self._store, worktree, number), message)

    def _episode_number(self, worktree: Worktree, name: str) -> int:
        number = None
        if re.fullmatch(r"w[0-9a-f]{4,}", name):
            rows = self._store.database.rows(
                "SELECT seq FROM episodes WHERE starts_with(id, ?) LIMIT 2", name
            )
            number = rows[0][0] if len(rows) == 1 else None
        number = number or self._store.graph.numbers.get(name)
        if number is None and (commit := worktree.git.find_commit(name)):
            number = self._store.commit_number(commit)
        if number is None:
            raise not_found(
                f"There is no episode {quoted(name)}.", "Pass an `id` from a list, or a git revision."
            )
        return int(number)


def _in_full(episode: api.Episode, nodes: list[api.Change], message: str = "") -> api.FullEpisode:
    return api.FullEpisode(**asdict(replace(episode, nodes=nodes)), message=message)
