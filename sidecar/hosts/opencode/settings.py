"""Where OpenCode keeps its settings."""

from sidecar.hosts.setup.entries import Entry, JsonServer
from sidecar.hosts.setup.hook_entries import Plugin
from sidecar.hosts.setup.scopes import Scope, Setup, skill_in


def _entries(scope: Scope) -> list[Entry]:
    folder = (
        scope.root / ".opencode" if scope.root else scope.folder(".config", "XDG_CONFIG_HOME") / "opencode"
    )
    commented = (scope.root or folder) / "opencode.jsonc"
    return [
        JsonServer(
            commented if commented.exists() else commented.with_suffix(".json"), "opencode/opencode.json"
        ),
        Plugin(folder / "plugins" / "sidecar.js", "opencode/sidecar.js", scope.name),
        skill_in(folder),
    ]


SETUP = Setup(_entries, "Restart OpenCode.")
