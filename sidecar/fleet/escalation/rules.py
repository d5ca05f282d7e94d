"""The rules by which a collision gets decided: a state machine that is handed the time.

Two promises hold after every event. Rivals never hold `proceed` on one symbol together, because a symbol is
in one dispute at most. Nobody waits for ever, because silence, disagreement and circles go to a person.
"""

from collections.abc import Iterable, MutableMapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, combinations

from msgspec import Struct
from msgspec.structs import replace

from sidecar.api.errors import invalid, quoted
from sidecar.api.fleet import AskPerson, Combine, Directive, Pick, Status, Verdict
from sidecar.api.times import MINUTE
from sidecar.fleet.work.model import are_kin, is_within

PATIENCE = 10 * MINUTE


class Vote(Struct, frozen=True):
    agent: str
    verdict: Verdict
    time: int


class Dispute(Struct, frozen=True, kw_only=True):
    id: str
    branch: str
    opened_at: int
    heard_at: int
    """When a party last joined or first voted."""
    symbols: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()
    """The symbols inside a contested container, or with a new use of a contested symbol."""
    parties: tuple[str, ...] = ()
    """Earliest first."""
    live: tuple[str, ...] = ()
    """The parties whose work goes on. With none, the dispute is over for good."""
    status: Status = "open"
    votes: tuple[Vote, ...] = ()
    winner: str | None = None
    resolution: str | None = None
    question: str | None = None
    resolved_at: int = 0
    by_person: bool = False
    merged_into: str | None = None

    def holders(self) -> list[str]:
        """Who may proceed: the first in the queue, with its parent and subagents unless those are rivals."""
        if self.winner is None or not self.live:
            return []
        first = self.winner if self.winner in self.live else self.live[0]
        family = [party for party in _union([first], self.live) if are_kin(party, first)]
        return family if all(are_kin(*pair) for pair in combinations(family, 2)) else [first]

    def directive(self, agent: str) -> Directive | None:
        if agent not in self.live:
            return None
        if self.status == "open":
            return "wait"
        if self.winner is None:
            return "review"
        return "proceed" if agent in self.holders() else "defer"


class Escalations:
    def __init__(self, disputes: MutableMapping[str, Dispute]) -> None:
        self._disputes = disputes

    def collide(
        self,
        new_id: str,
        branch: str,
        parties: Sequence[str],
        symbols: Iterable[str],
        now: int,
        sites: Iterable[str] = (),
    ) -> str:
        """Open the dispute for a class C collision, or join the one that it already has."""
        contested = set(symbols)
        related = [
            dispute
            for dispute in self._active(branch)
            if not contested.isdisjoint(dispute.symbols) or len({*parties} & {*dispute.live}) > 1
        ]
        first, *rest = related or [Dispute(id=new_id, branch=branch, opened_at=now, heard_at=now)]
        live = _union(first.live, *(other.live for other in rest), parties)
        gone = (party for each in related for party in each.parties if party not in live)
        dispute = replace(
            first,
            symbols=_union(first.symbols, *(other.symbols for other in rest), sorted(contested)),
            sites=_union(first.sites, *(other.sites for other in rest), sites),
            parties=_union(gone, live),
            live=live,
        )
        if live != first.live or (dispute.symbols != first.symbols and first.status == "resolved"):
            dispute = replace(dispute, votes=(), heard_at=now, winner=None, resolution=None, by_person=False)
            if first.status == "resolved":
                dispute = replace(dispute, status="open")
        for other in rest:
            self._disputes[other.id] = replace(other, live=(), merged_into=first.id)
        if dispute != first or not related:
            self._put(dispute, now)
        return dispute.id

    def leave(self, agent: str, branch: str, now: int) -> list[str]:
        """The agent's live work has ended. Returns the disputes that it was in."""
        left = [dispute.id for dispute in self._active(branch) if agent in dispute.live]
        for dispute in (self._disputes[each] for each in left):
            votes = dispute.votes
            if dispute.status != "resolved":
                votes = tuple(vote for vote in votes if agent not in (vote.agent, _choice(vote)))
            self._put(replace(dispute, live=tuple(p for p in dispute.live if p != agent), votes=votes), now)
        return left

    def vote(self, dispute: Dispute, agent: str, verdict: Verdict, now: int) -> None:
        if dispute.status == "resolved":
            raise _already_resolved(dispute)
        if isinstance(verdict, Pick):
            _require_party(dispute, verdict.winner)
        is_party = agent in dispute.live
        if not is_party and not isinstance(verdict, AskPerson):
            _require_mediator(dispute, agent, verdict)
        earlier = tuple(vote for vote in dispute.votes if vote.agent != agent)
        # Only a first vote restarts the timeout, or changing one's vote could put it off for ever.
        heard_at = now if earlier == dispute.votes else dispute.heard_at
        dispute = replace(dispute, votes=(*earlier, Vote(agent, verdict, now)), heard_at=heard_at)
        if isinstance(verdict, AskPerson):
            dispute = replace(dispute, status="needs_human", question=verdict.question)
        elif isinstance(verdict, Pick) and not is_party:
            dispute = _resolved(dispute, verdict.winner, verdict.reason, now)
        self._put(dispute, now)

    def decide(self, dispute: Dispute, resolution: str, winner: str | None, now: int) -> None:
        """A person's decision. One that named no winner can be followed by one that does."""
        if dispute.winner or not dispute.live:
            raise _already_resolved(dispute)
        if winner is not None:
            _require_party(dispute, winner)
        self._put(replace(_resolved(dispute, winner, resolution, now), by_person=True), now)

    def time_out(self, now: int) -> None:
        for dispute in self._active():
            if dispute.status == "open" and now >= dispute.heard_at + PATIENCE:
                self._disputes[dispute.id] = _for_person(dispute, "Ten minutes passed without a decision.")

    def _active(self, branch: str | None = None) -> list[Dispute]:
        found = (each for each in self._disputes.values() if each.live and branch in (None, each.branch))
        return sorted(found, key=lambda each: each.opened_at)

    def _put(self, dispute: Dispute, now: int) -> None:
        self._disputes[dispute.id] = (
            dispute if dispute.status == "resolved" else _after_counting_votes(dispute, now)
        )
        while cycle := self._deadlock(dispute.branch):
            # Reopen the agents' latest decision or, if a person made them all, the person's oldest.
            weakest = min(
                cycle, key=lambda d: (d.by_person, d.resolved_at if d.by_person else -d.resolved_at)
            )
            reason = "The decisions so far leave these agents waiting for each other in a circle."
            self._disputes[weakest.id] = _for_person(replace(weakest, votes=()), reason)

    def _deadlock(self, branch: str) -> list[Dispute]:
        """Disputes whose losers wait for each other: ann defers to bob in one, and bob to ann in another."""
        waits: TopologicalSorter[str | tuple[str]] = TopologicalSorter()
        for dispute in self._active(branch):
            if holders := dispute.holders():
                waits.add((dispute.id,), *holders)
                for party in dispute.live:
                    if party not in holders:
                        waits.add(party, (dispute.id,))
        try:
            waits.prepare()
        except CycleError as error:
            return [self._disputes[node[0]] for node in error.args[1] if isinstance(node, tuple)]
        return []


