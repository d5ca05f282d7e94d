"""What stands around a definition and changes its meaning, as `context.scm` and `directives` find it.

    if DEBUG:                 a condition
    private:                  a section, which lasts until the next
    //go:embed a.sql          a directive on a definition
    //go:build linux          a directive on a file
    HOSTS += ["*"]            an amendment of a value that was defined above

Each ends up on the entries that it governs, and `keys.py` mixes it into their signatures.
"""

import re
from collections.abc import Iterator

from msgspec import Struct
from tree_sitter import Node, QueryCursor

from sidecar.syntax.fingerprint.hashes import CLOSE, END, OPEN, digest
from sidecar.syntax.fingerprint.tokens import layout_rules, tokenise
from sidecar.syntax.language.grammar import Grammar

_LINE_MARK = re.compile(rb"\n[ \t]*\*(?!/)")
_AFTER_ROOT = re.compile(r"[\s.\[?!]")


class Section(Struct, frozen=True, gc=False):
    name: str
    """A section ends the one before it that has the same name."""
    value: bytes
    """Empty for the default, such as `public`."""
    covers: tuple[str, ...] = ()
    """The kinds of symbol that it applies to, if not all."""


class Amendment(Struct, frozen=True, gc=False):
    name: str
    code: bytes
    covers: tuple[str, ...] = ()


class Marks(Struct, frozen=True, gc=False):
    """What `context.scm` says about one child of a container. `grammars/README.md` explains the captures."""

    condition: tuple[bytes, ...] = ()
    branch: bool = False
    alternative: bool = False
    items: bool = False
    opens: bool = False
    closes: bool = False
    sections: tuple[Section, ...] = ()
    directives: tuple[bytes, ...] = ()
    amendments: tuple[Amendment, ...] = ()
    repeatable: bool = False
    counts: bool = False
    repeats: bool = False
    continues: bool = False


UNMARKED = Marks()


class ContextFinder:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._cursor = None
        if (query := grammar.context) is not None:
            self._cursor = QueryCursor(query)
            self._cursor.set_max_start_depth(0)
            self._settings = [query.pattern_settings(index) for index in range(query.pattern_count)]

    def at(self, node: Node, source: bytes) -> Marks:
        matches = self._cursor.matches(node) if self._cursor and node.is_named else None
        if not matches:
            return UNMARKED
        found: dict[str, list[Node]] = {}
        sections, amendments = [], []
        for pattern, captures in matches:
            settings = self._settings[pattern]
            covers = tuple((settings.get("covers") or "").split())
            for name, nodes in captures.items():
                found.setdefault(name, []).extend(nodes)
            if "section" in captures or "section.end" in captures:
                value = b"".join(self._tokens(captures.get("section", []), source))
                sections.append(Section(settings.get("section") or "access", value, covers))
            for each in (*captures.get("amends", ()), *captures.get("amends.root", ())):
                name = source[each.start_byte : each.end_byte].decode("utf-8", "replace").lstrip(":")
                name = _AFTER_ROOT.split(name, 1)[0] if "amends.root" in captures else name
                code = digest(self._tokens(captures.get("amendment", [node]), source)).encode()
                amendments.append(Amendment(name, code, covers))
        return Marks(
            () if "unconditional" in found else self._tokens(found.get("condition", []), source),
            not found.keys().isdisjoint(("branch", "alternative", "items")),
            "alternative" in found,
            "items" in found,
            "opens" in found,
            "closes" in found,
            tuple(sections),
            self._tokens(found.get("directive", []), source),
            tuple(amendments),
            "repeatable" in found,
            "counts" in found,
            "repeats" in found,
            "continues" in found,
        )

    def _tokens(self, nodes: list[Node], source: bytes) -> tuple[bytes, ...]:
        found: list[bytes] = []
        for node in sorted(set(nodes), key=lambda each: each.start_byte):
            if node.is_named:
                code = tokenise([node], source, self._grammar, layout_rules(self._grammar, node)).code
                found += [token for token in code if token != END]
            else:
                found.append(node.type.encode())  # `#  if` is `#if`
        return tuple(found)

    def directives(self, comments: list[bytes]) -> tuple[list[bytes], tuple[bytes, ...], tuple[bytes, ...]]:
        """The comments without their directives, the directives on the code there, and those on its file."""
        if not comments or not any(self._grammar.directives):
            return comments, (), ()
        text = b"\n".join(comments)
        own, of_file = (tuple(_found(pattern, text)) for pattern in self._grammar.directives)
        for pattern in filter(None, self._grammar.directives) if own or of_file else ():
            comments = [pattern.sub(b"", each) for each in comments]
        return comments, own, of_file


def _found(pattern: re.Pattern[bytes] | None, text: bytes) -> Iterator[bytes]:
    for match in pattern.finditer(text) if pattern else ():
        yield b" ".join(re.findall(rb"\w+|\S", _LINE_MARK.sub(b" ", match[0])))


def shebang(source: bytes) -> tuple[bytes, ...]:
    """Rust's `#![no_std]` is none."""
    if not source.startswith(b"#!") or source.startswith(b"#!["):
        return ()
    return tuple(source[2:1000].partition(b"\n")[0].split())


def as_condition(header: list[bytes]) -> tuple[bytes, ...]:
    """Of a call that governs the routes in its block, as `Route::middleware("auth")->group(...)` does."""
    return tuple(token for token in header if token not in (OPEN, CLOSE, END))
