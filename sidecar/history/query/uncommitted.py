"""The net uncommitted change of a worktree, which history counts as one episode."""

from sidecar.api.history import Episode
from sidecar.api.operation import Actor
from sidecar.api.times import format_time
from sidecar.history.record.recorder import Recorder
from sidecar.history.record.saves import UNKNOWN, summarise, touched_paths
from sidecar.history.store.episodes import EpisodeStore
from sidecar.history.store.rows import PREVIEW_NODES
from sidecar.repo.diffs import as_change
from sidecar.store.database import STRINGS, as_json

UNCOMMITTED_ID = "uncommitted"
UNCOMMITTED_NUMBER = 0


def last_save(store: EpisodeStore, recorder: Recorder, column: str, values: list[str]) -> tuple[int, Actor]:
    """When and by whom a change whose `column` is among `values` was last written in this worktree."""
    rows = store.database.rows(
        "SELECT reference_time, actor_kind, actor_name FROM episodes WHERE source_type != 'git_commit' "
        f"AND seq IN (SELECT episode FROM changes WHERE {column} IN {STRINGS}) "
        "AND seq IN (SELECT episode FROM arrivals WHERE worktree = ?) "
        "ORDER BY source_type = 'working_tree' DESC, seq DESC LIMIT 1",
        as_json(values),
        recorder.arrivals.number,
    )
    if rows:
        return rows[0][0], Actor(*rows[0][1:])
    sql = "SELECT first_seen FROM worktrees WHERE number = ?"
    return store.database.value(sql, recorder.arrivals.number), UNKNOWN


def uncommitted_episode(store: EpisodeStore, recorder: Recorder) -> tuple[int, Episode] | None:
    """With its time, which is that of its last save."""
    pairs = [pair for pair in recorder.worktree.uncommitted() if pair.changes]
    if not pairs:
        return None
    paths = sorted(touched_paths(pairs))
    time, actor = last_save(store, recorder, "path", paths)
    added, removed = sum(pair.old is None for pair in pairs), sum(pair.new is None for pair in pairs)
    return time, Episode(
        id=UNCOMMITTED_ID,
        source_type="working_tree",
        reference_time=format_time(time),
        arrived_at=format_time(time),
        actor=actor,
        branch=recorder.worktree.branch,
        commit=None,
        summary=summarise(pairs),
        touched_files=paths,
        nodes_added=added,
        nodes_removed=removed,
        nodes_modified=len(pairs) - added - removed,
        nodes=[as_change(pair) for pair in pairs[:PREVIEW_NODES]],
    )
