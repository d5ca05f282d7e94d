"""A host's hooks and MCP calls. The defaults are Claude Code's format, which most hosts have copied."""

from __future__ import annotations

import os

from sidecar.hosts.patches import patched_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Json = dict[str, Any]

_MAX_TEXT = 2 * 1024 * 1024  # a larger file is not parsed either


class Host:
    name: str
    """As in `--host`. Its agents' ids start with it, and so does the name that its MCP client gives."""
    instruction_files: tuple[str, ...]
    """The files that it puts before the model by itself, as globs from the repository's root."""

    events: Mapping[str, str] = {
        "SessionStart": "start",
        "SubagentStart": "start",
        "PreToolUse": "before_tool",
        "PostToolUse": "after_tool",
        "PostToolUseFailure": "after_tool",
        "SubagentStop": "end",
        "SessionEnd": "end",
    }
    passes_on_context_before_tool = True
    """If not, what there is to say before a tool is kept until after it."""
    shell_tools: tuple[str, ...] = ("Bash",)
    editing_tools: tuple[str, ...]
    path_fields: tuple[str, ...] = ("file_path",)
    content_field = "content"
    replacement_fields = ("old_string", "new_string", "replace_all")
    mcp_prefix = "mcp__sidecar__"
    """What comes before the name of one of Sidecar's tools."""
    process_variable = ""
    """The variable in which its hooks get its process id."""
    call_id_field: str | None = None
    """Where an MCP call's `_meta` has the id that hooks know the call by."""

    def has_sent(self, raw: Json, environment: Mapping[str, str]) -> bool:
        """Whether an event is this host's, when `--host` does not say."""
        return False

    def event(self, raw: Json) -> Json | None:
        """The event as `HookParams`, or None if Sidecar has no use for it."""
        name = raw["hook_event_name"]
        if name not in self.events or (name.startswith("Subagent") and not raw.get("agent_id")):
            return None
        event = {
            "host": self.name,
            "event": self.events[name],
            "session": raw["session_id"],
            "subagent": raw.get("agent_id") or None,
            "transcript": raw.get("transcript_path") or None,
            "source": raw.get("source"),
            "call": raw.get("tool_use_id"),
        }
        tool, given = raw.get("tool_name"), raw.get("tool_input")
        if tool in self.shell_tools and given:
            return event | {"command": given["command"][:_MAX_TEXT], "background": self.is_background(raw)}
        files = self.edited_files(tool, given)
        for file in files:
            for key in file.keys() & {"path", "moved_to"}:
                file[key] = os.path.join(raw["cwd"], file[key])
        return event | {"files": files}

    def is_background(self, raw: Json) -> bool:
        """Whether a shell command may go on running with no further event to tell of its end."""
        return False

    def edited_files(self, tool: object, given: object) -> list[Json]:
        """What a tool writes, as `FileEdit`s whose paths may be relative."""
        if tool not in self.editing_tools:
            return []
        fields: Json = given if isinstance(given, dict) else {"patch": given}
        path = next((fields[key] for key in self.path_fields if isinstance(fields.get(key), str)), None)
        if not path:
            return [file for text in fields.values() if isinstance(text, str) for file in patched_files(text)]
        if isinstance(content := fields.get(self.content_field), str):
            return [{"path": path, "content": content if len(content) <= _MAX_TEXT else None}]
        old, new, everywhere = self.replacement_fields
        replacements = [
            {"old": edit[old], "new": edit[new], "everywhere": bool(edit.get(everywhere))}
            for edit in (fields["edits"] if isinstance(fields.get("edits"), list) else [fields])
            if isinstance(edit, dict) and isinstance(edit.get(old), str) and isinstance(edit.get(new), str)
        ]
        return [{"path": path, "replacements": replacements}]

    def reply(self, raw: Json, context: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": raw["hook_event_name"], "additionalContext": context}}

    def refusal(self, reason: str) -> Json:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse"} | decision}

    def mcp_caller(self, meta: Mapping[str, Any]) -> tuple[str, str | None] | None:
        """The conversation and subagent behind an MCP call, if its `_meta` names them."""
        return None

    def first_session(self, environment: Mapping[str, str]) -> str | None:
        """The conversation that an MCP server was started for, if its environment names it."""
        return None


def log_path(raw: Json) -> str:
    """An event's transcript, with `/` between folders. Its name often tells which host sent the event."""
    return str(raw.get("transcript_path") or "").replace("\\", "/")
