"""What a change does to notes: to a shared note's own file, or else to the code that a note rests on."""

from collections.abc import Iterable, Iterator
from typing import get_args

from sidecar.api.impact import Effect, NoteEffect
from sidecar.api.memory import Revision
from sidecar.memory.format.note import Note
from sidecar.memory.operations import replies
from sidecar.memory.operations.check import has_code_changed
from sidecar.memory.operations.view import View
from sidecar.memory.store.committed import shared_notes_at
from sidecar.memory.store.note_set import LoadedNote
from sidecar.repo.diffs import symbol_diff
from sidecar.repo.snapshot import Snapshot
from sidecar.repo.targets import Target
from sidecar.store.locks import in_turns
from sidecar.syntax.model import Pair

_LONGEST_BODY = 1000
_EXCERPT_LINES = 16


def effects(view: View, base: str | None, pairs: list[Pair]) -> list[NoteEffect]:
    code = view.worktree.code_at(base)
    before = shared_notes_at(view.worktree, base) if base else {}
    superseded = {each for note in before.values() for each in note.linked("supersedes")}
    found: list[NoteEffect] = []
    for loaded in in_turns(view.note_set.by_id.values()):
        was, status = before.pop(loaded.id, None), view.note_set.status(loaded)
        own = (
            _own_effect(was, loaded, status, loaded.id in superseded)
            if loaded.folder.scope == "shared"
            else None
        )
        if own or (status in ("active", "draft") and has_code_changed(view, loaded, code)):
            found += _of_note(view, loaded, was, own, code, pairs)
    problems = {problem.file for problem in view.note_set.folders["shared"].problems()}
    for note in before.values():
        targets = [
            anchor.versions[-1].symbol if anchor.versions else anchor.target for anchor in note.anchors
        ]
        is_broken = any(note.id in file for file in problems)
        reason = "its file no longer parses" if is_broken else None
        excerpt = _changed_lines(targets, code, view.code, pairs)
        found.append(
            NoteEffect(
                note.id,
                note.heading,
                "deleted",
                note.type,
                note.body[:_LONGEST_BODY],
                targets,
                False,
                reason,
                excerpt=excerpt,
            )
        )
    return sorted(
        found, key=lambda each: (not each.suspect, get_args(Effect).index(each.effect), each.targets, each.id)
    )


def _own_effect(was: Note | None, loaded: LoadedNote, status: str, was_superseded: bool) -> Effect | None:
    now = loaded.file.note
    if was is None:
        return "added"
    if was.status == "active" and not was_superseded and status != "active":
        return "closed"
    if _said(was) != _said(now):
        return "edited"
    return "confirmed" if was.anchors != now.anchors or _new_revision(was, now) else None


def _said(note: Note) -> tuple[object, ...]:
    places = [(anchor.target, anchor.quote) for anchor in note.anchors]
    return (
        note.type,
        note.heading,
        note.body,
        note.rationale,
        note.status,
        note.strict,
        note.pinned,
        note.links,
        places,
    )


def _new_revision(was: Note | None, now: Note) -> Revision | None:
    if was is None:
        return Revision(now.created_at, now.author, "created")
    return next((each.revision for each in reversed(now.history) if each not in was.history), None)


def _of_note(
    view: View, loaded: LoadedNote, was: Note | None, own: Effect | None, before: Snapshot, pairs: list[Pair]
) -> Iterator[NoteEffect]:
    note, freshness = loaded.note, view.freshness(loaded)
    is_open = view.note_set.status(loaded) in ("active", "draft")
    suspicion = view.suspicion(loaded) if is_open else None
    effect = own or ("suspect" if suspicion and freshness != "orphaned" else freshness)
    if effect in ("fresh", "unknown", "elsewhere"):
        return
    judged = view.judged(loaded)
    targets = [each.place.symbol for each in judged]
    reasons = dict.fromkeys(reason for each in judged for reason in each.judgement.reasons)
    excerpt = replies.excerpt(view, loaded) if suspicion else None
    yield NoteEffect(
        id=note.id,
        title=note.heading,
        effect=effect,
        type=note.type,
        body=note.body[:_LONGEST_BODY],
        targets=targets,
        suspect=bool(suspicion),
        reason=suspicion or ("; ".join(reasons) if is_open else None) or None,
        was=was.body[:_LONGEST_BODY] if was and was.body != note.body else None,
        revision=_new_revision(was, loaded.file.note) if own else None,
        excerpt=excerpt or (None if effect == "added" else _changed_lines(targets, before, view.code, pairs)),
    )


def _changed_lines(
    targets: list[str], before: Snapshot, after: Snapshot, pairs: Iterable[Pair]
) -> str | None:
    places, lines = [Target.of(each) for each in targets], list[str]()
    for pair in pairs:
        is_inside = any(side and place.holds(side.id) for place in places for side in (pair.old, pair.new))
        if is_inside and set(pair.changes) - {"format"} and len(lines) <= _EXCERPT_LINES:
            diff = (symbol_diff(before, pair.old, after, pair.new) or "").split("\n")
            lines += [line for line in diff if line.startswith(("+", "-"))]
    return "\n".join(lines[:_EXCERPT_LINES] + ["…"] * (len(lines) > _EXCERPT_LINES)) or None
