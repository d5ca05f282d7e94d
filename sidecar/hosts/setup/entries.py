"""What `setup` puts into a host's files, other than hooks. An entry turns a file's text into its new text."""

import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import tomlkit

from sidecar.hosts.setup import jsonc

_NAME = "sidecar"
_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "text"}


@dataclass
class Entry:
    """Methods raise ValueError for text that the host could not read either."""

    title: ClassVar[str]
    path: Path
    snippet_name: str

    @property
    def snippet(self) -> str:
        package = Path(__file__).parents[2]
        shipped = package / "_hosts"
        folder = shipped if shipped.is_dir() else package.parent / "editor-config" / "agents"
        return (folder / self.snippet_name).read_text(encoding="utf-8")

    def programs(self, text: str) -> list[str]:
        """The programs that Sidecar's entries in `text` run."""
        return []

    def added(self, text: str, program: str) -> str:
        """What the user has changed in an entry is kept, unless its program is gone."""
        raise NotImplementedError

    def removed(self, text: str) -> str:
        raise NotImplementedError


def can_run(program: str) -> bool:
    return "$" in program or shutil.which(os.path.expanduser(program)) is not None


class Skill(Entry):
    title = "skill"

    def added(self, text: str, program: str) -> str:
        return self.snippet

    def removed(self, text: str) -> str:
        return ""


class JsonEntry(Entry):
    @property
    def _header(self) -> dict[str, Any]:
        """What the host wants in any such file, like `"version": 1`."""
        return {key: value for key, value in json.loads(self.snippet).items() if not isinstance(value, dict)}

    def _document(self, text: str) -> jsonc.Document:
        return jsonc.Document(text or json.dumps(self._header, indent=2) + "\n")

    def _unless_empty(self, document: jsonc.Document) -> str:
        bare = ("{}", json.dumps(self._header, separators=(",", ":")))
        return "" if "".join(document.text.split()) in bare else document.text


class JsonServer(JsonEntry):
    title = "MCP server"

    @property
    def _section(self) -> str:
        return str(next(key for key in json.loads(self.snippet) if key not in self._header))

    def programs(self, text: str) -> list[str]:
        return _server_programs(member(jsonc.Document(text).value, self._section, dict))

    def added(self, text: str, program: str) -> str:
        document, section = self._document(text), self._section
        entry = json.loads(self.snippet)[section][_NAME]
        servers = ensure(document, (), section, dict)
        if _NAME not in servers:
            document.add((section,), _NAME, entry | {"command": _with_program(entry["command"], program)})
        elif not all(map(can_run, _server_programs(servers))):
            document.replace((section, _NAME, "command"), _with_program(servers[_NAME]["command"], program))
        return document.text

    def removed(self, text: str) -> str:
        document = jsonc.Document(text)
        if _NAME not in member(document.value, self._section, dict):
            return text
        document.remove((self._section, _NAME))
        return self._unless_empty(document)


class TomlServer(Entry):
    title = "MCP server"

    def programs(self, text: str) -> list[str]:
        return _server_programs(member(tomlkit.parse(text).unwrap(), "mcp_servers", dict))

    def added(self, text: str, program: str) -> str:
        document: Any = tomlkit.parse(text)
        if _NAME in member(document.unwrap(), "mcp_servers", dict):
            if not all(map(can_run, self.programs(text))):
                document["mcp_servers"][_NAME]["command"] = program
            return tomlkit.dumps(document)
        snippet: Any = tomlkit.parse(self.snippet)
        snippet["mcp_servers"][_NAME]["command"] = program
        if isinstance(document.get("mcp_servers"), tomlkit.items.InlineTable):
            document["mcp_servers"][_NAME] = snippet["mcp_servers"][_NAME].unwrap()
            return tomlkit.dumps(document)
        return (text.removesuffix("\n") + "\n\n" if text else "") + tomlkit.dumps(snippet)

    def removed(self, text: str) -> str:
        document: Any = tomlkit.parse(text)
        if _NAME not in member(document.unwrap(), "mcp_servers", dict):
            return text
        # Comments after the table's last value belong to whatever follows it.
        own = document["mcp_servers"][_NAME].as_string()
        comments = re.search(r"(?:^[ \t]*(?:#.*)?\n)*\Z", own, re.MULTILINE)
        if comments and "#" in comments[0] and (table := f"[mcp_servers.{_NAME}]\n{own}") in text:
            return self.removed(text.replace(table, comments[0].lstrip("\n"), 1))
        del document["mcp_servers"][_NAME]
        rest = tomlkit.dumps(document).rstrip()
        return rest and rest + "\n"


def _server_programs(servers: dict[str, Any]) -> list[str]:
    server = member(servers, _NAME, dict)
    if isinstance(server.get("command"), list):  # OpenCode's holds the arguments too
        return [str(word) for word in server["command"][:1]]
    return [program] if (program := member(server, "command", str)) else []


def _with_program(command: str | list[str], program: str) -> str | list[str]:
    return [program, *command[1:]] if isinstance(command, list) else program


def member(container: object, key: str, kind: type) -> Any:
    """Empty if it is absent."""
    if not isinstance(container, dict):
        raise ValueError(f"`{key}` should be in an object")
    if not isinstance(value := container.get(key, kind()), kind):
        raise ValueError(f"`{key}` should be {_KINDS[kind]}")
    return value


def ensure(document: jsonc.Document, path: jsonc.Path, key: str, kind: type) -> Any:
    container = document.value[path[0]] if path else document.value
    value = member(container, key, kind)
    if key not in container:
        document.add(path, key, value)
    return value
