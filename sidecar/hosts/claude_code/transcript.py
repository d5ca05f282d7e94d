"""Claude Code's logs. Every record names its conversation and folder."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sidecar.hosts.claude_code import ClaudeCode
from sidecar.hosts.records import Edit, LogState, Record, edits_of, joined, users_words

_NOT_SPOKEN = ("isMeta", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")


def find_logs(environment: Mapping[str, str], home: str) -> Iterator[Path]:
    """Every project's: a folder's name does not tell where its conversations went."""
    return Path(environment.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")).glob(
        "projects/**/*.jsonl"
    )


def read_record(raw: dict[str, Any], state: LogState, log: Path) -> Record | None:
    match raw:
        case {"type": "user" | "assistant" as role, "message": {"content": str() | list() as content}}:
            pass
        case {"attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": str() as content}}:
            role = "user"  # typed while the agent was working
        case _:
            return None
    if any(raw.get(flag) for flag in _NOT_SPOKEN) or _is_synthetic(raw):
        return None
    session, cwd, uuid = (
        value if isinstance(value := raw.get(key), str) else "" for key in ("sessionId", "cwd", "uuid")
    )
    # A subagent's log repeats its parent's id, but numbers its lines by itself.
    is_subagent = session and log.name.startswith("agent-") and session != log.stem
    state.session = f"{session}/{log.stem}" if is_subagent else session or log.stem
    state.cwd = cwd
    texts, failed = [], []
    edits: list[Edit] = []
    blocks: list[Any] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    for block in blocks:
        match block:
            case {"type": "text", "text": str() as text}:
                texts.append(text)
            case {"type": "tool_use", "name": name, "input": given}:
                edits += edits_of(ClaudeCode().edited_files(name, given), str(block.get("id")))
            case {"type": "tool_result", "is_error": True, "tool_use_id": str() as call}:
                failed.append(call)
    if role == "assistant":
        return Record("assistant", joined(texts), tuple(edits), uuid=uuid)
    # In a subagent's log, the user's role holds the parent's prompt.
    words = "" if raw.get("isSidechain") else joined(map(users_words, texts))
    return Record("user", words, failed_calls=tuple(failed), uuid=uuid)


def _is_synthetic(raw: dict[str, Any]) -> bool:
    return isinstance(message := raw.get("message"), dict) and message.get("model") == "<synthetic>"
