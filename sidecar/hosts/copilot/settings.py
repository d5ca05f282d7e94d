"""Where Copilot CLI keeps its settings."""

from sidecar.hosts.setup.entries import Entry, JsonServer
from sidecar.hosts.setup.hook_entries import Hooks
from sidecar.hosts.setup.scopes import Scope, Setup, skill_in


def _entries(scope: Scope) -> list[Entry]:
    folder = scope.root / ".github" if scope.root else scope.folder(".copilot", "COPILOT_HOME")
    return [
        JsonServer(folder / ("mcp.json" if scope.root else "mcp-config.json"), "copilot/mcp.json"),
        Hooks(folder / "hooks" / "sidecar.json", "copilot/hooks.json", scope.name),
        skill_in(folder),
    ]


SETUP = Setup(
    _entries, "Restart Copilot CLI. It reads a project's own settings only if you trust the folder."
)
