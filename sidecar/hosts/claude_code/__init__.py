"""Claude Code."""

from __future__ import annotations

import os

from sidecar.hosts.host import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from sidecar.hosts.host import Json


class ClaudeCode(Host):
    name = "claude-code"
    instruction_files = ("**/CLAUDE.md", "**/CLAUDE.local.md", "**/.claude/rules/**/*.md")
    shell_tools = ("Bash", "PowerShell")
    editing_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    path_fields = ("file_path", "notebook_path")
    process_variable = "CLAUDE_PID"
    call_id_field = "claudecode/toolUseId"

    def event(self, raw: Json) -> Json | None:
        """The end of a background command arrives as a prompt, which names the call that started it."""
        if raw["hook_event_name"] == "UserPromptSubmit" and raw["prompt"].startswith("<task-notification>"):
            call = raw["prompt"].partition("<tool-use-id>")[2].partition("<")[0]
            event = super().event(raw | {"hook_event_name": "PostToolUse", "tool_use_id": call})
            return event | {"event": "background_end"} if event and "<status>" in raw["prompt"] else None
        if raw.get("agent_id") and (log := raw.get("transcript_path")):  # it gives the parent's
            own = os.path.join(log.removesuffix(".jsonl"), "subagents", f"agent-{raw['agent_id']}.jsonl")
            raw = raw | {"transcript_path": own}
        return super().event(raw)

    def is_background(self, raw: Json) -> bool:
        """It also moves a command there that runs long, or when the user asks."""
        was_moved = isinstance(response := raw.get("tool_response"), dict) and response.get(
            "backgroundTaskId"
        )
        return bool(was_moved or raw["tool_input"].get("run_in_background"))

    def first_session(self, environment: Mapping[str, str]) -> str | None:
        # The mark of a tool call's child: this host was started by the agent that the variable names.
        is_inherited = "CLAUDE_CODE_CHILD_SESSION" in environment
        return None if is_inherited else environment.get("CLAUDE_CODE_SESSION_ID")
