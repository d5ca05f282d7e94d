"""The daemon's answer to each hook event."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sidecar.api.fleet import Assessment, FinishParams, Recording
from sidecar.api.history import ChangesSinceParams, PathsParams
from sidecar.api.hooks import HANDLE_HOOK, HookParams, HookReply
from sidecar.api.memory import BriefingParams, Memory
from sidecar.api.memory_choices import OPEN_ENDED
from sidecar.fleet.service import Fleet
from sidecar.fleet.work.model import is_within
from sidecar.history.service import History
from sidecar.hooks import wording
from sidecar.hooks.conversations import Conversation, Conversations
from sidecar.hooks.edits import ShellRuns, symbols_to_change
from sidecar.memory.service import NoteService
from sidecar.repo.call import Call, Handler, Service
from sidecar.repo.repository import Repository

_FIRST_LOOK = "7d ago"
_BRIEFING_TOKENS = 1500
_EPISODES_READ = 50
_BRIEFED = "briefing"


class Hooks(Service):
    def __init__(self, repository: Repository, history: History, notes: NoteService, fleet: Fleet) -> None:
        self._history, self._notes, self._fleet = history, notes, fleet
        self._conversations = Conversations(repository.database, repository.clock)
        self._shell = ShellRuns()

    def handlers(self) -> list[Handler[Any, Any]]:
        return [Handler(HANDLE_HOOK, self._answer, "few files")]

    def _answer(self, call: Call, params: HookParams) -> HookReply:
        conversation = self._conversations.find(params.session, call.actor.name)
        if not call.worktree.is_scanned and not (params.event == "PreToolUse" and params.path):
            call = replace(call, worktree=call.monitor.snapshot())
        paragraphs = self._paragraphs(call, conversation, params)
        conversation.save()
        return HookReply(wording.joined(paragraphs))

    def _paragraphs(self, call: Call, conversation: Conversation, params: HookParams) -> list[str]:
        if params.event.startswith("Post") and params.path:  # whose write it is comes before catching up
            return self._after_edit(call, conversation, [params.path])
        if not params.path or self._history.has_little_to_record(call):
            self._history.record(call.monitor)
        match params.event:
            case "SessionStart":
                return self._start(call, conversation, params)
            case "SessionEnd" | "SubagentStop":
                self._fleet.finish(call, FinishParams(), with_subagents=True)
            case "PreToolUse" if params.path:
                return self._before_edit(call, conversation, params.path, params)
            case "PreToolUse":
                self._shell.begin(call, params)
            case _ if params.command and (paths := self._shell.written(call, params)):
                return self._after_edit(call, conversation, paths)
        return []

    def _start(self, call: Call, conversation: Conversation, params: HookParams) -> list[str]:
        last_look = self._conversations.last_look(call.worktree)
        window = ChangesSinceParams(since=last_look or _FIRST_LOOK, limit=_EPISODES_READ)
        arrivals = self._history.changes_since(call, window, at_a_glance=True)
        if params.source in ("clear", "compact"):  # what was said has left the agent's context
            conversation.forget(*conversation.told)
        briefing = self._notes.briefing(call, BriefingParams(max_tokens=_BRIEFING_TOKENS))
        self._conversations.add_look(call.worktree, arrivals.until)
        is_repeat = _BRIEFED in conversation.told
        conversation.tell(_BRIEFED)
        news = [each for each in arrivals.episodes if not is_within(each.actor.name, call.actor.name)]
        return [
            *wording.digest(arrivals, news, is_first=last_look is None),
            *wording.briefing(briefing, pins_only=is_repeat),
        ]

    def _before_edit(self, call: Call, conversation: Conversation, raw: str, params: HookParams) -> list[str]:
        path = call.path(raw)
        self._history.expect_save(call, PathsParams(paths=[raw]))
        known = symbols_to_change(call.code, path, params)
        symbols = {path: None} if known is None else known
        # A note on a member is not about an edit to the rest of its class or file.
        notes = [
            each for each in self._notes.on_symbols(call, symbols) if known is None or each.match != "inside"
        ]
        notes.sort(key=lambda note: not note.suspect)
        # What was so before the edit is no news after it.
        conversation.forget(*(key for note in notes for key, holds in _facts(note).items() if not holds))
        conversation.tell(*_true_facts(notes))
        shown, paragraphs = wording.notes([note for note in notes if note.id not in conversation.told])
        conversation.tell(*(note.id for note in shown))
        return [*_collision(conversation, self._fleet.before_edit(call, symbols)), *paragraphs]

    def _after_edit(self, call: Call, conversation: Conversation, paths: list[str]) -> list[str]:
        nodes = self._history.record_save(call, PathsParams(paths=paths)).nodes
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
        return [*([wording.recorded(recording), *paragraphs] if paragraphs else []), *wording.changed(news)]


def _collision(conversation: Conversation, found: Assessment) -> list[str]:
    """With class A, a hint about another branch is given once, and a directive again before each edit."""
    hint = found.replan_hint
    is_reminder = bool(found.escalations) and not isinstance(found, Recording)
    if hint is None or (found.conflict_class == "A" and hint in conversation.told and not is_reminder):
        return []
    if found.conflict_class == "A":
        conversation.tell(hint)
    return [wording.collision(found)]


def _facts(note: Memory) -> dict[str, bool]:
    """That a note's code changed, and that the note is in doubt, are each told once while they hold."""
    is_in_doubt = wording.is_in_doubt(note)
    return {f"changed {note.id}": is_in_doubt or note.freshness == "stale", f"stale {note.id}": is_in_doubt}


def _true_facts(notes: Iterable[Memory]) -> list[str]:
    return [key for note in notes for key, holds in _facts(note).items() if holds]
