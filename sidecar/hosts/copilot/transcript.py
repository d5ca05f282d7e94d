"""Copilot CLI's logs. The first event names the conversation, and subagents write into the same log."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sidecar.hosts.copilot import Copilot
from sidecar.hosts.records import Edit, LogState, Record, edits_of, users_words


def find_logs(environment: Mapping[str, str], home: str) -> Iterator[Path]:
    folder = Path(environment.get("COPILOT_HOME") or os.path.join(home, ".copilot"))
    return folder.glob("session-state/*/events.jsonl")


def read_record(raw: dict[str, Any], state: LogState, log: Path) -> Record | None:
    state.session, uuid = state.session or log.parent.name, str(raw.get("id") or "")
    data: Any = raw.get("data")
    match raw.get("type"), data:
        case "session.start", {"sessionId": str() as session, "context": {"cwd": str() as cwd}}:
            state.session, state.cwd = session, cwd
        case ("session.resume", {"context": {"cwd": str() as cwd}}) | (
            "session.context_changed",
            {"cwd": str() as cwd},
        ):
            state.cwd = cwd
        # A message with another source is a parent's prompt, or a skill's text.
        case "user.message", {"content": str() as text} if data.get("source", "user") == "user":
            return None if raw.get("agentId") else Record("user", users_words(text), uuid=uuid)
        case "assistant.message", {"content": str() as text}:
            return Record("assistant", text.strip(), tuple(_edits(data.get("toolRequests"))), uuid=uuid)
        case "tool.execution_complete", {"success": False, "toolCallId": str() as call}:
            return Record("user", failed_calls=(call,))
    return None


def _edits(requests: object) -> Iterator[Edit]:
    for request in requests if isinstance(requests, list) else ():
        match request:
            case {"name": name, "arguments": given}:
                yield from edits_of(Copilot().edited_files(name, given), str(request.get("toolCallId")))
