"""The rules of freshness. They are pure, so that an editor's server applies them to a buffer too.

The first of these that fits decides:

    fresh      the code matches a version that the note has seen, formatting and comments aside
    unknown    the code does not parse
    stale      the signature or the evidence changed, or the body of a function with no evidence did
    drifted    something else in it changed
"""

from collections.abc import Iterable
from typing import NamedTuple, get_args

from msgspec.structs import replace

from sidecar.api.memory_checks import Baseline, Version
from sidecar.api.memory_choices import Freshness
from sidecar.memory.freshness.anchored_code import AnchoredCode, same_inside
from sidecar.memory.freshness.evidence import basis, changed_names, named_evidence, quote_holds
from sidecar.memory.freshness.evidence_format import NamedStatements, QuotedWords, decode, encode
from sidecar.syntax.ids import SymbolId
from sidecar.syntax.model import FINGERPRINT_VERSION, Outline

SCHEME = FINGERPRINT_VERSION
"""Versions every hash in a note file. A change to `evidence.py` or `anchored_code.py` needs a new one too."""

_RANKS: dict[Freshness, int] = {state: rank for rank, state in enumerate(get_args(Freshness))}
_NAMES_SHOWN = 3


class Judgement(NamedTuple):
    freshness: Freshness
    reasons: tuple[str, ...] = ()
    suspicion: str | None = None
    """Why the change probably made the note untrue."""


FRESH = Judgement("fresh")
UNPARSED = Judgement("unknown", ("the code does not parse",))
UNREADABLE = Judgement("unknown", ("the file is ignored, binary or too large",))
GONE = Judgement("orphaned", ("the code is gone",))
_NO_RECORD = Judgement("unknown", ("the code that it was written against is not known: confirm it",))


def worst(states: Iterable[Freshness]) -> Freshness:
    return max(states, key=_RANKS.__getitem__, default="fresh")


def judge(baseline: Baseline, anchored: AnchoredCode) -> Judgement:
    """The best judgement among the versions that the note has seen."""
    versions = [version for version in reversed(baseline.versions) if version.scheme == SCHEME]
    if not versions:
        return _NO_RECORD
    if any(
        matches(version, anchored) and _quoted_comment_remains(baseline, version, anchored)
        for version in versions
    ):
        return FRESH
    if anchored.is_broken:
        return UNPARSED
    judgements = (_against(baseline, version, anchored) for version in versions)
    return min(judgements, key=lambda judgement: _RANKS[judgement.freshness])


def judge_missing(outline: Outline, name: str) -> Judgement:
    """A symbol that an outline lacks is gone, unless it may be in code that does not parse."""
    return UNPARSED if outline.may_hide(name) else GONE


def not_arrived(baseline: Baseline, judgement: Judgement) -> Judgement:
    """The judgement in a checkout that lacks the change against which the note was written."""
    if judgement.freshness in ("fresh", "unknown"):
        return judgement
    branch = baseline.versions[-1].branch
    place = f"on branch {branch}" if branch else "in another checkout"
    return Judgement("elsewhere", (f"written {place}, against code that has not arrived here",))


def matches(version: Version, anchored: AnchoredCode) -> bool:
    return (
        version.signature == anchored.signature
        and version.body == anchored.body
        and same_inside(version.inside, anchored.inside)
    )


def with_named_evidence(baseline: Baseline, version: Version, anchored: AnchoredCode) -> Version:
    evidence = encode(_named(baseline, version, anchored))
    return replace(version, basis=basis(None, baseline.names), evidence=evidence, quote=None)


def _named(baseline: Baseline, version: Version, anchored: AnchoredCode) -> NamedStatements | None:
    if not baseline.names:
        return None
    own = {anchored.name, *(SymbolId.parse(each.symbol).stem for each in (*baseline.versions[:1], version))}
    return named_evidence(baseline.names, own, anchored.blocks())


def _quoted_comment_remains(baseline: Baseline, version: Version, anchored: AnchoredCode) -> bool:
    """Fingerprints ignore comments, but a note may quote one."""
    quote = version.quote or baseline.quote
    if quote and isinstance(decode(version.evidence), QuotedWords):
        return quote_holds(version.evidence, quote, (), anchored.text())
    return True


def _against(baseline: Baseline, version: Version, anchored: AnchoredCode) -> Judgement:
    body_changed = version.body != anchored.body
    has_evidence, broken_evidence = _evidence(baseline, version, anchored)
    reasons = ["signature changed"] if version.signature != anchored.signature else []
    if broken_evidence:
        reasons.append(broken_evidence)
    elif body_changed and (reasons or not (has_evidence or anchored.holds_members)):
        reasons.append("body changed")
    if reasons:
        return Judgement("stale", tuple(reasons), None if reasons == ["body changed"] else reasons[-1])
    change = "body changed" if body_changed and not anchored.holds_members else "something inside changed"
    return Judgement("drifted", (f"{change}, but not what the note rests on" if has_evidence else change,))


def _evidence(baseline: Baseline, version: Version, anchored: AnchoredCode) -> tuple[bool, str | None]:
    """Whether the version has evidence, and how it changed."""
    if version.basis != basis(baseline.quote, baseline.names):
        return False, None
    if baseline.quote:
        if not version.evidence:
            return False, None
        holds = quote_holds(
            version.evidence, version.quote or baseline.quote, anchored.blocks(), anchored.text()
        )
        return True, None if holds else "quoted code changed"
    was, now = decode(version.evidence), _named(baseline, version, anchored)
    if now == was:
        return now is not None, None
    names = (
        changed_names(baseline.names, was if isinstance(was, NamedStatements) else None, now)
        or baseline.names
    )
    shown = ", ".join(f"`{name}`" for name in names[:_NAMES_SHOWN])
    return True, f"{'code' if anchored.holds_members else 'body'} changed where it uses {shown}"
