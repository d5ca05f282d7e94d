"""What a note names outside its evidence, as far as its own file shows.

    MAX_TRIES = 3                   "`MAX_TRIES` stays under 5, and `post` must not retry"
    from net import post            The note on `send` depends on both lines, although neither is in `send`.
    def send(mail): ...

`anchors/definitions.py` looks for the rest in other files.
"""

from collections.abc import Iterable

from sidecar.api.memory_checks import Baseline, Version
from sidecar.memory.freshness import route_order
from sidecar.memory.freshness.anchored_code import ParsedFile, is_value
from sidecar.memory.freshness.evidence import is_among, short_hash
from sidecar.memory.freshness.evidence_format import Dependency, DependencyKind, decode_dependencies
from sidecar.syntax.ids import SymbolId, name_parts
from sidecar.syntax.model import FILE_KEY, WORD, Import, Symbol

_NOT_CODE = ("section", "file")
_DIGITS = 8


def in_force(baseline: Baseline, version: Version) -> list[Dependency]:
    """Without the names that have since been edited out of the note."""
    recorded = decode_dependencies(version.uses)
    return [each for each in recorded if each.name in baseline.names or each.kind in ("value", "order")]


def in_own_file(
    file: ParsedFile, symbol: Symbol, name: str, recorded: Dependency | None = None
) -> Dependency | None:
    """A function or type counts only if the anchored code uses it, or did when it was recorded."""
    if recorded and recorded.kind == "order":
        return route_order.now(file, symbol, recorded)
    if is_among(name, [symbol.qualified]):
        return None
    holders = [
        file.outline.symbols.get(key) for _, key in SymbolId("", symbol.key).parents(file.outline.symbols)
    ]
    defined = [each for each in file.named(name_parts(name)[-1]) if _fits(name, each) and each not in holders]
    # `limit` in a method means its own class's, rather than that of the class beside it.
    for scope in (symbol, *filter(None, holders)):
        if near := [each for each in defined if each.parent == scope.key]:
            defined = near
            break
    inside = {each.key for each in file.family(symbol)} if defined else set()
    is_used = recorded is not None or is_used_in(file, symbol, name)
    if values := [each for each in defined if is_value(each)]:
        if is_used or looks_constant(name) or values[0].key in inside:
            return on_definitions(name, file, values, "")
    elif is_used and (outside := [each for each in defined if each.key not in inside]):
        return on_definitions(name, file, outside, "")
    return _annotation(file, filter(None, holders), name) or _import(file, name)


def on_definitions(name: str, file: ParsedFile, symbols: list[Symbol], home: str) -> Dependency:
    kind: DependencyKind = (
        "constant" if is_value(symbols[0]) else "type" if symbols[0].container else "function"
    )
    states = sorted(" ".join(file.anchored(each).state) for each in symbols)
    return Dependency(name, kind, short_hash(*states)[:_DIGITS], home)


def is_used_in(file: ParsedFile, symbol: Symbol, name: str) -> bool:
    word = name_parts(name)[-1]
    return word in (source := file.source(symbol)) and word.lstrip("@$") in WORD.findall(source)


def looks_constant(name: str) -> bool:
    """`MAX_TRIES` and `maxTries` mean one thing wherever they are defined. `URL` and `limit` may not."""
    word = name_parts(name)[-1]
    return "_" in word.strip("_") or (word != word.upper() and word[1:] != word[1:].lower())


def _fits(name: str, symbol: Symbol) -> bool:
    """`ttl`, `Session.ttl` and `self.ttl` can all mean `Session.ttl`. `os.sep` does not mean our `sep`."""
    parts = name_parts(name)
    is_own = len(parts) == 2 and parts[0] in ("self", "this", "cls") and symbol.parent != FILE_KEY
    return symbol.kind not in _NOT_CODE and (is_own or is_among(name, [symbol.qualified]))


def _annotation(file: ParsedFile, holders: Iterable[Symbol], name: str) -> Dependency | None:
    word = (WORD.findall(name) or [""])[-1]
    digests = [
        statement.digest
        for holder in holders
        if holder.key
        and word != holder.name
        and word in "\n".join(file.lines[holder.start_line - 1 : holder.line])
        for statement in file.statements(holder.start_line, holder.line)
        if word in statement.words and statement.line <= holder.line
    ]
    return Dependency(name, "annotation", short_hash(*digests)[:_DIGITS], "") if digests else None


def _import(file: ParsedFile, name: str) -> Dependency | None:
    """`rand.Read` depends on what `rand` is bound to, and `requests` on which of its modules are imported."""
    first = name_parts(name)[0]
    imports = file.imports if first and first in file.text else ()
    meant = {f"{_module(each)} {each.name}" for each in imports if each.alias == first}
    meant = meant or {
        _module(each) for each in imports if name == each.module or name in name_parts(each.module)
    }
    return Dependency(name, "import", short_hash(*sorted(meant))[:_DIGITS], "") if meant else None


def _module(imported: Import) -> str:
    """Without `./` and `../`, which change whenever the importing file moves."""
    return imported.module.lstrip("./")
