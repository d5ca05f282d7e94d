"""Which notes are on which file now. It is kept up as files change, so that a read looks only at its own."""

import time
from collections.abc import Iterable

from sidecar.memory.anchors.baselines import BaselineRecorder
from sidecar.memory.anchors.code_versions import CodeVersions
from sidecar.memory.anchors.locate import Location, Locator
from sidecar.memory.freshness.buffers import name_in
from sidecar.memory.store.note_set import LoadedNote, NoteSet
from sidecar.repo.discovery import native_path
from sidecar.repo.worktree import Worktree
from sidecar.syntax.ids import SymbolId, is_folder, path_of

_MANY_CHANGES = 200


class AnchorIndex:
    def __init__(
        self,
        worktree: Worktree,
        note_set: NoteSet,
        locator: Locator,
        code_versions: CodeVersions,
        recorder: BaselineRecorder,
    ) -> None:
        self._worktree = worktree
        self._note_set = note_set
        self._locator = locator
        self._code_versions = code_versions
        self._recorder = recorder
        self._by_path: dict[str, set[str]] = {}
        """The notes that were ever known to be on a file or folder."""
        self._displaced: dict[str, list[Location]] = {}
        """The places of each note that has an anchor which is not where it was last recorded."""
        self.by_symbol: dict[str, set[str]] = {}
        """The notes at each place as last seen, and under "" those with no anchors."""
        self._due: set[str] = set()
        self._hand_written: set[str] = set()
        self._blobs = dict(worktree.code.blobs)
        self._version = worktree.version
        note_set.listeners.append(self._replace)
        self._news: set[str] = set()
        for loaded in note_set.loaded_notes.values():
            self._enter(loaded)

    def take_news(self) -> set[str]:
        """The files whose notes have changed since this was last asked. A note on none gives ""."""
        news, self._news = self._news, set()
        return news

    def is_foreign(self, loaded: LoadedNote) -> bool:
        """A global note whose anchors are in another repository."""
        return loaded.folder.scope == "global" and loaded.note.repository not in (
            None,
            self._worktree.repository.id,
        )

    def _replace(self, old: LoadedNote | None, new: LoadedNote | None) -> None:
        for loaded in filter(None, (old, new)):
            # A link changes how the note at its other end stands.
            for each in (loaded, *self._note_set.around(loaded)):
                places = (*self._displaced.get(each.id, ()), *_recorded(each))
                self._news.update([path_of(place.symbol) for place in places] or [""])
        if old:
            self._leave(old.id, self.known_places(old))
            self._displaced.pop(old.id, None)
            self._due.discard(old.id)
            self._hand_written.discard(old.id)
        if new:
            self._enter(new)

    def _enter(self, loaded: LoadedNote) -> None:
        if not loaded.note.anchors:
            self.by_symbol.setdefault("", set()).add(loaded.id)
        elif not self.is_foreign(loaded):
            self._due.add(loaded.id)
            self._index(loaded)

    def _leave(self, note_id: str, places: list[Location]) -> None:
        for symbol in [place.symbol for place in places] or [""]:
            self.by_symbol.get(symbol, set()).discard(note_id)

    def _index(self, loaded: LoadedNote) -> None:
        for anchor in loaded.note.anchors:
            if not anchor.versions:
                self._hand_written.add(loaded.id)
                self._by_path.setdefault(path_of(_as_typed(anchor.target)), set()).add(loaded.id)
            else:
                self.by_symbol.setdefault(anchor.versions[-1].symbol, set()).add(loaded.id)
            for version in anchor.versions:
                self._by_path.setdefault(path_of(version.symbol), set()).add(loaded.id)

    def catch_up(self) -> None:
        """Notice which notes need another look. It reads no code but for hand-written notes and orphans."""
        if self._version != self._worktree.version:
            blobs = dict(self._worktree.code.blobs)
            changed = {path for path, _ in self._blobs.items() ^ blobs.items()}
            self._blobs, self._version = blobs, self._worktree.version
            self._doubt(changed)
        if self._hand_written:
            loaded_notes = sorted(
                (self._note_set.loaded_notes[each] for each in self._hand_written),
                key=LoadedNote.first_target,
            )
            self._recorder.adopt(self._worktree, loaded_notes)
            for loaded in loaded_notes:
                self._displaced.pop(loaded.id, None)
                self._due.add(loaded.id)
                self._index(loaded)
                self._news.update(path_of(a.versions[-1].symbol) for a in loaded.note.anchors if a.versions)
            self._hand_written.clear()

    def _doubt(self, changed: set[str]) -> None:
        paths = [*changed, *filter(is_folder, self._by_path)]
        self._due.update(loaded.id for loaded in self.notes_on(paths))
        present = [path for path in changed if path in self._blobs]
        lost = [note_id for note_id, places in self._displaced.items() if not all(p.exists for p in places)]
        if lost and len(present) <= _MANY_CHANGES:
            code = self._worktree.code
            words = {
                word
                for path in present
                for member in self._code_versions.members(code, path)
                for word in member
            }
            lost = [note_id for note_id in lost if not words.isdisjoint(self._marks(note_id))]
        self._due.update(lost)
        loaded_notes = self._note_set.loaded_notes
        self._hand_written.update(
            note_id
            for note_id in self._due
            if not all(anchor.versions for anchor in loaded_notes[note_id].note.anchors)
        )

    def _marks(self, note_id: str) -> Iterable[str]:
        """The names and contents by which a lost anchor would be known again."""
        for anchor, place in zip(
            self._note_set.loaded_notes[note_id].note.anchors, self._displaced[note_id], strict=True
        ):
            path, key = SymbolId.parse(place.symbol)
            yield from (name_in(key), key.rpartition(".")[2], path.rpartition("/")[2], name_in(anchor.target))
            yield from (version.signature + version.body for version in anchor.versions)

    def doubt_orphans(self) -> None:
        """History has more to say than when they were looked for."""
        self._due.update(self._displaced)

    def survey(self, seconds: float | None = None) -> None:
        """Look for the code of every note that needs it, or of as many as the time allows."""
        if not self._due:
            self._due = set()  # an emptied set stays as slow to walk as it was when full
            return
        began, loaded_notes = time.monotonic(), self._note_set.loaded_notes
        for loaded in sorted(map(loaded_notes.__getitem__, self._due), key=LoadedNote.first_target):
            self.places(loaded)
            if seconds is not None and time.monotonic() - began > seconds:
                break

    def known_places(self, loaded: LoadedNote) -> list[Location]:
        """As last seen, without a look."""
        return self._displaced.get(loaded.id) or _recorded(loaded)

    def places(self, loaded: LoadedNote) -> list[Location]:
        before = self.known_places(loaded)
        if loaded.id not in self._due:
            return before
        anchors = loaded.note.anchors
        places = [
            self._locator.locate(anchor.versions, last) if anchor.versions else last
            for anchor, last in zip(anchors, before, strict=True)
        ]
        self._due.discard(loaded.id)
        self._displaced.pop(loaded.id, None)
        if places != before:
            self._news.update(path_of(place.symbol) for place in (*before, *places))
            self._leave(loaded.id, before)
            for place in places:
                self.by_symbol.setdefault(place.symbol, set()).add(loaded.id)
        if places != _recorded(loaded) or not all(place.exists for place in places):
            self._displaced[loaded.id] = places
            for place in places:
                self._by_path.setdefault(path_of(place.symbol), set()).add(loaded.id)
        return places

    def notes_on(self, paths: Iterable[str]) -> list[LoadedNote]:
        """The notes that may be on these files or folders. `places` says whether each still is."""
        loaded_notes = self._note_set.loaded_notes
        ids = {note_id for path in paths for note_id in self._by_path.get(path, ())}
        return [
            loaded_notes[each]
            for each in ids
            if each in loaded_notes and not self.is_foreign(loaded_notes[each])
        ]

    def paths_under(self, folder: str) -> list[str]:
        return [path for path in self._by_path if folder == "./" or path.startswith(folder)]


def _recorded(loaded: LoadedNote) -> list[Location]:
    return [
        Location(anchor.versions[-1].symbol) if anchor.versions else Location(_as_typed(anchor.target), False)
        for anchor in loaded.note.anchors
    ]


def _as_typed(target: str) -> str:
    path, mark, key = target.partition("::")
    return native_path(path).removeprefix("./") + mark + key
