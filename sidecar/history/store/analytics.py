"""The history that analytics read: what a head reaches plus the uncommitted change, under today's names.

`AnalyticsTables.fill` fills temporary tables, and `WITH_SCOPE` joins them with the stored ones.
"""

from bisect import bisect_left
from collections import defaultdict
from itertools import groupby

from sidecar.api.history import Episode
from sidecar.history.store.episodes import EpisodeStore
from sidecar.history.store.rows import ADDED, UNCOMMITTED_NUMBER, ChangeRows
from sidecar.store.locks import Mutex, in_turns
from sidecar.syntax.model import Pair

_NEWEST = 2**30

_TABLES = """
    CREATE OR REPLACE TEMP TABLE reached (episode INTEGER, depth INTEGER);
    -- Until a commit of that depth took the name for something else, `name` was what is now `today`.
    CREATE OR REPLACE TEMP TABLE aliases (name VARCHAR, until INTEGER, today VARCHAR);
    CREATE OR REPLACE TEMP TABLE open_episode (reference_time BIGINT, summary VARCHAR);
    CREATE OR REPLACE TEMP TABLE open_digest AS FROM digests LIMIT 0;
    CREATE OR REPLACE TEMP TABLE open_changes AS FROM changes LIMIT 0;
"""

WITH_SCOPE = f"""
    WITH all_changes AS NOT MATERIALIZED (
        FROM changes UNION ALL FROM open_changes
    ), scope_episodes AS (
        SELECT episode, depth, reference_time, summary, added, removed, modified, bulk
        FROM reached JOIN digests USING (episode) JOIN episodes ON seq = episode
        UNION ALL
        SELECT episode, {_NEWEST}, reference_time, summary, added, removed, modified, bulk
        FROM open_episode, open_digest
    ), in_window AS (
        FROM scope_episodes WHERE reference_time BETWEEN ? AND ? AND {{only}}
    ), scope_changes AS (
        SELECT c.*, coalesce(s.today, c.symbol) AS today, coalesce(f.today, c.path) AS today_path
        FROM (FROM all_changes JOIN in_window USING (episode) WHERE reported) c
        ASOF LEFT JOIN aliases s ON c.symbol = s.name AND c.depth < s.until
        ASOF LEFT JOIN aliases f ON c.path = f.name AND c.depth < f.until
    )
"""
"""Takes the start and the end of the window. `only` is a further condition on its episodes."""


class AnalyticsTables:
    def __init__(self, store: EpisodeStore) -> None:
        self._store = store
        self._database = store.database
        self.in_use = Mutex()
        """Whoever fills the tables holds this until they have read them."""
        self.state: object = None
        """Equal while the tables are."""

    def fill(self, head: int | None, uncommitted: tuple[int, Episode] | None, pairs: list[Pair]) -> None:
        graph, rows = self._store.graph, ChangeRows()
        reached = [(n, graph.depths[n]) for n in in_turns(graph.ancestors(head))] if head else []
        with self._database.transaction():
            self._database.write(_TABLES)
            self._database.insert("reached", reached)
            if uncommitted:
                time, episode = uncommitted
                rows.add(UNCOMMITTED_NUMBER, [(path, None, None) for path in episode.touched_files], pairs)
                self._database.insert("open_episode", [(time, episode.summary)])
                self._database.insert("open_digest", rows.digests)
                self._database.insert("open_changes", rows.changes)
            self._database.insert("aliases", self._aliases())

    def _aliases(self) -> list[tuple[str, int, str]]:
        rows = self._database.rows(
            f"""
            WITH seen AS (
                SELECT depth, episode, symbol, previous, kinds FROM changes JOIN reached USING (episode)
                WHERE episode IN (SELECT seq FROM episodes WHERE NOT contains(parents, ' '))
                UNION ALL SELECT {_NEWEST}, episode, symbol, previous, kinds FROM open_changes
            )
            SELECT depth, episode, symbol, previous FROM seen
            WHERE previous IS NOT NULL OR (kinds & {ADDED} > 0 AND symbol IN (SELECT previous FROM seen))
            ORDER BY depth DESC, episode DESC
            """
        )
        births: dict[str, list[int]] = defaultdict(list)
        for depth, _, symbol, _ in reversed(rows):
            births[symbol].append(depth)
        today: dict[str, str] = {}
        aliases: dict[tuple[str, int], str] = {}
        for (depth, _), group in in_turns(groupby(rows, key=lambda row: row[:2])):
            renames = {old: today.get(new) or str(new) for _, _, new, old in group if old}
            today |= renames
            for old, name in renames.items():
                # A branch that began earlier goes on using the old name after the rename.
                later = births[old][bisect_left(births[old], depth) :]
                aliases.setdefault((old, later[0] if later else _NEWEST + 1), name)
        return [(old, until, name) for (old, until), name in aliases.items()]
