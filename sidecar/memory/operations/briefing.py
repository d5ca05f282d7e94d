"""What an agent should read, within the room that it has: relevant notes, the briefing and coverage."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

import msgspec

from sidecar.api import memory as api
from sidecar.api.documents import DocumentKind, Passage
from sidecar.api.memory_choices import OPEN_ENDED, PREVIEW, Freshness, is_quietly_changed
from sidecar.api.times import DAY, format_time
from sidecar.memory.operations import lookup, replies
from sidecar.memory.operations.lookup import Hit
from sidecar.memory.operations.view import View
from sidecar.memory.store.note_set import LoadedNote
from sidecar.repo.targets import Target
from sidecar.store.locks import in_turns

_BYTES_PER_TOKEN = 3.5
"""Fewer than prose has, because ids and paths take more tokens."""

_TYPE_WEIGHTS = {
    "constraint": 12,
    "risk": 10,
    "decision": 8,
    "lesson": 7,
    "preference": 5,
    "change_rationale": 4,
}
_PINNED, _BY_WORDS, _BY_COCHANGE, _PROJECT_WIDE = 25, 45, 35, 5
_MOST_TARGETS = 200
_COCHANGE_TARGETS = 5
_RECENT_DAYS = 7
_MOST_RECENT = 10
_MOST_EXCERPTS = 5


def _size(value: object) -> int:
    """In bytes, with room for the spaces of a JSON writer that adds them."""
    encoded = msgspec.json.encode(value)
    return len(encoded) + encoded.count(b'":') + encoded.count(b',"') + 2


def relevant(
    view: View, targets: list[Target], by_words: list[LoadedNote], passages: list[Passage], max_tokens: int
) -> api.RelevantMemories:
    reasons: dict[LoadedNote, dict[str, tuple[float, str]]] = {}

    def add(loaded: LoadedNote, kind: str, score: float, why: str) -> None:
        if view.note_set.status(loaded) == "active":
            known = reasons.setdefault(loaded, {})
            known[kind] = max(known.get(kind, (0, "")), (score, why))

    for target in targets[:_MOST_TARGETS]:
        for hit in lookup.hits(view, target):
            if hit.loaded.note.anchors:
                add(hit.loaded, "place", *_closeness(hit, target))
    for target in targets[:_COCHANGE_TARGETS]:
        for partner in view.notes.history.partners(view.worktree, target) if target.exists else ():
            why = f"on {partner.target}, which changed with {target.id} {partner.together} times"
            for hit in lookup.hits(view, Target.of(partner.target)):
                if hit.distance <= 1:
                    add(hit.loaded, "place", _BY_COCHANGE * (1 + partner.confidence) / 2, why)
    for rank, loaded in enumerate(by_words):
        add(loaded, "words", _BY_WORDS * 4 / (4 + rank), "matches the task")
    for loaded in view.note_set.by_id.values():
        if loaded.note.pinned:
            add(loaded, "pin", _PINNED, "pinned")
        elif not loaded.note.anchors and loaded.note.type in ("constraint", "preference"):
            add(loaded, "place", _PROJECT_WIDE, f"a project-wide {loaded.note.type}")

    def score(loaded: LoadedNote) -> tuple[float, str]:
        total = sum(score for score, _ in reasons[loaded].values()) + _TYPE_WEIGHTS.get(loaded.note.type, 0)
        return total, loaded.note.created_at

    ranked = sorted(reasons, key=score, reverse=True)
    reply = api.RelevantMemories([], len(ranked), [])
    room = int(max_tokens * _BYTES_PER_TOKEN) - _size(reply)
    for loaded in ranked:
        why = "; ".join(why for _, why in sorted(reasons[loaded].values(), reverse=True))
        # One long note does not crowd out the rest.
        lengths = (max(room // (1 if loaded is ranked[-1] else 3), PREVIEW), PREVIEW)
        forms = (
            replies.memory(view, loaded, api.RelevantMemory, length=length, why=why, file=None)
            for length in lengths
        )
        memory = next((form for form in forms if _size(form) <= room), None)
        if memory is None:
            break
        room -= _size(memory)
        reply.memories.append(memory)
        reply.omitted -= 1
    for passage in passages:
        if (room := room - _size(passage)) >= 0:
            reply.passages.append(passage)
    return reply


def _closeness(hit: Hit, target: Target) -> tuple[float, str]:
    if hit.match == "exact":
        return 100, f"on {hit.symbol}"
    if hit.match == "inside":
        return 40 if target.kind == "folder" else 70, f"on {hit.symbol}, inside {target.id}"
    return max(95 - 15 * hit.distance, 20), f"on {hit.symbol}, which contains {target.id}"


def briefing(view: View, documents: dict[DocumentKind, int], max_tokens: int, *, short: bool) -> api.Briefing:
    note_set = view.note_set
    loaded_notes = sorted(note_set.by_id.values(), key=lambda loaded: loaded.note.created_at, reverse=True)
    active = [loaded for loaded in loaded_notes if note_set.status(loaded) == "active"]
    states, suspect = _standing(view, active)
    counts = Counter(states.values())
    stats = api.Stats(
        active=len(active),
        drafts=sum(note_set.status(loaded) == "draft" for loaded in loaded_notes),
        suspect=len(suspect),
        changed=sum(is_quietly_changed(state, loaded in suspect) for loaded, state in states.items()),
        stale=counts["stale"],
        orphaned=counts["orphaned"],
        unreadable=len(
            {problem.file for folder in note_set.folders.values() for problem in folder.problems()}
        ),
        documents=documents,
    )
    since = format_time(view.worktree.repository.clock.now() - _RECENT_DAYS * DAY)
    reply = api.Briefing([], [], [], None if short else api.Recent(since, []), stats, short, 0)
    pinned = [(loaded, "") for loaded in active if loaded.note.pinned]
    sections = [(reply.pinned, pinned)]
    if reply.recent:
        urgent_first = sorted(active, key=lambda each: (each not in suspect, states[each] != "orphaned"))
        concerns = [
            (loaded, why)
            for loaded in urgent_first
            if (why := "; ".join(_concerns(view, loaded, states[loaded], suspect.get(loaded))))
        ]
        tasks = [(loaded, "") for loaded in active if loaded.note.type in OPEN_ENDED]
        listed = {loaded for loaded, _ in (*pinned, *concerns, *tasks)}
        recent = [
            (loaded, "") for loaded in active if loaded.note.created_at >= since and loaded not in listed
        ]
        sections += [
            (reply.needs_attention, concerns),
            (reply.open_tasks, tasks),
            (reply.recent.memories, recent[:_MOST_RECENT]),
        ]
    reply.omitted = sum(len(wanted) for _, wanted in sections)
    room = int(max_tokens * _BYTES_PER_TOKEN) - _size(reply)
    # Pins come first. The other sections take turns, so that each shows something.
    turns = (
        (rank if number else -1, number, entry)
        for number, (_, wanted) in enumerate(sections)
        for rank, entry in enumerate(wanted)
    )
    for _, number, (loaded, why) in sorted(turns, key=lambda turn: turn[:2]):
        mention = replies.mention(view, loaded, why or None)
        if (room := room - _size(mention)) < 0:
            break
        sections[number][0].append(mention)
        reply.omitted -= 1
    for mention in reply.needs_attention[:_MOST_EXCERPTS]:
        excerpt = replies.excerpt(view, note_set.by_id[mention.id]) if room > 0 else None
        if excerpt and (size := _size({"excerpt": excerpt})) <= room:
            mention.excerpt, room = excerpt, room - size
    return reply


def _standing(
    view: View, loaded_notes: list[LoadedNote]
) -> tuple[dict[LoadedNote, Freshness], dict[LoadedNote, str]]:
    """Each note's freshness, and why the suspect ones are."""
    states, suspect = {}, {}
    for loaded in in_turns(sorted(loaded_notes, key=LoadedNote.first_target)):
        states[loaded] = view.freshness(loaded)
        if states[loaded] != "fresh" and (reason := view.suspicion(loaded)):
            suspect[loaded] = reason
    return states, suspect


