"""The commit that last changed each symbol, for the files whose notes are loaded."""

from collections.abc import Callable, Iterable

from sidecar.api import history as api
from sidecar.api.errors import SidecarError
from sidecar.lsp.daemon_connection import DaemonConnection
from sidecar.lsp.progress import Progress
from sidecar.lsp.refresher import Refresher
from sidecar.syntax.language.settings import language_of

_WHILE_INDEXING_SECONDS = 3


class LastChanges:
    def __init__(
        self, daemon: DaemonConnection, progress: Progress, report_error: Callable[[SidecarError], None]
    ) -> None:
        self.refresher = Refresher(self._load, report_error)
        self._daemon = daemon
        self._progress = progress
        self._wanted: list[str] = []
        self._by_path: dict[str, dict[str, api.LastChange]] = {}
        self._current: set[str] = set()

    def of(self, path: str, key: str) -> api.LastChange | None:
        return self._by_path.get(path, {}).get(key)

    def keep_for(self, paths: Iterable[str]) -> None:
        self._wanted = list(filter(language_of, paths))
        self.refresher.refresh()

    def invalidate(self, paths: Iterable[str] | None = None, after: float = 0) -> None:
        self._current = set() if paths is None else self._current.difference(paths)
        self.refresher.refresh(after)

    async def _load(self) -> None:
        wanted = self._wanted
        self._by_path = {path: self._by_path[path] for path in wanted if path in self._by_path}
        self._current.intersection_update(self._by_path)
        for path in wanted:
            if path not in self._current and not self._daemon.is_paused:
                self._current.add(path)
                changes = None
                try:
                    changes = await self._daemon.ask("get_last_changes", api.LastChanges, path=path)
                    self._by_path[path] = changes.by_key
                finally:
                    if not (changes and changes.complete):
                        self._current.discard(path)
                if not changes.complete and self._progress.is_running:
                    self.refresher.refresh(_WHILE_INDEXING_SECONDS)
