"""Gemini CLI. Its events give no id to a tool call or to a subagent, whose work counts as its parent's."""

from __future__ import annotations

from sidecar.hosts.host import Host, log_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from sidecar.hosts.host import Json


class Gemini(Host):
    name = "gemini"
    instruction_files = ("**/GEMINI.md",)
    events: Mapping[str, str] = {
        "SessionStart": "start",
        "BeforeTool": "before_tool",
        "AfterTool": "after_tool",
        "SessionEnd": "end",
    }
    passes_on_context_before_tool = False
    shell_tools = ("run_shell_command",)
    editing_tools = ("replace", "write_file")
    replacement_fields = ("old_string", "new_string", "allow_multiple")
    mcp_prefix = "mcp_sidecar_"

    def has_sent(self, raw: Json, environment: Mapping[str, str]) -> bool:
        if raw.get("hook_event_name") in ("BeforeTool", "AfterTool") or "/chats/session-" in log_path(raw):
            return True
        return "GEMINI_SESSION_ID" in environment and environment["GEMINI_SESSION_ID"] == raw.get(
            "session_id"
        )

    def is_background(self, raw: Json) -> bool:
        return bool(raw["tool_input"].get("is_background"))

    def refusal(self, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}
