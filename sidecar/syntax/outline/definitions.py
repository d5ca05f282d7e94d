"""What `symbols.scm` finds at one node."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node, QueryCursor

from sidecar.syntax.language.grammar import Grammar

_TYPE_ARGUMENTS = re.compile(r"<[^<>]*>|\[[^\[\]]+\]")
_PATH = re.compile(r"(?:\w+(?:::|\.|\\))+")
_SCOPE_SEPARATOR = re.compile(r"\s*(?:::|\\|\.(?:prototype\.)?)\s*")
_REFERENCE = re.compile(r"^(?:[&*]\s*|'\w+ |(?:mut|const|dyn) )+(?=\w)")
_BRACKETED = re.compile(r"^\(\*?(\w+)(?:\(.*\))?\)$")
_SIMPLE_TYPE = re.compile(r"[\w$\[\]?*&]{1,60}")
LONGEST_NAME = 200
_SHARED_SETTINGS = ("ordered", "access", "holds")


@dataclass(slots=True, frozen=True)
class Stretch:
    """One definition's share of a chain of calls. Each node is the chain from its start up to some link."""

    shared: Node | None
    """What all the definitions in the chain start with."""
    after: Node | None
    until: Node | None
    """None for the end of the statement."""
    first: Node | None
    """Where its own lines begin, if not with the statement."""


@dataclass(slots=True)
class Definition:
    kind: str
    name: Node | None
    settings: dict[str, str | None]
    """What the pattern sets with `#set!`."""
    captures: dict[str, list[Node]] = field(default_factory=dict)
    role: str = ""
    label: str | None = None
    """The name of what a call registers."""
    stretch: Stretch | None = None

    def one(self, capture: str) -> Node | None:
        nodes = self.captures.get(capture)
        return nodes[0] if nodes else None


class DefinitionFinder:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        query = grammar.symbols
        self._cursor = QueryCursor(query)
        self._cursor.set_max_start_depth(0)
        self._settings = [query.pattern_settings(index) for index in range(query.pattern_count)]

    def at(self, node: Node) -> list[Definition]:
        """Matches with the same name add up, and the first pattern in the file gives the kind."""
        found: dict[int, Definition] = {}
        owners: dict[int, int] = {}
        role = ""
        shared: dict[str, str | None] = {}
        while True:
            matches = self._cursor.matches(node)
            if len(matches) > 1:
                matches.sort(key=lambda match: match[0])
            for pattern, captures in matches:
                settings = self._settings[pattern]
                kind = next((name[11:] for name in captures if name.startswith("definition.")), None)
                if kind is None:
                    role = role or settings.get("role") or ""
                    shared |= {key: settings[key] for key in _SHARED_SETTINGS if key in settings}
                    continue
                name = captures["name"][0] if "name" in captures else None
                if name is not None and name.is_missing:
                    continue
                start = name.start_byte if name else -1
                if start not in found:
                    found[start] = Definition(kind, name, settings)
                definition = found[start]
                if owners.setdefault(start, pattern) == pattern and "body" in definition.captures:
                    definition.captures["body"] += captures.get("body", ())
                definition.captures = captures | definition.captures
                if owners[start] == pattern:
                    definition.role = settings.get("role") or ""
            if found or node.kind_id not in self._grammar.envelopes:
                for definition in found.values():
                    definition.role = definition.role or role
                    if shared:
                        definition.settings = definition.settings | shared
                if len(found) > 1 and -1 in found and "fallback" in found[-1].settings:
                    del found[-1]
                return [found[start] for start in sorted(found)]
            inner = [child for child in node.named_children if not child.is_extra]
            if not inner or (len(inner) > 1 and node.kind_id in self._grammar.transparent):
                return []
            node = inner[-1]


def text_of(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode("utf-8", "replace")


def names(definition: Definition, source: bytes) -> tuple[str, str]:
    """Its name and its dotted path: `run` and `Pipe.run` for `Pipe<T>::run`."""
    if definition.label is not None:
        return definition.label, definition.label
    if definition.name is None:
        name = definition.settings.get("name") or ""
        return name, name
    name = text_of(definition.name, source)
    parts = [name]
    if not name.isidentifier() and "plain" not in definition.settings:
        name = " ".join(name.split())[:LONGEST_NAME]
        if name[:1] in "'\"":
            parts = [name[1:-1] or name]
        elif name.startswith("["):
            parts = [name]
        else:
            head, operator, tail = name.partition("operator")
            if not operator or head[-1:].isalnum() or tail[:1].isalnum():
                head, operator, tail = name, "", ""
            head = _BRACKETED.sub(r"\1", _REFERENCE.sub("", head))
            parts = _SCOPE_SEPARATOR.split(_without_type_arguments(head))
            parts[-1] += operator + (
                tail.partition("(")[0].rstrip() if tail.strip()[:1].isalpha() else tail.replace(" ", "")
            )
            parts = [part for part in parts if part] or [name]
    for scope in reversed(definition.captures.get("scope", ())):
        parts.insert(0, _without_type_arguments(text_of(scope, source)).strip("*&?() "))
    return parts[-1], ".".join(parts)


def role_of(definition: Definition, source: bytes) -> str:
    node = definition.one("role")
    return _PATH.sub("", "".join(text_of(node, source).split())) if node else definition.role


def parameter_types(definition: Definition, source: bytes) -> str:
    """`(String,int[])`: short, and the same whatever the parameters are called."""
    parameters = definition.one("parameters")
    if parameters is None:
        return ""
    types = []
    bare = parameters.children_by_field_name("type")  # C#'s `params` has no node of its own
    for parameter in parameters.named_children:
        if parameter.is_extra:
            continue
        typed = (child for child in parameter.named_children if "type" in child.type)
        node = parameter if parameter in bare else parameter.child_by_field_name("type") or next(typed, None)
        if node is None:
            continue
        declarator = parameter.child_by_field_name("declarator")
        marks = re.sub(r"[^*&]", "", text_of(declarator, source)) if declarator else ""
        if any(child.type == "..." for child in parameter.children):
            marks += "[]"
        spelt = _PATH.sub("", "".join(_without_type_arguments(text_of(node, source)).split()).lstrip(":"))
        types.append((spelt if _SIMPLE_TYPE.fullmatch(spelt) else "_") + marks)
    return f"({','.join(types)})"


def _without_type_arguments(text: str) -> str:
    for _ in range(8):
        text, count = _TYPE_ARGUMENTS.subn("", text)
        if not count:
            break
    return text
