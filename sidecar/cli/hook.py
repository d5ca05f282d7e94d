"""`sidecar hook`: one event in, one round trip, and at most one reply out. It imports little."""

from __future__ import annotations

import _thread
import json
import os
import sys
import time

from sidecar.daemon.client import Client
from sidecar.daemon.wire import read_address
from sidecar.hooks.identity import agent_of, host_process, leave_link, short_name
from sidecar.repo.discovery import Home, locate_known, moved_or_deleted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EVENTS = ("SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStop", "SessionEnd")
_PATIENCE_SECONDS = 15
_MAX_TEXT = 2 * 1024 * 1024  # a larger file is not parsed either


def run_hook() -> None:
    """Never fails: an agent must not be held up by Sidecar's trouble. SIDECAR_DEBUG shows it."""
    try:
        _thread.start_new_thread(_give_up, ())
        data = sys.stdin.buffer.read()
        text = data.decode(json.detect_encoding(data), "replace")
        event = json.loads(text)
        context = _context(event)
        if context:
            output = {"hookEventName": event["hook_event_name"], "additionalContext": context}
            sys.stdout.write(json.dumps({"hookSpecificOutput": output}) + "\n")
            sys.stdout.flush()
    except Exception as error:
        _complain(f"{type(error).__name__}: {error}")


def _give_up() -> None:
    time.sleep(_PATIENCE_SECONDS)
    _complain(f"no answer in {_PATIENCE_SECONDS} seconds")
    os._exit(0)


def _complain(problem: str) -> None:
    if os.environ.get("SIDECAR_DEBUG"):
        print(f"sidecar hook: {problem}", file=sys.stderr, flush=True)


def _context(event: dict[str, Any]) -> str | None:
    name = event["hook_event_name"]
    if name not in _EVENTS or (name == "SubagentStop" and not event.get("agent_id")):
        return None
    event["cwd"] = event.get("cwd") or os.getcwd()
    home, params = Home(os.environ.get("SIDECAR_HOME")), hook_params(event)
    # Above a folder that has been renamed or deleted may lie some other project.
    folder = next(filter(os.path.isdir, (event["cwd"], os.environ.get("CLAUDE_PROJECT_DIR", ""))), None)
    if folder is None:
        raise moved_or_deleted(event["cwd"])
    own_place = locate_known(folder, home)
    agent = os.environ.get("SIDECAR_AGENT") or agent_of(params["session"])
    if event.get("agent_id"):
        agent += "/" + short_name(event["agent_id"])
    elif own_place:
        leave_link(own_place, host_process(os.environ.get("CLAUDE_PID")), agent, name, params["source"])
    place = locate_known(params["path"], home) if "path" in params else own_place
    if place is None or ("ToolUse" in name and "path" not in params and "command" not in params):
        return None
    # An edit in another repository is reported only if its daemon already runs.
    if not (own_place and own_place.store == place.store) and read_address(place.store) is None:
        return None
    client = Client([folder], os.environ, front_end="hook", agent=agent)
    context: str | None = client.call("handle_hook", params, place=place)["context"]
    return context


def hook_params(event: dict[str, Any]) -> dict[str, Any]:
    params = {
        "event": event["hook_event_name"],
        "session": event["session_id"],
        "source": event.get("source"),
        "call": event.get("tool_use_id"),
    } | _tool(event.get("tool_name"), event.get("tool_input") or {}, event["cwd"])
    # A cut string holds lone surrogates, which the daemon refuses.
    return dict(json.loads(json.dumps(params, ensure_ascii=False).encode(errors="replace")))


def _tool(name: object, given: dict[str, Any], cwd: str) -> dict[str, Any]:
    if name == "Bash":
        return {"command": given["command"][:_MAX_TEXT]}
    if name not in ("Edit", "MultiEdit", "Write", "NotebookEdit"):
        return {}
    tool = {"path": os.path.join(cwd, given.get("file_path") or given["notebook_path"])}
    if "content" in given:
        return tool | ({"content": given["content"]} if len(given["content"]) <= _MAX_TEXT else {})
    edits = [
        {"old": edit["old_string"], "new": edit["new_string"], "everywhere": bool(edit.get("replace_all"))}
        for edit in given.get("edits") or [given]
        if "old_string" in edit and "new_string" in edit
    ]
    return tool | {"edits": edits}
