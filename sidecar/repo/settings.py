"""Reading settings: the user's file, then the repository's."""

import os
import tomllib
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec

from sidecar.api.errors import invalid
from sidecar.api.settings import Settings
from sidecar.text.encoding import decode

REPOSITORY_SETTINGS = ".sidecar/config.toml"
_MAX_BYTES = 256 * 1024

# A file that arrives with a clone must not lower the user's defences, or stop their agents' edits.
_GUARDED = {("mcp", "allow_scan_sessions"): True, ("memory", "review"): False, ("hooks", "guard"): True}


class SettingsFiles:
    def __init__(
        self,
        user_file: Path,
        root: Path | None,
        is_tracked: Callable[[str], bool],
        left_out: Callable[[str], bytes | None] = lambda _: None,
    ) -> None:
        """`left_out` reads a file that a sparse checkout leaves out."""
        self._left_out = left_out
        self.user_file = user_file
        self._root = root
        self._files = [user_file, *([root / REPOSITORY_SETTINGS] if root else [])]
        self._is_tracked = is_tracked
        self._seen: list[bytes | None] | None = None
        self._settings = Settings()
        self.overruled: set[str] = set()
        """Settings such as `memory.review` that were ignored because git tracks the file that sets them."""
        self.warnings: list[str] = []
        self._has_guarded = False

    def current(self) -> Settings:
        contents = [self._read(path) for path in self._files]
        if contents != self._seen or self._has_guarded:  # whether git tracks the file may have changed
            self._load(contents)
            self._seen = contents
        return self._settings

    def _read(self, path: Path) -> bytes | None:
        if not os.path.isfile(path):
            return None if path == self.user_file else self._left_out(REPOSITORY_SETTINGS)
        if path != self.user_file and os.path.realpath(path) != str(path):
            return None  # a link could lead out of the repository
        with open(path, "rb") as file:
            return file.read(_MAX_BYTES + 1)

    def _load(self, contents: list[bytes | None]) -> None:
        merged: dict[str, dict[str, Any]] = {}
        overruled, warnings, has_guarded = set[str](), list[str](), False
        for path, data in zip(self._files, contents, strict=True):
            for section, name, value in _entries(path, data, warnings) if data is not None else ():
                if path != self.user_file and _GUARDED.get((section, name)) is value:
                    has_guarded = True
                    is_in_submodule = os.path.lexists(path.with_name(".git"))
                    if is_in_submodule or self._is_tracked(REPOSITORY_SETTINGS):
                        overruled.add(f"{section}.{name}")
                        warnings.append(
                            f"{section}.{name} in {REPOSITORY_SETTINGS} is ignored, because git tracks "
                            f"that file. Set it in {self.user_file}."
                        )
                        continue
                merged.setdefault(section, {})[name] = value
        self._settings = msgspec.convert(merged, Settings)
        self.overruled, self.warnings, self._has_guarded = overruled, warnings, has_guarded


def _entries(path: Path, data: bytes, warnings: list[str]) -> list[tuple[str, str, Any]]:
    hint = "Mend that file. Settings apply from the next call."
    text = decode(data) if len(data) <= _MAX_BYTES else None
    if text is None:
        raise invalid(f"{path} is not a text file of at most {_MAX_BYTES // 1024} KB.", hint)
    try:
        tables = _lower_keys(tomllib.loads(text))
        msgspec.convert(tables, Settings)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise invalid(f"{path}: {str(error).replace('$.', '')}.", hint) from None
    known = [
        f"{section}.{name}" for section, table in msgspec.to_builtins(Settings()).items() for name in table
    ]
    entries = []
    for section, table in tables.items():
        for name, value in table.items() if isinstance(table, dict) else [("", table)]:
            dotted = f"{section}.{name}".rstrip(".")
            if dotted in known:
                entries.append((section, name, value))
            else:  # not an error: a teammate's newer release may know it
                near = "".join(f" Did you mean {name}?" for name in get_close_matches(dotted, known, n=1))
                warnings.append(f"{path}: there is no setting {dotted}.{near}")
    return entries


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {
        key.lower().replace("-", "_"): _lower_keys(value) if isinstance(value, dict) else value
        for key, value in table.items()
    }
