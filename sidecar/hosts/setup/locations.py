"""Where each host keeps its settings."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_config_path

from sidecar.hosts.setup.entries import Entry, Hooks, JsonServer, Skill, TomlServer

HOSTS = ("claude-code", "codex", "cursor", "vscode")


def entries_of(host: str, root: Path | None, environment: Mapping[str, str]) -> list[Entry]:
    """For the project at `root`, or with none for all of the user's."""
    home = Path(environment.get("HOME") or Path.home())
    base = root or home
    if host == "claude-code":
        moved = None if root else environment.get("CLAUDE_CONFIG_DIR")
        folder = Path(moved or base / ".claude")
        servers = root / ".mcp.json" if root else Path(moved or home, ".claude.json")
        hooks = Hooks(folder / "settings.json", "claude-code/settings.json")
        return [JsonServer(servers, "claude-code/mcp.json"), hooks, _skill(folder)]
    if host == "codex":
        folder = root / ".codex" if root else Path(environment.get("CODEX_HOME") or home / ".codex")
        return [TomlServer(folder / "config.toml", "codex/config.toml"), _skill(base / ".agents")]
    if host == "cursor":
        return [JsonServer(base / ".cursor" / "mcp.json", "cursor/mcp.json"), _skill(base / ".cursor")]
    folder = root / ".vscode" if root else user_config_path("Code", appauthor=False, roaming=True) / "User"
    return [
        JsonServer(folder / "mcp.json", "vscode/mcp.json"),
        _skill(base / (".github" if root else ".copilot")),
    ]


def own_program(*, shared: bool) -> str:
    """Teammates need the bare name. Otherwise the full path is safer: a desktop app has a short PATH."""
    found = shutil.which("sidecar")
    if shared and found:
        return "sidecar"
    beside_python = shutil.which("sidecar", path=os.path.dirname(sys.executable))
    return os.path.abspath(found or beside_python or sys.argv[0])


def _skill(folder: Path) -> Skill:
    return Skill(folder / "skills" / "sidecar" / "SKILL.md", "SKILL.md")
