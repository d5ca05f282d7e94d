"""Episodes and changes as Parquet. docs/history.md gives the schema."""

import os
from pathlib import Path
from typing import get_args

from sidecar.api.errors import invalid
from sidecar.api.history import ChangeKind
from sidecar.api.system import Exported
from sidecar.history.store.episodes import EpisodeStore
from sidecar.history.store.rows import RELOCATED, bits

EXPORT_VERSION = 1

_ARRIVED = "episodes JOIN arrivals ON arrivals.episode = seq AND worktree = $worktree"
_KINDS = ", ".join(f"CASE WHEN kinds & {bits([kind])} > 0 THEN '{kind}' END" for kind in get_args(ChangeKind))
_TABLES = {
    "episodes": f"""
        SELECT $repo AS repo_id, id AS episode_id, source_type,
            make_timestamp(reference_time)::TIMESTAMPTZ AS reference_time,
            make_timestamp(arrived_at)::TIMESTAMPTZ AS arrived_at,
            actor_kind, actor_name, branch, commit,
            list_filter(string_split(parents, ' '), lambda p: p != '') AS parents,
            summary, from_json(preview -> 'touched_files', '["VARCHAR"]') AS touched_files,
            added AS nodes_added, removed AS nodes_removed, modified AS nodes_modified
        FROM {_ARRIVED} JOIN $digests ON digests.episode = seq""",
    "changes": f"""
        SELECT $repo AS repo_id, id AS episode_id, symbol, name, kind, path, line,
            list_filter([{_KINDS}], lambda k: k IS NOT NULL) AS changes,
            CASE WHEN kinds & {RELOCATED} > 0 THEN previous END AS previous
        FROM {_ARRIVED} JOIN $changes ON changes.episode = seq WHERE reported""",
}


def export_history(store: EpisodeStore, worktree: int, folder: Path, *, complete: bool) -> Exported:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise invalid(f"{folder} cannot be made a folder: {error.strerror}.", "Name another.") from None
    counts, files = [], []
    for name, select in _TABLES.items():
        files.append(folder / f"{name}.parquet")
        unfinished = folder / f".{name}.{os.urandom(4).hex()}.tmp"
        options = (
            f"FORMAT parquet, COMPRESSION zstd, KV_METADATA {{sidecar_export_version: '{EXPORT_VERSION}'}}"
        )
        numbered = select.replace("$worktree", str(worktree)).replace("$repo", "$1")
        for table in ("digests", "changes"):
            numbered = numbered.replace(f"${table}", store.as_listed(table))
        try:
            counts.append(
                store.repository.database.value(
                    f"COPY ({numbered}) TO $2 ({options})", store.repository.id, str(unfinished)
                )
            )
            unfinished.replace(files[-1])
        finally:
            unfinished.unlink(missing_ok=True)
    return Exported([str(file) for file in files], counts[0], counts[1], complete)
