"""One worktree's connection to its daemon. All waiting happens in threads, so typing and hover never do."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from sidecar.api.errors import SidecarError
from sidecar.daemon.client import Client
from sidecar.daemon.wire import Connection, read_address
from sidecar.repo.discovery import Place
from sidecar.repo.git.head import file_signature
from sidecar.text.encoding import MAX_FILE_BYTES, decode

Json = dict[str, Any]
T = TypeVar("T")

_LOOK_SECONDS = 1.0
_MAX_RETRY_SECONDS = 60.0
_SETTLED_NS = 2_000_000_000  # a younger file can change and keep its times
_threads = ThreadPoolExecutor(max_workers=1000)  # long polls must not use it up; it grows only as needed


class DaemonConnection:
    def __init__(self, client: Client, place: Place, start: threading.Thread | None) -> None:
        self.place = place
        self._stopped = False
        """The daemon was told to stop. Only something that a person does starts another."""
        self._client = client
        self._start = start
        self._last_write: Future[Json] | None = None
        self._events: Connection | None = None
        self._as_on_disk: dict[str, tuple[object, int]] = {}
        self._wake = threading.Event()
        self.is_closed = False

    @property
    def is_paused(self) -> bool:
        """Nothing is asked in the background. A new daemon would bring deleted folders back."""
        return self._stopped or not os.path.isdir(
            self.place.git_dir if self.place.has_git else self.place.root
        )

    def call(
        self,
        operation: str,
        params: object = None,
        buffers: Mapping[str, str] | None = None,
        *,
        write: bool = False,
    ) -> "asyncio.Future[Json]":
        """Runs after every write that was asked for before it."""
        earlier = self._last_write

        def run() -> Json:
            self._await_start()
            if earlier:
                earlier.exception()
            unsaved = {path: text for path, text in (buffers or {}).items() if self._differs(path, text)}
            return self._client.call(operation, params, place=self.place, buffers=unsaved)

        future = _threads.submit(run)
        if write:
            self._last_write = future
        return asyncio.shield(asyncio.wrap_future(future))  # a write keeps its place even if nobody waits

    async def ask(self, operation: str, result: type[T], **params: object) -> T:
        """A question about the files as they are on disk."""
        return msgspec.convert(await self.call(operation, params), result)

    def resume(self) -> None:
        if self._stopped:
            self._stopped = False
            self._wake.set()

    async def finish_writes(self) -> None:
        if self._last_write:
            with suppress(SidecarError):
                await asyncio.wrap_future(self._last_write)

    def follow(self, on_event: Callable[[Json], None]) -> None:
        """Pass on the daemon's events, and `connected` or `failed` for each try to reach one."""
        loop = asyncio.get_running_loop()
        _threads.submit(lambda: self._follow(lambda event: loop.call_soon_threadsafe(on_event, event)))

    def close(self) -> None:
        self.is_closed = True
        self._wake.set()
        if self._events:
            _threads.submit(self._events.close)

    def _follow(self, tell: Callable[[Json], object]) -> None:
        self._await_start()
        pause = 0.0
        while not self.is_closed:
            try:
                self._events = self._client.subscribe(self.place)
                tell({"event": "connected"})
                while not self.is_closed:
                    tell(self._events.receive())
                    pause = 0
            except SidecarError as error:
                tell({"event": "failed", "error": error})
                pause = max(pause, _LOOK_SECONDS)
            except (OSError, ValueError):
                # A daemon that is killed leaves its address behind.
                self._stopped = read_address(self.place.store) is None
                tell({"event": "disconnected"})
            if self._events:
                self._events.close()
            self._rest(pause)
            pause = min(pause * 2 + 0.05, _MAX_RETRY_SECONDS)

    def _rest(self, pause: float) -> None:
        self._wake.wait(pause)
        while not self.is_closed and self.is_paused:
            self._wake.clear()
            self._wake.wait(_LOOK_SECONDS)
            if read_address(self.place.store):
                self._stopped = False
        self._wake.clear()

    def _await_start(self) -> None:
        if self._start:
            self._start.join()

    def _differs(self, path: str, text: str) -> bool:
        """Reading every open file for every request would take longer than most requests."""
        file = os.path.join(self.place.root, path)
        signature = file_signature(file)
        if len(text) > MAX_FILE_BYTES or self._as_on_disk.get(path) == (signature, hash(text)):
            return False
        if read_text(file) != text:
            return True
        if signature and max(signature[:2]) < time.time_ns() - _SETTLED_NS:
            self._as_on_disk[path] = signature, hash(text)
        return False


def read_text(file: str) -> str | None:
    if not os.path.isfile(file):  # reading a pipe would never end
        return None
    try:
        with open(file, "rb") as opened:
            return decode(opened.read(2 * MAX_FILE_BYTES))
    except OSError:
        return None
