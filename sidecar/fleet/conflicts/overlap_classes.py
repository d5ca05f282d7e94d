"""Where two sides' claims overlap, and the class of each overlap.

via         ours                    theirs                  class
symbol      edits the body of f     edits the body of f     B
symbol      renames f               edits the body of f     C
symbol      puts f under an if      renames f               B
container   removes class A         adds A.m                C
reference   renames f               adds a call of f        C, or B if it may mean another f
"""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from sidecar.api.fleet import ConflictClass, Severity, Via
from sidecar.fleet.conflicts.references import References
from sidecar.fleet.conflicts.signatures import has_type_parameters, is_written_alike
from sidecar.fleet.work.claims import Side
from sidecar.fleet.work.model import Claim
from sidecar.repo.snapshot import Sources
from sidecar.syntax.ids import path_of
from sidecar.syntax.language.settings import language_of


class Overlap(Struct):
    symbol: str
    via: Via
    severity: Severity
    ours: list[Claim]
    theirs: list[Claim]
    ours_holds_it: bool = True
    """Via a container or reference: whether `symbol` is our claim, and so theirs are the sites."""

    @property
    def sites(self) -> list[str]:
        sites = [] if self.via == "symbol" else self.theirs if self.ours_holds_it else self.ours
        return [claim.symbol for claim in sites]


def may_overlap(ours: Side, theirs: Side, references: References) -> bool:
    """Most sides have nothing to do with each other, and this says so in microseconds."""
    return (
        not (ours.reach.isdisjoint(theirs.ids) and theirs.reach.isdisjoint(ours.ids))
        or references.may_break(ours, theirs)
        or references.may_break(theirs, ours)
    )


def overlaps(ours: Side, theirs: Side, references: References) -> list[Overlap]:
    found = list(_same_symbols(ours, theirs))
    if ours.bearing_on_uses:
        found += _destroyed(ours, theirs, references)
    if theirs.bearing_on_uses:
        found += (
            Overlap(each.symbol, each.via, each.severity, each.theirs, each.ours, ours_holds_it=False)
            for each in _destroyed(theirs, ours, references)
        )
    return found


def inside_named(places: Iterable[Claim], theirs: Side) -> Iterator[Overlap]:
    """The other side's work inside the files and folders that a caller has named."""
    for place in places:
        if sites := theirs.inside.get(place.symbol):
            yield Overlap(place.symbol, "container", "B", [place], sites)


def as_merged(overlap: Overlap, sources: Sources) -> Overlap:
    """Between two revisions both edits are complete, and some that are class C in live work break no code.

    ours                                theirs
    renames f or changes its signature  edits only the comment on f
    adds `@Target(…)` to class A        changes A's annotations too, or adds A.m
    gives class A another base          edits A.m
    moves a file that is not code       edits it, and git carries the edit along
    removes a section of a README       edits that section
    """
    if overlap.severity != "C" or overlap.via == "reference":
        return overlap
    language = language_of(path_of(overlap.symbol))

    def harms(claim: Claim, others: list[Claim]) -> bool:
        if not claim.destructive or claim.kind == "section" or {o.kind for o in others} == {"section"}:
            return False
        if "removed" in claim.changes:
            return True
        if language is None or all({*other.changes} <= {"doc", "format"} for other in others):
            return False
        if claim.previous:
            return True
        if overlap.via == "container" and not has_type_parameters(claim, sources):
            return False
        return not is_written_alike(claim, sources)

    sides = ((overlap.ours, overlap.theirs), (overlap.theirs, overlap.ours))
    is_harmful = any(harms(claim, others) for claims, others in sides for claim in claims)
    return overlap if is_harmful else replace(overlap, severity="B")


def worst(severities: Iterable[Severity]) -> ConflictClass:
    return max(severities, default="A")


def _same_symbols(ours: Side, theirs: Side) -> Iterator[Overlap]:
    met = set()
    for symbol in sorted(ours.by_id.keys() & theirs.by_id.keys()):
        one, other = ours.by_id[symbol], theirs.by_id[symbol]
        both_matter = one.matters and other.matters
        if (one.symbol, other.symbol) not in met and (both_matter or _both_rewrite(one, other)):
            met.add((one.symbol, other.symbol))
            collide = both_matter and not (one.is_context_alone or other.is_context_alone)
            severity: Severity = "C" if collide and (one.destructive or other.destructive) else "B"
            yield Overlap(one.previous or other.previous or symbol, "symbol", severity, [one], [other])


def _both_rewrite(one: Claim, other: Claim) -> bool:
    """A reformat breaks nothing, but whoever edits the same symbol should read it again."""
    return one.kind != "file" and all(each.matters or "format" in each.changes for each in (one, other))


def _destroyed(destroyer: Side, other: Side, references: References) -> Iterator[Overlap]:
    reported: set[str] = set()
    for container in sorted(destroyer.destroyed_containers, key=lambda each: -len(each.origin)):
        rival = other.by_id.get(container.origin)
        inner = (claim for symbol in container.ids for claim in other.inside.get(symbol, ()))
        # Work inside nested containers is reported once, for the innermost.
        sites = {claim.symbol: claim for claim in inner if claim.symbol not in reported}
        reported.update(sites)
        if sites and not (rival and rival.matters):
            is_context = all(site.is_context_alone for site in sites.values())
            yield Overlap(
                container.origin, "container", "B" if is_context else "C", [container], list(sites.values())
            )
    used: dict[str, Overlap] = {}
    for site, target, severity in references.broken(other, destroyer):
        overlap = used.setdefault(target.origin, Overlap(target.origin, "reference", severity, [target], []))
        overlap.severity = max(overlap.severity, severity)
        if site not in overlap.theirs:
            overlap.theirs.append(site)
    for overlap in used.values():
        # A file's own node mostly holds just the import that serves a use in it.
        homes = {path_of(site.symbol) for site in overlap.theirs if site.kind != "file"}
        overlap.theirs = [site for site in overlap.theirs if site.symbol not in homes]
        yield overlap
