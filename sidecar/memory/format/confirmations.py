"""Confirmations of a shared note. Each is a file of its own, so that any two branches that add one merge.

A confirmation is held as a `Note` without text: the id of its note, the versions that it adds to the
anchors, and one history entry. A note's *whole* form is its own file with all of them added.
"""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from sidecar.memory.format.note import Note, NoteAnchor, with_entries, with_version

_NAME = re.compile(r"[^.#~].*\.confirmed-[0-9a-f]+\.yaml", re.I)
"""It does not end in `.md`, so 0.1.0 passes over it."""


def is_confirmation_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def confirmation_name(confirmation: Note) -> str:
    return f"{confirmation.id}.confirmed-{confirmation.history[0].request}.yaml"


def confirmation_between(stored: Note, confirmed: Note) -> Note:
    """A hand-written anchor has no version in its file, so it gets its first one too."""
    anchors = (
        replace(now, versions=now.versions[-1:] if was.versions else now.versions)
        for was, now in zip(stored.anchors, confirmed.anchors, strict=True)
        if was != now and confirmed.history[-1].revision.action == "confirmed"
    )
    return Note(id=stored.id, body="", anchors=tuple(anchors), history=confirmed.history[-1:])


def with_confirmations(note: Note, confirmations: Iterable[Note]) -> Note:
    """In the order of their times. One that the note's own file has taken in counts once."""
    new = [each for each in confirmations if each.history[0] not in note.history]
    if not new:
        return note
    # The file's own last confirmation may be the latest, and then its versions must stay last.
    own = [entry for entry in note.history if entry.revision.action == "confirmed"][-1:]
    latest = tuple(replace(anchor, versions=anchor.versions[-1:]) for anchor in note.anchors)
    steps = [*new, *(replace(note, anchors=latest, history=(entry,)) for entry in own)]
    anchors = list(note.anchors)
    for step in sorted(steps, key=lambda each: (each.history[0].revision.time, each.history[0].request)):
        for confirmed in step.anchors:
            if (index := _index_of(confirmed, note.anchors)) is not None:
                for version in confirmed.versions:
                    anchors[index] = with_version(anchors[index], version)
    return with_entries(replace(note, anchors=tuple(anchors)), [each.history[0] for each in new])


def _index_of(confirmed: NoteAnchor, anchors: tuple[NoteAnchor, ...]) -> int | None:
    """Its quote may since have been edited. None if the note is no longer on that code."""
    same_target = [index for index, each in enumerate(anchors) if each.target == confirmed.target]
    same = [index for index in same_target if anchors[index].quote == confirmed.quote]
    return same[0] if same else same_target[0] if len(same_target) == 1 else None
