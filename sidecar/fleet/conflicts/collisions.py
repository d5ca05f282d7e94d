"""One party's claims against everyone else's work: on its branch, on others, and in other worktrees."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

from msgspec.structs import replace

from sidecar.api.fleet import Conflict, OtherBranch
from sidecar.fleet.conflicts.branches import Branches, has_arrived
from sidecar.fleet.conflicts.overlap_classes import Overlap, inside_named, may_overlap, overlaps
from sidecar.fleet.conflicts.references import References
from sidecar.fleet.wording import reason
from sidecar.fleet.work.claims import Side
from sidecar.fleet.work.model import Claim, Work, are_kin
from sidecar.fleet.work.roster import Roster, branch_label
from sidecar.repo.call import Call
from sidecar.repo.snapshot import Snapshot

_SITES_SHOWN = 10


@dataclass
class Collisions:
    rivals: list[tuple[Work, Overlap]] = field(default_factory=list)
    """On the same branch."""
    elsewhere: list[OtherBranch] = field(default_factory=list)
    among_agents: list[Conflict] = field(default_factory=list)
    """Between two agents in the worktree of a person who asks about all of it."""

    def conflicts(self) -> list[Conflict]:
        found = {
            (work.agent, overlap.symbol, overlap.via): as_conflict(overlap, work.agent, "you", work.agent)
            for work, overlap in sorted(self.rivals, key=lambda each: each[1].severity)
        }
        return sorted([*found.values(), *self.among_agents], key=gravest_first)


def as_conflict(overlap: Overlap, agent: str | None, ours: str, theirs: str) -> Conflict:
    why = reason(overlap, ours, theirs)
    return Conflict(overlap.symbol, agent, overlap.via, overlap.severity, why, overlap.sites[:_SITES_SHOWN])


def gravest_first(conflict: Conflict) -> tuple[bool, str]:
    return conflict.severity != "C", conflict.symbol


class CollisionFinder:
    def __init__(self, roster: Roster, branches: Branches, references: References) -> None:
        self._roster, self._branches, self._references = roster, branches, references

    def collisions(
        self, call: Call, own: Work, ours: Side, now: int, *, whole_branch: bool, by_anyone: bool = False
    ) -> Collisions:
        """With `whole_branch`, other worktrees are also held against the unmerged commits here.

        With `by_anyone`, so is what others have changed here and not committed, since it is merged with the
        rest. A person answers for the whole worktree, so also hears where its agents collide on this branch.
        """
        found, here = Collisions(), call.worktree
        worktrees, works = self._roster.survey(call, now)
        heads = {each.key: each.head_code for each in worktrees}
        everything = self._branches.with_uncommitted(ours, here) if by_anyone else ours
        explained: set[tuple[str, str, str]] = set()
        places = [claim for claim in ours.claims.values() if claim.is_place]
        typed = [claim for claim in ours.claims.values() if claim.kind == "unknown"]
        for work, theirs in works:
            is_here = work.worktree == here.key
            is_rival = work.branch == own.branch or (work.saves and is_here)
            side = ours if is_here or (is_rival and not own.is_person) else everything
            side = _as_they_know_it(side, typed, theirs) if typed else side
            if not may_overlap(side, theirs, self._references):
                continue
            for overlap in (*overlaps(side, theirs, self._references), *inside_named(places, theirs)):
                explained.add((work.worktree, overlap.symbol, overlap.via))
                if work.saves:
                    overlap = replace(overlap, severity="B")
                if are_kin(own.agent, work.agent):
                    continue
                if is_rival:
                    found.rivals.append((work, overlap))
                elif is_here or not (
                    _is_merged(overlap.theirs, here.head_code)
                    or _is_merged(overlap.ours, heads.get(work.worktree))
                ):
                    found.elsewhere.append(_other_branch(overlap, work.branch, work.root, work.agent))
        for there, overlap in self._branches.against_worktrees(
            everything, here, worktrees, thorough=by_anyone
        ):
            is_asked = whole_branch or any(claim.symbol in ours.ids for claim in overlap.ours)
            is_new = (there.key, overlap.symbol, overlap.via) not in explained
            if is_asked and is_new and not _is_merged(overlap.ours, there.head_code):
                found.elsewhere.append(_other_branch(overlap, branch_label(there), there.place.root, None))
        found.elsewhere.sort(key=lambda each: (each.would_be != "C", each.branch, each.symbol))
        if by_anyone and own.is_person:
            agents = [
                (work, side) for work, side in works if work.worktree == here.key and not work.is_person
            ]
            found.among_agents += self._among(agents)
        return found

    def _among(self, works: list[tuple[Work, Side]]) -> Iterator[Conflict]:
        for (one, ours), (other, theirs) in combinations(works, 2):
            if not are_kin(one.agent, other.agent) and may_overlap(ours, theirs, self._references):
                for overlap in overlaps(ours, theirs, self._references):
                    yield as_conflict(overlap, other.agent, one.agent, other.agent)


def _is_merged(claims: list[Claim], code: Snapshot | None) -> bool:
    """Live work outlasts its commit. A branch that has that commit builds on it, and does not collide."""
    return code is not None and all(has_arrived(claim, code) for claim in claims)


def _as_they_know_it(ours: Side, typed: list[Claim], theirs: Side) -> Side:
    """A name that means nothing in our code may be one that they have added, renamed or removed."""
    meant = {}
    for claim in typed:
        ids = [each for each in theirs.ids if each.endswith((f"::{claim.symbol}", f".{claim.symbol}"))]
        if len(ids) == 1:
            meant[ids[0]] = replace(claim, symbol=ids[0])
    return Side({**meant, **ours.claims}, ours.code) if meant else ours


def _other_branch(overlap: Overlap, branch: str, root: str, agent: str | None) -> OtherBranch:
    why = reason(overlap, "you", f"{agent} on branch {branch}" if agent else f"Branch {branch}")
    return OtherBranch(branch, root, agent, overlap.symbol, overlap.via, overlap.severity, why)
