"""What is registered before or after a route, for a note that speaks of an order.

    app.use(auth)                   "Mounted after auth, or it is public"
    app.use("/admin", admin)        The note on the route depends on `auth` staying above it.

Other definitions mean the same in any order, so "call this after `init`" does not depend on where `init` is.
"""

import re

from sidecar.memory.freshness.anchored_code import ParsedFile
from sidecar.memory.freshness.evidence_format import Dependency
from sidecar.memory.freshness.suspicion_words import Prose, whole_term
from sidecar.syntax.language.settings import language_of
from sidecar.syntax.model import FILE_KEY, WORD, Symbol

BEFORE, AFTER = "b", "a"
"""They stand in for a digest."""

_MOST_WORDS = 5


def spoken_of(file: ParsedFile, symbol: Symbol, prose: Prose, names: tuple[str, ...]) -> list[Dependency]:
    """The words of the note's claim that stand on one side of the route only."""
    if not _is_route(file, symbol) or not (claimed := prose.claims.get("order")):
        return []
    own = WORD.findall(_header(file, symbol))
    words = (word for line in _lines_beside(file, symbol) for word in WORD.findall(file.lines[line - 1]))
    spoken = {word for word in words if whole_term(word) in claimed or word in names}
    meant = sorted(spoken.difference(own))[:_MOST_WORDS]
    sides = {word: _sides(file, symbol, word) for word in meant}
    return [Dependency(word, "order", min(sides[word]), "") for word in meant if len(sides[word]) == 1]


def now(file: ParsedFile, symbol: Symbol, recorded: Dependency) -> Dependency | None:
    sides = _sides(file, symbol, recorded.name)
    return recorded if recorded.digest in sides else recorded._replace(digest=min(sides)) if sides else None


def _sides(file: ParsedFile, route: Symbol, word: str) -> set[str]:
    return {
        BEFORE if line < route.start_line else AFTER
        for line in _lines_beside(file, route)
        if word in file.lines[line - 1]
        and any(word in WORD.findall(" ".join(each.words)) for each in file.statements(line, line))
    }


def _lines_beside(file: ParsedFile, route: Symbol) -> list[int]:
    """Those of what holds it, without imports, other definitions, and the bodies of other routes."""
    symbols = file.outline.symbols
    holder = symbols[route.parent or FILE_KEY]
    lines = set(range(holder.line + bool(holder.key), min(holder.end_line, len(file.lines)) + 1))
    for each in (each for each in symbols.values() if each.parent == route.parent):
        first = each.line + 1 if each.key != route.key and _is_route(file, each) else each.start_line
        lines -= set(range(first, each.end_line + 1))
    language = language_of(file.path)
    keywords = "|".join(language.imports.keywords if language else ()) or "(?!)"
    return [line for line in lines if not re.search(rf"(?<![\w.>])(?:{keywords})\b", file.lines[line - 1])]


def _is_route(file: ParsedFile, symbol: Symbol) -> bool:
    language = language_of(file.path)
    decorator = language.route_decorator if language else ""
    return symbol.kind == "route" or bool(decorator and re.search(decorator, _header(file, symbol)))


def _header(file: ParsedFile, symbol: Symbol) -> str:
    return "\n".join(file.lines[symbol.start_line - 1 : symbol.line]) if symbol.key else ""
