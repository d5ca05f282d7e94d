"""An episode's changes in full, with their text diffs."""

from collections.abc import Sequence

from sidecar.api.history import Change
from sidecar.history.store.episodes import EpisodeStore
from sidecar.history.store.rows import CHANGE_COLUMNS, REMOVED, read_change
from sidecar.repo.diffs import as_change, symbol_diff
from sidecar.repo.snapshot import Snapshot, Sources, versions
from sidecar.repo.worktree import Worktree
from sidecar.store.locks import in_turns
from sidecar.syntax.model import Pair

MAX_DIFFS = 1000
"""Changes past this many in one episode come without their text."""


def stored_changes(
    store: EpisodeStore, worktree: Worktree, episode: int, column: str | None = None, value: str | None = None
) -> list[Change]:
    """All of them as the episode lists them, or for a timeline those whose `column` has this value."""
    database, table = store.database, "changes" if column else store.as_listed("changes")
    rows = database.rows(
        f"SELECT parent, {CHANGE_COLUMNS} FROM {table} WHERE episode = ? AND reported "
        f"AND {f'{column} = ?' if column else '? IS NULL'} ORDER BY path, line",
        episode,
        value,
    )
    sources = store.repository.sources
    if not column and (scheme := store.listed_scheme(episode)):
        sources = Sources(sources.contents, sources.parser.in_scheme(scheme))
    sides = {
        parent: versions(sources, store.files_of(episode, parent)) for parent in {row[0] for row in rows}
    }
    changes = [read_change(row[1:]) for row in in_turns(rows)]
    for change, (parent, *_, kinds, previous) in in_turns(zip(changes, rows[:MAX_DIFFS], strict=False)):
        before, after = sides[parent]
        old = None if "added" in change.changes else before.find(previous or change.symbol)
        new = None if kinds & REMOVED else after.find(change.symbol)
        is_whole = (old or "added" in change.changes) and (new or kinds & REMOVED)
        if is_whole and not worktree.is_excluded(change.path):
            change.diff = symbol_diff(before, old, after, new)
    return changes


def with_diffs(pairs: Sequence[Pair], before: Snapshot, after: Snapshot) -> list[Change]:
    changes = [as_change(pair) for pair in in_turns(pairs)]
    for change, pair in in_turns(zip(changes, pairs[:MAX_DIFFS], strict=False)):
        change.diff = symbol_diff(before, pair.old, after, pair.new)
    return changes
