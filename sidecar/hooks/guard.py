"""The setting `hooks.guard`. Hosts pass on a hook's words only after the edit, unless it refuses the edit."""

import hashlib

import msgspec

from sidecar.api.fleet import Assessment
from sidecar.api.hooks import HookParams
from sidecar.api.memory import Memory
from sidecar.hooks import wording
from sidecar.hooks.conversations import Conversation
from sidecar.hooks.edits import PlannedEdit
from sidecar.memory.service import NoteService
from sidecar.repo.call import Call


def reasons_to_refuse(
    notes: NoteService,
    call: Call,
    conversation: Conversation,
    params: HookParams,
    edit: PlannedEdit,
    collisions: Assessment,
) -> list[str]:
    """Nothing for an edit that has been refused before: the agent has seen why, and stands by it."""
    subject = "refused " + hashlib.sha256(msgspec.json.encode(params.files)).hexdigest()[:32]
    if subject in conversation.told:
        return []
    broken = _doubted_constraints(notes, edit.afterwards, edit)
    already = {note.id for note in _doubted_constraints(notes, call, edit)} if broken else set()
    broken = [note for note in broken if note.id not in already]
    if not broken and collisions.conflict_class != "C":
        return []
    conversation.tell(subject)
    return wording.refusal(broken, collisions)


def _doubted_constraints(notes: NoteService, call: Call, edit: PlannedEdit) -> list[Memory]:
    return [
        note
        for note in notes.unsettled(call, edit.symbols)
        if wording.is_in_doubt(note) and note.type == "constraint"
    ]
