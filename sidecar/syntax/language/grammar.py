"""A language's grammar, loaded, with its node kinds as numbers and its queries compiled on first use."""

import importlib
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache, cached_property

import tree_sitter
from tree_sitter import Query, QueryCursor

from sidecar.syntax.language.lexer import Lexer
from sidecar.syntax.language.settings import Data, Kinds, Language, LineStarts, language_named
from sidecar.syntax.model import FINGERPRINT_VERSION

# What the token walk does at a node. Plain numbers, because that loop is the hottest in the program.
IGNORE, COMMENT, CLOSER, GROUP, UNWRAP, STRING, NUMBER, ATOM, PROSE, BLOCK = range(1, 11)
INDENTED, TUPLE, UNORDERED, ANONYMOUS, KEEP, BARE, HOLE, INLINE, LEXED, LISTING = range(11, 21)
LEADING, MARKUP, TEMPLATE, SPACER, VALUE, WORDS = range(21, 27)

_DEEPEST_MATCH = 300
"""A query's time grows with the square of the tree's depth."""


class LinePatterns:
    """A language's `[lines]`, together with the punctuation that languages share."""

    def __init__(self, starts: LineStarts) -> None:
        closing, leading = _any_of(starts.closing), _any_of(starts.leading)
        continuing = rb"[{})\]]|\w+:\s*$|%b|%b" % (closing, _any_of(starts.continuing))
        self.closes = re.compile(rb"\s*+(?:[})\]]|%b)" % closing)
        self.continues = re.compile(rb"\s*+(?:%b)" % continuing)
        self.wraps = re.compile(rb"\s*+(?:/\*+\s*$|%b)" % _any_of(starts.wrapping))
        self.leads = re.compile(rb"\s*+(?!%b)(?:[@*\[#]|/[/*]|%b)" % (_any_of(starts.directives), leading))
        self.top_level_gap = re.compile(rb"\n\n(?=\S)(?!%b)" % continuing)
        # A word in capitals is a macro, which needs no semicolon.
        self.unfinished = re.compile(
            rb"(?![A-Z_][A-Z_0-9]+\b|%b)\w[^\n{;/]*+(?<![,(])\n(?:[ \t]*\n)+([ \t]*)" % leading
        )


def _any_of(patterns: tuple[str, ...]) -> bytes:
    """Matches one of them, but not the mere start of a longer word."""
    return rb"(?:%b)(?!(?<=\w)\w)" % ("|".join(patterns).encode() or b"(?!)")


class DataKinds:
    """A language's `[data]`, with its node kinds as numbers."""

    def __init__(self, data: Data, kinds: Callable[[Kinds], frozenset[int]]) -> None:
        self.pairs, self.scalars = kinds(data.pairs), kinds(data.scalars)
        self.mappings, self.sequences = kinds(data.mappings), kinds(data.sequences)
        self.repeated_tables, self.documents = kinds(data.repeated_tables), kinds(data.documents)
        self.tables = kinds(data.tables) | self.repeated_tables
        self.wrappers = kinds(data.wrappers) | self.documents
        self.keyed = self.pairs | self.tables
        self.all = self.keyed | self.scalars | self.mappings | self.sequences | self.wrappers
        self.not_a_string = re.compile(data.not_a_string.encode())
        self.folds_strings = data.folds_strings


