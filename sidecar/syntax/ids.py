"""Symbol ids, and the only code that takes one apart.

    src/auth.py::Session.verify(str)
    `---------'  `------------'`---'
       path        qualified   suffix     (the last two are the key)

A file's id is its path. In a note's anchor, a folder's id ends with a slash and the root's is `./`.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple, Protocol

ROOT_FOLDER = "./"

_SUFFIX = re.compile(r"(?<=\S)(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|#\d+)+$")
_SCOPED = re.compile(r"(.*)(?!(?<=\d)\.\d)\.(.*)", re.S)  # at the last dot that is not within a number
_DECORATION = re.compile(r"\(.*\)|\[[^\]]*\]|<[^>]*>|[#@][^.]*")


class Named(Protocol):
    """As much of a symbol as says where it stands."""

    @property
    def name(self) -> str: ...
    @property
    def qualified(self) -> str: ...
    @property
    def parent(self) -> str | None: ...


class SymbolId(NamedTuple):
    path: str
    key: str = ""

    @classmethod
    def parse(cls, text: str) -> "SymbolId":
        path, _, key = text.partition("::")
        return cls(path, key)

    def __str__(self) -> str:
        return symbol_id(self.path, self.key)

    @property
    def is_folder(self) -> bool:
        return not self.key and self.path.endswith("/")

    @property
    def qualified(self) -> str:
        """The key without what tells namesakes apart: `parse(int)` and `parse#2` give `parse`."""
        return _SUFFIX.sub("", self.key, count=1)

    @property
    def is_numbered(self) -> bool:
        """Only its order tells it from a namesake, so the id passes to another when one is put before it."""
        return re.search(r"(?<=\S)#\d+$", self.key) is not None

    @property
    def name(self) -> str:
        """A guess from the id alone, for a symbol that is in no outline at hand."""
        scoped = _SCOPED.match(self.qualified)
        return scoped[2] if scoped else self.qualified

    @property
    def word(self) -> str:
        """The last word of `name`, which is sure to stand in the text that defines the symbol."""
        return next(reversed(re.findall(r"\w+", self.name)), self.key)

    @property
    def words(self) -> list[str]:
        """`Session` and `verify` for `Session.verify(str)`."""
        return re.findall(r"\w+", self.qualified)

    @property
    def stem(self) -> str:
        """The key up to its first `(` or `#`. Hashes in note files depend on exactly this."""
        return re.split(r"[(#]", self.key, maxsplit=1)[0]

    @property
    def owner(self) -> "SymbolId":
        """What its name is qualified by, as a guess from the id alone: a method's class, or else the file."""
        scoped = _SCOPED.match(self.qualified)
        return SymbolId(self.path, scoped[1] if scoped else "")

    def parents(self, symbols: Mapping[str, Named]) -> list["SymbolId"]:
        """What holds it, from the inside out to its file. `symbols` are the file's, by key.

        A dot within a name divides nothing: the heading `v1.2` is not inside its sibling `v1`. A scope
        that is only written before a name does count: Go's `Head.Close` is inside `Head`.
        """
        keys: dict[str, None] = {}
        key = self.key
        while key:
            symbol = symbols.get(key)
            if symbol is None:
                key = SymbolId(self.path, key).owner.key
            else:
                scope = symbol.qualified.removesuffix(symbol.name).removesuffix(".")
                parent = symbols.get(symbol.parent or "")
                if symbol.parent and parent and parent.qualified == scope:
                    keys[symbol.parent] = None  # with its suffix, such as Rust's `Token(impl)`
                    key = scope if scope in symbols else symbol.parent
                    keys[scope] = None
                else:
                    key = scope if len(scope) < len(symbol.qualified) else ""
            keys[key] = None
        return [SymbolId(self.path, key) for key in keys]

    def folders(self) -> list["SymbolId"]:
        """The folders that hold it, from the inside out to the root."""
        ends = [at + 1 for at, letter in enumerate(self.path[:-1]) if letter == "/"]
        around = [*(self.path[:end] for end in reversed(ends)), ROOT_FOLDER]
        return [] if self.path == ROOT_FOLDER else [SymbolId(folder) for folder in around]


def symbol_id(path: str, key: str) -> str:
    return f"{path}::{key}" if key else path


def path_of(symbol: str) -> str:
    return symbol.partition("::")[0]


def is_folder(symbol: str) -> bool:
    return symbol.endswith(("/", "/::")) and SymbolId.parse(symbol).is_folder


def name_parts(typed: str, *, bare: bool = False) -> list[str]:
    """A name as someone typed it, cut at dots, `::` and slashes. `bare` drops `(int)`, `<T>` and the like."""
    return re.split(r"::|[./\\]", _DECORATION.sub("", typed) if bare else typed)