def _after_counting_votes(dispute: Dispute, now: int) -> Dispute:
    """A party wins once all the others pick it: if ann picks bob, bob need not vote.

    If all vote to combine, the earliest goes first. Any other full set of votes goes to a person.
    """
    live = dispute.live
    if all(are_kin(*pair) for pair in combinations(live, 2)):
        return _resolved(dispute, live[0], "The other parties' work has ended.", now)
    votes = {vote.agent: vote for vote in dispute.votes if vote.agent in live}
    for party in live:
        others = [votes.get(other) for other in live if other != party]
        if all(vote and _choice(vote) == party for vote in others):
            reasons = (vote.verdict.reason for vote in others if vote and isinstance(vote.verdict, Pick))
            return _resolved(dispute, party, "\n".join(_union(reasons)), now)
    if len(votes) < len(live):
        return dispute
    verdicts = {party: votes[party].verdict for party in live}
    plans = [f"{party}: {each.plan}" for party, each in verdicts.items() if isinstance(each, Combine)]
    if len(plans) == len(live):
        return _resolved(dispute, live[0], "\n".join(plans), now)
    return _for_person(dispute, dispute.question or "All parties have voted, and they disagree.")


def _choice(vote: Vote) -> str | None:
    return vote.verdict.winner if isinstance(vote.verdict, Pick) else None


def _resolved(dispute: Dispute, winner: str | None, resolution: str, now: int) -> Dispute:
    return replace(
        dispute, status="resolved", winner=winner, resolution=resolution, question=None, resolved_at=now
    )


def _for_person(dispute: Dispute, question: str) -> Dispute:
    return replace(
        dispute, status="needs_human", question=question, winner=None, resolution=None, by_person=False
    )


def _union(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))


def _require_party(dispute: Dispute, agent: str) -> None:
    if agent not in dispute.live:
        problem = "has ended its work" if agent in dispute.parties else f"is not a party to {dispute.id}"
        raise invalid(f"{quoted(agent)} {problem}.", f"Name one of: {', '.join(dispute.live)}.")


def _require_mediator(dispute: Dispute, agent: str, verdict: Verdict) -> None:
    if isinstance(verdict, Combine):
        raise invalid(
            f"{quoted(agent)} is not a live party to {dispute.id}, so it has nothing to combine.",
            "Pick a winner, or ask a person.",
        )
    # A mediator must be equally related to all: `a` may decide `a/x` against `a/y`, but not against `b`.
    lineage = list(accumulate(agent.split("/"), "{}/{}".format))
    nearness = {sum(is_within(party, each) for each in lineage) for party in dispute.live}
    if len(nearness) > 1 or any(is_within(agent, party) for party in dispute.live):
        raise invalid(
            f"{quoted(agent)} is related to a party, so it cannot decide {dispute.id}.",
            "Let the parties vote, or ask a person.",
        )


def _already_resolved(dispute: Dispute) -> Exception:
    outcome = f"for {dispute.winner}" if dispute.winner else "with no winner"
    return invalid(
        f"{dispute.id} is already resolved, {outcome}.", "fleet_get_escalation gives the directive."
    )