def _concerns(view: View, loaded: LoadedNote, freshness: Freshness, suspicion: str | None) -> Iterator[str]:
    if suspicion:
        yield f"suspect: {suspicion}"
    if freshness == "orphaned":
        judgements = (each.judgement for each in view.judged(loaded) if each.judgement.freshness == freshness)
        yield f"{freshness}: {', '.join(next(judgements).reasons)}"
    if others := view.note_set.contradicting(loaded):
        yield f"contradicts {', '.join(others)}"
    if loaded.note.links and (rivals := view.note_set.rivals(loaded)):
        yield f"a rival successor of {', '.join(rival.id for rival in rivals)}"


def coverage(view: View, params: api.CoverageParams) -> api.Coverage:
    history, note_set = view.notes.history, view.note_set
    target = view.call.target(params.target, missing_ok=True) if params.target else None
    wanted = max(params.limit * 3, 100)
    hot = history.hot_symbols(view.call, target, wanted + len(note_set.by_id))
    loaded_notes = (
        [hit.loaded for hit in lookup.hits(view, target) if hit.distance <= 1]
        if target
        else note_set.by_id.values()
    )
    active = [loaded for loaded in loaded_notes if note_set.status(loaded) == "active"]
    states, suspect = _standing(view, active)
    counts = Counter(states.values())
    noted = {place.symbol for loaded in active for place in view.locations(loaded)}
    return api.Coverage(
        total=len(active),
        by_freshness={state: counts[state] for state in get_args(Freshness)},
        suspect=len(suspect),
        uncovered=[symbol for symbol in hot if symbol.symbol not in noted][: params.limit],
        complete=history.progress(view.call).complete,
    )
