"""The episodes in the store: numbering them, adding commits, and reading them back."""

import os
from collections.abc import Sequence
from functools import cached_property

import msgspec

from sidecar.api.history import Episode
from sidecar.api.operation import Actor
from sidecar.api.times import format_time
from sidecar.history.store.commit_graph import CommitGraph, Listed, list_commits
from sidecar.history.store.rows import ChangeRows, Preview
from sidecar.repo.git.head import file_signature
from sidecar.repo.repository import Repository
from sidecar.store.database import among

ArrivedAt = tuple[int, str | None]
"""When an episode arrived in a worktree, and on which branch."""


class EpisodeStore:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.database = repository.database
        self.version = 0
        """Grows whenever what commits changed is stored or dropped."""
        self.undigested: list[int] = []
        """Commits that are new since the indexer last looked."""
        self._last_number: int = self.database.value("SELECT max(seq) FROM episodes") or 0
        self._shallow_file = os.path.join(repository.place.common_dir, "shallow")
        self._shallow_seen: object = ()
        self.cut_off: set[str] = set()
        """The commits at which a shallow clone's history ends."""

    @cached_property
    def graph(self) -> CommitGraph:
        return CommitGraph(self.database, self.next_number)

    def commit_count(self) -> int:
        """Without loading the graph, which an editor that has just started would wait for."""
        if "graph" in vars(self):
            return len(self.graph.numbers)
        return int(self.database.value("SELECT count(*) FROM episodes WHERE source_type = 'git_commit'"))

    def next_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def fact(self, name: str) -> str | None:
        value: str | None = self.database.value("SELECT value FROM facts WHERE name = ?", name)
        return value

    def set_fact(self, name: str, value: str) -> None:
        self.database.write("DELETE FROM facts WHERE name = ?", name)
        self.database.insert("facts", [(name, value)])

    def commit_number(self, commit: str, listed: list[Listed] | None = None) -> int | None:
        """Adds the commit and its ancestors if they are new. None if git cannot read it."""
        if commit not in self.graph.numbers:
            self._add(listed or list_commits(self.repository.git, commit, self.graph.tips()))
        return self.graph.numbers.get(commit)

    def _add(self, listed: list[Listed]) -> None:
        self.database.on_rollback(self._reload)
        self.undigested += self.graph.add(listed, self.repository.clock.now())

    def _reload(self) -> None:
        vars(self).pop("graph", None)
        self._shallow_seen = ()
        self.version += 1

    def follow_deepening(self) -> bool:
        """Give parents to the commits at which a shallow clone ended before. Says whether any got some."""
        signature = file_signature(self._shallow_file)
        if signature == self._shallow_seen:
            return False
        self.database.on_rollback(self._reload)
        self._shallow_seen = signature
        self.cut_off = set()
        if signature:
            with open(self._shallow_file, encoding="ascii") as file:
                self.cut_off = set(file.read().split())
        before = set((self.fact("cut_off") or "").split())
        if before != self.cut_off:
            self.set_fact("cut_off", " ".join(self.cut_off))
        deepened = [commit for commit in before - self.cut_off if commit in self.graph.numbers]
        for commit in deepened:
            listed = list_commits(self.repository.git, commit, [])
            number = self.graph.numbers[commit]
            self._add(listed)
            if listed:
                self.database.write(
                    "UPDATE episodes SET parents = ? WHERE seq = ?", listed[-1].parents, number
                )
            self.drop_changes(among("episode", [number]))
            self.undigested.append(number)
        if deepened:
            vars(self).pop("graph")
            self.database.write("UPDATE worktrees SET has_past = false")
        return bool(deepened)

    def store(self, rows: ChangeRows) -> None:
        for table, values in rows.tables().items():
            self.database.insert(table, values)

    def drop_changes(self, condition: str) -> None:
        for table in ChangeRows().tables():
            self.database.write(f"DELETE FROM {table} WHERE {condition}")

    def arrivals_of(self, worktree: int, numbers: Sequence[int]) -> dict[int, ArrivedAt]:
        wanted = among("episode", numbers)
        sql = f"SELECT episode, arrived_at, branch FROM arrivals WHERE worktree = ? AND {wanted}"
        return {number: (time, branch) for number, time, branch in self.database.rows(sql, worktree)}

    def episodes(self, numbers: Sequence[int], arrivals: dict[int, ArrivedAt]) -> dict[int, Episode]:
        """With their first changes. A commit that is not indexed yet has none."""
        digests = {
            number: rest
            for number, *rest in self.database.rows(
                "SELECT episode, added, removed, modified, preview FROM digests "
                f"WHERE {among('episode', numbers)}"
            )
        }
        found = {}
        for number, episode_id, source_type, time, kind, name, commit, summary in self.database.rows(
            "SELECT seq, id, source_type, reference_time, actor_kind, actor_name, commit, summary "
            f"FROM episodes WHERE {among('seq', numbers)}"
        ):
            added, removed, modified, encoded = digests.get(number, (0, 0, 0, "{}"))
            preview = msgspec.json.decode(encoded, type=Preview)
            arrived_at, branch = arrivals.get(number, (None, None))
            found[number] = Episode(
                id=episode_id,
                source_type=source_type,
                reference_time=format_time(time),
                arrived_at=None if arrived_at is None else format_time(arrived_at),
                actor=Actor(kind, name),
                branch=branch,
                commit=commit,
                summary=summary,
                touched_files=preview.touched_files,
                nodes_added=added,
                nodes_removed=removed,
                nodes_modified=modified,
                nodes=preview.nodes,
            )
        return found
