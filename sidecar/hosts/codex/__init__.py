"""Codex. Its hooks have Claude Code's format, and it edits by patches."""

from __future__ import annotations

from sidecar.hosts.host import Host, log_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from sidecar.hosts.host import Json


class Codex(Host):
    name = "codex"
    instruction_files = ("AGENTS.md", "AGENTS.override.md")  # deeper ones only if it is started there
    editing_tools = ("apply_patch",)
    call_id_field = "callId"

    def has_sent(self, raw: Json, environment: Mapping[str, str]) -> bool:
        is_rollout = log_path(raw).rpartition("/")[2].startswith("rollout-")
        is_unlogged = raw.get("transcript_path", "") is None  # as under `--ephemeral`
        return is_rollout or is_unlogged or "turn_id" in raw or raw.get("tool_name") in self.editing_tools

    def is_background(self, raw: Json) -> bool:
        """Any command may be: one that outlasts the tool's wait goes on, and no event follows it."""
        return bool(raw["hook_event_name"] == "PreToolUse")

    def mcp_caller(self, meta: Mapping[str, Any]) -> tuple[str, str | None] | None:
        """A subagent is another thread of the same session. Both ids outlast `resume`."""
        session, thread = meta.get("sessionId"), meta.get("threadId")
        if not (session and isinstance(session, str) and isinstance(thread, str)):
            return None
        return session, None if thread == session else thread
