"""Codex's logs. The first record names the conversation, and each turn's context its folder."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sidecar.hosts.records import Edit, LogState, Record, joined, sample_of, users_words

_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


def find_logs(environment: Mapping[str, str], home: str) -> Iterator[Path]:
    folder = Path(environment.get("CODEX_HOME") or os.path.join(home, ".codex"))
    yield from folder.glob("sessions/**/rollout-*.jsonl")
    yield from folder.glob("archived_sessions/**/rollout-*.jsonl")


def read_record(raw: dict[str, Any], state: LogState, log: Path) -> Record | None:
    """Messages appear a second time as `event_msg`, which is skipped."""
    match raw.get("type"), raw.get("payload"):
        case "session_meta", {"id": str() as session, "cwd": str() as cwd}:
            if not state.session:  # a fork goes on to repeat its parent's first record
                state.session, state.cwd = session, cwd
        case "turn_context", {"cwd": str() as cwd}:
            state.session, state.cwd = state.session or log.stem, cwd
        case "response_item", {"type": "message", "role": "user", "content": content}:
            return Record("user", joined(map(users_words, _texts(content))))
        case "response_item", {"type": "message", "role": "assistant", "content": content}:
            return Record("assistant", joined(_texts(content)))
        case "response_item", {"type": "function_call" | "custom_tool_call" | "local_shell_call"}:
            call = raw["payload"]
            given = _decoded(call.get("arguments") or call.get("input") or call.get("action"))
            folder = given.get("workdir") if isinstance(given, dict) else None
            edits = (edit for text in _strings(given) for edit in _patched(text, folder))
            return Record("assistant", edits=tuple(edits))
    return None


def _texts(content: object) -> Iterator[str]:
    for block in content if isinstance(content, list) else [content]:
        match block:
            case {"type": "input_text" | "output_text" | "text", "text": str() as text} | (str() as text):
                if not re.fullmatch(r"</?image\b[^>]*>", text):
                    yield text


def _decoded(arguments: object) -> object:
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments


def _strings(given: object) -> Iterator[str]:
    for value in given.values() if isinstance(given, dict) else [given]:
        yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))


def _patched(text: str, folder: object) -> Iterator[Edit]:
    patch = text.partition("*** Begin Patch")[2]
    if patch.startswith("\\n"):  # a string literal in the script of an `exec` call
        patch = patch.replace("\\n", "\n").replace('\\"', '"')
    parts = _PATCHED_FILE.split(patch)
    for name, hunks in zip(parts[1::2], parts[2::2], strict=True):
        path = os.path.join(folder if isinstance(folder, str) else "", name.strip())
        for hunk in hunks.split("\n@@"):
            yield Edit(path, sample_of(line[1:] for line in hunk.split("\n") if line.startswith("+")))
