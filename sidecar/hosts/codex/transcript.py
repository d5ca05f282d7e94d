"""Codex's logs. The first record names the conversation, and each turn's context its folder."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sidecar.hosts.patches import PATCH_START, patched_files
from sidecar.hosts.records import Edit, LogState, Record, edits_of, joined, sample_of, users_words

_COMMENT_OR_STRING = re.compile(r"""//.*|(["'`])((?:\\[\s\S]|(?!\1)[^\\])*+)\1?""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)


def find_logs(environment: Mapping[str, str], home: str) -> Iterator[Path]:
    folder = Path(environment.get("CODEX_HOME") or os.path.join(home, ".codex"))
    yield from folder.glob("sessions/**/rollout-*.jsonl")
    yield from folder.glob("archived_sessions/**/rollout-*.jsonl")


def read_record(raw: dict[str, Any], state: LogState, log: Path) -> Record | None:
    """Messages appear a second time as `event_msg`, which is skipped."""
    if isinstance(ordinal := raw.get("ordinal"), int) and ordinal < state.first_own:
        return None  # a subagent's log starts with a copy of its parent's
    payload: Any = raw.get("payload")
    match raw.get("type"), payload:
        case "session_meta", {"id": str() as session, "cwd": str() as cwd}:
            if not state.session:  # a fork goes on to repeat its parent's first record
                state.session, state.cwd = session, cwd
                state.is_subagent = isinstance(source := payload.get("source"), dict) and "subagent" in source
                if isinstance(first_own := payload.get("subagent_history_start_ordinal"), int):
                    state.first_own = first_own
        case "turn_context", {"cwd": str() as cwd}:
            state.session, state.cwd = state.session or log.stem, cwd
        case "response_item", {"type": "message", "role": "user"} if not state.is_subagent:
            words = joined(map(users_words, _texts(payload.get("content"))))
            return Record("user", words, copy_id=str(payload.get("id") or ""))
        case "response_item", {"type": "message", "role": "assistant", "content": content}:
            return Record("assistant", joined(_texts(content)), copy_id=str(payload.get("id") or ""))
        case "response_item", {"type": "function_call" | "custom_tool_call" | "local_shell_call"}:
            return Record("assistant", edits=tuple(_asked_for(payload)))
        # What was really written, also by a patch that a script computed.
        case "event_msg", {"item": {"type": "FileChange", "status": "completed", "changes": dict()} as item}:
            return Record("assistant", edits=tuple(_made(item["changes"], str(item.get("id")))))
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


def _asked_for(call: dict[str, Any]) -> Iterator[Edit]:
    given = _decoded(call.get("arguments") or call.get("input") or call.get("action"))
    folder = given.get("workdir") if isinstance(given, dict) else None
    for text in _strings(given):
        patch = _strings_joined(text) if call.get("name") == "exec" and PATCH_START in text else text
        files, call_id = patched_files(patch), str(call.get("call_id") or "")
        added = (
            Edit(file["path"], sample_of(file.get("content", "").split("\n")), call_id) for file in files
        )
        for edit in (*edits_of(files, call_id), *added):
            yield edit._replace(path=os.path.join(folder if isinstance(folder, str) else "", edit.path))


def _strings_joined(script: str) -> str:
    r"""The text in a script's string literals: `["a", "b"].join("\n")` and `"a\n" + "b"` both start a, b."""
    parts, end = [], 0
    for found in _COMMENT_OR_STRING.finditer(script):
        if found[1]:
            parts += ["" if script[end : found.start()].strip() == "+" else "\n", _unescaped(found[2])]
            end = found.end()
    return "".join(parts)


def _unescaped(literal: str) -> str:
    def letter(found: re.Match[str]) -> str:
        name = found[1]
        return chr(int(name[1:], 16)) if name[1:] else {"n": "\n", "t": "\t", "r": ""}.get(name, name)

    return _ESCAPE.sub(letter, literal).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _made(changes: dict[str, Any], call: str) -> Iterator[Edit]:
    for path, change in changes.items():
        yield Edit(path, call=call)
        match change:
            case {"unified_diff": str() as diff}:
                for hunk in diff.split("\n@@"):
                    added = (line[1:] for line in hunk.split("\n") if line.startswith("+"))
                    yield Edit(str(change.get("move_path") or path), sample_of(added), call)
            case {"type": "add", "content": str() as content}:
                yield Edit(path, sample_of(content.split("\n")), call)
