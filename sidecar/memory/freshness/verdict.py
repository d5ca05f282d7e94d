"""From the rules' judgement to the whole verdict on an anchor: thin grounds, half-typed code and suspicion.

The daemon and the editor's server both end here, so they cannot disagree.
"""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from sidecar.api.memory_checks import Baseline
from sidecar.memory.freshness.anchored_code import FUNCTION_KINDS, AnchoredCode, ParsedFile
from sidecar.memory.freshness.evidence import first_quoted, is_among
from sidecar.memory.freshness.evidence_format import value_label
from sidecar.memory.freshness.rules import (
    CONDITION_CHANGED,
    CONTEXT_CHANGED,
    MERGED,
    SIGNATURE_CHANGED,
    UNPARSED,
    Judgement,
)
from sidecar.memory.freshness.suspicion import Edit, suspicion
from sidecar.memory.freshness.suspicion_words import read_prose
from sidecar.syntax.ids import SymbolId
from sidecar.syntax.model import Statement, Symbol

Statements = Sequence[Statement]

_SMALL_TOKENS = 20
"""Many unrelated symbols share a body this short."""
_STUB_TOKENS = 8
_RELATED_NAMES = 0.6
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_]+")


def on_thin_grounds(
    baseline: Baseline, judgement: Judgement, file: ParsedFile, symbol: Symbol, has_left_its_owner: bool
) -> Judgement:
    """A tiny body under an unrelated name or in another class may be other code that happens to be equal.

    `MAX_RETRIES = 3` goes and `WORKER_COUNT = 3` comes: the note follows, but does not call that fresh.
    """
    was = SymbolId.parse(baseline.versions[judgement.version].symbol)
    if judgement.freshness != "fresh" or not symbol.key or was.key == symbol.key:
        return judgement
    if sum(len(each.tokens) for each in file.family(symbol)) >= _SMALL_TOKENS and not _is_stub(file, symbol):
        return judgement
    if not has_left_its_owner and _are_related(was.name, SymbolId(file.path, symbol.key).name):
        return judgement
    reason = f"`{was.qualified}` is gone, and was taken to have become `{symbol.qualified}`"
    return judgement._replace(freshness="drifted", reasons=(reason,))


def _is_stub(file: ParsedFile, symbol: Symbol) -> bool:
    """A long signature says little of what a function does, if its body is `todo!()`."""
    if symbol.kind not in FUNCTION_KINDS or symbol.container:
        return False
    statements = [
        each for each in file.statements(symbol.line, symbol.end_line) if each.end_line >= symbol.line
    ]
    return len(statements) == 2 and len(statements[1].words) <= _STUB_TOKENS


def has_left_its_owner(recorded: str, symbol: Symbol, old_file: ParsedFile | None) -> bool:
    """`Cart.clear` became `Log.clear`, and `Cart` remains. `old_file` is its old file, as it is now."""
    was, owner = SymbolId.parse(recorded).owner.key, SymbolId("", symbol.key).owner.key
    return bool(was and was != owner and old_file and was in old_file.outline.symbols)


def _are_related(one: str, other: str) -> bool:
    parts = [{part.lower() for part in _NAME_PART.findall(name)} for name in (one, other)]
    return (
        bool(parts[0] & parts[1])
        or SequenceMatcher(None, one.lower(), other.lower()).ratio() >= _RELATED_NAMES
    )


def unless_half_typed(
    judgement: Judgement,
    buffer: ParsedFile,
    symbol: Symbol | None,
    name: str,
    saved: str,
    *,
    is_in_saved: bool,
) -> Judgement:
    """What the grammar cannot read is a change once it is saved. Until then it is being typed."""
    for first, last in buffer.outline.unreadable if judgement.freshness != "fresh" else ():
        text = "\n".join(buffer.lines[first - 1 : last])
        # While its name is being replaced, nothing shows where a symbol is.
        is_near = (
            first <= symbol.end_line and symbol.start_line <= last if symbol else is_in_saved or name in text
        )
        if is_near and f"\n{text}\n" not in f"\n{saved}\n":
            return UNPARSED
    return judgement


def with_suspicion(
    baseline: Baseline,
    judgement: Judgement,
    anchored: AnchoredCode,
    statements: Callable[[int], tuple[Statements, Statements] | None],
) -> Judgement:
    """`statements` gives those of one of the versions and those of now, or None if that code is not there."""
    if judgement.freshness not in ("stale", "drifted") or judgement.suspicion:
        return judgement
    if judgement.reasons == MERGED.reasons:
        return judgement
    version, is_stale = baseline.versions[judgement.version], judgement.freshness == "stale"
    own = (SymbolId.parse(version.symbol).name, SymbolId("", anchored.name).name)
    if is_stale and anchored.is_value and any(is_among(name, own) for name in baseline.names):
        return judgement._replace(suspicion=f"{value_label(anchored.name)} changed, and the note names it")
    compared = statements(judgement.version)
    if compared is None:
        reason = "its code changed, and the older code is not in this clone to compare with"
        return judgement._replace(suspicion=reason if is_stale else None)
    judgement = _naming_the_context(judgement, *compared)
    is_as_written = [each.digest for each in compared[0]] == [each.digest for each in compared[1]]
    if (
        is_as_written
        and anchored.is_value
        and version.body != anchored.body
        and read_prose(baseline.prose).amounts
    ):
        return judgement._replace(
            suspicion=f"the value of `{anchored.name}` follows from its place, which changed"
        )
    quote = version.quote or baseline.quote
    at = first_quoted(quote, compared[0]) if quote else version.statement
    written_at = at if at is not None and at < len(compared[0]) else None
    edit = Edit(*compared, written_at, tuple(filter(None, own)), anchored.holds_members, bool(quote))
    return judgement._replace(suspicion=suspicion(baseline.prose, edit))


def _naming_the_context(judgement: Judgement, was: Statements, now: Statements) -> Judgement:
    """A fingerprint counts what governs a symbol as its signature, which is not what a reader calls it."""
    if SIGNATURE_CHANGED not in judgement.reasons or not (was and now):
        return judgement
    (own, around), (own_now, around_now) = (
        (
            [each.digest for each in side if each.line >= side[0].line],
            [each.words for each in side if each.line < side[0].line],
        )
        for side in (was, now)
    )
    if own != own_now:
        return judgement
    reason = CONDITION_CHANGED if around != around_now else CONTEXT_CHANGED
    return judgement._replace(
        reasons=tuple(reason if each == SIGNATURE_CHANGED else each for each in judgement.reasons)
    )


def strictly(judgement: Judgement) -> Judgement:
    if judgement.freshness != "stale" or judgement.suspicion:
        return judgement
    return judgement._replace(suspicion=f"any change needs a look here: {', '.join(judgement.reasons)}")
