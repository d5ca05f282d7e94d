"""From changed code to claims, and a party's claims arranged for finding overlaps."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sidecar.fleet.conflicts.signatures import constructed
from sidecar.fleet.work.model import Claim
from sidecar.repo.cache import Cache, cached_property
from sidecar.repo.compare import compare
from sidecar.repo.snapshot import Snapshot
from sidecar.syntax.ids import SymbolId, path_of
from sidecar.syntax.language.settings import Imports, language_of
from sidecar.syntax.model import FILE_KEY, LABELLED_KINDS, WORD, ChangeKind, Import, Pair, Statement, Symbol
from sidecar.syntax.references.resolution import Candidate

_KINDS_WITHOUT_MEMBERS = ("function", "method", "field", "unknown")


class Side:
    """One party's claims, and its code if that is still there to read."""

    def __init__(self, claims: Mapping[str, Claim], code: Snapshot | None) -> None:
        self.claims = claims
        self.code = code
        self.unread: dict[str, frozenset[str]] | None = None
        """The words of each file in which it may have added a use. `References` fills this and the next."""
        self.newly_used: set[str] = set()
        """The names of which it has added a use, in the files that are no longer `unread`."""

    @cached_property
    def by_id(self) -> dict[str, Claim]:
        """Under old and new ids. Where an id has passed to another symbol, its first holder has it."""
        claims = self.claims.values()
        return {claim.symbol: claim for claim in claims} | {c.previous: c for c in claims if c.previous}

    @cached_property
    def by_path(self) -> dict[str, list[Claim]]:
        """Those that may have added a use."""
        found = defaultdict(list)
        for claim in self.claims.values():
            if not {"added", "body", "signature"}.isdisjoint(claim.changes):
                found[path_of(claim.symbol)].append(claim)
        return found

    @cached_property
    def destructive(self) -> list[Claim]:
        return [claim for claim in self.claims.values() if claim.destructive]

    @cached_property
    def bearing_on_uses(self) -> list[Claim]:
        """A method that became private is not destroyed, but whoever adds a call of it should know."""
        return [claim for claim in self.claims.values() if claim.destructive or claim.is_context_alone]

    @cached_property
    def destroyed_containers(self) -> list[Claim]:
        return [claim for claim in self.destructive if claim.kind not in _KINDS_WITHOUT_MEMBERS]

    @cached_property
    def destroyed_names(self) -> dict[str, list[tuple[Claim, Candidate]]]:
        """By name: the claim, and a definition whose uses it may break."""
        found = defaultdict(list)
        for claim in self.bearing_on_uses:
            path = path_of(claim.origin)
            if candidate := used_as(claim, claim.origin):
                found[candidate.name].append((claim, candidate))
            elif claim.kind == "file" and not claim.changes and self.code:
                outline = self.code.outline(path)
                for symbol in outline.symbols.values() if outline else ():
                    if symbol.parent == FILE_KEY:
                        found[symbol.name].append(
                            (claim, Candidate(path, symbol.key, symbol.name, symbol.kind))
                        )
        return found

    @cached_property
    def ids(self) -> set[str]:
        return set(self.by_id)

    @cached_property
    def reach(self) -> set[str]:
        """The ids of what it claims, and of all that holds those."""
        return {*self.ids, *self.inside}

    @cached_property
    def inside(self) -> dict[str, list[Claim]]:
        """By the id of each thing that holds them."""
        found = defaultdict(list)
        for claim in self.claims.values():
            if claim.matters and claim.kind != "unknown":
                for container in {each for symbol in claim.ids for each in self._containers(claim, symbol)}:
                    found[container].append(claim)
        return found

    def _containers(self, claim: Claim, symbol: str) -> list[str]:
        """The symbols, file and folders that hold one of a claim's ids. A claim's folder has no slash."""
        own = SymbolId.parse(symbol)
        symbols: Mapping[str, Symbol] = {}
        if self.code and "." in own.key:  # else it is at the top level, and nothing need be parsed
            before, after = claim.versions(self.code.sources)
            outlines = filter(None, (code.outline(own.path) for code in (self.code, after, before)))
            symbols = next((each.symbols for each in outlines if own.key in each.symbols), {})
        return [*map(str, own.parents(symbols)), *(folder.path[:-1] for folder in own.folders())]


