"""Putting a note's file where its scope says, so that each step leaves exactly one note in force."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from sidecar.api.errors import SidecarError, invalid
from sidecar.api.memory_choices import Scope
from sidecar.memory.format.confirmations import confirmation_between, confirmation_name
from sidecar.memory.format.note import Note
from sidecar.memory.format.parsing import id_for, parse
from sidecar.memory.format.rendering import file_name, render, render_confirmation
from sidecar.memory.store.folder import Folder
from sidecar.memory.store.folders import LOCAL_FOLDER
from sidecar.memory.store.note_set import LiveNotes, LoadedNote, NoteSet, is_copy
from sidecar.repo.discovery import Place
from sidecar.repo.disk.listing import NOTES_FOLDER
from sidecar.repo.worktree import Worktree
from sidecar.store.files import write_atomically
from sidecar.store.locks import unlocked
from sidecar.text.secrets import find_secrets

_Step = tuple[Folder, Note | None]
_LOCK_SECONDS = 20


def detached(note: Note) -> Note:
    """Without what only this clone can know."""
    anchors = (
        replace(anchor, versions=tuple(replace(v, branch=None, worktree=None) for v in anchor.versions))
        for anchor in note.anchors
    )
    return replace(note, anchors=tuple(anchors), scope=None, repository=None)


def public(note: Note) -> Note:
    return replace(detached(note), source=replace(note.source, content=None) if note.source else None)


def whole(notes: NoteSet, loaded: LoadedNote) -> Note:
    """The note with what its shared file leaves out, as long as the local copy still has that."""
    copy = notes.folders["local"].by_id.get(loaded.id)
    return (
        copy.note
        if copy and loaded.folder.scope == "shared" and public(copy.note) == loaded.note
        else loaded.note
    )


def refuse_stand_in(worktrees: Callable[[], list[Worktree]], loaded: LoadedNote) -> None:
    """A changed copy would hide the shared file for good, where that is broken or in another worktree."""
    if loaded.folder.scope != "local" or not is_copy(loaded.note):
        return
    for worktree in worktrees():
        for path in (worktree.root / NOTES_FOLDER).glob("*.md"):
            if id_for(path.name) == loaded.id:
                raise invalid(
                    f"This is only a copy of the shared note {path}.",
                    "Change the note in that worktree, or mend that file if it does not parse.",
                )


def file_note(notes: LiveNotes, worktree: Worktree, note: Note, scope: Scope) -> LoadedNote:
    needs_copy = scope == "shared" and note.is_accepted and not is_committed(notes, worktree, note.id)
    folders, old = notes.folders, notes.by_id.get(note.id)
    stays = old is not None and old.folder.scope == scope
    if old and old.folder.scope == "shared" and not stays and notes.status(old) == "superseded":
        note = replace(note, status="superseded")  # its shared successor will have no more say
    steps: list[_Step]
    if scope == "local" or not (note.is_accepted or stays):
        steps = [
            (folders["local"], replace(note, scope=None if scope == "local" else scope, repository=None))
        ]
    elif scope == "global":
        home = (note.repository or worktree.repository.id) if note.anchors else None
        steps = [(folders["global"], replace(note, scope=None, repository=home))]
    else:
        _refuse_secrets(public(note), old.note if old and stays else None)
        steps = [(folders["shared"], public(note))]
        if needs_copy:
            steps.append((folders["local"], replace(note, scope="shared", repository=None)))
        if not stays:
            # A shared note supersedes no private one, so those that this replaced must say so themselves.
            replaced = notes.linked(old, "supersedes") if old else []
            private = [
                loaded
                for loaded in replaced
                if loaded.folder.scope != "shared" and loaded.note.status == "active"
            ]
            steps[:0] = [(loaded.folder, replace(loaded.note, status="superseded")) for loaded in private]
    written = [folder for folder, each in steps if each and each.id == note.id]
    # A file with the same id that was not in force is somebody else's, and stays.
    emptied = [
        f
        for f in folders.values()
        if f not in written and (old is None or f is old.folder or f.scope == "local")
    ]
    _carry_out(note.id, [*steps, *((folder, None) for folder in emptied)])
    return notes.by_id[note.id]


def file_confirmation(loaded: LoadedNote, confirmed: Note) -> None:
    """Beside a committed note, whose own file stays as it is.

    Earlier confirmations stay too: git would take one that goes and one that comes for a rename, and two
    renames of one file conflict.
    """
    folder, stored = loaded.folder, loaded.file
    _refuse_secrets(public(confirmed), stored.note)
    confirmation = confirmation_between(stored.note, public(confirmed))
    data = _encoded(render_confirmation(confirmation), folder.data_of(stored.name))
    folder.write(confirmation_name(confirmation), data, confirmation)


def remove_note(notes: LiveNotes, loaded: LoadedNote) -> None:
    local = notes.folders["local"]
    _carry_out(loaded.id, [(local, None), (loaded.folder, None)])


def move_note(notes: LiveNotes, loaded: LoadedNote, note: Note, place: Place) -> Path:
    """Into another repository's local folder, where its own daemon finds it."""
    path = Path(place.store, LOCAL_FOLDER, file_name(note))
    path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    data = render(note).encode()
    if path.exists() and path.read_bytes() != data:
        hint = "Delete one of the two, or give this one another id in its file."
        raise SidecarError("DUPLICATE", f"{path} is another note with this id.", hint, {"id": note.id})
    write_atomically(path, data)
    try:
        remove_note(notes, loaded)
    except BaseException:
        path.unlink()
        raise
    return path


