"""`sidecar hook`: one event in, one round trip, and at most one reply out. It imports little."""

from __future__ import annotations

import _thread
import json
import os
import sys
import time

from sidecar.daemon.client import Client
from sidecar.daemon.wire import read_address
from sidecar.hosts.identity import agent_of, host_process, link_call, link_process
from sidecar.hosts.registry import HOSTS, sender_of
from sidecar.repo.discovery import Home, locate_known, moved_or_deleted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sidecar.hosts.host import Host, Json
    from sidecar.repo.discovery import Place

_PATIENCE_SECONDS = 15


def run_hook(options: Sequence[str] = ()) -> None:
    """Never fails: an agent must not be held up by Sidecar's trouble. SIDECAR_DEBUG shows it."""
    try:
        _thread.start_new_thread(_give_up, ())
        data = sys.stdin.buffer.read()
        raw = json.loads(data.decode(json.detect_encoding(data), "replace"))
        words = " ".join(options).replace("=", " ").lower().split()
        named = words[words.index("--host") + 1] if "--host" in words else None
        host = sender_of(raw, os.environ, named)
        if reply := host and _reply(host, raw, " ".join(words)):
            sys.stdout.write(json.dumps(reply) + "\n")
            sys.stdout.flush()
    except Exception as error:
        _complain(f"{type(error).__name__}: {error}")


def hook_params(raw: Json, host: Host = HOSTS["claude-code"]) -> Json | None:
    # A cut string holds lone surrogates, which the daemon refuses.
    params: Json | None = json.loads(json.dumps(host.event(raw), ensure_ascii=False).encode(errors="replace"))
    return params


def _give_up() -> None:
    time.sleep(_PATIENCE_SECONDS)
    _complain(f"no answer in {_PATIENCE_SECONDS} seconds")
    os._exit(0)


def _complain(problem: str) -> None:
    if os.environ.get("SIDECAR_DEBUG"):
        print(f"sidecar hook: {problem}", file=sys.stderr, flush=True)


def _reply(host: Host, raw: Json, origin: str) -> Json | None:
    raw["cwd"] = raw.get("cwd") or os.getcwd()
    params = hook_params(raw, host)
    if params is None:
        return None
    # Above a folder that has been renamed or deleted may lie some other project.
    folder = next(filter(os.path.isdir, (raw["cwd"], os.environ.get("CLAUDE_PROJECT_DIR", ""))), None)
    if folder is None:
        raise moved_or_deleted(raw["cwd"])
    home = Home(os.environ.get("SIDECAR_HOME"))
    own_place = locate_known(folder, home)
    agent = agent_of(host, params["session"], params["subagent"], os.environ)
    if own_place and not params["subagent"]:
        process = host_process(os.environ.get(host.process_variable, ""))
        link_process(own_place, process, agent, params["event"], params["source"])
    if own_place and params["event"] == "before_tool" and raw["tool_name"].startswith(host.mcp_prefix):
        link_call(own_place, agent, host, raw)
    client = Client([folder], os.environ, front_end="hook", agent=agent)
    replies = [
        client.call("handle_hook", part | {"origin": origin}, place=place)
        for place, part in _by_worktree(params, own_place, home)
    ]
    if reason := _joined(replies, "refusal"):
        return host.refusal(reason)
    return host.reply(raw, context) if (context := _joined(replies, "context")) else None


def _by_worktree(params: Json, own_place: Place | None, home: Home) -> Iterator[tuple[Place, Json]]:
    """Each worktree that the event concerns, with its part of the event."""
    if own_place and ("command" in params or not params["event"].endswith("_tool")):
        yield own_place, params
    parts: dict[str, tuple[Place, Json]] = {}
    for file in params.get("files", ()):
        place = locate_known(file["path"], home)
        # An edit in another repository is reported only if its daemon already runs.
        if place and ((own_place and own_place.store == place.store) or read_address(place.store)):
            parts.setdefault(place.root, (place, params | {"files": []}))[1]["files"].append(file)
    yield from parts.values()


def _joined(replies: list[Json], field: str) -> str:
    return "\n\n".join(reply[field] for reply in replies if reply[field])
