"""The names that a file uses and imports, as `uses.scm` finds them."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from sidecar.syntax.language.grammar import Grammar, cursor_for
from sidecar.syntax.model import FILE_KEY, OWN_OBJECT, Import, Outline, Reference, Uses
from sidecar.syntax.outline.definitions import text_of
from sidecar.syntax.parse.trees import ParsedSource

_PLAIN_RECEIVER = re.compile(rb"[\w$\x80-\xff]+(?:(?:\.|::|\\)[\w$\x80-\xff]+)*")
_LONGEST_RECEIVER = 200
_MAJOR_VERSION = re.compile(r"/v\d+$")

_Captures = dict[str, list[Node]]


def uses_in(parsed: ParsedSource, outline: Outline) -> Uses:
    root, source, grammar = parsed.tree.root_node, parsed.source, parsed.grammar
    query = grammar.uses
    if query is None:
        return Uses()
    found: _Captures = {}
    qualifiers: dict[int, Node] = {}
    imports: list[tuple[_Captures, dict[str, str | None]]] = []
    for pattern, captures in cursor_for(query).matches(root):
        if "qualifier" in captures:
            qualifiers[captures["reference"][0].start_byte] = captures.pop("qualifier")[0]
        elif "import.module" in captures or "import.path" in captures:
            imports.append((captures, query.pattern_settings(pattern)))
        for name, nodes in captures.items():
            found.setdefault(name, []).extend(nodes)
    package = text_of(found["package"][0], source) if "package" in found else None
    return Uses(
        tuple(_references(found, qualifiers, source, grammar, outline)),
        tuple(dict.fromkeys(_import(*each, found, source, grammar) for each in imports)),
        package,
    )


def _references(
    found: _Captures, qualifiers: dict[int, Node], source: bytes, grammar: Grammar, outline: Outline
) -> Iterator[Reference]:
    def starts(*captures: str) -> set[int]:
        return {node.start_byte for capture in captures for node in found.get(capture, ())}

    nodes = {node.start_byte: node for capture in ("reference", "member") for node in found.get(capture, ())}
    skipped, members, unshadowed = starts("skip", "import.alias"), starts("member"), starts("global")
    for capture in ("package", "import.module", "import.prefix"):
        for node in found.get(capture, ()):
            skipped.update(range(*node.byte_range))
    for node, last in zip(*(found.get(each, ()) for each in ("import.start", "import.end")), strict=True):
        skipped.update(range(node.start_byte, last.end_byte))
    for node in found.get("import.path", ()):
        # Only the last part of an imported path is a use.
        skipped.update(
            range(node.start_byte, node.end_byte - len(_last_word(text_of(node, source)).encode()))
        )
    defined = {(symbol.line, symbol.column) for symbol in outline.symbols.values() if symbol.key}
    scopes = _Scopes(found, source)
    owners = _owners(outline)
    is_ascii = source.isascii()
    for start in sorted(nodes.keys() - skipped):
        node = nodes[start]
        name, qualifier = source[start : node.end_byte], None
        row, column = node.start_point
        if not is_ascii:
            column = len(source[start - column : start].decode("utf-8", "replace"))
        if not name or (row + 1, column) in defined or name in grammar.selves:
            continue
        if start in qualifiers:
            first, end = qualifiers[start].byte_range
            plain = end - first < _LONGEST_RECEIVER and _PLAIN_RECEIVER.fullmatch(source, first, end)
            receiver = source[first:end] if plain else b"?"
            binding = scopes.binding(re.split(rb"[.:]", receiver, maxsplit=1)[0], start)
            if binding == "self":
                receiver = OWN_OBJECT.encode() if b"." not in receiver else b"?"
            elif binding == "local" and receiver not in grammar.selves:
                receiver = b"?"
            qualifier = receiver.decode()
        elif start in members:
            qualifier = "?"
        elif start not in unshadowed and scopes.binding(name, start):
            continue
        yield Reference(name.decode(), qualifier, row + 1, column, owners[min(row + 1, len(owners) - 1)])


class _Scopes:
    """What the functions around a place bind. Asked in source order."""

    def __init__(self, found: _Captures, source: bytes) -> None:
        ranges = sorted(
            {node.byte_range for node in found.get("scope", ())}, key=lambda each: (each[0], -each[1])
        )
        self._scopes: list[tuple[int, int, dict[bytes, str]]] = [(*each, {}) for each in ranges]
        for capture in ("local", "local.outer", "self", "global"):
            self._rewind()
            outer = capture == "local.outer"
            for start, end in sorted(node.byte_range for node in found.get(capture, ())):
                around = self._around(start)
                # A function's name lies inside its own scope, and is bound in the next.
                depth = 2 if outer and around and b"\n" not in source[around[-1][0] : start] else 1
                if len(around) >= depth and (capture != "global" or source[end : end + 1] != b"("):
                    around[-depth][2][source[start:end]] = "local" if outer else capture
        self._rewind()

    def binding(self, name: bytes, at: int) -> str | None:
        for _, _, names in reversed(self._around(at)):
            if name in names:
                return None if names[name] == "global" else names[name]
        return None

    def _rewind(self) -> None:
        self._ahead = self._scopes[::-1]
        self._open: list[tuple[int, int, dict[bytes, str]]] = []

    def _around(self, at: int) -> list[tuple[int, int, dict[bytes, str]]]:
        while True:
            while self._open and self._open[-1][1] <= at:
                self._open.pop()
            if not self._ahead or self._ahead[-1][0] > at:
                return self._open
            self._open.append(self._ahead.pop())


def _owners(outline: Outline) -> list[str]:
    """The key of the innermost symbol, by line."""
    owners = [FILE_KEY] * (outline.symbols[FILE_KEY].end_line + 2)
    for symbol in outline.symbols.values():
        owners[symbol.start_line : symbol.end_line + 1] = [symbol.key] * (
            symbol.end_line - symbol.start_line + 1
        )
    return owners


def _import(
    captures: _Captures, settings: dict[str, str | None], found: _Captures, source: bytes, grammar: Grammar
) -> Import:
    def text(capture: str) -> str:
        nodes = captures.get(f"import.{capture}")
        return "".join(text_of(nodes[0], source).split()).strip("\"'`<>") if nodes else ""

    separator = grammar.language.modules.separator
    node = (captures.get("import.module") or captures["import.path"])[0]
    groups = zip(found.get("import.prefix", ()), found.get("import.group", ()), strict=True)
    prefixes = [prefix for prefix, group in groups if group.start_byte < node.start_byte < group.end_byte]
    parts = [text_of(prefix, source) for prefix in sorted(prefixes, key=lambda each: each.start_byte)]
    if not (parts and text("path") == "self"):
        parts.append(text("module") or text("path"))
    if "import.end" in captures:
        parts = ["".join(source[node.start_byte : captures["import.end"][0].end_byte].decode().split())]
    module, name = separator.join(parts), text("name") or settings.get("name")
    if "import.all" in captures:
        return Import(module, "*", "")
    if "import.path" in captures:
        head, _, last = module.rpartition(separator)
        return (
            Import(head, last, text("alias") or last) if head else Import(last, None, text("alias") or last)
        )
    implied = {"whole": module, "last": _last_word(_MAJOR_VERSION.sub("", module))}
    return Import(module, name, text("alias") or name or implied.get(settings.get("alias") or "", ""))


def _last_word(path: str) -> str:
    return re.split(r"\W", path)[-1]
