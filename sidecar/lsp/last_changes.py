"""The commit that last changed each symbol, for the files whose notes are at hand."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from sidecar.api import history as api
from sidecar.lsp.refresher import Refresher
from sidecar.syntax.language.settings import language_of

if TYPE_CHECKING:
    from sidecar.lsp.project import Project

_WHILE_INDEXING_SECONDS = 3


class LastChanges:
    def __init__(self, project: "Project") -> None:
        self.feed = Refresher(self._load, project.editor.complain)
        self._project = project
        self._by_path: dict[str, dict[str, api.LastChange]] = {}
        self._current: set[str] = set()

    def of(self, path: str, key: str) -> api.LastChange | None:
        return self._by_path.get(path, {}).get(key)

    def outdate(self, paths: Iterable[str] | None = None, after: float = 0) -> None:
        self._current = set() if paths is None else self._current.difference(paths)
        self.feed.refresh(after)

    async def _load(self) -> None:
        project = self._project
        wanted = list(filter(language_of, project.notes.by_path))
        self._by_path = {path: self._by_path[path] for path in wanted if path in self._by_path}
        self._current.intersection_update(self._by_path)
        for path in wanted:
            if path not in self._current and not project.link.is_resting:
                self._current.add(path)
                changes = None
                try:
                    changes = await project.ask("get_last_changes", api.LastChanges, path=path)
                    self._by_path[path] = changes.by_key
                finally:
                    if not (changes and changes.complete):
                        self._current.discard(path)
                if not changes.complete and project.progress.is_running:
                    self.feed.refresh(_WHILE_INDEXING_SECONDS)
