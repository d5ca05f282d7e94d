"""Where Cursor keeps its settings."""

from sidecar.hosts.setup.entries import Entry, JsonServer
from sidecar.hosts.setup.scopes import Scope, Setup, skill_in


def _entries(scope: Scope) -> list[Entry]:
    folder = scope.base / ".cursor"
    return [JsonServer(folder / "mcp.json", "cursor/mcp.json"), skill_in(folder)]


SETUP = Setup(_entries, "Turn `sidecar` on in Cursor's MCP settings.")
