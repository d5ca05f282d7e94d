"""Claude Code."""

from __future__ import annotations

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
    call_id_field = "claudecode/toolUseId"

    def event(self, raw: Json) -> Json | None:
        """The end of a background command arrives as a prompt, which names the call that started it."""
        if raw["hook_event_name"] == "UserPromptSubmit" and raw["prompt"].startswith("<task-notification>"):
            call = raw["prompt"].partition("<tool-use-id>")[2].partition("<")[0]
            event = super().event(raw | {"hook_event_name": "PostToolUse", "tool_use_id": call})
            return event | {"event": "background_end"} if event and "<status>" in raw["prompt"] else None
        return super().event(raw)

    def is_background(self, given: Json) -> bool:
        return bool(given.get("run_in_background"))

    def first_session(self, environment: Mapping[str, str]) -> str | None:
        # The mark of a tool call's child: this host was started by the agent that the variable names.
        is_inherited = "CLAUDE_CODE_CHILD_SESSION" in environment
        return None if is_inherited else environment.get("CLAUDE_CODE_SESSION_ID")
