"""What agents and people read about a collision: what happened, and what to do next."""

import re
from collections.abc import Sequence

from sidecar.api.fleet import Conflict, Escalation, OtherBranch
from sidecar.fleet.conflicts.overlap_classes import Overlap
from sidecar.fleet.escalation.rules import Dispute
from sidecar.fleet.work.model import Claim
from sidecar.text.wording import listed

_NAMED = 3
_DECLARED = {
    "remove": "to remove {}",
    "change_signature": "to change the signature of {}",
    "rename": "to rename {}",
    "move": "to move {}",
    "inline": "to inline {}",
}


def reason(overlap: Overlap, ours: str, theirs: str) -> str:
    """One sentence that calls the sides `ours` and `theirs`: `bob removed a.py::f, and you edited it.`"""
    if not overlap.ours or not overlap.theirs:
        return f"{ours} and {theirs} changed the same or adjacent lines in {overlap.symbol}."
    if overlap.via == "symbol":
        return (
            f"{theirs} {_did(overlap.theirs[0], overlap.symbol)}, and {ours} {_did(overlap.ours[0], 'it')}."
        )
    holder, other = (ours, theirs) if overlap.ours_holds_it else (theirs, ours)
    held = (overlap.ours if overlap.ours_holds_it else overlap.theirs)[0]
    if overlap.via == "container":
        inside = overlap.theirs if overlap.ours_holds_it else overlap.ours
        verb = "worked" if any(claim.changes for claim in inside) else "set out to work"
        action = f"{verb} inside it, on {listed(overlap.sites)}"
    else:
        use = "a use of it" if overlap.severity == "C" else "a use that this may affect,"
        action = f"added {use} in {listed(overlap.sites)}"
    return f"{holder} {_did(held, overlap.symbol)}, and {other} {action}."


def _did(claim: Claim, it: str) -> str:
    if "removed" in claim.changes:
        return f"removed {it}"
    if "renamed" in claim.changes or "moved" in claim.changes:
        return f"{'renamed' if 'renamed' in claim.changes else 'moved'} {it} to {claim.symbol}"
    if "signature" in claim.changes:
        return "changed its signature" if it == "it" else f"changed the signature of {it}"
    if claim.declared:
        return f"set out {_DECLARED[claim.declared].format(it)}"
    if not claim.changes:
        return f"set out to work on {it}"
    verbs = {"added": "added", "format": "reformatted", "doc": "documented"}
    return f"{verbs.get(claim.changes[0], 'edited')} {it}"


def replan_hint(
    undecided: Sequence[Conflict],
    won: Sequence[Conflict],
    elsewhere: Sequence[OtherBranch],
    pending: Sequence[Escalation],
) -> str | None:
    """`won` are the class C conflicts in which the caller has been told to proceed."""
    parts = []
    held = {symbol for escalation in pending for symbol in escalation.symbols}
    blocking = [each for each in undecided if each.severity == "C"]
    if blocking:
        parts.append(_reasons(blocking))
        if not held.issuperset(each.symbol for each in blocking):
            parts.append(
                "This needs a decision: work on something else until that work ends, "
                "or go on: recording the edit opens an escalation."
            )
    if breaking := [each for each in elsewhere if each.would_be == "C"]:
        parts += [at_the_merge(breaking), "That does not stop you, but one of the two will have to adapt."]
    if minor := [each for each in undecided if each.severity == "B"]:
        parts += [_reasons(minor), f"Re-read {listed([each.symbol for each in minor])}, then proceed."]
    if won:
        rivals = listed([each.agent_id or "" for each in won])
        parts.append(f"You go before {rivals} on {listed([each.symbol for each in won])}: proceed.")
    for each in pending:
        parts.append(
            f"Your directive in escalation {each.escalation_id} is `{each.your_directive}`: leave "
            f"{listed(each.symbols)} alone until fleet_get_escalation says `proceed`."
        )
    if near := [each for each in elsewhere if each.would_be == "B"]:
        parts.append(at_the_merge(near))
    return " ".join(parts) or None


def at_the_merge(entries: Sequence[OtherBranch]) -> str:
    """They are all of one class."""
    outcome = "This will break" if entries[0].would_be == "C" else "This needs a second look"
    return f"{outcome} at the merge with {listed([each.branch for each in entries])}. {_reasons(entries)}"


def since_your_edit(entries: Sequence[Conflict | OtherBranch]) -> str:
    """For the party that came first."""
    parts = []
    if here := [each for each in entries if isinstance(each, Conflict)]:
        rivals = listed([each.agent_id or "" for each in here])
        parts.append(f"Your earlier work now collides with that of {rivals}. {_reasons(here)}")
        if any(each.severity == "C" for each in here):
            parts.append(
                "This needs a decision: fleet_declare_intent returns any escalation, with your directive."
            )
    for severity in "CB":
        if elsewhere := [e for e in entries if isinstance(e, OtherBranch) and e.would_be == severity]:
            parts.append(at_the_merge(elsewhere))
    return " ".join(parts)


def _reasons(entries: Sequence[Conflict] | Sequence[OtherBranch]) -> str:
    more = f" ({len(entries) - _NAMED:,} more like these.)" if len(entries) > _NAMED else ""
    return " ".join(re.sub("^you ", "You ", each.reason) for each in entries[:_NAMED]) + more


def next_action(dispute: Dispute, agent: str) -> str:
    symbols, directive = listed(dispute.symbols), dispute.directive(agent)
    wait = f'fleet_get_escalation with escalation_id "{dispute.id}" and wait_seconds'
    if directive == "proceed":
        return f"Proceed with {symbols}, after re-reading. Call fleet_finish when you are done."
    if directive == "defer":
        first = listed(dispute.holders())
        advice = f"Leave {symbols} alone, do other work, and wait for your turn by calling {wait}."
        return f"{first} goes first. {advice}"
    if directive == "review":
        why = dispute.question or dispute.resolution
        return f"Leave {symbols} alone and tell the user, who decides with `sidecar fleet resolve`: {why}"
    if directive == "wait" and any(vote.agent == agent for vote in dispute.votes):
        return f"Leave {symbols} alone, and wait for the others' verdicts by calling {wait}."
    if directive == "wait":
        return (
            f"Stop editing {symbols}. Read the mediation request, send fleet_submit_verdict "
            f"(pick, combine or ask_person), then wait for the decision by calling {wait}."
        )
    if agent in dispute.parties:
        return f"Your live work has ended. Call fleet_declare_intent before you edit {symbols} again."
    if dispute.status == "resolved":
        return "Nothing: it is resolved."
    return "You are not a party. You may decide it by picking a winner."
