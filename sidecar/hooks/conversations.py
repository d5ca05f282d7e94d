"""What each conversation has been told, and when each host last looked. Both outlast the daemon."""

import msgspec

from sidecar.api.hooks import HookParams
from sidecar.api.times import DAY
from sidecar.repo.cache import Cache
from sidecar.repo.call import Call
from sidecar.repo.clock import Clock
from sidecar.repo.worktree import Worktree
from sidecar.store.database import STRINGS, Database, as_json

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

    def last_look(self, host: str, worktree: Worktree) -> str | None:
        sql = "SELECT max(until) FROM hook_looks WHERE host = ? AND worktree = ?"
        until: str | None = self._database.value(sql, _stored(host), worktree.key)
        return until

    def add_look(self, host: str, worktree: Worktree, until: str) -> None:
        now = self._clock.now()
        if now - self._tidied_at > DAY:
            self._tidied_at = now
            self._database.write("DELETE FROM hook_told WHERE told_at < ?", now - _KEPT_FOR)
            self._database.write(
                "DELETE FROM hook_looks WHERE host = ? AND worktree = ?", _stored(host), worktree.key
            )
        self._database.insert("hook_looks", [(_stored(host), worktree.key, until)])


class Repeats:
    """A host runs the hook once for each settings file that names it: its own and Claude Code's, say.

    The first to arrive is answered. An equal event from the same file is a new one, such as a second try.
    """

    def __init__(self) -> None:
        self._origins: Cache[int, set[str]] = Cache(1000)

    def is_repeat(self, call: Call, params: HookParams) -> bool:
        event = msgspec.json.encode(msgspec.structs.replace(params, origin=""))
        key = hash((call.actor.name, call.worktree.key, event))
        origins = self._origins.get(key)
        if origins is None or params.origin in origins:
            self._origins.put(key, {params.origin})
            return False
        origins.add(params.origin)
        return True


def _stored(host: str) -> str:
    return host.replace("-", "_")
