"""A syntax tree to nested entries with fingerprints. Code that was seen before is not walked again."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Node

from sidecar.syntax.fingerprint.hashes import (
    CLOSE,
    NOTHING,
    OPEN,
    OWN_NAME,
    TEXT,
    digest,
    doc_digest,
    letters,
)
from sidecar.syntax.fingerprint.literals import is_whole, lexemes
from sidecar.syntax.fingerprint.tokens import Tokens, layout_rules, tokenise, without_own_name
from sidecar.syntax.language.grammar import HOLE, IGNORE, Grammar
from sidecar.syntax.model import Fingerprint
from sidecar.syntax.outline.attached_comments import last_row, units
from sidecar.syntax.outline.definitions import Definition, DefinitionFinder, names, parameter_types, role_of
from sidecar.syntax.outline.keys import Entry
from sidecar.syntax.parse.indentation import starts_unfinished

_DEEPEST_CONTAINER = 40  # past it, a container is one symbol with all that it holds
_FARTHEST_CACHED_COLUMN = 200
_MEMO_BYTES = 4 * 1024 * 1024
_MEMO_ENTRY_BYTES = 200
_VALUES = ("variable", "constant", "field")
_FORMS = {"constant": b"constant"}  # some languages say so outside the definition
_AS_MEMBER = {"function": "method", "variable": "field"}

_Place = Literal["module", "type", "code"]
"""In `code`, nothing is a symbol. It is read in pieces all the same, so that an edit costs one piece."""


class _Piece(Struct, frozen=True, gc=False):
    """One child of a container with its comments: its symbols, and what it adds to the container."""

    entries: tuple[tuple[int, Entry], ...]
    """Each with its row, counted from the piece's first."""
    code: bytes = b""
    comments: tuple[bytes, ...] = ()
    layout: bytes = b""
    tokens: str = ""
    broken: bool = False
    sorted: bool = False


class _Contents:
    """The sum of a container's pieces."""

    __slots__ = ("broken", "code", "comments", "entries", "layout", "tokens")

    def __init__(self) -> None:
        self.entries: list[tuple[int, Entry]] = []
        self.code: list[bytes] = []
        self.comments: list[bytes] = []
        self.layout: list[bytes] = []
        self.tokens: list[str] = []
        self.broken = False


