"""Writing the episodes that are not commits, and merging quick saves into one."""

import os
from collections import ChainMap
from dataclasses import dataclass

from sidecar.api.history import SourceType
from sidecar.api.operation import Actor
from sidecar.api.times import SECOND
from sidecar.history.store.arrivals import Arrivals
from sidecar.history.store.episodes import EpisodeStore
from sidecar.history.store.rows import ChangeRows
from sidecar.repo.git.commands import FileChange
from sidecar.repo.snapshot import Snapshot, Sources, compare
from sidecar.store.database import among
from sidecar.syntax.model import Pair

UNKNOWN = Actor("unknown", "unknown")

_MERGE_WINDOW = 30 * SECOND
_MAX_MERGED_FILES = 50
_NAMES_IN_SUMMARY = 3


def versions(sources: Sources, files: list[FileChange]) -> tuple[Snapshot, Snapshot]:
    """The files before and after."""
    return (
        Snapshot(sources, {path: old for path, old, _ in files if old}),
        Snapshot(sources, {path: new for path, _, new in files if new}),
    )


def pairs_in(sources: Sources, files: list[FileChange]) -> list[Pair]:
    return compare(*versions(sources, files), [path for path, _, _ in files])


def touched_paths(pairs: list[Pair]) -> set[str]:
    return {side.path for pair in pairs if pair.changes for side in (pair.old, pair.new) if side}


def summarise(pairs: list[Pair]) -> str:
    changed = [pair for pair in pairs if pair.changes]
    sides = [side for pair in changed if (side := pair.new or pair.old)]
    names = [side.symbol.qualified for side in sides if side.symbol.key] or [side.path for side in sides]
    kinds = {pair.changes for pair in changed}
    verbs: dict[tuple[str, ...], str] = {
        ("added",): "Added",
        ("removed",): "Removed",
        ("format",): "Reformatted",
        ("renamed",): "Renamed",
    }
    verb = verbs.get(kinds.pop(), "Changed") if len(kinds) == 1 else "Changed"
    more = f" and {len(names) - _NAMES_IN_SUMMARY:,} more" if len(names) > _NAMES_IN_SUMMARY else ""
    return f"{verb} {', '.join(names[:_NAMES_IN_SUMMARY])}{more}"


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
        self._sources = store.repository.sources
        self._open: _Open | None = None

    def seal(self) -> None:
        self._open = None

    def add(self, actor: Actor, files: list[FileChange], time: int, kept_at: int) -> None:
        """`kept_at` is when the new texts were stored."""
        merged = {file[0]: file for file in files}
        earlier = self._open
        mergeable = earlier and earlier.actor == actor and len(earlier.files) <= _MAX_MERGED_FILES
        if earlier and mergeable and kept_at - earlier.saved_at < _MERGE_WINDOW:
            self._withdraw(earlier)
            kept_at = earlier.began_at
            both = [(earlier.files[path], new) for path, _, new in files if path in earlier.files]
            merged = dict(
                ChainMap({was[0]: (was[0], was[1], new) for was, new in both}, merged, earlier.files)
            )
            for (path, old, between), new in both:  # an editor that saves every second would fill the disk
                if between and between not in (old, new):
                    self._sources.contents.drop(path, between, kept_since=kept_at)
        self._write_open(actor, merged, time, kept_at)

    def take_back(self, file: FileChange) -> bool:
        """Take a write out of the open episode, if that is credited to nobody."""
        path, old, new = file
        earlier = self._open
        if earlier is None or earlier.actor != UNKNOWN or earlier.files.get(path, ("", "", ""))[2] != new:
            return False
        self._withdraw(earlier)
        contents = self._sources.contents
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
        summary: str | None = None,
    ) -> int | None:
        pairs = pairs_in(self._sources, files)
        touched = touched_paths(pairs)
        if not touched:
            return None
        number, rows = self._store.next_number(), ChangeRows()
        rows.add(number, [file for file in files if file[0] in touched], pairs)
        self._store.store(rows)
        # The first letter is no hex digit, so that an id is never taken for a commit.
        episode = (
            number,
            f"w{os.urandom(6).hex()}",
            source,
            time,
            None,
            actor.kind,
            actor.name,
            commit,
            None,
        )
        self._store.database.insert("episodes", [(*episode, summary or summarise(pairs), "")])
        self._arrivals.arrive(number)
        return number

    def _withdraw(self, episode: _Open) -> None:
        self._store.drop_changes(among("episode", [episode.number]))
        self._store.database.write("DELETE FROM episodes WHERE seq = ?", episode.number)
        self._arrivals.withdraw(episode.number)
