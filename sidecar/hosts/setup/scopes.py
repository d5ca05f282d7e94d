"""What a host's `settings.py` is given, and what it declares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from sidecar.hosts.setup.entries import Entry, Skill


@dataclass
class Scope:
    """Whose settings: a `project`'s, the `user`'s for every project, or `local`: the user's for one."""

    name: str
    root: Path | None
    environment: Mapping[str, str]

    @property
    def base(self) -> Path:
        return self.root or Path(self.environment.get("HOME") or Path.home())

    def folder(self, name: str, variable: str) -> Path:
        """A host's own folder, of which the variable can move the user's."""
        return Path((not self.root and self.environment.get(variable)) or self.base / name)


@dataclass
class Setup:
    entries: Callable[[Scope], list[Entry]]
    next_step: str
    scopes: tuple[str, ...] = ("project", "user")
    """The default first."""
    hooks_need_root: bool = False
    """It reads the project's hooks only if it is started in the project's top folder."""
    reminder: str = ""
    """What `doctor` cannot check."""


def skill_in(folder: Path) -> Skill:
    return Skill(folder / "skills" / "sidecar" / "SKILL.md", "SKILL.md")
