"""Copilot CLI. It also runs a repository's hooks for Claude Code, with its own fields and replies."""

from __future__ import annotations

from sidecar.hosts.host import Host, log_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from sidecar.hosts.host import Json


class Copilot(Host):
    name = "copilot"
    instruction_files = (
        "AGENTS.md",
        "CLAUDE.md",
        "GEMINI.md",
        ".github/copilot-instructions.md",
        ".github/instructions/**/*.instructions.md",
    )
    # Hooks get Claude Code's names for the tools, and logs have Copilot's own.
    shell_tools = ("Bash", "PowerShell")
    editing_tools = ("Edit", "Write", "edit", "create", "apply_patch")
    path_fields = ("path",)
    content_field = "file_text"
    replacement_fields = ("old_str", "new_str", "replace_all")
    mcp_prefix = "sidecar-"

    def has_sent(self, raw: Json, environment: Mapping[str, str]) -> bool:
        """The variable alone is no proof: a host that Copilot's shell has started inherits it."""
        if log := log_path(raw):
            return "/session-state/" in log
        return "timestamp" in raw or "COPILOT_CLI" in environment

    def event(self, raw: Json) -> Json | None:
        """A subagent's events have its own id as their session, and its start has no name."""
        if "hook_event_name" not in raw and "agentName" in raw:
            raw = raw | {"hook_event_name": "SubagentStart", "session_id": raw["sessionId"]}
        return super().event(raw | {"session_id": raw.get("parent_agent_id") or raw["session_id"]})

    def is_background(self, raw: Json) -> bool:
        return bool(raw["tool_input"].get("mode") == "async")

    def reply(self, raw: Json, context: str) -> Json:
        return {"additionalContext": context}

    def refusal(self, reason: str) -> Json:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}

    def first_session(self, environment: Mapping[str, str]) -> str | None:
        return environment.get("COPILOT_AGENT_SESSION_ID")
