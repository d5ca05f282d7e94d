"""The operations on notes, and what they offer to the rest of the core."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from sidecar.api import memory as api
from sidecar.api import memory_checks as checks
from sidecar.api import memory_writes as writes
from sidecar.api.errors import invalid
from sidecar.api.operation import Operation, P, R
from sidecar.api.times import DAY
from sidecar.history.service import History
from sidecar.memory.anchors.baselines import BaselineRecorder
from sidecar.memory.anchors.code_versions import CodeVersions
from sidecar.memory.operations import briefing, check, read
from sidecar.memory.operations.view import Hit, View
from sidecar.memory.operations.write import Writer
from sidecar.memory.search import ranking
from sidecar.memory.search.semantic import SemanticIndex
from sidecar.memory.store import scopes
from sidecar.memory.store.folder import Folder
from sidecar.memory.store.folders import NoteFolders
from sidecar.memory.store.note_set import is_copy
from sidecar.memory.worktree_notes import WorktreeNotes
from sidecar.repo.call import Call, Handler, Service
from sidecar.repo.repository import Repository
from sidecar.repo.worktree import Worktree

_BACKGROUND_SECONDS = 0.03
_BACKGROUND_NOTES = 300
_SETTLING_SECONDS = 2
"""Background work waits so long after a start, while an editor waits for its first answers."""
_MOST_BY_WORDS = 50
_MOST_PATHS_IN_EVENT = 200
_SESSION_DAYS = 30
_PROBLEMS_SHOWN = 50


class NoteService(Service):
    def __init__(
        self, repository: Repository, history: History, intent_targets: Callable[[Call, str], list[str]]
    ) -> None:
        self._repository = repository
        self._history = history
        self._intent_targets = intent_targets
        self._folders = NoteFolders(repository)
        self._code_versions = CodeVersions(repository)
        self._recorder = BaselineRecorder(repository, self._code_versions)
        self._semantic = SemanticIndex(repository)
        self._desks: dict[str, WorktreeNotes] = {}
        self._in_use: set[str] = set()
        self._heads: dict[str, object] = {}
        self._started = time.monotonic()

    def handlers(self) -> list[Handler[Any, Any]]:
        return [
            self._writing(writes.STORE_MEMORY, Writer.store),
            self._writing(writes.PROPOSE_CANDIDATE, Writer.propose),
            self._writing(writes.PREPARE_MEMORY, Writer.prepare),
            self._writing(writes.REVIEW_MEMORY, Writer.review),
            self._writing(writes.EDIT_MEMORY, Writer.edit),
            self._writing(writes.DELETE_MEMORY, Writer.delete),
            self._writing(writes.CONFIRM_MEMORY, Writer.confirm),
            self._writing(writes.CLOSE_MEMORY, Writer.close),
            self._writing(writes.LINK_MEMORIES, Writer.link),
            self._writing(writes.UNLINK_MEMORIES, Writer.unlink),
            self._reading(api.GET_MEMORY_BY_PATH, read.by_path),
            self._reading(api.GET_MEMORY, read.details),
            self._reading(api.LIST_MEMORY_LINKS, read.links),
            self._reading(api.GET_MEMORY_COVERAGE, briefing.coverage),
            self._reading(
                api.SEARCH_MEMORY, lambda view, params: ranking.search(view, self._semantic, params)
            ),
            self._reading(api.GET_RELEVANT_MEMORY, self._relevant),
            self._reading(checks.GET_FILE_NOTES, read.file_notes, patient=False),
            self._reading(checks.LIST_NOTED_SYMBOLS, read.noted_symbols),
            Handler(api.GET_BRIEFING, self.briefing),
            Handler(checks.CHECK_MEMORIES, self._check),
        ]

    def _reading(
        self, operation: Operation[P, R], answer: Callable[[View, P], R], *, patient: bool = True
    ) -> Handler[P, R]:
        return Handler(operation, lambda call, params: answer(self._view(call, patient=patient), params))

    def _writing(self, operation: Operation[P, R], answer: Callable[[Writer, P], R]) -> Handler[P, R]:
        def write(call: Call, params: P) -> R:
            view = self._view(call)
            try:
                return answer(Writer(view, lambda: self._catch_up(view.desk)), params)
            finally:
                self._announce()

        return Handler(operation, write)

    def _view(self, call: Call, *, patient: bool = True) -> View:
        desk = self._desk(call.worktree)
        self._catch_up(desk)
        return View(desk, call, patient=patient)

    def _desk(self, worktree: Worktree) -> WorktreeNotes:
        root, library = worktree.place.root, self._folders
        if root not in self._desks or self._desks[root].worktree is not worktree:
            self._close_desk(root)
            library.open(worktree)
            self._desks[root] = self._new_desk(
                worktree, [library.local, library.personal, library.shared(worktree)]
            )
            self._semantic.follow(self._desks[root].note_set)
        return self._desks[root]

    def _new_desk(self, worktree: Worktree, folders: Sequence[Folder]) -> WorktreeNotes:
        return WorktreeNotes(worktree, folders, self._history, self._code_versions, self._recorder)

    def _close_desk(self, root: str) -> None:
        if desk := self._desks.pop(root, None):
            self._semantic.forget(desk.note_set)
            self._folders.forget(desk.note_set.folders["shared"])
            desk.close()

    def _catch_up(self, desk: WorktreeNotes, *, thorough: bool = True) -> None:
        self._folders.refresh(thorough=thorough)
        root, head = desk.worktree.place.root, desk.worktree.head_stamp()
        if self._heads.get(root) != head and self._repository.lasting:
            self._heads[root] = head
            scopes.drop_committed_copies(desk)
        desk.catch_up()
        self._announce()

    def _announce(self) -> None:
        """Tell editors, once for any number of changes. With no `paths`, any file may be concerned."""
        for root, desk in self._desks.items():
            if news := desk.anchor_index.take_news():
                paths = {"paths": sorted(news)} if len(news) <= _MOST_PATHS_IN_EVENT else {}
                self._repository.events.publish("notes", worktree=root, **paths)

    def _relevant(self, view: View, params: api.RelevantParams) -> api.RelevantMemories:
        if params.targets and params.intent_id:
            raise invalid("`targets` and `intent_id` cannot be given together.", "Leave one out.")
        named = (
            self._intent_targets(view.call, params.intent_id) if params.intent_id else params.targets or []
        )
        targets = [target for raw in named for target in read.targets_named(view, raw)]
        by_words = []
        if task := (params.task or "").strip():
            narrow = partial(view.note_set.narrow, wanted="active")
            by_words = ranking.ranked(view, self._semantic, task, narrow, _MOST_BY_WORDS).loaded_notes
        return briefing.relevant(view, targets, by_words, params.max_tokens)

    def briefing(self, call: Call, params: api.BriefingParams) -> api.Briefing:
        database, now = self._repository.database, self._repository.clock.now()
        session = params.session_id[:500] if params.session_id else None
        first_request = (
            database.value("SELECT request FROM briefings WHERE session = ?", session) if session else None
        )
        if session and first_request is None:
            database.write("DELETE FROM briefings WHERE given_at < ?", now - _SESSION_DAYS * DAY)
            database.insert("briefings", [(session, call.request_id, now)])
        is_repeat = first_request is not None and not (call.is_repeat and first_request == call.request_id)
        return briefing.briefing(self._view(call), params.max_tokens, short=is_repeat and not params.force)

    def on_symbols(self, call: Call, symbols: Iterable[str]) -> list[api.MatchedMemory]:
        """The active notes on these symbols or files, inside them and around them, the closest first."""
        view = self._view(call)
        view.blames = False
        return [
            view.memory(hit.loaded, api.MatchedMemory, match=hit.match) for hit in _active_hits(view, symbols)
        ]

    def made_stale(self, call: Call, changed: Iterable[str]) -> list[api.Memory]:
        """The active notes that are stale or orphaned at these symbols, or at what contains them."""
        view, symbols = self._view(call), list(changed)
        view.blames = False
        stale = []
        for hit in _active_hits(view, symbols):
            anchors = zip(hit.loaded.note.anchors, view.judged(hit.loaded), strict=True)
            states = {
                each.judgement.freshness
                for anchor, each in anchors
                if hit.symbol in (anchor.target, each.place.symbol)
            }
            if hit.match != "inside" and states & {"stale", "orphaned"}:
                stale.append(view.memory(hit.loaded, api.Memory))
        return stale

    def _check(self, call: Call, params: checks.CheckParams) -> checks.CheckReport:
        """Without `all`, private notes have no say, so that the result is the same as in CI."""
        library = self._folders
        library.open(call.worktree)
        desk = self._new_desk(
            call.worktree, [*([library.local] if params.all else []), library.shared(call.worktree)]
        )
        try:
            if self._repository.lasting:
                library.refresh()
            desk.catch_up()
            return check.check(View(desk, call), params)
        finally:
            desk.close()

    def notice(self, call: Call) -> None:
        self._in_use.add(call.worktree.place.root)

    def tick(self) -> None:
        worktrees = self._repository.open_worktrees
        for root in self._in_use - worktrees.keys():
            self._in_use.discard(root)
            self._close_desk(root)
        is_settled = time.monotonic() - self._started > _SETTLING_SECONDS
        for root in self._in_use:
            worktree = worktrees[root]
            if worktree.version == 0 or worktree.has_news():  # in the midst of a checkout, say
                continue
            desk = self._desk(worktree)
            self._catch_up(desk, thorough=False)
            desk.anchor_index.survey(_BACKGROUND_SECONDS)
            if is_settled:
                desk.keywords.catch_up(_BACKGROUND_NOTES)
        self._announce()
        if is_settled:
            self._semantic.tick()
        self._folders.save_caches()

    def problems(self, worktree: Worktree) -> list[str]:
        desk = self._desk(worktree)
        self._catch_up(desk)
        folders = desk.note_set.folders
        found = [f"{p.file}:{p.line}: {p.message}" for folder in folders.values() for p in folder.problems()]
        for note_id, file in folders["shared"].by_id.items():
            loaded = desk.note_set.loaded_notes[note_id]
            if loaded.file is not file and not is_copy(loaded.note):
                hidden, hiding = folders["shared"].location(file), loaded.folder.location(loaded.file)
                found.append(f"{hidden} is hidden by {hiding}, which has its id.")
        more = len(found) - _PROBLEMS_SHOWN
        return found[:_PROBLEMS_SHOWN] + ([f"Note files have {more:,} more problems."] if more > 0 else [])

    def rebuild(self) -> None:
        self._close_parts(drop_caches=True)
        self._folders, self._semantic = NoteFolders(self._repository), SemanticIndex(self._repository)
        self._repository.database.write("DELETE FROM note_vectors")
        self._repository.events.publish("notes")

    def purge(self, path: str | None, before: int | None) -> int:
        self._code_versions.forget()
        return 0

    def close(self) -> None:
        self._close_parts(drop_caches=False)
        self._code_versions.close()

    def _close_parts(self, *, drop_caches: bool) -> None:
        self._folders.close(drop_caches=drop_caches)
        for root in list(self._desks):
            self._close_desk(root)
        self._semantic.close()


def _active_hits(view: View, symbols: Iterable[str]) -> list[Hit]:
    hits = (hit for symbol in dict.fromkeys(symbols) for hit in view.hits(read.target_of(symbol)))
    nearest: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: hit.distance):
        if view.note_set.status(hit.loaded) == "active":
            nearest.setdefault(hit.loaded.id, hit)
    return list(nearest.values())
