"""Makes a host's hooks and its MCP connection one agent. Hooks wait for this to load, so it imports little.

An agent is a conversation. Hooks are told its id, but an MCP server only that of the conversation it was
started for, and it lives on through `/clear` and `/resume`. So hooks leave a link in the store, named after
the host process that both descend from, and the server reads it before each call.
"""

from __future__ import annotations

import json
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from sidecar.repo.discovery import Place

LINKS_FOLDER = "hosts"
_LAUNCHERS = ("sh", "bash", "dash", "ash", "zsh", "fish", "env", "timeout", "nice", "uv", "uvx", "pipx")
_LINK_SECONDS = 30 * 86400


def agent_of(session: str) -> str:
    return "claude-code-" + short_name(session)


def short_name(given: str) -> str:
    """Safe in an agent's id. A long one, such as a UUID, keeps its first 8 and last 4 characters."""
    name = "".join(letter for letter in given if letter.isascii() and (letter.isalnum() or letter in "-_"))
    return name if len(name) <= 32 else name[:8] + name[-4:]


def host_process(told: str | None = None) -> str:
    """The nearest ancestor that is not a shell or launcher: `claude` in claude -> sh -> uvx -> sidecar.

    Without /proc it is the process that `told` names, or else the parent.
    """
    pid = os.getppid()
    try:
        while True:
            with open(f"/proc/{pid}/stat", "rb") as file:
                head, _, tail = file.read().rpartition(b")")
            fields = tail.split()
            if os.fsdecode(head.partition(b"(")[2]) not in _LAUNCHERS or int(fields[1]) <= 1:
                return f"{pid}-{int(fields[19])}"  # with its start time, since ids are used again
            pid = int(fields[1])
    except OSError:
        return told if told and told.isdigit() else str(pid)


def leave_link(place: Place, host: str, agent: str, event: str, source: object) -> None:
    path = os.path.join(place.store, LINKS_FOLDER, host)
    link = _read_link(path)
    if event == "SessionEnd":
        if link.get("agent") == agent:
            os.unlink(path)
    elif event == "SessionStart" or not link:
        _write_link(path, {"agent": agent, "root": place.root, "source": str(source or "startup")})
    elif link["agent"] == agent and link["root"] != place.root:
        _write_link(path, link | {"root": place.root})


def connection_identity(
    place: Place | None, host: str, environment: Mapping[str, str]
) -> tuple[str | None, str | None]:
    """The agent that an MCP connection acts as, and the worktree that it has moved to, as far as known."""
    # The mark of a tool call's child: this host was started by the agent that the variable names.
    is_inherited = "CLAUDE_CODE_CHILD_SESSION" in environment
    session = None if is_inherited else environment.get("CLAUDE_CODE_SESSION_ID")
    agent = environment.get("SIDECAR_AGENT") or (agent_of(session) if session else None)
    link = _read_link(os.path.join(place.store, LINKS_FOLDER, host)) if place else {}
    if not link:
        return agent, None
    has_switched = link["source"] != "startup" and not environment.get("SIDECAR_AGENT")
    if agent not in (None, link["agent"]) and not has_switched:
        return agent, None
    has_moved = place and link["root"] != place.root and os.path.isdir(link["root"])
    return link["agent"], link["root"] if has_moved else None


def _read_link(path: str) -> dict[str, str]:
    try:
        with open(path, "rb") as file:
            link = json.load(file)
        return {key: str(link[key]) for key in ("agent", "root", "source")}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _write_link(path: str, link: dict[str, str]) -> None:
    folder = os.path.dirname(path)
    os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
    os.makedirs(folder, exist_ok=True)
    partial = f"{path}.{os.getpid()}"
    with open(partial, "w") as file:
        json.dump(link, file)
    os.replace(partial, path)
    for entry in os.scandir(folder):  # a host that was killed leaves its link behind
        if entry.stat().st_mtime < time.time() - _LINK_SECONDS:
            os.unlink(entry.path)