class Outliner:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._finder = DefinitionFinder(grammar)
        self._source = b""
        # Two generations: what was not used while the newer one filled up is forgotten.
        self._memo: dict[tuple[bytes, int, int, _Place], _Piece] = {}
        self._older: dict[tuple[bytes, int, int, _Place], _Piece] = {}
        self._memo_bytes = 0

    def read(self, root: Node, source: bytes) -> Entry:
        """The file's own entry."""
        if self._memo_bytes > _MEMO_BYTES:
            self._older, self._memo, self._memo_bytes = self._memo, {}, 0
        self._source = source
        held = self._contents([root] if root.is_error else root.children, 0, "module", 0)
        doc = doc_digest(held.comments, self._grammar.language)
        fingerprint = Fingerprint(NOTHING, digest(held.code), doc, digest(held.layout))
        tokens, members = "".join(held.tokens), tuple(held.entries)
        return Entry("", "", "file", 0, 0, 0, fingerprint, tokens, members, True, held.broken)

    def _contents(self, nodes: list[Node], first_row: int, place: _Place, depth: int) -> _Contents:
        held = _Contents()
        source, memo, entries = self._source, self._memo, held.entries
        run = 0
        for unit, node in units(nodes, source, self._grammar):
            row, column = unit[0].start_point
            # The tree of code with an error depends on the text around it, so its own text is no key.
            is_cacheable = column < _FARTHEST_CACHED_COLUMN and not (node.has_error or unit[0].has_error)
            raw = source[unit[0].start_byte - column : unit[-1].end_byte] if is_cacheable else b""
            key = (raw, node.kind_id, node.descendant_count, place)
            piece = memo.get(key)
            if piece is None:
                piece = self._older.get(key) or self._piece(unit, node, place, depth)
                if raw:
                    memo[key] = piece
                    self._memo_bytes += len(raw) + _MEMO_ENTRY_BYTES
            row -= first_row
            for offset, entry in piece.entries:
                entries.append((row + offset, entry))
            if piece.layout:
                held.layout.append(piece.layout)
                held.broken |= piece.broken
                if piece.comments:
                    held.comments += piece.comments
                if piece.code:
                    held.code.append(piece.code)
                    held.tokens.append(piece.tokens)
                    run = run + 1 if piece.sorted else 0
                    if run > 1:
                        held.code[-run:] = sorted(held.code[-run:])
        return held

    def _piece(self, unit: list[Node], node: Node, place: _Place, depth: int) -> _Piece:
        grammar, source = self._grammar, self._source
        definitions = self._finder.at(node) if node.is_named else []
        if place == "code":
            definitions = [each for each in definitions if each.kind == "through"]
        entries = tuple(self._entries(unit, node, definitions, place, depth)) if definitions else ()
        if entries and entries[0][1].kind == "through":
            return _without_wrapper(entries[0][1])
        if entries:
            return _Piece(entries)
        if node.kind_id in grammar.transparent and depth < _DEEPEST_CONTAINER:
            at = unit.index(node)
            inside = unit[:at] + node.children + unit[at + 1 :]
            held = self._contents(inside, unit[0].start_point[0], place, depth + 1)
            code = digest((OPEN, *held.code, CLOSE)).encode() if held.code else b""
            comments, layout = tuple(held.comments), digest(held.layout).encode()
            return _Piece(tuple(held.entries), code, comments, layout, "".join(held.tokens), held.broken)
        rules = layout_rules(grammar, node) if node.child_count else {}
        tokens = tokenise(unit, source, grammar, rules)
        return _Piece(
            tuple(self._anonymous(tokens.anonymous, unit[0], unit[-1], depth)),
            digest(tokens.code).encode() if tokens.code else b"",
            tuple(self._texts(tokens.comments)),
            digest([source[unit[0].start_byte : unit[-1].end_byte]]).encode(),
            letters(tokens.code),
            self._is_broken(node),
            node.kind_id in grammar.sorted,
        )

    def _entries(
        self, unit: list[Node], node: Node, definitions: list[Definition], place: _Place, depth: int
    ) -> Iterator[tuple[int, Entry]]:
        grammar, source = self._grammar, self._source
        lists = {}
        if depth < _DEEPEST_CONTAINER:
            for index, definition in enumerate(definitions):
                if (members := definition.one("members")) is not None:
                    children = self._members(members)
                    inner = self._inside(definition, place)
                    held = self._contents(children, unit[0].start_point[0], inner, depth + 1)
                    # An object literal without methods is a plain value.
                    if held.entries or definition.kind not in _VALUES:
                        lists[index] = (members, children, held)
        if not lists and definitions[0].settings.get("only"):
            return
        for trailer in unit:
            if trailer.kind_id in grammar.trailers:
                definitions[-1].captures.setdefault("body", []).append(trailer)
        alone = len(definitions) == 1 and lists
        rules = layout_rules(grammar, node, (node.start_byte, lists[0][0].start_byte + 1) if alone else None)
        for members, children, _ in lists.values():
            rules[members.id] = HOLE
            rules.update(
                (child.id, IGNORE) for child in children[:64] if child.start_byte < members.start_byte
            )
        watched = {found.id for each in definitions for nodes in each.captures.values() for found in nodes}
        tokens = tokenise(unit, source, grammar, rules, watched)
        parts = [part for each in definitions if (part := each.one("part")) is not None]
        for index, definition in enumerate(definitions):
            yield self._entry(unit, node, definition, tokens, parts, lists.get(index), place, depth)

    def _inside(self, definition: Definition, place: _Place) -> _Place:
        """Where a container's members stand. The functions of a Ruby module are methods."""
        if definition.kind == "through":
            return "code" if "unlisted" in definition.settings else place
        is_module = definition.kind == "module" and not self._grammar.language.implicit_self
        return "module" if is_module or definition.kind == "namespace" else "type"

    def _members(self, members: Node) -> list[Node]:
        """Without the list's braces, and with the comments that a grammar puts before an indented block."""
        children = [child for child in members.children if child.kind_id not in self._grammar.brackets]
        if members.child_count and members.child(0).is_named:
            before = []
            sibling = members.prev_sibling
            while sibling is not None and sibling.kind_id in self._grammar.comments:
                before.append(sibling)
                sibling = sibling.prev_sibling
            return before[::-1] + children
        return children

    def _entry(
        self,
        unit: list[Node],
        node: Node,
        definition: Definition,
        tokens: Tokens,
        parts: list[Node],
        listed: tuple[Node, list[Node], _Contents] | None,
        place: _Place,
        depth: int,
    ) -> tuple[int, Entry]:
        source = self._source
        name, path = names(definition, source)
        kind = _AS_MEMBER.get(definition.kind, definition.kind) if place == "type" else definition.kind
        if kind == "function" and path != name:
            kind = "method"
        elif kind == "variable" and name.isupper():
            kind = "constant"
        first, last, comments = unit[0], unit[-1], tokens.comments
        part = definition.one("part") if len(parts) > 1 else None
        if part is not None:
            # One of several that a statement declares: it has the shared start, and none of the others.
            first, last = first if part == parts[0] else part, last if part == parts[-1] else part
            comments = [each for each in comments if first.start_byte <= each.start_byte < last.end_byte]
        signature, body = self._split(definition, tokens, parts[0] if part else None, name, path, kind)
        unparsed = definition.one("body") if self._grammar.disguises and not listed else None
        if unparsed is not None and unparsed.has_error:
            # How a grammar reads past an error depends on the text around it, and a fingerprint must not.
            body = [OWN_NAME if each == name.encode() else each for each in lexemes(self._text(unparsed))]
        docs = self._texts(comments)
        origin, row = unit[0].start_point[0], first.start_point[0]
        if listed:
            members, children, held = listed
            head_end = min(members.start_byte, children[0].start_byte) if children else members.start_byte
            layout = [source[first.start_byte : head_end].rstrip(), *held.layout]
            similar = letters(signature + body) + "".join(held.tokens)
            body, docs = [*filter(None, body), *held.code], docs + held.comments
            entries = [(offset + origin - row, entry) for offset, entry in held.entries]
            broken = held.broken or (node.has_error and self._is_broken_around(node, members))
        else:
            layout, similar = [source[first.start_byte : last.end_byte]], letters(signature + body)
            entries = self._anonymous(tokens.anonymous, first, last, depth) if tokens.anonymous else []
            broken = self._is_broken(node)
        if definition.name is not None and not broken:
            broken = starts_unfinished(source, node, definition.name, self._grammar.lines)
        name_row, column = self._position(definition.name or node, name)
        return row - origin, Entry(
            name,
            path,
            kind,
            name_row - row,
            column,
            self._end_row(last) - row,
            Fingerprint(
                digest([_FORMS.get(definition.kind, b""), *signature]),
                digest(body),
                doc_digest(docs, self._grammar.language),
                digest(layout),
            ),
            similar,
            tuple(entries),
            listed is not None,
            broken,
            role_of(definition, source),
            parameter_types(definition, source),
        )

    def _split(
        self, definition: Definition, tokens: Tokens, first_part: Node | None, name: str, path: str, kind: str
    ) -> tuple[list[bytes], list[bytes]]:
        """The tokens of the signature and of the body, without the symbol's name."""
        code, spans, language = tokens.code, tokens.spans, self._grammar.language
        start, end, signature, body = 0, len(code), [], []
        if first_part is not None:
            signature = code[: spans.get(first_part.id, (0, 0))[0]]
            start, end = spans.get(definition.captures["part"][0].id, (0, 0))
        cuts = [(spans[each.id], True) for each in definition.captures.get("body", ()) if each.id in spans]
        if not cuts and (members := definition.one("members")) is not None and members.id in spans:
            cuts.append((spans[members.id], True))
        cuts += [
            (spans[each.id], False)
            for each in (definition.name, definition.one("scope"))
            if each and each.id in spans
        ]
        own_words = {*path.encode().split(b"."), TEXT + name.encode()}
        for (cut_start, cut_end), is_body in sorted(cuts):
            if cut_start >= start:
                signature += code[start:cut_start]
                if is_body:
                    body += code[cut_start:cut_end]
                else:
                    signature += [
                        OWN_NAME if token in own_words else token for token in code[cut_start:cut_end]
                    ]
                start = cut_end
        signature += code[start:end]
        # Grouping and terminators around the body say nothing about the signature.
        while signature and signature[-1] in (b";", b",", b"=", CLOSE):
            signature.pop()

        own = name.encode()
        if own in body or own in signature:
            selves = self._grammar.selves | {self._text(each) for each in definition.captures.get("self", ())}
            bare = kind not in ("method", "field") or language.implicit_self
            called = kind in ("function", "method")
            only_calls = called and (language.implicit_self or own in signature)
            body = without_own_name(body, own, selves, bare=bare, only_calls=only_calls)
            if not called:
                signature = without_own_name(signature, own, selves, bare=bare, only_calls=False)
        return signature, body

    def _anonymous(self, lists: list[Node], first: Node, last: Node, depth: int) -> list[tuple[int, Entry]]:
        """The methods of classes that are written inside a function."""
        entries: list[tuple[int, Entry]] = []
        done = first.start_byte
        for members in lists:
            if done <= members.start_byte < last.end_byte and depth < _DEEPEST_CONTAINER:
                done = members.end_byte
                held = self._contents(self._members(members), first.start_point[0], "type", depth + 8)
                entries += [each for each in held.entries if each[1].kind == "method"]
        return entries

    def _position(self, node: Node, name: str) -> tuple[int, int]:
        row, column = node.start_point
        start = node.start_byte
        if node.child_count and node.end_point[0] == row:
            inside = max(0, self._source.rfind(name.encode(), start, node.end_byte) - start)
            start, column = start + inside, column + inside
        before = self._source[start - column : start]
        return row, column if before.isascii() else len(before.decode("utf-8", "replace"))

    def _end_row(self, node: Node) -> int:
        """Code without semicolons puts one before the next statement, where it is needed."""
        start, end = node.byte_range
        if self._source[end - node.end_point[1] : end].lstrip() == b";":
            return node.start_point[0] + self._source[start : end - 1].rstrip().count(b"\n")
        return last_row(node)

    def _is_broken(self, node: Node) -> bool:
        return node.has_error and not (self._grammar.language.macros and is_whole(self._text(node)))

    def _is_broken_around(self, node: Node, members: Node) -> bool:
        """Whether a container has an error outside its members."""
        if self._grammar.language.macros:
            return self._is_broken(node)
        if members.child_count and members.child(members.child_count - 1).is_missing:
            return True
        while node != members:
            inner = node.child_with_descendant(members) or members
            if any(child.has_error and child != inner for child in node.children):
                return True
            node = inner
        return False

    def _text(self, node: Node) -> bytes:
        return self._source[node.start_byte : node.end_byte]

    def _texts(self, nodes: list[Node]) -> list[bytes]:
        return [self._source[node.start_byte : node.end_byte] for node in nodes]


def _without_wrapper(wrapper: Entry) -> _Piece:
    """Its members stand in the enclosing container, which gets the rest of its code too."""
    hashes = wrapper.fingerprint
    code, comments = (
        (hashes.signature + hashes.body).encode(),
        () if hashes.doc == NOTHING else (hashes.doc.encode(),),
    )
    members = tuple((row, replace(each, role=each.role or wrapper.role)) for row, each in wrapper.members)
    return _Piece(members, code, comments, hashes.layout.encode(), wrapper.tokens, wrapper.broken)