def moved_note(place: Place, id_prefix: str) -> tuple[Path, Note] | None:
    """What `move_note` wrote there."""
    paths = Path(place.store, LOCAL_FOLDER).glob("*.md")
    for path in (path for path in paths if path.name.startswith(id_prefix.lower())):
        if note := parse(path.read_text("utf-8"), path.name).note:
            return path, note
    return None


def is_committed(notes: LiveNotes, worktree: Worktree, note_id: str) -> bool:
    file = notes.folders["shared"].by_id.get(note_id)
    return bool(
        file and worktree.repository.contents.objects.blob_at(worktree.head, f"{NOTES_FOLDER}/{file.name}")
    )


def drop_committed_copies(notes: LiveNotes, worktree: Worktree) -> None:
    """Also of a note that was committed, and then deleted or left on its branch, while no daemon looked."""
    local, shared = notes.folders["local"], notes.folders["shared"]
    copies = [file for file in local.by_id.values() if is_copy(file.note)]
    is_any_gone = any(file.note.id not in shared.by_id for file in copies)
    ever = (
        worktree.git.last_commits(NOTES_FOLDER, "--branches", worktree.head)
        if is_any_gone and worktree.head
        else ()
    )
    past = set(map(id_for, ever))
    for file in copies:
        is_gone = file.note.id not in shared.by_id and file.note.id in past
        if (is_gone or is_committed(notes, worktree, file.note.id)) and local.by_id.get(file.note.id) is file:
            with suppress(OSError):
                local.remove(file.name)


@contextmanager
def exclusive(folder: Folder) -> Iterator[None]:
    """Every repository's daemon writes to the global folder."""
    with ExitStack() as held:
        if folder.scope == "global":
            from filelock import FileLock

            with unlocked():
                held.enter_context(FileLock(folder.path.with_suffix(".lock"), timeout=_LOCK_SECONDS))
        yield


def _carry_out(note_id: str, steps: list[_Step]) -> None:
    """All the steps or, if one fails, none."""
    done: list[tuple[Folder, str, bytes | None, Note | None]] = []
    try:
        for folder, note in steps:
            old = folder.by_id.get(note.id if note else note_id)
            if (old.note if old else None) == note:
                continue
            name = old.name if old else file_name(note)  # type: ignore[arg-type]
            before, earlier = (folder.data_of(name), folder.stored(name)) if old else (None, None)
            if note is None:
                folder.remove(name)
            else:
                folder.write(name, _encoded(render(note), before), note)
            done.append((folder, name, before, earlier))
            for name in folder.confirmation_files(old.note.id) if old else ():  # the note has taken them in
                done.append((folder, name, folder.data_of(name), folder.stored(name)))
                folder.remove(name)
    except BaseException:
        for folder, name, before, earlier in reversed(done):
            with suppress(OSError):
                folder.remove(name) if before is None else folder.write(name, before, earlier)
        raise


def _encoded(text: str, like: bytes | None) -> bytes:
    return (text.replace("\n", "\r\n") if like and b"\r\n" in like else text).encode()


def secrets_in(note: Note, already_shared: Note | None = None) -> list[str]:
    """Their kinds."""
    known = set(_texts(already_shared)) if already_shared else set()
    return list(
        dict.fromkeys(kind for text in _texts(note) if text not in known for kind in find_secrets(text))
    )


def _refuse_secrets(note: Note, already_shared: Note | None) -> None:
    if kinds := secrets_in(note, already_shared):
        raise invalid(
            f"The note holds a secret ({', '.join(kinds)}), so it cannot be shared.",
            "Edit the secret out of its text, quotes and reasons, or keep the note local.",
        )


def _texts(note: Note) -> Iterator[str]:
    texts = [note.title, note.body, note.rationale]
    texts += [note.source.type, note.source.ref] if note.source else []
    for anchor in note.anchors:
        texts += [anchor.quote, *(version.quote for version in anchor.versions)]
    texts += [entry.revision.reason for entry in note.history]
    texts += [f"{key}: {value}" for key, value in (note.extra or {}).items()]
    return filter(None, texts)
