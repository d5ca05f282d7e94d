"""Anchored code as the freshness rules see it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from msgspec.structs import replace

from sidecar.memory.freshness.evidence import Block, HashedStatement, hash_statement, short_hash
from sidecar.syntax.model import FILE_KEY, FINGERPRINT_VERSION, Import, Outline, Parser, Statement, Symbol

VALUE_KINDS = ("variable", "constant", "field", "property")
FUNCTION_KINDS = ("function", "method", "test")
_MOST_SEPARATE_READS = 6
"""With more stretches of lines to read, one call to the parser for all of them is faster."""
_LONGEST_SOURCE = 2000

Memo = dict[tuple[str, str], tuple[HashedStatement, ...]]
"""Statements by a symbol's name and own text. Their lines are those of the text that was read first."""


@dataclass(frozen=True)
class AnchoredCode:
    """A symbol, file or folder."""

    name: str
    signature: str
    body: str
    inside: str
    """A hash of its members. See `inside_hash`."""
    holds_members: bool
    """It is a class, file or folder, in which a change is no more than a drift."""
    is_broken: bool
    blocks: Callable[[], Sequence[Block]]
    text: Callable[[], str] = str
    members: Callable[[], Sequence[str]] = tuple
    """Their qualified names, in order."""
    statements: Callable[[], Sequence[Statement]] = tuple
    is_value: bool = False
    holds_routes: bool = False
    """It is a function whose routes or subtests are symbols of their own. They are its code all the same."""
    scheme: int = FINGERPRINT_VERSION
    earlier: "Callable[[int], AnchoredCode | None]" = lambda _: None

    def in_scheme(self, scheme: int) -> "AnchoredCode | None":
        """As the release with that scheme saw it. None if it did not see it, or is a later one."""
        return self if scheme == self.scheme else self.earlier(scheme) if 0 < scheme < self.scheme else None

    @property
    def state(self) -> tuple[str, str, str]:
        return self.signature, self.body, self.inside


def is_value(symbol: Symbol) -> bool:
    """In C, a constant is a macro."""
    return symbol.kind in VALUE_KINDS or (symbol.kind == "macro" and symbol.name.isupper())


def inside_hash(members: Iterable[tuple[str, str]]) -> str:
    """From each member's name and content: a hash of the contents, of the names, and of both."""
    pairs = sorted(members)
    if not pairs:
        return ""
    contents = short_hash(*sorted(content for _, content in pairs))
    return contents + short_hash(*(n for n, _ in pairs))[:4] + short_hash(*(c for _, c in pairs))[:4]


def same_inside(was: str, now: str) -> bool:
    """Members may be renamed, but not swap their contents: equal names need equal contents, name by name."""
    return was == now or (was[:-8] == now[:-8] and was[-8:-4] != now[-8:-4])


def as_member(symbol: Symbol, holder: str, scheme: int) -> tuple[str, str]:
    """Its name and content, for `inside_hash`. `holder` is the qualified name of what it is a member of."""
    content = symbol.fingerprint.signature + symbol.fingerprint.body
    if scheme == 1:
        return symbol.name, content
    # `dev.debug` and `prod.debug` may swap their values. And `readonly: true` is not `privileged: true`.
    name = symbol.qualified.removeprefix(holder) or symbol.name
    return name, content + name if symbol.kind == "key" else content