class Grammar:
    def __init__(self, language: Language) -> None:
        self.language = language
        self.parsed = tree_sitter.Language(
            getattr(importlib.import_module(language.module), language.function)()
        )
        self._named: dict[str, list[int]] = {}
        self._punctuation: dict[str, list[int]] = {}
        for number in range(self.parsed.node_kind_count):
            table = self._named if self.parsed.node_kind_is_named(number) else self._punctuation
            table.setdefault(self.parsed.node_kind_for_id(number) or "", []).append(number)

        nodes = language.nodes
        self.comments = self.kinds(nodes.comments)
        self.attributes = self.kinds(nodes.attributes)
        self.attribute_text = re.compile(nodes.attribute_text.encode())
        self.words = re.compile(language.words.pattern.encode())
        self.trailers = self.kinds(nodes.trailers)
        self.ignored = self.kinds(nodes.ignored)
        self.envelopes = self.kinds(nodes.envelopes)
        self.transparent = self.kinds(nodes.transparent)
        self.headings = self.kinds(nodes.headings)
        self.blocks = self.kinds(nodes.blocks)
        self.statements = self.kinds(nodes.statements)
        self.sorted = self.kinds(nodes.sorted)
        self.prose = self.kinds(nodes.prose)
        self.joined = self.kinds(language.strings.joined)
        self.holes = self.kinds(language.strings.holes)
        self.separators = self._marks(",", ";")
        self.parentheses = self._marks("(", ")")
        self.brackets = self._marks("(", ")", "{", "}")
        self.selves = frozenset(name.encode() for name in language.selves)
        self.patches, self.constant_patches = (
            [
                (re.compile(each.pattern.encode()), each.fill.encode())
                for each in language.patches
                if each.always == always
            ]
            for always in (False, True)
        )
        self.rewrites = [
            (re.compile(each.pattern.encode(), re.M), each.to.encode()) for each in language.rewrites
        ]
        self.disguises = [re.compile(pattern.encode(), re.M) for pattern in language.macros]
        self.data = DataKinds(language.data, self.kinds)
        self.factories, self.objects = self.kinds(nodes.factories), self.kinds(nodes.objects)
        self.call_blocks = self.kinds(language.call_blocks.kinds if language.scheme > 1 else ())
        self.before_call_block = re.compile(language.call_blocks.after.encode(), re.S)
        self.routes_in_function = self._since_scheme_2(language.routes_in_function)
        self.directives = (
            self._since_scheme_2(*language.directives),
            self._since_scheme_2(*language.file_directives),
        )
        self.actions = self._actions()
        self.lines = LinePatterns(language.lines)

    def kinds(self, patterns: Kinds) -> frozenset[int]:
        found: list[int] = []
        for pattern in patterns:
            names = [n for n in self._named if fnmatchcase(n, pattern)] if "*" in pattern else [pattern]
            for name in names:
                found += self._named.get(name, ())
        return frozenset(found)

    def _since_scheme_2(self, *patterns: str) -> re.Pattern[bytes] | None:
        source = "|".join(patterns).encode()
        return re.compile(source, re.M) if source and self.language.scheme > 1 else None

    def _marks(self, *marks: str) -> frozenset[int]:
        return frozenset(number for mark in marks for number in self._punctuation.get(mark, ()))

    def _actions(self) -> dict[int, int]:
        nodes, nothing = self.language.nodes, frozenset[int]()
        optional = self.language.optional_semicolons
        groups, parentheses = self.kinds(nodes.groups), self.kinds(nodes.parentheses)
        blocks = self.blocks if optional else nothing
        rules = (
            (self._marks(")", "]", "}", ">"), CLOSER),
            (self._marks(";") if optional else nothing, IGNORE),
            (self._marks("\n"), IGNORE),
            (groups, GROUP),
            (parentheses, UNWRAP),
            (groups & parentheses, TUPLE),
            (blocks, BLOCK),
            (blocks & groups, INDENTED),
            (self.kinds(nodes.unordered), UNORDERED),
            (self.kinds(nodes.anonymous), ANONYMOUS),
            (self.kinds(self.language.strings.kinds) | self.joined, STRING),
            (self.kinds(nodes.numbers), NUMBER),
            (self.kinds(nodes.atoms), ATOM),
            (self.kinds(nodes.prose), PROSE),
            (self.kinds(nodes.markup), MARKUP),
            (self.kinds(nodes.templates), TEMPLATE),
            (self.kinds(nodes.lexed), LEXED),
            (self.kinds(nodes.listings), LISTING),
            (self.data.all, VALUE),
            (self.kinds(self.language.words.kinds), WORDS),
            (self.ignored, IGNORE),
            (self.comments, COMMENT),
        )
        return {number: action for numbers, action in rules for number in numbers}

    @cached_property
    def lexer(self) -> Lexer:
        return Lexer(self.language.lexing)

    @cached_property
    def symbols(self) -> Query:
        return Query(self.parsed, self.language.query("symbols"))

    @cached_property
    def layout(self) -> Query | None:
        source = self.language.query("layout")
        return Query(self.parsed, source) if source else None

    @cached_property
    def context(self) -> Query | None:
        source = self.language.query("context") if self.language.scheme > 1 else ""
        return Query(self.parsed, source) if source else None

    @cached_property
    def calls(self) -> Query | None:
        source = self.language.query("calls") if self.language.scheme > 1 else ""
        return Query(self.parsed, source) if source else None

    @cached_property
    def uses(self) -> Query | None:
        source = self.language.query("uses")
        return Query(self.parsed, source) if source else None


def cursor_for(query: Query) -> QueryCursor:
    cursor = QueryCursor(query)
    cursor.set_max_start_depth(_DEEPEST_MATCH)
    return cursor


@cache
def load(name: str, scheme: int = FINGERPRINT_VERSION) -> Grammar:
    return Grammar(language_named(name, scheme))
