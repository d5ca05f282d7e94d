"""Editing JSON with comments in place, so that all else in the file stays byte for byte."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

Path = tuple[str | int, ...]

_GAP = re.compile(r"(?:\s++|//[^\n]*+|/\*.*?\*/)*+", re.DOTALL)
_EMPTY_ENTRY = re.compile(r'(?:"[^"]*"\s*:\s*)?[{\[]\s*[}\]]')
_SCALAR = json.JSONDecoder()


@dataclass
class _Node:
    start: int
    end: int
    value: Any
    entries: list["_Entry"] = field(default_factory=list)


@dataclass
class _Entry:
    key: str | int
    start: int
    node: _Node
    comma: int | None


class Document:
    """Raises ValueError for text that is not JSON with comments and trailing commas."""

    def __init__(self, text: str) -> None:
        self._load(text + "{}\n" if _skip(text + "\n", 0) > len(text) and text[-1:] in ("", "\n") else text)

    @property
    def value(self) -> Any:
        return self._root.value

    def add(self, path: Path, key: str | None, value: object) -> None:
        """Add a member to the object at `path`, or with no key an item to the array there."""
        text, node = self.text, self._node(path)
        head = text[: node.end - 1].rstrip()
        tail = text[len(head) :]
        label = "" if key is None else json.dumps(key) + ": "
        if node.entries and "\n" not in text[node.start : node.end]:
            item = " " + label + json.dumps(value, ensure_ascii=False)
        else:
            outer, step = self._indent_at(node.start), self._step()
            indent = self._indent_at(node.entries[-1].start) if node.entries else outer + step
            lines = "\n" + label + json.dumps(value, indent=step, ensure_ascii=False)
            item = lines.replace("\n", "\n" + indent)
            tail = tail if node.entries else "\n" + outer + tail.lstrip()
        if node.entries and node.entries[-1].comma is None:
            end = node.entries[-1].node.end
            head = head[:end] + "," + head[end:]
        elif node.entries:
            item += ","
        self._load(head + item + tail)

    def replace(self, path: Path, value: object) -> None:
        node = self._node(path)
        self._load(self.text[: node.start] + json.dumps(value, ensure_ascii=False) + self.text[node.end :])

    def remove(self, path: Path) -> None:
        """Also removes the containers that this leaves with nothing in them, not even a comment."""
        text, parent, entry = self.text, self._node(path[:-1]), self._entry(path)
        index = parent.entries.index(entry)
        head, tail = text[: entry.start], text[entry.node.end :]
        if entry.comma is not None:
            tail = text[entry.node.end : entry.comma] + text[entry.comma + 1 :]
        elif index and (comma := parent.entries[index - 1].comma):
            head = head[:comma] + head[comma + 1 :]
        # The line end before the entry may close a comment, and must stay unless another follows.
        self._load((head.rstrip() if re.match(r"[ \t]*\n", tail) else head.rstrip(" \t")) + tail)
        if len(path) > 1:
            holder = self._entry(path[:-1])
            if _EMPTY_ENTRY.fullmatch(self.text, holder.start, holder.node.end):
                self.remove(path[:-1])

    def _load(self, text: str) -> None:
        self.text = text
        self._root = _parse(text, _skip(text, 0))
        if (end := _skip(text, self._root.end)) != len(text):
            raise json.JSONDecodeError("Extra data", text, end)

    def _node(self, path: Path) -> _Node:
        return self._entry(path).node if path else self._root

    def _entry(self, path: Path) -> _Entry:
        return next(entry for entry in reversed(self._node(path[:-1]).entries) if entry.key == path[-1])

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip())]

    def _step(self) -> str:
        return (self._indent_at(self._root.entries[0].start) if self._root.entries else "") or "  "


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _parse(text: str, start: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        value, end = _SCALAR.raw_decode(text, start)
        return _Node(start, end, value)
    entries: list[_Entry] = []
    position = _skip(text, start + 1)
    while not text.startswith(closer, position):
        if entries and entries[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, position)
        entry_start = position
        key: str | int = len(entries)
        if closer == "}":
            key, position = _SCALAR.raw_decode(text, position)
            position = _skip(text, position)
            if not isinstance(key, str) or not text.startswith(":", position):
                raise json.JSONDecodeError("Expecting a name and ':'", text, entry_start)
            position = _skip(text, position + 1)
        node = _parse(text, position)
        position = _skip(text, node.end)
        comma = position if text.startswith(",", position) else None
        entries.append(_Entry(key, entry_start, node, comma))
        position = position if comma is None else _skip(text, position + 1)
    members = {entry.key: entry.node.value for entry in entries}
    return _Node(start, position + 1, members if closer == "}" else list(members.values()), entries)
