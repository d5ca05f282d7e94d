"""Revisions of a note, how two sets of them merge, and their file on the remote. All of it is pure."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from sidecar.api.errors import SidecarError
from sidecar.api.memory_checks import Version
from sidecar.api.memory_choices import MAX_BODY_BYTES
from sidecar.memory.format.note import Note, with_entries, with_version
from sidecar.memory.format.parsing import parse
from sidecar.memory.format.rendering import render

FORMAT = 1
_MOST_HEADS = 50
_MOST_ANCESTORS = 5000
_MAX_NOTE_BYTES = 2**20
_ANOTHER_CLONE = "synced"

_Id = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]


class Revision(Struct, frozen=True):
    id: str
    """Its `content_hash`, then a hash of where it was made from."""
    ancestors: tuple[str, ...]
    """Oldest first."""
    note: Note | None
    """None for a deletion."""


class _SentRevision(Struct):
    id: _Id
    ancestors: Annotated[tuple[_Id, ...], Meta(max_length=_MOST_ANCESTORS)]
    text: str | None


class _Format(Struct):
    format: int


class _NoteFile(_Format):
    heads: Annotated[list[_SentRevision], Meta(max_length=_MOST_HEADS)]


def short_digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:16]


def words_hash(note: Note) -> str:
    """Of what it tells its reader. Its history and the code that it has seen merge without a conflict."""
    return short_digest(
        (note.type, note.title, note.body, note.rationale, note.pinned, note.strict, note.extra),
        (note.source.type, note.source.ref) if note.source else None,
        [(anchor.target, anchor.quote) for anchor in note.anchors],
        [(link.edge_type, link.target) for link in note.links],
    )


def content_hash(note: Note | None) -> str:
    return short_digest(note and (words_hash(note), note.status, note.scope))


def portable(note: Note) -> Note:
    """Without what stays in this clone."""
    anchors = (replace(each, versions=tuple(map(portable_version, each.versions))) for each in note.anchors)
    return replace(
        note,
        anchors=tuple(anchors),
        source=replace(note.source, content=None) if note.source else None,
        scope=None if note.is_accepted else note.scope,
        repository=None,
    )


def portable_version(version: Version) -> Version:
    """It keeps its branch, so that the note is `elsewhere` until that branch's code arrives."""
    return replace(version, worktree=version.worktree and _ANOTHER_CLONE)


def size_problem(note: Note) -> str | None:
    texts = (note.body, note.rationale or "")
    is_small = all(len(text.encode()) <= MAX_BODY_BYTES for text in texts)
    return None if is_small and len(render(note).encode()) <= _MAX_NOTE_BYTES else "is too large"


def revise(note: Note | None, parents: Sequence[Revision], edited_from: str) -> Revision:
    """The same edit gives the same id, so a sync that is repeated makes no second revision."""
    if len(parents) == 1 and content_hash(parents[0].note) == content_hash(note):
        return parents[0]
    ancestors = dict.fromkeys(each for parent in parents for each in (*parent.ancestors, parent.id))
    origin = short_digest(edited_from, sorted(parent.id for parent in parents))
    return Revision(content_hash(note) + origin, tuple(ancestors)[-_MOST_ANCESTORS:], note)


def merge(revisions: Iterable[Revision]) -> list[Revision]:
    """The heads. Of two copies of one revision, the first counts unless the second knows more."""
    found: dict[tuple[str, str], Revision] = {}
    for each in revisions:
        known = found.setdefault(key := (each.id, content_hash(each.note)), each)
        if known.note and each.note:
            found[key] = replace(known, note=with_history_of(known.note, each.note))
    replaced = {ancestor for each in found.values() for ancestor in each.ancestors}
    return [each for _, each in sorted(found.items()) if each.id not in replaced]


def with_history_of(note: Note, other: Note) -> Note:
    """Both have the same words. The result has the confirmations of both."""
    if set(other.history) <= set(note.history):
        return note
    earlier, later = sorted((note, other), key=last_change)
    anchors = list(earlier.anchors)
    for index, anchor in enumerate(later.anchors):
        for version in anchor.versions:
            anchors[index] = with_version(anchors[index], version)
    is_ahead = set(note.history) <= set(other.history)
    return with_entries(replace(note, anchors=other.anchors if is_ahead else tuple(anchors)), other.history)


def last_change(note: Note) -> str:
    return max((entry.revision.time for entry in note.history), default=note.created_at)


def encode(heads: Sequence[Revision]) -> bytes:
    sent = [
        _SentRevision(each.id, each.ancestors, render(each.note) if each.note else None) for each in heads
    ]
    return msgspec.json.format(msgspec.json.encode(_NoteFile(FORMAT, sent))) + b"\n"


def decode(data: bytes, note_id: str) -> list[Revision]:
    """Raises ValueError, whose text completes a sentence about the file."""
    try:
        check_format(data)
        sent = msgspec.json.decode(data, type=_NoteFile).heads
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise ValueError("is damaged") from None
    return [
        Revision(each.id, each.ancestors, None if each.text is None else _note(each.text, note_id))
        for each in sent
    ]


def check_format(data: bytes) -> None:
    if msgspec.json.decode(data, type=_Format).format > FORMAT:
        raise SidecarError("STORE_TOO_NEW", "A later release has synced to this remote.", "Upgrade Sidecar.")


def _note(text: str, note_id: str) -> Note:
    if len(text) > _MAX_NOTE_BYTES:
        raise ValueError("is too large")
    note = parse(text).note
    if note is None or note.id != note_id:
        raise ValueError("does not hold the note that it is named for")
    if problem := size_problem(note):
        raise ValueError(problem)
    return portable(note)
