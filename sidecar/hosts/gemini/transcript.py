"""Gemini CLI's logs: a header, then messages, each written again whenever one of its tool calls moves on."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sidecar.hosts.gemini import Gemini
from sidecar.hosts.records import Edit, LogState, Record, edits_of, joined, users_words
from sidecar.repo.discovery import read_line


def find_logs(environment: Mapping[str, str], home: str) -> Iterator[Path]:
    return Path(environment.get("GEMINI_CLI_HOME") or home, ".gemini").glob("tmp/*/chats/**/*.jsonl")


def read_record(raw: dict[str, Any], state: LogState, log: Path) -> Record | None:
    match raw:
        case {"sessionId": str() as session}:
            # <project>/chats/session-….jsonl, or a subagent's <project>/chats/<parent>/….jsonl
            state.is_subagent = log.parent.name != "chats"
            state.session = f"{log.parent.name}/{session}" if state.is_subagent else session
            state.cwd = read_line(str(log.parents[1 + state.is_subagent] / ".project_root"))
        case {"id": str() as uuid, "type": "user"} if not state.is_subagent:
            typed = raw.get("displayContent") or raw.get("content")  # without the files that `@` brought in
            return Record("user", joined(map(users_words, _texts(typed))), uuid=uuid)
        case {"id": str() as uuid, "type": "gemini"}:
            text = "" if uuid == state.last_message else joined(_texts(raw.get("content")))
            state.last_message = uuid if text else state.last_message
            return Record("assistant", text, tuple(_edits(raw.get("toolCalls"))), uuid=uuid)
    return None


def _texts(content: object) -> Iterator[str]:
    for part in content if isinstance(content, list) else [content]:
        match part:
            case {"thought": True}:
                pass
            case {"text": str() as text} | (str() as text):
                yield text


def _edits(calls: object) -> Iterator[Edit]:
    for call in calls if isinstance(calls, list) else ():
        match call:
            case {"name": name, "args": given, "status": "success"}:
                yield from edits_of(Gemini().edited_files(name, given), str(call.get("id")))
