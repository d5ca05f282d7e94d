"""Reloads something from the daemon in the background, with debouncing and retries."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from sidecar.api.errors import SidecarError

log = logging.getLogger(__name__)

_FIRST_RETRY_SECONDS = 1.0
_LAST_RETRY_SECONDS = 60.0


class Refresher:
    """One load runs at a time. Whatever happens during it is covered by one more."""

    def __init__(
        self, load: Callable[[], Awaitable[None]], report_error: Callable[[SidecarError], None]
    ) -> None:
        self._load = load
        self._report_error = report_error
        self._wanted = False
        self._closed = False
        self._timer: asyncio.TimerHandle | None = None
        self._loading: asyncio.Task[None] | None = None
        self._retry_seconds = _FIRST_RETRY_SECONDS

    def refresh(self, after: float = 0) -> None:
        loop = asyncio.get_running_loop()
        if self._closed or (after and self._timer and self._timer.when() <= loop.time() + after):
            return
        self._drop_timer()
        if after:
            self._timer = loop.call_later(after, self.refresh)
            return
        self._wanted = True
        if not self._loading:
            self._loading = loop.create_task(self._run())

    async def settled(self, seconds: float) -> None:
        if self._loading:
            await asyncio.wait([self._loading], timeout=seconds)

    def close(self) -> None:
        self._drop_timer()
        self._closed = True
        if self._loading:
            self._loading.cancel()

    def _drop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    async def _run(self) -> None:
        while self._wanted:
            self._wanted = False
            try:
                await self._load()
                self._retry_seconds = _FIRST_RETRY_SECONDS
            except SidecarError as error:
                self._report_error(error)
                self.refresh(self._retry_seconds)
                self._retry_seconds = min(self._retry_seconds * 2, _LAST_RETRY_SECONDS)
            except Exception:
                log.exception("the daemon's answer could not be used")
        self._loading = None
