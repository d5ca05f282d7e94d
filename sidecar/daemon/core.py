"""Dispatch: from a request to its handler, and from whatever goes wrong to an error."""

import errno
import json
import logging
import threading
from typing import Any

import duckdb
import msgspec

from sidecar.api.errors import SidecarError, invalid
from sidecar.api.registry import find_operation
from sidecar.api.settings import DaemonSettings
from sidecar.api.validation import parse_params
from sidecar.daemon.services import make_services
from sidecar.daemon.wire import LOG_FILE
from sidecar.history.service import History
from sidecar.repo.call import Call, Caller, Handler
from sidecar.repo.monitor import Monitors
from sidecar.repo.repository import Repository
from sidecar.repo.settings import SettingsFiles
from sidecar.store.opening import is_corruption, mark_corrupt

log = logging.getLogger(__name__)


class Request(msgspec.Struct):
    op: str
    id: str
    caller: Caller
    params: Any = None
    repeat: bool = False


class Core:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.stopping = threading.Event()
        self._user_settings = SettingsFiles(repository.user_settings, None, lambda _: False)
        self.idle_seconds = self.daemon_settings().idle_seconds
        self.monitors = Monitors(repository)
        repository.report = self.report
        with repository.lock:
            self._history = History(repository, self.monitors)
            self._services = make_services(repository, self.monitors, self._history)
        self._handlers = {h.operation.name: h for service in self._services for h in service.handlers()}
        self._last_complaint = ""

    def daemon_settings(self) -> DaemonSettings:
        try:
            return self._user_settings.current().daemon
        except SidecarError:  # each call reports it
            return DaemonSettings()

    def answer(self, raw: dict[str, Any]) -> bytes | None:
        """The reply, or None if the daemon is stopping and the client should try the next one."""
        try:
            request = msgspec.convert(raw, Request)
        except msgspec.ValidationError as error:
            return error_reply(invalid(f"The request is malformed: {error}.", "Use Sidecar's own client."))
        with self.repository.lock:
            try:
                return None if self.stopping.is_set() else b'{"result":%b}' % self._dispatch(request)
            except SidecarError as error:
                return None if self.stopping.is_set() else error_reply(error)
            except Exception as error:
                if self.stopping.is_set():
                    return None
                explained = self.report(error)
                return None if is_corruption(error) else error_reply(explained)
            finally:
                self.repository.lock.notify()

    def _dispatch(self, request: Request) -> bytes:
        operation = find_operation(request.op)
        if operation.access == "people" and request.caller.agent:
            raise SidecarError("NEEDS_HUMAN", f"{operation.name} is for people.", _for_agents(operation.name))
        params = parse_params(operation, request.params)
        database = self.repository.database
        if request.repeat and operation.effect != "read":
            reply: str | None = database.value("SELECT reply FROM requests WHERE id = ?", request.id)
            if reply is not None:
                return reply.encode()
        handler = self._handlers[operation.name]
        call = self._begin(request, handler)
        with database.call():
            result = msgspec.json.encode(handler.answer(call, params))
            if operation.effect != "read" and database.has_writes:
                database.insert("requests", [(request.id, self.repository.clock.now(), result.decode())])
        return result

    def _begin(self, request: Request, handler: Handler[Any, Any]) -> Call:
        """Take the snapshot that the call works on."""
        monitor = self.monitors.at(request.caller.worktree)
        worktree = monitor.quick_snapshot() if handler.needs == "few files" else monitor.snapshot()
        call = Call(monitor, worktree, request.caller, request.id, request.repeat)
        self.idle_seconds = worktree.settings.daemon.idle_seconds
        for service in self._services:
            service.notice(call)
        record = self._history.record if handler.needs == "history" else self._history.begin
        if (handler.operation.group, handler.operation.effect) == ("memory", "read"):
            self.repository.unless_disk_is_full(lambda: record(monitor))
        elif handler.needs != "all files":
            record(monitor)
        return call

    def tick(self) -> None:
        with self.repository.lock:
            for service in self._services:
                try:
                    if not self.stopping.is_set():
                        service.tick()
                except Exception as error:
                    self.report(error)
            self.repository.lock.notify()

    def report(self, error: Exception) -> SidecarError:
        """Log what nobody expected, and stop if the database cannot go on."""
        if repr(error) != self._last_complaint:
            self._last_complaint = repr(error)
            log.error("unexpected failure", exc_info=error)
        see_log = f"See {self.repository.store / LOG_FILE}."
        if is_corruption(error) and self.repository.lasting:
            mark_corrupt(self.repository.store)
        if is_corruption(error) or isinstance(error, duckdb.FatalException | duckdb.InternalException):
            self.stopping.set()
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if is_full or "No space left" in str(error) or "File too large" in str(error):
            return SidecarError("UNAVAILABLE", "The disk is full.", "Free some space and try again.")
        if isinstance(error, OSError | duckdb.IOException | duckdb.FatalException):
            return SidecarError("UNAVAILABLE", f"A file cannot be read or written: {error}", see_log)
        return SidecarError("INTERNAL", f"Sidecar failed: {type(error).__name__}: {error}"[:500], see_log)

    def is_busy(self) -> bool:
        return any(service.is_busy() for service in self._services)

    def close(self) -> None:
        """The caller holds the lock."""
        self.repository.is_closing = True
        self.monitors.close(*self.monitors.by_root)
        for close in (*(service.close for service in self._services), self.repository.close):
            try:
                close()
            except Exception as error:
                self.report(error)


def error_reply(error: SidecarError) -> bytes:
    return json.dumps({"error": error.to_json()}).encode()


def _for_agents(operation: str) -> str:
    return "Use propose_candidate instead." if operation == "store_memory" else "Ask the user to do it."
