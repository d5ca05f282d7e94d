"""The YAML at the top of a note file. Every scalar is text, and every value knows its line."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DEEPEST = 8
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_PLAIN = re.compile(r"(?![\d.]*$)[^\W\d]\S*(?: [^\s#]\S*)*|\d{4}-[\d:.TZ-]+|[0-9a-f]{40,}|\.\w+/\S+")
_NOT_TEXT = frozenset(("true", "false", "yes", "no", "on", "off", "null", "y", "n"))
_EMPTY = ("", "~", "null", "Null", "NULL")


class Malformed(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line
        self.message = message


class Node(NamedTuple):
    value: "str | list[Node] | dict[str, Node] | None"
    line: int
    column: int = 0

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        return [node.plain() for node in self.value] if isinstance(self.value, list) else self.value


def read(text: str, first_line: int) -> Node:
    if strange := _UNPRINTABLE.search(text):
        line = first_line + text.count("\n", 0, strange.start())
        raise Malformed(line, f"The front matter holds the control character U+{ord(strange[0]):04X}.")
    try:
        events = iter(yaml.parse(text, _LOADER))
        top = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        node = Node(None, first_line) if top is None else _node(top, events, first_line, 0)
        if any(isinstance(event, yaml.NodeEvent) for event in events):
            raise Malformed(first_line, "The front matter holds a second YAML document.")
    except yaml.MarkedYAMLError as error:
        is_unclosed = error.context_mark and re.search("quoted|flow|simple key", error.context or "")
        mark = error.context_mark if is_unclosed else error.problem_mark
        raise Malformed(
            first_line + (mark.line if mark else 0),
            f"The front matter is not YAML: {error.problem}. Text with `: ` or backticks needs quotes.",
        ) from None
    except (yaml.YAMLError, ValueError) as error:
        raise Malformed(first_line, f"The front matter is not YAML: {error}.") from None
    return node


def _node(event: Any, events: Iterator[Any], first_line: int, depth: int) -> Node:
    line, column = first_line + event.start_mark.line, event.start_mark.column
    if isinstance(event, yaml.ScalarEvent):
        is_empty = not event.style and event.value in _EMPTY
        return Node(None if is_empty else event.value, line, column + (event.style in ("'", '"')))
    if isinstance(event, yaml.AliasEvent) or depth > _DEEPEST:
        raise Malformed(line, "The front matter cannot use YAML aliases or deep nesting.")
    items = []
    while not isinstance(inner := next(events), yaml.CollectionEndEvent):
        items.append(_node(inner, events, first_line, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return Node(items, line)
    fields: dict[str, Node] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key.value, str):
            raise Malformed(key.line, "A field's name must be text.")
        if key.value in fields:
            raise Malformed(key.line, f"The field `{key.value[:40]}` is there twice.")
        fields[key.value] = value
    return Node(fields, line)


def scalar(text: str, *, in_braces: bool = False) -> str:
    """Quoted unless every YAML reader would read it as this text: `sum first`, but `"no"` and `"1.0"`."""
    is_plain = (
        _PLAIN.fullmatch(text)
        and text.isprintable()
        and text.lower() not in _NOT_TEXT
        and not re.search(r"[,\[\]{}?]|: |:$" if in_braces else r": |:$", text)
    )
    return text if is_plain else as_json(text)


def block(text: str, indent: str) -> str:
    """Several lines as they are, for a field that stands at `indent`."""
    if "\n" not in text or _UNPRINTABLE.search(text) or text != text.rstrip() or text[0] == "\n":
        return scalar(text)
    header = "|2-" if text[0] in " \t" else "|-"
    return "\n".join([header, *(f"{indent}  {line}" if line else "" for line in text.split("\n"))])


def braces(fields: dict[str, str | None]) -> str:
    """A mapping on one line, less its empty fields."""
    return "{" + ", ".join(f"{k}: {scalar(v, in_braces=True)}" for k, v in fields.items() if v) + "}"


def as_json(value: object) -> str:
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
