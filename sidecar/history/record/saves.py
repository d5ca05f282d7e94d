"""Writing the episodes that are not commits, and merging quick saves into one."""

from dataclasses import dataclass

from sidecar.api.history import SourceType
from sidecar.api.operation import Actor
from sidecar.api.times import SECOND
from sidecar.history.store.arrivals import Arrivals
from sidecar.history.store.episodes import EpisodeStore
from sidecar.repo.git.commands import FileChange

UNKNOWN = Actor("unknown", "unknown")

_MERGE_WINDOW = 30 * SECOND
_MAX_MERGED_FILES = 50


@dataclass
class _Open:
    """The latest episode of saves, while no reply has returned it."""

    number: int
    actor: Actor
    files: dict[str, FileChange]
    saved_at: int
    began_at: int


class Saves:
    def __init__(self, store: EpisodeStore, arrivals: Arrivals) -> None:
        self._store = store
        self._arrivals = arrivals
        self._contents = store.repository.contents
        self._open: _Open | None = None

    def seal(self) -> None:
        self._open = None

    def add(self, actor: Actor, files: list[FileChange], time: int, kept_at: int) -> None:
        """`kept_at` is when the new texts were stored."""
        merged = {file[0]: file for file in files}
        earlier = self._open
        mergeable = earlier and earlier.actor == actor and len(earlier.files) <= _MAX_MERGED_FILES
        if earlier and mergeable and kept_at - earlier.saved_at < _MERGE_WINDOW:
            self._store.drop_save(earlier.number)
            kept_at = earlier.began_at
            both = [(earlier.files[path], new) for path, _, new in files if path in earlier.files]
            merged = earlier.files | merged | {path: (path, old, new) for (path, old, _), new in both}
            for (path, old, between), new in both:  # an editor that saves every second would fill the disk
                if between and between not in (old, new):
                    self._contents.drop(path, between, kept_since=kept_at)
        self._write_open(actor, merged, time, kept_at)

    def take_back(self, file: FileChange) -> bool:
        """Take a write out of the open episode, if that is credited to nobody."""
        path, old, new = file
        earlier = self._open
        if earlier is None or earlier.actor != UNKNOWN or earlier.files.get(path, ("", "", ""))[2] != new:
            return False
        self._store.drop_save(earlier.number)
        contents = self._contents
        if old and old != earlier.files[path][1] and (text := contents.text(old)) is not None:
            contents.keep([(path, old, text)], earlier.saved_at)  # merging the two writes dropped it
        files = earlier.files | {path: (path, earlier.files[path][1], old)}
        self._write_open(UNKNOWN, files, earlier.saved_at, earlier.began_at)
        return True

    def add_head_move(self, files: list[FileChange], summary: str, commit: str | None, time: int) -> None:
        self.seal()
        self._write("head_move", UNKNOWN, files, time, commit, summary)

    def _write_open(self, actor: Actor, files: dict[str, FileChange], time: int, began_at: int) -> None:
        number = self._write("working_tree", actor, list(files.values()), time)
        self._open = _Open(number, actor, files, time, began_at) if number else None

    def _write(
        self,
        source: SourceType,
        actor: Actor,
        files: list[FileChange],
        time: int,
        commit: str | None = None,
        summary: str = "",
    ) -> int | None:
        changed = sorted(file for file in files if file[1] != file[2])
        if not changed:
            return None
        number = self._store.add_save(source, actor, changed, time, commit, summary)
        self._arrivals.arrive(number)
        return number
