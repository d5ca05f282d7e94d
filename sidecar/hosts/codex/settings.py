"""Where Codex keeps its settings."""

from sidecar.hosts.setup.entries import Entry, TomlServer
from sidecar.hosts.setup.hook_entries import Hooks
from sidecar.hosts.setup.scopes import Scope, Setup, skill_in


def _entries(scope: Scope) -> list[Entry]:
    folder = scope.folder(".codex", "CODEX_HOME")
    return [
        TomlServer(folder / "config.toml", "codex/config.toml"),
        Hooks(folder / "hooks.json", "codex/hooks.json", scope.name),
        skill_in(scope.base / ".agents"),
    ]


SETUP = Setup(
    _entries,
    "Restart Codex, and trust Sidecar's hooks in `/hooks`. It reads a project's own settings only if you "
    "trust the project.",
    scopes=("user", "project"),
    reminder="Codex skips a hook until you have trusted it in `/hooks`.",
)
