"""The shared notes as a commit has them."""

from collections import defaultdict
from posixpath import split

from sidecar.memory.format.confirmations import is_confirmation_name, with_confirmations
from sidecar.memory.format.note import Note
from sidecar.memory.format.parsing import parse
from sidecar.memory.store.folder import is_stored_name, originals_first
from sidecar.repo.disk.listing import NOTES_FOLDER
from sidecar.repo.worktree import Worktree
from sidecar.store.locks import in_turns


def shared_notes_at(worktree: Worktree, commit: str) -> dict[str, Note]:
    """By id, each with its confirmations among its anchors' versions and in its history.

    They compare with a loaded note's `file.note`, but for `created_at`, which is empty if the file states
    none. A file that does not parse is left out.
    """
    blobs = {
        name: blob
        for path, blob in worktree.git.files(commit, NOTES_FOLDER).items()
        if split(path) == (NOTES_FOLDER, name := split(path)[1]) and is_stored_name(name)
    }
    notes: dict[str, Note] = {}
    confirmations: dict[str, list[Note]] = defaultdict(list)
    for name in in_turns(sorted(blobs, key=originals_first)):
        note = parse(worktree.repository.contents.text(blobs[name]) or "", name).note
        if note and is_confirmation_name(name):
            confirmations[note.id].append(note)
        elif note:
            notes.setdefault(note.id, note)
    return {each: with_confirmations(note, confirmations[each]) for each, note in notes.items()}
