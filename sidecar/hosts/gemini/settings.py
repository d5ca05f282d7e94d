"""Where Gemini CLI keeps its settings."""

from sidecar.hosts.setup.entries import Entry, JsonServer
from sidecar.hosts.setup.hook_entries import Hooks
from sidecar.hosts.setup.scopes import Scope, Setup, skill_in


def _entries(scope: Scope) -> list[Entry]:
    folder = scope.folder("", "GEMINI_CLI_HOME") / ".gemini"
    return [
        JsonServer(folder / "settings.json", "gemini/settings.json"),
        Hooks(folder / "settings.json", "gemini/settings.json", scope.name),
        skill_in(folder),
    ]


SETUP = Setup(
    _entries,
    "Restart Gemini CLI. It reads a project's own settings only if you trust the folder.",
    hooks_need_root=True,
)
