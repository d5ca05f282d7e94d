"""The ways to name a symbol, file or folder."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from msgspec import Struct

from sidecar.api.errors import SidecarError, invalid, not_found, quoted
from sidecar.repo.discovery import native_path
from sidecar.repo.paths import worktree_path
from sidecar.repo.snapshot import Snapshot
from sidecar.syntax.ids import SymbolId, symbol_id
from sidecar.syntax.language.settings import language_of
from sidecar.syntax.model import Located

_MAX_CANDIDATES = 20
_MAX_NEAR = 5
_NEAR_SEARCH_CHARACTERS = 8_000_000
_SUFFIX = re.compile(r"\(.*\)|\[[^\]]*\]|<[^>]*>|[#@][^.]*")


class Target(Struct, frozen=True):
    kind: Literal["symbol", "file", "folder"]
    path: str
    """Empty for the root folder."""
    key: str = ""
    exists: bool = True

    @property
    def id(self) -> str:
        return symbol_id(self.path, self.key) or "."

    def holds(self, symbol: str) -> bool:
        """Whether the symbol or file with this id is the target or lies inside it."""
        if self.kind == "folder":
            return not self.path or symbol.startswith(f"{self.path}/")
        return symbol == self.id or symbol.startswith(self.id + ("." if self.key else "::"))


class Resolver:
    def __init__(self, code: Snapshot, root: str, cwd: str) -> None:
        self._code = code
        self._root = root
        self._cwd = cwd

    def path(self, raw: str) -> str:
        return worktree_path(raw, self._root, self._cwd)

    def target(self, raw: str, *, missing_ok: bool = False) -> Target:
        """With `missing_ok`, a path or `path::key` that is deleted or not yet made is taken as typed."""
        found = self.find(raw, missing_ok=missing_ok)
        if found is None:
            raise self._missing(raw)
        return found

    def find(self, raw: str, *, missing_ok: bool = False) -> Target | None:
        """As `target`, but a miss is None. That spares the search of all the code for near names."""
        text = raw.strip()
        head, key = SymbolId.parse(text)
        if head in self._code.blobs and (self._code.find(text) if key else text == head):  # an id, as it is
            return Target("symbol" if key else "file", head, key)
        whole = self._existing(self.path(text))
        if whole:
            return whole
        at_line = re.fullmatch(r"(.+?)(?::|#L)(\d{1,9})(?::\d+)?", text)
        if not key and at_line and (file := self._file(at_line[1])):
            return self._at_line(file, int(at_line[2]))
        file = self._file(head) if key and head else None
        matches = self._in_file(file, key) if file else self._anywhere(text)
        matches = _without_announcements(matches)
        if len(matches) == 1:
            return Target("symbol", matches[0].path, matches[0].symbol.key)
        if matches:
            raise _ambiguous(raw, [match.id for match in matches])
        if not key and (file := self._file(text)):
            return Target("file", file)
        if missing_ok and (file or _is_path_like(head)):
            path = file or self.path(at_line[1] if at_line and not key else head)
            is_file = "." in os.path.basename(path) and not native_path(head).endswith("/")
            return Target("symbol" if key else "file" if is_file else "folder", path, key, exists=False)
        return None

    def named(self, text: str) -> list[str]:
        """The ids of whatever a word of prose may name. It looks for no near names, so a miss is cheap."""
        file = self._file(text) if _is_path_like(text) else None
        return [file] if file else [match.id for match in self._anywhere(text)]

    def _existing(self, path: str) -> Target | None:
        absolute = os.path.join(self._root, path)
        if path in self._code.blobs or os.path.isfile(absolute):
            return Target("file", path)
        return Target("folder", path) if os.path.isdir(absolute) else None

    def _file(self, raw: str) -> str | None:
        """A file by its path, or by the end of its path if no other file ends that way."""
        path = self.path(raw)
        existing = self._existing(path)
        if existing:
            return path if existing.kind == "file" else None
        if not _is_path_like(raw) or raw.startswith((".", "/", "file:")):
            return None
        found = [known for known in self._code.blobs if known.lower() == path.lower()]
        if not found and "/" not in path:
            found = [known for known in self._code.blobs if known.endswith(f"/{path}")]
        if len(found) > 1:
            raise _ambiguous(raw, sorted(found))
        return found[0] if found else None

    def _at_line(self, path: str, line: int) -> Target:
        outline = self._code.outline(path)
        last = (self._code.text(path) or "").removesuffix("\n").count("\n") + 1
        if outline is None or not 1 <= line <= last:
            raise not_found(f"{path} has no line {line}.", f"Its lines run from 1 to {last}.")
        key = outline.at_line(line).key
        return Target("symbol" if key else "file", path, key)

    def _symbols(self, paths: Iterable[str]) -> Iterator[Located]:
        for path in paths:
            outline = self._code.outline(path)
            yield from (Located(path, s) for s in outline.symbols.values() if s.key) if outline else ()

    def _in_file(self, path: str, key: str) -> list[Located]:
        exact = self._code.find(symbol_id(path, key))
        if exact:
            return [exact]
        symbols = list(self._symbols([path]))
        whole = [
            found
            for found in symbols
            if _parts(found.symbol.qualified, keep_suffix=True) == _parts(key, keep_suffix=True)
        ]
        return whole or [found for found in symbols if _ends_with(found, key, with_module=False)]

    def _anywhere(self, text: str) -> list[Located]:
        name = _parts(text)[-1]
        if not name:
            return []
        word = max(re.findall(r"\w+", name), key=len, default=name)
        symbols = self._symbols(self._code.mentioning(word))
        matches = list(islice((s for s in symbols if _ends_with(s, text, with_module=True)), _MAX_CANDIDATES))
        # A heading that is named after a function does not make the function ambiguous.
        return [match for match in matches if match.symbol.kind != "section"] or matches

    def _missing(self, raw: str) -> SidecarError:
        head, key = SymbolId.parse(raw.strip())
        file = self._file(head) if key and head else None
        if file and self._code.outline(file) is None:
            return invalid(
                f"{file} has no symbols: it is ignored, excluded, binary or too large.", "Name the file."
            )
        if file:
            keys = {found.symbol.key: found for found in self._symbols([file])}
            by_name = _nearest(_parts(key)[-1], {found.symbol.name for found in keys.values()})
            near = [found.id for name in by_name for found in keys.values() if found.symbol.name == name]
            near += [keys[known].id for known in _nearest(key, keys)]
        elif _is_path_like(head):
            near = _nearest(self.path(head), self._code.blobs)
        else:
            near = self._near_symbols(_parts(raw.strip())[-1])
        near = list(dict.fromkeys(near))[:_MAX_NEAR]
        hint = f"Did you mean {', '.join(near)}?" if near else "list_symbols shows the names in a file."
        return not_found(f"No symbol, file or folder is named {quoted(raw)}.", hint, near=near)

    def _near_symbols(self, name: str) -> list[str]:
        """Find near words first, so that only the files that hold one are parsed."""
        words: set[str] = set()
        budget = _NEAR_SEARCH_CHARACTERS
        for path in filter(language_of, self._code.blobs):
            text = self._code.text(path) or ""
            words.update(re.findall(r"\w{3,}", text))
            if (budget := budget - len(text)) < 0:
                break
        return [
            found.id
            for word in _nearest(name, words)
            for found in self._symbols(islice(self._code.mentioning(word), 30))
            if found.symbol.name == word
        ]


def _without_announcements(matches: list[Located]) -> list[Located]:
    """A name means the code that runs, rather than its overload stubs or its prototype."""
    defined = [match for match in matches if match.symbol.role not in ("overload", "declaration")]
    names = {match.symbol.qualified for match in defined}
    return [match for match in matches if match in defined or match.symbol.qualified not in names]


def _parts(name: str, *, keep_suffix: bool = False) -> list[str]:
    return re.split(r"::|[./\\]", name if keep_suffix else _SUFFIX.sub("", name))


def _ends_with(found: Located, tail: str, *, with_module: bool) -> bool:
    key = found.symbol.key
    if tail in (key, found.symbol.name) or key.endswith(f".{tail}"):
        return True
    wanted = _parts(tail, keep_suffix=True)
    module = os.path.splitext(found.path)[0].split("/") if with_module else []
    # `pkg.name` also means what the package's entry file defines.
    modules = (module, module[:-1]) if module[-1:] in (["__init__"], ["index"], ["mod"]) else (module,)
    keys = (_parts(found.symbol.qualified, keep_suffix=True), _parts(key, keep_suffix=True))
    return any([*start, *end][-len(wanted) :] == wanted for start in modules for end in keys)


def _is_path_like(text: str) -> bool:
    path = native_path(text)
    extension = os.path.splitext(path)[1].lower()
    return "/" in path or path.startswith(".") or bool(language_of(path)) or extension in _PLAIN_EXTENSIONS


_PLAIN_EXTENSIONS = {
    ".txt",
    ".toml",
    ".json",
    ".yaml",
    ".yml",
    ".cfg",
    ".ini",
    ".html",
    ".css",
    ".rst",
    ".sql",
    ".xml",
}


def _nearest(name: str, names: Iterable[str]) -> list[str]:
    from rapidfuzz import fuzz, process

    found = process.extract(name, list(names), scorer=fuzz.ratio, processor=str.lower, score_cutoff=65)
    return [match[0] for match in found]


def _ambiguous(raw: str, candidates: list[str]) -> SidecarError:
    shown = candidates[:_MAX_CANDIDATES]
    return SidecarError(
        "AMBIGUOUS",
        f"{quoted(raw)} has several matches.",
        f"Name one: {', '.join(shown)}",
        {"candidates": shown},
    )
