"""Where VS Code keeps its settings."""

from platformdirs import user_config_path

from sidecar.hosts.setup.entries import Entry, JsonServer
from sidecar.hosts.setup.scopes import Scope, Setup, skill_in


def _entries(scope: Scope) -> list[Entry]:
    users = user_config_path("Code", appauthor=False, roaming=True) / "User"
    return [
        JsonServer((scope.root / ".vscode" if scope.root else users) / "mcp.json", "vscode/mcp.json"),
        skill_in(scope.base / (".github" if scope.root else ".copilot")),
    ]


SETUP = Setup(_entries, "Start `sidecar` from the command `MCP: List Servers`.")
