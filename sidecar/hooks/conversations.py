"""What each conversation has been told, and when the host last looked. Both outlast the daemon."""

from sidecar.api.times import DAY
from sidecar.repo.clock import Clock
from sidecar.repo.worktree import Worktree
from sidecar.store.database import STRINGS, Database, as_json

_HOST = "claude_code"
_KEPT_FOR = 30 * DAY


class Conversation:
    """What one hook call adds to it is stored at the call's end, by `save`."""

    def __init__(self, database: Database, clock: Clock, name: str) -> None:
        self._database, self._clock, self._name = database, clock, name
        rows = database.rows("SELECT subject FROM hook_told WHERE conversation = ?", name)
        self._stored = frozenset(subject for (subject,) in rows)
        self.told: set[str] = set(self._stored)

    def tell(self, *subjects: str) -> None:
        self.told.update(subjects)

    def forget(self, *subjects: str) -> None:
        self.told.difference_update(subjects)

    def save(self) -> None:
        if forgotten := self._stored - self.told:
            sql = f"DELETE FROM hook_told WHERE conversation = ? AND subject IN {STRINGS}"
            self._database.write(sql, self._name, as_json(forgotten))
        now = self._clock.now()
        self._database.insert("hook_told", [(self._name, each, now) for each in self.told - self._stored])


class Conversations:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._tidied_at = 0

    def find(self, session: str, agent: str) -> Conversation:
        """A subagent has a context of its own, and so counts as a conversation."""
        return Conversation(self._database, self._clock, f"{agent} {session}")

    def last_look(self, worktree: Worktree) -> str | None:
        sql = "SELECT max(until) FROM hook_looks WHERE host = ? AND worktree = ?"
        until: str | None = self._database.value(sql, _HOST, worktree.key)
        return until

    def add_look(self, worktree: Worktree, until: str) -> None:
        now = self._clock.now()
        if now - self._tidied_at > DAY:
            self._tidied_at = now
            self._database.write("DELETE FROM hook_told WHERE told_at < ?", now - _KEPT_FOR)
            self._database.write(
                "DELETE FROM hook_looks WHERE host = ? AND worktree = ?", _HOST, worktree.key
            )
        self._database.insert("hook_looks", [(_HOST, worktree.key, until)])
