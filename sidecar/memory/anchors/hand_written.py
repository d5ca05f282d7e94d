"""Giving hand-written anchors a version: the code as of their file's last commit, or else as first seen."""

from msgspec.structs import replace

from sidecar.api.errors import SidecarError
from sidecar.api.memory_checks import Baseline, Version
from sidecar.memory.anchors.baselines import BaselineRecorder, place_of, words_of
from sidecar.memory.anchors.code_versions import CodeVersions
from sidecar.memory.format.note import Note, NoteAnchor
from sidecar.memory.format.parsing import parse
from sidecar.memory.freshness.evidence import short_hash
from sidecar.memory.store.note_set import LiveNotes, LoadedNote
from sidecar.repo.disk.listing import NOTES_FOLDER
from sidecar.repo.targets import Resolver, Target
from sidecar.repo.worktree import Worktree
from sidecar.store.locks import Mutex, in_turns


class HandWritten:
    def __init__(self, notes: LiveNotes, recorder: BaselineRecorder, code_versions: CodeVersions) -> None:
        self._notes, self._recorder, self._code_versions = notes, recorder, code_versions
        self._new: set[str] = set()
        self._open: dict[str, object] = {}
        """Notes whose versions may yet change, each with the state in which that was last checked."""
        self._commits: tuple[str | None, dict[str, str]] = (None, {})
        self._judged_from: dict[str, str] = {}
        """The commit from which each committed note has its versions."""
        self._last_head: str | None = None
        self._adopting = Mutex()
        notes.listeners.append(self._notice)
        for loaded in notes.by_id.values():
            self._notice(None, loaded)

    def _notice(self, _: LoadedNote | None, new: LoadedNote | None) -> None:
        if new and new.note is new.file.note and not all(anchor.versions for anchor in new.note.anchors):
            self._new.add(new.id)

    def catch_up(self, worktree: Worktree) -> None:
        """No call may see a new note without its versions, so all wait for those."""
        self._notice_rewrites(worktree)
        if self._new:
            with self._adopting:
                while self._new:
                    self._adopt_all(worktree, self._new.copy())
        if worktree.is_scanned:
            due = {
                each for each, state in self._open.items() if state not in (worktree.head, worktree.version)
            }
            self._open |= dict.fromkeys(due, worktree.version)
            self._adopt_all(worktree, due)

    def _notice_rewrites(self, worktree: Worktree) -> None:
        """After an amend, a rebase or a checkout, another commit may be the last to have changed a note."""
        earlier, head = self._last_head, worktree.head
        has_moved = self._judged_from and earlier != head
        if has_moved and not (earlier and head and worktree.git.merge_base(earlier, head) == earlier):
            commits = self._last_commits(worktree)
            self._new.update(
                loaded.id
                for loaded in self._notes.among(self._judged_from)
                if commits.get(loaded.file.name) != self._judged_from[loaded.id]
            )
        self._last_head = head

    def _last_commits(self, worktree: Worktree) -> dict[str, str]:
        if (known := self._commits)[0] != (head := worktree.head):
            known = self._commits = (head, worktree.git.last_commits(NOTES_FOLDER, head) if head else {})
        return known[1]

    def _adopt_all(self, worktree: Worktree, ids: set[str]) -> None:
        by_id = self._notes.by_id
        for note_id in ids.difference(by_id):  # `ids - by_id.keys()` would walk every note
            self._new.discard(note_id)
            self._open.pop(note_id, None)
        for loaded in in_turns(
            sorted((by_id[each] for each in ids & by_id.keys()), key=LoadedNote.first_target)
        ):
            written, commit = loaded.file.note, self._commit_of(worktree, loaded)
            anchors = tuple(self._adopted(worktree, written, commit, anchor) for anchor in written.anchors)
            if by_id.get(loaded.id) is loaded:
                self._new.discard(loaded.id)
                self._open.pop(loaded.id, None)
                self._judged_from.pop(loaded.id, None)
                self._judged_from |= {loaded.id: commit} if commit else {}
                if not all(anchor.versions for anchor in anchors):  # its code may yet appear
                    self._open[loaded.id] = worktree.version
                elif loaded.folder.scope == "shared" and not commit and anchors != written.anchors:
                    self._open[loaded.id] = worktree.head  # its file may yet be committed
                if anchors != loaded.note.anchors:
                    self._notes.put(LoadedNote(loaded.folder, loaded.file, replace(written, anchors=anchors)))

    def _commit_of(self, worktree: Worktree, loaded: LoadedNote) -> str | None:
        """The commit that last changed a shared note, if its text and anchors are still as they were then."""
        if loaded.folder.scope != "shared" or loaded.folder.by_id.get(loaded.id) is not loaded.file:
            return None
        written = loaded.folder.stored(loaded.file.name)
        commit = self._last_commits(worktree).get(loaded.file.name)
        blob = self._code_versions.blob_at(commit, f"{NOTES_FOLDER}/{loaded.file.name}")
        note = parse(worktree.repository.contents.text(blob) or "", loaded.file.name).note if blob else None
        return commit if note and (note.body, note.anchors) == (written.body, written.anchors) else None

    def _adopted(self, worktree: Worktree, note: Note, commit: str | None, anchor: NoteAnchor) -> NoteAnchor:
        if anchor.versions:
            return anchor
        kept, key = (
            self._code_versions.kept,
            short_hash(note.id, note.body, anchor.target, anchor.quote or ""),
        )
        version = None if commit else kept.first_seen(key)
        if version is None:
            version = self._first_version(worktree, commit, anchor, words_of(note, anchor))
            if version and not commit:
                kept.keep_first_seen(key, version)
        return replace(anchor, versions=(version,)) if version else anchor

    def _first_version(
        self, worktree: Worktree, commit: str | None, anchor: NoteAnchor, baseline: Baseline
    ) -> Version | None:
        for code in filter(None, (self._code_versions.code_at(worktree, commit), worktree.code)):
            try:
                is_file = anchor.target in code.blobs
                resolver = Resolver(worktree, code)
                target = (
                    Target("file", anchor.target)
                    if is_file
                    else resolver.find(anchor.target, missing_ok=True)
                )
            except SidecarError as error:
                if error.code == "UNAVAILABLE":
                    raise
                continue
            is_on_disk = target and target.exists and (target.kind == "folder" or code is worktree.code)
            if target and (is_on_disk or self._code_versions.find(code, target.id)):
                version = self._recorder.capture(worktree, code, place_of(target), baseline)
                return version if code is worktree.code else replace(version, commit=commit)
        return None
