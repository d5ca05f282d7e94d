"""One worktree as an editor sees it: what its daemon has said, and what to ask again after each event."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from lsprotocol import types

from sidecar.api.errors import SidecarError
from sidecar.api.fleet import LiveSymbol, LiveWork
from sidecar.api.registry import find_operation
from sidecar.api.settings import Settings
from sidecar.lsp.daemon_connection import DaemonConnection, Json
from sidecar.lsp.document import Document
from sidecar.lsp.editor import Editor
from sidecar.lsp.last_changes import LastChanges
from sidecar.lsp.notes import ProjectNotes
from sidecar.lsp.progress import Progress
from sidecar.lsp.refresher import Refresher
from sidecar.repo.discovery import Home
from sidecar.repo.settings import SettingsFiles

T = TypeVar("T")

DID_CHANGE = "sidecar/didChange"
_TOPICS = ("notes", "history", "fleet", "code")
_MOST_PATHS_IN_EVENT = 1000
_CALM_SECONDS = 0.1  # gathers a burst of events, and lets the editor's own next call go first
_CATCH_UP_SECONDS = 2


class Project:
    def __init__(
        self,
        editor: Editor,
        link: DaemonConnection,
        home: Home,
        publish: Callable[[Editor, Document], None],
        decide: "Callable[[Project, str], Awaitable[object]]",
    ) -> None:
        self.editor = editor
        self.link = link
        self.place = link.place
        self.documents: dict[str, Document] = {}
        self.notes = ProjectNotes(self)
        self.last_changes = LastChanges(self)
        self.live_work: list[LiveSymbol] = []
        self.progress = Progress(editor, self.place.root)
        self._publish = publish
        self._decide = decide
        self._fleet = Refresher(self._load_live_work, editor.complain)
        self._news = Refresher(self._tell_editor, editor.complain)
        self._topics: set[str] = set()
        self._lenses_changed = False
        self._escalations: dict[tuple[str, ...], asyncio.Task[None]] = {}
        self._calls = 0
        self._settings_files = SettingsFiles(
            Path(home.settings, "config.toml"), Path(self.place.root), lambda _: False
        )
        self._settings = self._shown_with = Settings()
        link.follow(self._on_event)

    @property
    def settings(self) -> Settings:
        with suppress(SidecarError, OSError):  # the daemon reports a broken file
            self._settings = self._settings_files.current()
        return self._settings

    @property
    def is_busy(self) -> bool:
        return self._calls > 0

    def open_paths(self) -> list[str]:
        return [document.path for document in self.documents.values() if document.path]

    def add(self, document: Document) -> None:
        document.project, self.documents[document.uri] = self, document
        self.link.resume()
        self.notes.outdate([document.path])
        self._fleet.refresh()

    def remove(self, document: Document) -> None:
        del self.documents[document.uri]
        self.notes.feed.refresh(_CALM_SECONDS)

    async def ask(self, operation: str, result: type[T], **params: object) -> T:
        """About the files on disk."""
        return msgspec.convert(await self.link.call(operation, params), result)

    async def call(self, operation: str, params: object) -> Json:
        """For the person, and so about their buffers. By the reply, hover shows what the call has changed."""
        declared = find_operation(operation)
        buffers = {each.path: each.buffer.text for each in self.documents.values() if each.path}
        self.link.resume()
        self._calls += 1
        try:
            result = await self.link.call(operation, params, buffers, write=declared.effect != "read")
        finally:
            self._calls -= 1
        if declared.effect != "read" and declared.group == "memory" and self.notes.may_show(params, result):
            self.notes.changed()
            await self.notes.feed.settled(_CATCH_UP_SECONDS)
        return result

    def show(self, path: str | None = None) -> None:
        """Bring diagnostics and lenses up to date, in one file or in all."""
        for document in self.documents.values():
            if path in (None, document.path):
                self._publish(self.editor, document)
                self._lenses_changed = True
                self._news.refresh(_CALM_SECONDS)

    def review_settings(self) -> None:
        if self._shown_with is not self.settings:
            earlier, self._shown_with = self._shown_with, self._settings
            if earlier != self._settings:
                self.show()

    def close(self) -> None:
        self.link.close()
        self.progress.end()
        for feed in (self.notes.feed, self.last_changes.feed, self._fleet, self._news):
            feed.close()

    def _on_event(self, event: Json) -> None:
        kind = event["event"]
        if event.get("worktree", self.place.root) != self.place.root or self.link.is_closed:
            return
        if kind == "connected":
            self._on_connected()
        elif kind == "failed":
            self.editor.complain(event["error"])
        elif kind == "disconnected":
            self.progress.end()
        elif kind == "progress":
            self.progress.update(event)
        elif kind == "notes":
            is_shown = "paths" not in event or not set(self.open_paths()).isdisjoint(event["paths"])
            self.notes.changed(event.get("paths"), 0 if is_shown else _CALM_SECONDS)
        elif kind == "fleet":
            self._fleet.refresh()
        elif kind == "history" and "worktree" not in event:  # indexing has moved on
            self.last_changes.outdate(after=_CALM_SECONDS)
        elif kind == "code":
            paths = event["paths"] if 0 < len(event["paths"]) < _MOST_PATHS_IN_EVENT else None
            self.notes.outdate(paths, _CALM_SECONDS)
            self.last_changes.outdate(paths, _CALM_SECONDS)
            self._fleet.refresh(_CALM_SECONDS)
        if kind in _TOPICS:
            self._topics.add(kind)
            self._news.refresh(_CALM_SECONDS)

    def _on_connected(self) -> None:
        """Whatever was fetched before now may have missed an event."""
        self.notes.changed()
        self.last_changes.outdate()
        self._fleet.refresh()
        self._topics.update(_TOPICS)
        self._news.refresh(_CALM_SECONDS)

    async def _load_live_work(self) -> None:
        if self.link.is_resting:
            return
        live = await self.ask("get_live_work", LiveWork, paths=self.open_paths())
        earlier, self.live_work = self.live_work, [each for each in live.symbols if each.same_branch]
        for document in self.documents.values() if earlier != self.live_work else ():
            self._publish(self.editor, document)
        # Each is asked once, and again only if another party joins it.
        pending = [(e.escalation_id, *(party.agent_id for party in e.parties)) for e in live.escalations]
        self._escalations = {
            each: self._escalations.get(each) or asyncio.create_task(self._ask_person(each[0]))
            for each in (pending if self.editor.options.escalation_messages else ())
        }

    async def _ask_person(self, escalation_id: str) -> None:
        try:
            await self._decide(self, escalation_id)
        except SidecarError as error:
            self.editor.say(f"{error.message} {error.hint}", types.MessageType.Warning)

    async def _tell_editor(self) -> None:
        protocol = self.editor.server.protocol
        if self._lenses_changed and self.editor.can("workspace.codeLens.refreshSupport"):
            protocol.send_request(types.WORKSPACE_CODE_LENS_REFRESH)
        if self._topics:
            root = self.place.root
            news: dict[str, Any] = {"root": root, "uri": Path(root).as_uri(), "topics": sorted(self._topics)}
            protocol.notify(DID_CHANGE, news)
        self._topics, self._lenses_changed = set(), False
