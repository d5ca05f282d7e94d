"""The notes that a project's open documents need: their own, and those on symbols that they may use."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from sidecar.api.errors import SidecarError
from sidecar.api.memory_checks import FileNotes, NotedSymbols
from sidecar.lsp.placed_notes import PlacedNote, PlacedNotes
from sidecar.lsp.refresher import Refresher
from sidecar.syntax.ids import SymbolId
from sidecar.syntax.model import WORD

if TYPE_CHECKING:
    from sidecar.lsp.project import Project

_MOST_USED_FILES = 100
_SUFFIX = re.compile(r"[(#].*")


class ProjectNotes:
    def __init__(self, project: "Project") -> None:
        self.feed = Refresher(self._load, project.editor.complain)
        self.by_path: dict[str, PlacedNotes] = {}
        self._project = project
        self._outdated: set[str] = set()
        self._noted: dict[str, list[tuple[str, list[str]]]] = {}
        """By a noted symbol's name: its path, and the words of its key."""
        self._changes = 0
        self._changes_listed = -1

    def marks(self, path: str, text: str | None = None) -> list[PlacedNote]:
        """By default against the text on disk."""
        marks = self.by_path.get(path)
        return marks.at((marks.notes.text or "") if text is None else text) if marks else []

    def files_defining(self, name: str) -> list[str]:
        return list(dict.fromkeys(path for path, _ in self._noted.get(name, ())))

    def outdate(self, paths: Iterable[str] | None = None, after: float = 0) -> None:
        wanted = {*self.by_path, *self._project.open_paths()}
        self._outdated |= wanted if paths is None else wanted.intersection(paths)
        self.feed.refresh(after)

    def changed(self, paths: Iterable[str] | None = None, after: float = 0) -> None:
        """The notes themselves have, so other symbols may have one now."""
        self._changes += 1
        self.outdate(paths, after)

    def may_show(self, params: object, result: dict[str, Any]) -> bool:
        """False for a new note that no open document has a use for, whose reply then need not wait."""
        is_linked = isinstance(params, dict) and (params.get("links") or params.get("supersedes"))
        if is_linked or "similar" not in result:
            return True
        for path, key in (SymbolId.parse(anchor["target"]) for anchor in result["memory"]["anchors"]):
            words = WORD.findall(_SUFFIX.sub("", key))
            for document in self._project.documents.values():
                if document.path == path or (words and document.words().issuperset(words)):
                    return True
        return False

    async def _load(self) -> None:
        project = self._project
        if project.link.is_resting:
            return
        opened = project.open_paths()
        await self._fetch(opened)
        if opened and self._changes_listed != self._changes:
            await self._list_noted()
        used = self._used_files(opened)
        for path in self.by_path.keys() - {*project.open_paths(), *used}:
            del self.by_path[path]
        await self._fetch(used)
        project.last_changes.outdate(())

    async def _list_noted(self) -> None:
        changes = self._changes
        listed = await self._project.ask("list_noted_symbols", NotedSymbols)
        self._noted, self._changes_listed = {}, changes
        for path, key in map(SymbolId.parse, listed.symbols):
            if words := WORD.findall(_SUFFIX.sub("", key)):
                self._noted.setdefault(words[-1], []).append((path, words))

    async def _fetch(self, paths: list[str]) -> None:
        for path in paths:
            if path in self.by_path and path not in self._outdated:
                continue
            self._outdated.discard(path)
            try:
                notes = await self._project.ask("get_file_notes", FileNotes, path=path)
            except SidecarError:
                self._outdated.add(path)
                raise
            earlier = self.by_path.get(path)
            if earlier is None or earlier.notes != notes:
                self.by_path[path] = PlacedNotes(path, notes, earlier)
                self._project.show(path)

    def _used_files(self, opened: list[str]) -> list[str]:
        """Those with a noted symbol whose whole name stands in an open document, the rarest names first."""
        noted = self._noted
        if all(path in opened for symbols in noted.values() for path, _ in symbols):
            return []
        found = []
        for document in self._project.documents.values():
            words = document.words()
            for name in words & noted.keys():
                found += [(len(noted[name]), path) for path, key in noted[name] if words.issuperset(key)]
        return list(dict.fromkeys(path for _, path in sorted(found)))[:_MOST_USED_FILES]