def used_as(claim: Claim, symbol: str) -> Candidate | None:
    """The definition that a use of the claim's symbol names: for a constructor, its class."""
    path, key = SymbolId.parse(symbol)
    if not key or not claim.name or claim.kind in (*LABELLED_KINDS, "key", "stage"):
        return None
    if owner := constructed(symbol, claim.name):
        # A constructor that only moved with its class is covered by the class's claim.
        is_carried = "moved" in claim.changes and not claim.changes_own_signature
        return None if is_carried else Candidate(*owner, owner.name, "class")
    return Candidate(path, key, claim.name, claim.kind)


class Changes:
    """Compares versions, and caches the answers by content."""

    def __init__(self) -> None:
        self._imports_only: Cache[object, bool] = Cache(5000)

    def pairs(self, before: Snapshot, after: Snapshot, paths: Iterable[str]) -> list[Pair]:
        return [pair for pair in compare(before, after, paths) if pair.changes]

    def side(self, before: Snapshot, after: Snapshot, paths: Iterable[str]) -> Side:
        claims = (self.claim(pair, pair.changes, before, after) for pair in self.pairs(before, after, paths))
        return Side(keyed(claims), after)

    def claim(
        self, pair: Pair, changes: tuple[ChangeKind, ...], before: Snapshot, after: Snapshot, since: int = 0
    ) -> Claim:
        was, now = pair.old or pair.new, pair.new or pair.old
        assert was and now
        return Claim(
            symbol=now.id,
            name=was.symbol.name,
            kind=was.symbol.kind,
            changes=changes,
            previous=was.id if was.id != now.id else None,
            base_blob=before.blobs.get(was.path) if pair.old else None,
            blob=after.blobs.get(now.path) if pair.new else None,
            result=now.symbol.fingerprint if pair.new else None,
            imports_only=not now.symbol.key
            and "body" in pair.changes
            and self._changes_imports_alone(before, was.path, after, now.path),
            context_only="signature" in pair.changes
            and was.symbol.fingerprint.own_signature == now.symbol.fingerprint.own_signature,
            since=since,
        )

    def _changes_imports_alone(self, before: Snapshot, old_path: str, after: Snapshot, new_path: str) -> bool:
        key = (new_path, before.blobs[old_path], after.blobs[new_path])
        known = self._imports_only.get(key)
        if known is None:
            imports = {*before.uses(old_path).imports}, {*after.uses(new_path).imports}
            known = imports[0] != imports[1] and (
                _besides_imports(before, old_path, imports[0])
                == _besides_imports(after, new_path, imports[1])
            )
            self._imports_only.put(key, known)
        return known


def keyed(claims: Iterable[Claim]) -> dict[str, Claim]:
    """A removed symbol's id may have passed to another, and then both are kept."""
    found: dict[str, Claim] = {}
    for claim in sorted(claims, key=lambda each: "removed" in each.changes):
        found[f"{claim.symbol} " if claim.symbol in found else claim.symbol] = claim
    return found


def _besides_imports(code: Snapshot, path: str, imports: set[Import]) -> list[str]:
    """The digests of a file's own statements, less its imports."""
    text, outline, language = code.text(path), code.outline(path), language_of(path)
    if text is None or outline is None or language is None:
        return []
    members = [symbol for symbol in outline.symbols.values() if symbol.parent == FILE_KEY]
    taken = {line for symbol in members for line in range(symbol.start_line, symbol.end_line + 1)}
    own = [n for n, line in enumerate(text.split("\n"), 1) if n not in taken and line.strip()]
    if not own:
        return []
    imported = {word for each in imports for word in WORD.findall(f"{each.module} {each.name} {each.alias}")}
    statements = code.parser.statements(path, text, own[0], own[-1])
    return [
        each.digest
        for each in statements
        if each.line not in taken and not _is_import(each, imported, language.imports)
    ]


def _is_import(statement: Statement, imported: set[str], written: Imports) -> bool:
    words = set(WORD.findall(" ".join(statement.words)))
    return not words.isdisjoint(written.keywords) and words <= {
        *imported,
        *written.keywords,
        *written.modifiers,
    }
