"""The plain data that parsing yields. Lines are 1-based; columns count code points from 0."""

import re
from typing import Literal, Protocol

from msgspec import Struct

from sidecar.syntax.ids import symbol_id

ChangeKind = Literal["added", "removed", "renamed", "moved", "signature", "body", "doc", "format"]

FINGERPRINT_VERSION = 2
"""The scheme of fingerprints, keys and statement digests. Those of different schemes cannot be compared.

Note files hold them, so a released scheme can still be computed, exactly: see `grammars/README.md`.
"""

FILE_KEY = ""
"""The key of a file's own node, which holds everything outside its symbols."""

OWN_OBJECT = "self"
"""The qualifier of a use whose receiver is the method's own, whatever the code calls that."""

DATA_KINDS = frozenset(("key", "block", "stage", "table", "view", "index", "trigger"))
"""Kinds of symbols in configuration and schemas. Code with the same name comes before them."""

WORD = re.compile(r"\w+")

LABELLED_KINDS = frozenset(("section", "suite", "test", "route", "group", "task", "handler"))
"""Symbols that are named by a heading or a string. No code can use that name."""


def mixed(one: str, other: str) -> str:
    """One hash from two, by exclusive or, so that mixing `other` in again takes it out."""
    return f"{int(one, 16) ^ int(other, 16):0{len(one)}x}" if other else one


class Fingerprint(Struct, frozen=True, gc=False):
    """Hashes that are the same on every machine. All but `layout` ignore formatting and the symbol's name."""

    signature: str
    body: str
    """A container's body leaves out its members."""
    doc: str
    layout: str
    context: str = ""
    """The conditions, access section and directives that govern it, if any. `signature` includes this."""
    order: str = ""
    """A character for each member whose position has meaning. `body` includes a hash of this."""

    @property
    def own_signature(self) -> str:
        """The signature without the context."""
        return mixed(self.signature, self.context)


class Symbol(Struct, frozen=True, gc=False):
    key: str
    """Unique in its file: `Session.verify`. Where names repeat: `parse(int)`, `size(setter)`, `app#2`."""
    name: str
    kind: str
    parent: str | None
    """The key of the enclosing symbol: `FILE_KEY` at the top level, None for the file's node."""
    line: int
    column: int
    """With `line`, where the name starts."""
    start_line: int
    """Includes decorators and the doc comment."""
    end_line: int
    fingerprint: Fingerprint
    tokens: str
    """One character per token, comments left out, for measuring similarity."""
    container: bool = False
    """Its members are symbols of their own: a file, class, `impl` or namespace."""
    broken: bool = False
    """It holds code that does not parse. An equal fingerprint still means that it is unchanged."""
    qualified: str = ""
    """The key without its suffix."""
    role: str = ""
    """What sets it apart from a namesake: `setter`, `declaration`, the trait that it implements."""
    parameters: str = ""
    """Its parameters' types, where the language has overloads."""
    condition: str = ""
    """A character for each token of the conditions around it, which tell it from a twin in another branch."""


class Outline(Struct, frozen=True):
    language: str | None
    symbols: dict[str, Symbol]
    """By key, in source order, the file's node first."""
    broken: tuple[tuple[int, int], ...] = ()
    """Line ranges that do not parse. A symbol that may hide in one is unknown, not removed."""
    skipped: str | None = None
    """Why a file that has a grammar was not parsed. It then has its own node alone."""
    unread: frozenset[str] = frozenset()
    """The words in code that does not parse."""
    whole: bool = False
    """It has a grammar, but is one node on purpose: large data, or generated. That is no fault."""
    unreadable: tuple[tuple[int, int], ...] = ()
    """Line ranges that leave nothing open, but that the grammar cannot read: compared token by token."""

    def may_hide(self, name: str) -> bool:
        """Whether a symbol of this name, though not listed, may be in the file: unknown, not removed."""
        if self.skipped is not None or self.whole:
            return True
        # Kotlin's `Companion` is written as a keyword.
        words = WORD.findall(name)
        return bool(self.unread) and all(word in self.unread or word.lower() in self.unread for word in words)

    def at_line(self, line: int) -> Symbol:
        """The innermost symbol at a line, or else the file's node."""
        found = self.symbols[FILE_KEY]
        for symbol in self.symbols.values():
            if symbol.start_line <= line <= symbol.end_line and (
                symbol.end_line - symbol.start_line <= found.end_line - found.start_line
                or found.key == FILE_KEY
            ):
                found = symbol
        return found


class Located(Struct, frozen=True, gc=False):
    path: str
    symbol: Symbol

    @property
    def id(self) -> str:
        return symbol_id(self.path, self.symbol.key)


class Pair(Struct, frozen=True, gc=False):
    """One symbol in two versions. `changes` is empty when only its key differs, as when it gains a suffix."""

    old: Located | None
    new: Located | None
    changes: tuple[ChangeKind, ...]


class Enclosure(Struct, frozen=True, gc=False, array_like=True):
    """A compound statement, as seen from a statement inside it."""

    line: int
    kind: str
    """Its keyword, and which of its branches this is: `if alternative`."""
    digest: str
    """Its header's. Empty if that lies outside the lines that were asked for."""


class Statement(Struct, frozen=True, gc=False):
    """An innermost statement, or the header of a compound one."""

    line: int
    end_line: int
    digest: str
    """Ignores formatting, comments and the enclosing symbol's name."""
    words: tuple[str, ...]
    """Its tokens without comments, strings by value: what a note's backticked names are looked up in."""
    enclosing: tuple[Enclosure, ...] = ()
    """From the outside in."""
    source: str = ""
    """Its lines, for showing it to people. A parser leaves this empty."""


class Reference(Struct, frozen=True, gc=False):
    """A use of a name."""

    name: str
    qualifier: str | None
    """What stands before the dot or `::`; None for a bare name, `?` for a receiver that is no plain name."""
    line: int
    column: int
    within: str
    """The key of the symbol that holds the use."""


class Import(Struct, frozen=True, gc=False):
    module: str
    """As written: `..auth.tokens`, `./tokens`, `crate::auth`, `net/http`."""
    name: str | None
    """What is taken from it; None for the module itself and `*` for everything."""
    alias: str
    """The name that it has in this file; empty if it has none."""


class Uses(Struct, frozen=True):
    references: tuple[Reference, ...] = ()
    """Local variables and parameters that shadow a name are left out."""
    imports: tuple[Import, ...] = ()
    package: str | None = None


class Parser(Protocol):
    """`text` is normalised (see `text/encoding.py`); `path` picks the language."""

    def in_scheme(self, scheme: int) -> "Parser":
        """A parser that reads code as the release with that fingerprint scheme did."""

    def outline(self, path: str, text: str) -> Outline: ...

    def statements(self, path: str, text: str, first_line: int, last_line: int) -> tuple[Statement, ...]:
        """Those that overlap the lines, in order. With no grammar, each line that is not blank is one."""

    def uses(self, path: str, text: str) -> Uses: ...