class ParsedFile:
    """One text of one file. Threads may share it: a cached value is stored only once it is complete."""

    def __init__(
        self,
        path: str,
        text: str,
        parser: Parser,
        earlier: Memo | None = None,
        scheme: int = FINGERPRINT_VERSION,
    ) -> None:
        self.scheme = scheme
        self._in_scheme: dict[int, ParsedFile] = {}
        self._imports: tuple[Import, ...] | None = None
        self.path = path
        self.text = text
        self.outline: Outline = parser.outline(path, text)
        self.memo: Memo = {}
        # Beside an error, equal text can be parsed in another way.
        self._earlier = {} if earlier is None or self.outline.broken else earlier
        self._parser = parser
        self._insides: dict[str, tuple[str, bool]] = {}
        self._blocks: dict[str, list[Block]] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _members(self) -> dict[str | None, list[Symbol]]:
        members: dict[str | None, list[Symbol]] = {}
        for symbol in self.outline.symbols.values():
            members.setdefault(symbol.parent, []).append(symbol)
        return members

    @cached_property
    def _by_name(self) -> dict[str, list[Symbol]]:
        by_name: dict[str, list[Symbol]] = {}
        for symbol in self.outline.symbols.values():
            by_name.setdefault(symbol.name, []).append(symbol)
        return by_name

    def named(self, name: str) -> list[Symbol]:
        """A value may be written with a sigil that its name lacks: `@limit`, `$limit`."""
        bare = self._by_name.get(name.lstrip("@$"), ())
        return self._by_name.get(name) or [each for each in bare if each.kind in VALUE_KINDS]

    @property
    def imports(self) -> tuple[Import, ...]:
        if self._imports is None:
            self._imports = self._parser.uses(self.path, self.text).imports
        return self._imports

    def statements(self, first_line: int, last_line: int) -> tuple[Statement, ...]:
        return self._parser.statements(self.path, self.text, first_line, last_line)

    def _statements_of(self, symbol: Symbol) -> list[Statement]:
        """In order, and after them the conditions around it, of which a note may speak too."""
        found = self.statements(symbol.start_line, symbol.end_line)
        own = [each for each in found if each.line >= symbol.start_line]
        return list(map(self._with_source, own + self._around(symbol, own)))

    def _around(self, symbol: Symbol, own: Sequence[Statement]) -> list[Statement]:
        parent = self.outline.symbols.get(symbol.parent or FILE_KEY)
        first = parent.line + 1 if parent and parent.key else 1
        lines = (
            [each.line for each in own[0].enclosing if first <= each.line < symbol.start_line] if own else []
        )
        return [each for line in lines for each in self.statements(line, line)[:1]]

    def _with_source(self, statement: Statement) -> Statement:
        source = "\n".join(self.lines[statement.line - 1 : statement.end_line]).strip()
        return replace(statement, source=source) if len(source) <= _LONGEST_SOURCE else statement

    def source_in_context(self, symbol: Symbol) -> str:
        """After the lines of the conditions around it."""
        around = self._around(symbol, self.statements(symbol.start_line, symbol.end_line)[-1:])
        lines = (line for each in around for line in self.lines[each.line - 1 : each.end_line])
        return "\n".join((*lines, self.source(symbol)))

    def in_scheme(self, scheme: int) -> "ParsedFile":
        if scheme != self.scheme and scheme not in self._in_scheme:
            self._in_scheme[scheme] = ParsedFile(
                self.path, self.text, self._parser.in_scheme(scheme), None, scheme
            )
        return self._in_scheme.get(scheme, self)

    def counterpart(self, symbol: Symbol) -> Symbol | None:
        """This file's symbol for one that another scheme finds in the same text. Its key may differ."""
        same_name = [each for each in self.named(symbol.name) if each.line == symbol.line]
        same_key = self.outline.symbols.get(symbol.key)
        return same_name[0] if same_name and same_key not in same_name and symbol.key else same_key

    def _as_in_scheme(self, symbol: Symbol, scheme: int) -> AnchoredCode | None:
        file = self.in_scheme(scheme)
        then = file.counterpart(symbol)
        return file.anchored(then) if then else None

    def source(self, symbol: Symbol) -> str:
        return "\n".join(self.lines[symbol.start_line - 1 : symbol.end_line])

    def family(self, symbol: Symbol) -> list[Symbol]:
        """It and all that it holds, the outer ones first."""
        family = [symbol]
        for each in family:
            family += self._members.get(each.key, ())
        return family

    def anchored(self, symbol: Symbol) -> AnchoredCode:
        """The result is not cached: it refers to this object, and the cycle would keep both in memory."""
        if symbol.key not in self._insides:
            family, holder = self.family(symbol), f"{symbol.qualified}." if symbol.key else ""
            inside = inside_hash(as_member(each, holder, self.scheme) for each in family[1:])
            self._insides[symbol.key] = (inside, self._is_broken(family))
        inside, is_broken = self._insides[symbol.key]
        return AnchoredCode(
            name=symbol.qualified,
            signature=symbol.fingerprint.signature,
            body=symbol.fingerprint.body,
            inside=inside,
            holds_members=symbol.container and symbol.kind not in (*VALUE_KINDS, *FUNCTION_KINDS),
            is_broken=is_broken,
            blocks=lambda: self.blocks(symbol),
            text=lambda: self.source(symbol),
            members=lambda: [each.qualified for each in self.family(symbol)[1:]],
            statements=lambda: self._statements_of(symbol),
            is_value=symbol.kind in VALUE_KINDS and self.scheme > 1,
            holds_routes=symbol.container and symbol.kind in FUNCTION_KINDS,
            scheme=self.scheme,
            earlier=lambda scheme: self._as_in_scheme(symbol, scheme),
        )

    def _is_broken(self, family: list[Symbol]) -> bool:
        outline, symbol = self.outline, family[0]
        if outline.skipped or any(each.broken for each in family):
            return True
        return symbol.container and any(
            symbol.key == FILE_KEY or (first <= symbol.end_line + 1 and symbol.start_line <= last)
            for first, last in outline.broken
        )

    def blocks(self, symbol: Symbol) -> list[Block]:
        if symbol.key not in self._blocks:
            self._blocks[symbol.key] = self._read_blocks(self.family(symbol))
        return self._blocks[symbol.key]

    def _read_blocks(self, family: list[Symbol]) -> list[Block]:
        """While a person types, only the member that changed is read again."""
        first = family[0].start_line
        owners = [0] * (family[0].end_line - first + 1)
        for index, member in enumerate(family):
            start, end = max(member.start_line - first, 0), min(member.end_line - first + 1, len(owners))
            owners[start:end] = [index] * (end - start)
        stretches: list[list[tuple[int, int]]] = [[] for _ in family]
        texts = [""] * len(family)
        line = first
        for index, same in groupby(owners):
            end = line + len(list(same))
            if (text := "\n".join(self.lines[line - 1 : end - 1])).strip():
                stretches[index].append((line, end - 1))
                texts[index] += text + "\n"
            line = end
        keys = [(member.name if index else "", texts[index]) for index, member in enumerate(family)]
        known = {index: self._earlier[key] for index, key in enumerate(keys) if key in self._earlier}
        unread = [each for index in range(len(family)) if index not in known for each in stretches[index]]
        if len(unread) > _MOST_SEPARATE_READS:
            unread = [(min(unread)[0], max(unread)[1])]
        statements: dict[int, list[HashedStatement]] = {}
        by_spelling = self.outline.language is None and self.scheme == 1
        for start, end in unread:
            for statement in self._parser.statements(self.path, self.text, start, end):
                if start <= statement.line <= end or start == first:
                    index = owners[max(statement.line - first, 0)]
                    own_line = family[index].line if family[index].key else 0
                    hashed = hash_statement(statement, keys[index][0], own_line, by_spelling=by_spelling)
                    statements.setdefault(index, []).append(hashed)
        read = [known.get(index) or tuple(statements.get(index, ())) for index in range(len(family))]
        if not self.outline.broken:
            self.memo.update(zip(keys, read, strict=True))
        paths: dict[str | None, tuple[str, ...]] = {}
        blocks = [Block(read[0])]
        for member, own in zip(family[1:], read[1:], strict=True):
            paths[member.key] = (*paths.get(member.parent, ()), member.name)
            is_whole = self.scheme > 1 and member.key not in self._members
            blocks.append(Block(own, paths[member.key], member.qualified if is_whole else ""))
        return blocks
