"""Which episodes have reached one worktree, and the state of its files that they add up to."""

from sidecar.history.store.episodes import EpisodeStore
from sidecar.repo.cache import cached_property
from sidecar.repo.worktree import Worktree
from sidecar.store.database import STRINGS, as_json
from sidecar.store.locks import in_turns


class Arrivals:
    """Every commit that HEAD ever reaches arrives exactly once."""

    def __init__(self, store: EpisodeStore, worktree: Worktree) -> None:
        self._store = store
        self._database = database = store.database
        self._clock = store.repository.clock
        sql = "SELECT number, head, branch, first_seen, has_past FROM worktrees WHERE key = ?"
        rows = database.rows(sql, worktree.key)
        self.is_new = not rows
        if not rows:
            number = (database.value("SELECT max(number) FROM worktrees") or 0) + 1
            head, branch, now = worktree.head, worktree.branch, self._clock.now()
            rows = [(number, head, branch, now, False)]
            database.insert("worktrees", [(number, worktree.key, head, branch, head, now, False)])
        self.number: int = rows[0][0]
        self.head: str | None = rows[0][1]
        self.branch: str | None = rows[0][2]
        self._first_seen: int = rows[0][3]
        self.has_past: bool = rows[0][4]
        """Whether the commits from before Sidecar first saw the worktree are entered."""
        overlay = database.rows("SELECT path, blob FROM overlays WHERE worktree = ?", self.number)
        self.overlay: dict[str, str | None] = dict(overlay)
        """Where the recorded files differ from `head`."""

    @cached_property
    def _arrived(self) -> set[int]:
        rows = self._database.rows("SELECT episode FROM arrivals WHERE worktree = ?", self.number)
        return {number for (number,) in rows}

    def enter_past(self) -> None:
        """Old history arrived when it was committed on, or merged into, the line that HEAD is on."""
        if not self.has_past:
            head = self._store.commit_number(self.head) if self.head else None
            with self._store.writing():
                if not self.has_past:
                    self._enter_past(head)

    def _enter_past(self, head: int | None) -> None:
        if head is not None:
            sql = "SELECT seq, committed_at, reference_time FROM episodes WHERE source_type = 'git_commit'"
            times = {
                number: max(committed, made) for number, committed, made in in_turns(self._database.rows(sql))
            }
            merges = sorted(self._store.graph.merged_by(head).items())
            self._enter(
                [
                    (number, min(max(times[number], times[merge]), self._first_seen))
                    for number, merge in in_turns(merges)
                    if number not in self._arrived
                ]
            )
        self._database.write("UPDATE worktrees SET has_past = true WHERE number = ?", self.number)
        self.has_past = True

    def move_head(self, head: str | None, branch: str | None) -> bool:
        """Enter the commits that are new here. Says whether they alone account for the move."""
        if (head, branch) == (self.head, self.branch):
            return True
        self.enter_past()
        graph = self._store.graph
        was = graph.numbers.get(self.head or "")
        now = self._store.commit_number(head) if head else None
        self.head, self.branch = head, branch
        self._database.write(
            "UPDATE worktrees SET head = ?, branch = ? WHERE number = ?", head, branch, self.number
        )
        if now is None or now == was:
            return now == was
        new = set(in_turns(graph.ancestors(now, self._arrived)))
        joins = {parent for number in new for parent in graph.parents[number]} - new
        self._enter(
            [(number, self._clock.now()) for number in sorted(new, key=lambda n: (graph.depths[n], n))]
        )
        if was is None:
            return bool(new) and not joins
        return was in joins and all(graph.descends_from(was, join) for join in joins)

    def arrive(self, episode: int) -> None:
        self._enter([(episode, self._clock.now())])

    def _enter(self, arrivals: list[tuple[int, int]]) -> None:
        if arrivals:
            self._database.insert("arrivals", [(self.number, *arrival, self.branch) for arrival in arrivals])
            if "_arrived" in vars(self):
                self._arrived.update(number for number, _ in arrivals)
            self._clock.promise(arrival=max(time for _, time in arrivals))

    def set_files(self, blobs: dict[str, str | None], committed: dict[str, str | None]) -> None:
        """Note the present blob of some paths, given what HEAD has at each."""
        differing = {path: blob for path, blob in blobs.items() if blob != committed[path]}
        stale = [
            path for path in blobs if path in self.overlay and differing.get(path, "") != self.overlay[path]
        ]
        if stale:
            sql = f"DELETE FROM overlays WHERE worktree = ? AND path IN {STRINGS}"
            self._database.write(sql, self.number, as_json(stale))
        for path in stale:
            del self.overlay[path]
        fresh = {path: blob for path, blob in differing.items() if path not in self.overlay}
        self._database.insert("overlays", [(self.number, path, blob) for path, blob in fresh.items()])
        self.overlay |= fresh
