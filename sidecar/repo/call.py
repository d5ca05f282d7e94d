"""What the core is handed for each call, and how a part of the core offers its operations."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any, Generic, Literal
from zoneinfo import ZoneInfo

from msgspec import Struct

from sidecar.api.operation import Actor, Operation, P, R, Time
from sidecar.api.settings import Settings
from sidecar.api.times import parse_time
from sidecar.repo.cache import cached_property
from sidecar.repo.monitor import Monitor
from sidecar.repo.snapshot import Snapshot
from sidecar.repo.targets import Resolver, Target
from sidecar.repo.worktree import Worktree
from sidecar.text.encoding import normalise


class Caller(Struct, kw_only=True):
    """What a client says of itself with each request."""

    worktree: str
    cwd: str
    front_end: Literal["cli", "lsp", "mcp", "hook"] = "cli"
    agent: str | None = None
    """None for a person."""
    environment: dict[str, str] = {}
    """The few variables that calls depend on: `client.FORWARDED_VARIABLES`."""
    utc_offset: int = 0
    buffers: dict[str, str] = {}
    """An editor's unsaved text, by path in the worktree."""


@dataclass(frozen=True)
class Call:
    monitor: Monitor
    worktree: Worktree
    """As it was when the call began."""
    caller: Caller
    request_id: str = ""
    is_repeat: bool = False
    """The daemon died during an earlier try. A write outside the database may already have happened."""

    @property
    def settings(self) -> Settings:
        return self.worktree.settings

    @cached_property
    def actor(self) -> Actor:
        return (
            Actor("agent", self.caller.agent)
            if self.caller.agent
            else Actor("person", self.monitor.user_name.current())
        )

    @cached_property
    def code(self) -> Snapshot:
        """The code that this caller sees: the disk, under any unsaved buffers."""
        buffers = self.caller.buffers.items()
        return self.worktree.code.with_texts(
            {path: normalise(text) for path, text in buffers if not self.worktree.is_excluded(path)}
        )

    @property
    def zone(self) -> tzinfo:
        return _zone(self.caller.environment.get("TZ"), self.caller.utc_offset)

    def resolver(self, code: Snapshot | None = None) -> Resolver:
        return Resolver(self.worktree, code or self.code, self.caller.cwd)

    def path(self, raw: str) -> str:
        return self.resolver().path(raw)

    def target(self, raw: str, *, missing_ok: bool = False) -> Target:
        return self.resolver().target(raw, missing_ok=missing_ok)

    def time(self, raw: Time) -> int:
        return parse_time(raw, self.worktree.repository.clock.now(), self.zone)


@dataclass(frozen=True)
class Handler(Generic[P, R]):
    operation: Operation[P, R]
    answer: Callable[[Call, P], R]
    needs: Literal["few files", "all files", "history"] = "history"
    """What must be up to date before it runs. One that needs less records history itself, if at all."""


class Service:
    """A part of the core. Every method is called with the lock held: see `store/locks.py`."""

    def handlers(self) -> list[Handler[Any, Any]]:
        return []

    def notice(self, call: Call) -> None:
        """Sees every call before its handler does. It must be quick, and write nothing."""

    def tick(self) -> None:
        """Runs five times a second, so it must cost next to nothing when there is nothing to do."""

    def problems(self, call: Call) -> list[str]:
        """What `sidecar status` should tell a person."""
        return []

    def rebuild(self) -> None:
        """Drop whatever can be rebuilt."""

    def purge(self, path: str | None, before: int | None) -> int:
        """Drop recorded text at or under `path` that is older than `before`, and count it."""
        return 0

    def is_busy(self) -> bool:
        """While true, the daemon stays up even with no client."""
        return False

    def close(self) -> None:
        pass


@lru_cache(maxsize=16)
def _zone(name: str | None, utc_offset: int) -> tzinfo:
    """A zone with rules where there is one, because the offset was another in the other half of the year."""
    try:
        if name is not None:
            return ZoneInfo(name.removeprefix(":"))
        with open("/etc/localtime", "rb") as rules:
            return ZoneInfo.from_file(rules)
    except (OSError, ValueError, KeyError):
        return timezone(timedelta(seconds=utc_offset))
