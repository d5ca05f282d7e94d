"""The daemon's answer to each hook event."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sidecar.api.fleet import Assessment, Conflict, FinishParams, OtherBranch, Recording
from sidecar.api.history import Change, ChangesSinceParams, PathsParams
from sidecar.api.hooks import HANDLE_HOOK, HookParams, HookReply
from sidecar.api.memory import BriefingParams, Memory
from sidecar.api.memory_choices import OPEN_ENDED
from sidecar.documents.service import MOST_UNASKED, Documents
from sidecar.fleet.service import Fleet
from sidecar.fleet.wording import since_your_edit
from sidecar.fleet.work.model import is_within
from sidecar.history.service import History
from sidecar.hooks import wording
from sidecar.hooks.conversations import Conversation, Conversations, Repeats
from sidecar.hooks.edits import PlannedEdit
from sidecar.hooks.guard import reasons_to_refuse
from sidecar.hooks.shell import ShellRuns
from sidecar.hosts.registry import HOSTS
from sidecar.impact.left_behind import left_behind
from sidecar.memory.service import NoteService
from sidecar.repo.cache import Cache
from sidecar.repo.call import Call, Handler, Service
from sidecar.repo.diffs import as_change
from sidecar.repo.disk.listing import matcher
from sidecar.repo.repository import Repository
from sidecar.repo.snapshot import Snapshot
from sidecar.repo.targets import Target
from sidecar.syntax.ids import path_of
from sidecar.syntax.model import Pair
from sidecar.text.wording import shorten
from sidecar.transcripts.edit_turns import EditTurns

_FIRST_LOOK = "7d ago"
_BRIEFING_TOKENS = 1500
_EPISODES_READ = 50
_MOST_FILES_FOR_USES = 60
_BRIEFED = "briefing"


class Hooks(Service):
    def __init__(
        self,
        repository: Repository,
        history: History,
        notes: NoteService,
        documents: Documents,
        fleet: Fleet,
        turns: EditTurns,
    ) -> None:
        self._history, self._notes, self._fleet = history, notes, fleet
        self._documents, self._turns = documents, turns
        self._conversations = Conversations(repository.database, repository.clock)
        self._shell = ShellRuns(history, repository.clock)
        self._repeats = Repeats()
        self._postponed: Cache[str, list[str]] = Cache(200)
        """By agent, what its host would have dropped before a tool."""

    def handlers(self) -> list[Handler[Any, Any]]:
        return [Handler(HANDLE_HOOK, self._answer, "few files")]

    def _answer(self, call: Call, params: HookParams) -> HookReply:
        if self._repeats.is_repeat(call, params):
            return HookReply(None)
        self._turns.hear(call, params)
        conversation = self._conversations.find(params.session, call.actor.name)
        if not call.worktree.is_scanned and not (params.event == "before_tool" and params.files):
            call = replace(call, worktree=call.monitor.snapshot())
        reply = self._reply(call, conversation, params)
        conversation.save()
        return reply

    def _reply(self, call: Call, conversation: Conversation, params: HookParams) -> HookReply:
        # After an edit, whose write it is comes before catching up.
        if not params.files or (params.event == "before_tool" and self._history.has_little_to_record(call)):
            self._history.record(call.monitor)
        paragraphs = []
        match params.event:
            case "start":
                paragraphs = self._start(call, conversation, params)
                paragraphs = [*self._threats(call, conversation), *paragraphs]
            case "before_tool" if params.files:
                return self._before_edit(call, conversation, params)
            case "before_tool":
                self._shell.begin(call, params)
            case "after_tool" | "background_end":
                paragraphs = self._after_tool(call, conversation, params)
                paragraphs = [*self._threats(call, conversation), *paragraphs]
            case "end":
                self._shell.stop_background(call, params)
                self._fleet.finish(call, FinishParams(), with_subagents=True)
        return HookReply(wording.joined(paragraphs))

    def _start(self, call: Call, conversation: Conversation, params: HookParams) -> list[str]:
        if params.source in ("clear", "compact"):  # what was said has left the agent's context
            conversation.forget(*conversation.told)
        briefing = self._notes.briefing(call, BriefingParams(max_tokens=_BRIEFING_TOKENS))
        is_repeat = _BRIEFED in conversation.told
        conversation.tell(_BRIEFED)
        # A subagent has one task, and must not use up the news that the next conversation is due.
        news = [] if params.subagent else self._news(call, params)
        return [*news, *wording.briefing(briefing, pins_only=is_repeat)]

    def _news(self, call: Call, params: HookParams) -> list[str]:
        last_look = self._conversations.last_look(params.host, call.worktree)
        window = ChangesSinceParams(since=last_look or _FIRST_LOOK, limit=_EPISODES_READ)
        arrivals = self._history.changes_since(call, window, at_a_glance=True)
        self._conversations.add_look(params.host, call.worktree, arrivals.until)
        news = [each for each in arrivals.episodes if not is_within(each.actor.name, call.actor.name)]
        return wording.digest(arrivals, news, is_first=last_look is None)

    def _before_edit(self, call: Call, conversation: Conversation, params: HookParams) -> HookReply:
        edit = PlannedEdit(call, params.files)
        collisions = self._fleet.before_edit(call, edit.symbols)
        if call.settings.hooks.guard and (
            reasons := reasons_to_refuse(self._notes, call, conversation, params, edit, collisions)
        ):
            return HookReply(None, wording.joined(reasons))
        self._history.expect_save(call, PathsParams(paths=_paths(params)))
        paragraphs = [*_collision(conversation, collisions), *self._threats(call, conversation)]
        paragraphs += self._notes_on(call, conversation, edit)
        paragraphs += self._passages_on(call, conversation, params, edit)
        if HOSTS[params.host].passes_on_context_before_tool:
            return HookReply(wording.joined(paragraphs))
        self._postponed.put(call.actor.name, [*(self._postponed.get(call.actor.name) or []), *paragraphs])
        return HookReply(None)

    def _threats(self, call: Call, conversation: Conversation) -> list[str]:
        """What others have since done to the agent's earlier edits, each once."""
        threats = self._fleet.threats(call) if call.worktree.is_scanned else []
        news = [each for each in threats if _subject(each) not in conversation.told]
        conversation.tell(*map(_subject, news))
        return [shorten(since_your_edit(news), 1200)] if news else []

    def _notes_on(self, call: Call, conversation: Conversation, edit: PlannedEdit) -> list[str]:
        # A note on a member is not about an edit to the rest of its class or file.
        notes = [
            each
            for each in self._notes.on_symbols(call, edit.symbols)
            if edit.opaque_files or each.match != "inside"
        ]
        notes.sort(key=lambda note: not note.suspect)
        # What was so before the edit is no news after it.
        conversation.forget(*(key for note in notes for key, holds in _facts(note).items() if not holds))
        conversation.tell(*_true_facts(notes))
        shown, paragraphs = wording.notes([note for note in notes if note.id not in conversation.told])
        conversation.tell(*(note.id for note in shown))
        return paragraphs

    def _passages_on(
        self, call: Call, conversation: Conversation, params: HookParams, edit: PlannedEdit
    ) -> list[str]:
        """The two closest, once. Were the next two shown at the next edit, there would be no end to them."""
        is_loaded = matcher(tuple(f"/{each}" for each in HOSTS[params.host].instruction_files), "hosts")
        targets = [Target.of(each, call.code) for each in edit.symbols]
        found = self._documents.before_edit(call, targets, is_loaded)[:MOST_UNASKED]
        news = {
            key: each for each in found if (key := f"{each.doc} {each.text[:80]}") not in conversation.told
        }
        conversation.tell(*news)
        return wording.passages(list(news.values()))

    def _dead_references(self, call: Call, conversation: Conversation, nodes: list[Change]) -> list[str]:
        """The references in documents that this edit has killed."""
        if not any(node.previous or "removed" in node.changes for node in nodes):
            return []
        paths = {path_of(node.previous or node.symbol) for node in nodes}
        news = {
            key: each
            for each in self._documents.dead_since(call, "HEAD").references
            if any(path == path_of(each.was) or path.startswith(each.was) for path in paths)
            and (key := f"dead {each.doc} {each.name}") not in conversation.told
        }
        conversation.tell(*news)
        return wording.dead_references(list(news.values()))

    def _after_tool(self, call: Call, conversation: Conversation, params: HookParams) -> list[str]:
        paths = self._shell.end(call, params) if params.command else _paths(params)
        paths += self._shell.written_in_background(call)
        if params.event == "background_end":
            self._shell.stop_background(call, params)
        postponed = self._postponed.get(call.actor.name) or []
        self._postponed.drop(call.actor.name)
        news = self._after_edit(call, conversation, list(dict.fromkeys(paths))) if paths else []
        return [*news, *postponed]

    def _after_edit(self, call: Call, conversation: Conversation, paths: list[str]) -> list[str]:
        before, pairs = self._history.saved(call, paths)
        nodes = [as_change(pair) for pair in pairs if pair.changes]
        if not nodes:
            return []
        symbols = [symbol for node in nodes for symbol in (node.symbol, node.previous) if symbol]
        news = [
            note
            for note in self._notes.unsettled(call, symbols)
            if note.type not in OPEN_ENDED
            and any(key not in conversation.told for key in _true_facts([note]))
        ]
        conversation.tell(*_true_facts(news))
        recording = self._fleet.after_edit(call, nodes)
        paragraphs = [*_collision(conversation, recording), *wording.put_in_doubt(news)]
        return [
            *([*paragraphs, wording.recorded(recording)] if paragraphs else []),
            *_uses_left(call, conversation, before, pairs),
            *self._dead_references(call, conversation, nodes),
            *wording.changed(news),
        ]


