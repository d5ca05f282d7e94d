"""OpenCode. Its hooks are plugins, so Sidecar's plugin sends Claude Code's events, with OpenCode's tools."""

from sidecar.hosts.host import Host


class OpenCode(Host):
    name = "opencode"
    instruction_files = ("**/AGENTS.md",)
    passes_on_context_before_tool = False
    shell_tools = ("bash",)
    editing_tools = ("edit", "multiedit", "write", "apply_patch")
    path_fields = ("filePath",)
    replacement_fields = ("oldString", "newString", "replaceAll")
    mcp_prefix = "sidecar_"
