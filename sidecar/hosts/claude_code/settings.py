"""Where Claude Code keeps its settings."""

from sidecar.hosts.setup.entries import Entry, JsonServer
from sidecar.hosts.setup.hook_entries import Hooks
from sidecar.hosts.setup.scopes import Scope, Setup, skill_in


def _entries(scope: Scope) -> list[Entry]:
    folder = scope.folder(".claude", "CLAUDE_CONFIG_DIR")
    if scope.name == "local":
        return [Hooks(folder / "settings.local.json", "claude-code/settings.json", scope.name)]
    servers = scope.folder("", "CLAUDE_CONFIG_DIR") / (".mcp.json" if scope.root else ".claude.json")
    hooks = Hooks(folder / "settings.json", "claude-code/settings.json", scope.name)
    return [JsonServer(servers, "claude-code/mcp.json"), hooks, skill_in(folder)]


SETUP = Setup(
    _entries,
    "Restart Claude Code, and approve the `sidecar` server if it asks.",
    scopes=("project", "user", "local"),
    hooks_need_root=True,
)