def _uses_left(call: Call, conversation: Conversation, before: Snapshot, pairs: list[Pair]) -> list[str]:
    found = left_behind(call.worktree.repository.names, before, call.code, pairs, _MOST_FILES_FOR_USES)
    news = [each for each in found if f"left {each.change} {each.symbol}" not in conversation.told]
    conversation.tell(*(f"left {each.change} {each.symbol}" for each in news))
    return wording.left_behind(news)


def _paths(params: HookParams) -> list[str]:
    return [path for file in params.files for path in file.paths]


def _collision(conversation: Conversation, found: Assessment) -> list[str]:
    """With class A, a hint about another branch is given once, and a directive again before each edit."""
    hint = found.replan_hint
    conversation.tell(*map(_subject, found.conflicts), *map(_subject, found.other_branches))
    is_reminder = bool(found.escalations) and not isinstance(found, Recording)
    if hint is None or (found.conflict_class == "A" and hint in conversation.told and not is_reminder):
        return []
    if found.conflict_class == "A":
        conversation.tell(hint)
    return [wording.collision(found)]


def _subject(found: Conflict | OtherBranch) -> str:
    party = (
        (found.agent_id, found.severity) if isinstance(found, Conflict) else (found.branch, found.would_be)
    )
    return f"collision {party} {found.via} {found.symbol}"


def _facts(note: Memory) -> dict[str, bool]:
    """That a note's code changed, and that the note is in doubt, are each told once while they hold."""
    is_in_doubt = wording.is_in_doubt(note)
    return {f"changed {note.id}": is_in_doubt or note.freshness == "stale", f"stale {note.id}": is_in_doubt}


def _true_facts(notes: Iterable[Memory]) -> list[str]:
    return [key for note in notes for key, holds in _facts(note).items() if holds]
