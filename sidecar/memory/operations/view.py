"""Notes as one call sees them: found, judged and put in the form that callers get."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec.structs import replace

from sidecar.api.memory import Anchor, AnchorDiff, Memory, Mention, Revision
from sidecar.api.memory_checks import Baseline
from sidecar.api.memory_choices import PREVIEW, Freshness
from sidecar.api.times import format_time
from sidecar.history.query.uncommitted import UNCOMMITTED_ID
from sidecar.memory.anchors.code_versions import files_in
from sidecar.memory.anchors.locate import Location, new_ids
from sidecar.memory.format.note import Note
from sidecar.memory.freshness.buffers import line_of, name_in
from sidecar.memory.freshness.rules import (
    FRESH,
    GONE,
    UNPARSED,
    UNREADABLE,
    Judgement,
    judge,
    not_arrived,
    worst,
)
from sidecar.memory.store.folder import NoteFile
from sidecar.memory.store.note_set import LoadedNote
from sidecar.memory.worktree_notes import WorktreeNotes
from sidecar.repo.call import Call
from sidecar.repo.diffs import as_change, text_diff
from sidecar.repo.snapshot import compare
from sidecar.repo.targets import Target
from sidecar.syntax.ids import SymbolId, is_folder, path_of
from sidecar.text.wording import shorten

M = TypeVar("M", bound=Memory)
Match = Literal["exact", "inside", "container"]

VOUCHED = "vouched"
"""The action of an agent's confirmation, which leaves freshness as it is."""

_ENDINGS = ("rejected", "archived", "completed", "cancelled")
_CHANGED: tuple[Freshness, ...] = ("drifted", "stale", "orphaned")
_MOST_LISTED_FILES = 200


class Judged(NamedTuple):
    place: Location
    judgement: Judgement
    line: int | None


class Hit(NamedTuple):
    distance: int
    """0 on the target, 1 inside it, and more for each level of what contains it."""
    loaded: LoadedNote
    symbol: str

    @property
    def match(self) -> Match:
        return "exact" if self.distance == 0 else "inside" if self.distance == 1 else "container"


def shown(symbol: str) -> str:
    return symbol[:-1] if is_folder(symbol) else symbol


class View:
    def __init__(self, desk: WorktreeNotes, call: Call, *, patient: bool = True) -> None:
        self.desk = desk
        self.call = call
        self.note_set = desk.note_set
        self.worktree = desk.worktree
        self.code = call.code
        self._patient = patient
        self.blames = True
        """Whether anchors say who changed their code, which takes queries."""

    @cached_property
    def _unsaved(self) -> list[str]:
        saved = self.worktree.code.blobs
        return [path for path in self.call.caller.buffers if self.code.blobs.get(path) != saved.get(path)]

    @cached_property
    def _unsaved_ids(self) -> dict[str, str | None]:
        return new_ids(compare(self.worktree.code, self.code, self._unsaved))

    def baselines(self, loaded: LoadedNote) -> list[Baseline]:
        return self.desk.recorder.baselines(self.worktree, loaded)

    def places(self, loaded: LoadedNote) -> list[Location]:
        places = self.desk.anchor_index.places(loaded)
        if not self._unsaved:
            return places
        return [self._in_buffers(loaded, index, place) for index, place in enumerate(places)]

    def _in_buffers(self, loaded: LoadedNote, index: int, place: Location) -> Location:
        if place.exists and path_of(place.symbol) not in self._unsaved:
            return place
        if place.exists and (now := self._unsaved_ids.get(place.symbol, place.symbol)):
            return Location(now)
        known = (place.symbol, *(version.symbol for version in loaded.note.anchors[index].versions))
        typed = (
            s for s in known if path_of(s) in self._unsaved and self.desk.code_versions.find(self.code, s)
        )
        found = next(typed, None)
        return Location(found or place.symbol, found is not None)

    def judged(self, loaded: LoadedNote) -> list[Judged]:
        if self.desk.anchor_index.is_foreign(loaded):
            judgement = Judgement("elsewhere", (f"its code is in the repository {loaded.note.repository}",))
            return [Judged(Location(anchor.target, False), judgement, None) for anchor in loaded.note.anchors]
        worktree, known = self.worktree, loaded.judged or {}
        for index, place in enumerate(self.places(loaded)):
            blob = worktree.version if is_folder(place.symbol) else self.code.blobs.get(path_of(place.symbol))
            key = (place, blob, worktree.head, worktree.branch)
            if index not in known or known[index][0] != key:
                known[index] = (key, self._judge(loaded, self.baselines(loaded)[index], place))
        loaded.judged = known or None
        return [judged for _, judged in known.values()]

    def _judge(self, loaded: LoadedNote, baseline: Baseline, place: Location) -> Judged:
        judgement, line = self._judgement(baseline, place.symbol) if place.exists else (GONE, None)
        if judgement.freshness in _CHANGED and not self.has_arrived(loaded, baseline, place):
            judgement = not_arrived(baseline, judgement)
        elif not baseline.versions:
            judgement = Judgement("orphaned", ("no one symbol, file or folder has this name",))
        return Judged(place, judgement, line)

    def has_arrived(self, loaded: LoadedNote, baseline: Baseline, place: Location) -> bool:
        return loaded.folder.scope == "shared" or self.desk.arrival.has_arrived(
            baseline.versions, place.symbol
        )

    def _judgement(self, baseline: Baseline, symbol: str) -> tuple[Judgement, int | None]:
        code_versions, blobs = self.desk.code_versions, [version.blob for version in baseline.versions]
        if is_folder(symbol):
            code = self.worktree.code
            is_same = code_versions.folder_blob(code, symbol) in blobs
            return FRESH if is_same else judge(
                baseline, code_versions.folder(code, symbol, baseline.names)
            ), None
        path, key = SymbolId.parse(symbol)
        is_same = self.code.blobs.get(path) in blobs
        if found := code_versions.find(self.code, symbol):
            return FRESH if is_same else judge(baseline, found.anchored), line_of(
                baseline, found.reading, found.symbol
            )
        if reading := code_versions.read(self.code, path):
            return UNPARSED if reading.outline.may_hide(name_in(key)) else GONE, None
        if self.worktree.disk.skipped.get(path) == "binary" and not key:
            return FRESH if is_same else Judgement("drifted", ("the file changed",)), None
        return UNREADABLE, None

    def freshness(self, loaded: LoadedNote) -> Freshness:
        return (
            worst(judged.judgement.freshness for judged in self.judged(loaded))
            if loaded.note.anchors
            else "fresh"
        )

    def hits(self, target: Target) -> list[Hit]:
        """The notes on a target, inside it and on what contains it, the closest and then the newest first."""
        anchor_index = self.desk.anchor_index
        anchor_index.survey()
        wanted = f"{target.id}/" if target.kind == "folder" else target.id
        around = self._containers(target)
        paths = {path_of(wanted), *map(path_of, around), *self._unsaved}
        if target.kind == "folder":
            paths.update(anchor_index.paths_under(wanted))
        inside = self._members(target)

        def distance(symbol: str) -> int | None:
            if symbol == wanted:
                return 0
            if symbol in around:
                return 2 + around.index(symbol)
            return 1 if symbol in inside or target.holds(symbol) else None

        hits = []
        for loaded in anchor_index.notes_on(paths):
            found = ((distance(symbol), symbol) for symbol in self._symbols(loaded, former=not target.exists))
            if nearest := min(((far, symbol) for far, symbol in found if far is not None), default=None):
                hits.append(Hit(nearest[0], loaded, shown(nearest[1])))
        if wanted == "./":
            hits += [
                Hit(0, loaded, ".")
                for loaded in self.note_set.loaded_notes.values()
                if not loaded.note.anchors
            ]
        hits.sort(key=lambda hit: hit.loaded.note.created_at, reverse=True)
        hits.sort(key=lambda hit: (hit.distance, not hit.loaded.note.pinned))
        return hits

    def _symbols(self, loaded: LoadedNote, *, former: bool) -> Iterator[str]:
        """Where a note is found. Code that is gone is found wherever it has been."""
        for anchor, place in zip(loaded.note.anchors, self.places(loaded), strict=True):
            yield place.symbol
            if former or not place.exists:
                yield from (version.symbol for version in anchor.versions)

    def _containers(self, target: Target) -> list[str]:
        """From the inside out."""
        around = []
        found = self.desk.code_versions.find(self.code, target.id) if target.key else None
        key: str | None = target.key
        while key:
            symbol = found.reading.outline.symbols.get(key) if found else None
            key = symbol.parent if symbol else key.rpartition(".")[0]
            around.append(f"{target.path}::{key}" if key else target.path)
        parts = target.path.split("/")
        around += ["/".join(parts[:length]) + "/" for length in range(len(parts) - 1, 0, -1)]
        return [*around, "./"] if target.path else []

    def _members(self, target: Target) -> set[str]:
        found = self.desk.code_versions.find(self.code, target.id) if target.key else None
        return (
            {f"{target.path}::{each.key}" for each in found.reading.family(found.symbol)} if found else set()
        )

    def memory(self, loaded: LoadedNote, kind: type[M], *, length: int | None = None, **more: Any) -> M:
        """With `length`, the texts are cut to so many characters."""
        note, note_set = loaded.note, self.note_set
        anchors = [self._anchor(loaded, index, judged) for index, judged in enumerate(self.judged(loaded))]
        status = note_set.status(loaded)
        fields: dict[str, Any] = {"body": note.body, "rationale": note.rationale, "source": note.source}
        fields["file"] = loaded.folder.location(loaded.file)
        if length is not None:
            cut: dict[str, Any] = {
                part: shorten(text, length)
                for part in ("body", "rationale")
                if len(text := fields[part] or "") > length
            }
            if note.source and len(note.source.content or "") > PREVIEW:
                cut["source"] = replace(note.source, content=None)
            fields |= {**cut, "truncated": bool(cut)}
        entries = [entry.revision for entry in note.history]
        return kind(
            id=note.id,
            type=note.type,
            title=note.heading,
            status=status,
            scope=loaded.scope,
            pinned=note.pinned,
            author=note.author,
            created_at=note.created_at,
            freshness=worst(anchor.freshness for anchor in anchors),
            anchors=anchors,
            contradicted_by=note_set.contradicting(loaded),
            superseded_by=[other.id for other in note_set.successors(loaded)]
            if status == "superseded"
            else [],
            confirmations=_confirmations(entries),
            closed=next((d for d in reversed(entries) if d.action == status), None)
            if status in _ENDINGS
            else None,
            **fields | more,
        )

    def moved(self, path: Path, note: Note, repository: str) -> Memory:
        """A note that has just gone to another repository, whose code is not at hand."""
        loaded = LoadedNote(
            self.note_set.folders["local"], NoteFile(path.name, replace(note, anchors=()), 0, None)
        )
        reasons = [f"its code is in the repository {repository}"]
        anchors = [
            Anchor(each.target, None, None, None, "elsewhere", reasons, each.quote) for each in note.anchors
        ]
        memory = self.memory(loaded, Memory, file=str(path))
        return replace(memory, anchors=anchors, freshness="elsewhere" if anchors else "fresh")

    def _anchor(self, loaded: LoadedNote, index: int, judged: Judged) -> Anchor:
        stored, (place, judgement, line) = loaded.note.anchors[index], judged
        anchor = Anchor(
            target=stored.target,
            current=shown(place.symbol) if place.exists else None,
            line=line,
            commit=stored.versions[-1].commit if stored.versions else None,
            freshness=judgement.freshness,
            reasons=list(judgement.reasons),
            quote=stored.quote,
        )
        if judgement.freshness not in _CHANGED or not stored.versions or not self.blames:
            return anchor
        edit: tuple[Any, str, str] | None
        if self._is_unsaved(place.symbol):
            edit = (self.call.actor, format_time(self.worktree.repository.clock.now()), UNCOMMITTED_ID)
        else:
            only = judgement.reasons == ("signature changed",)
            recorded = stored.versions[-1].symbol
            edit = self.desk.blame.last_edit(
                place.symbol, recorded, signature_only=only, patient=self._patient
            )
        if edit:
            anchor.changed_by, anchor.changed_at, anchor.changed_in = edit
        return anchor

    def _is_unsaved(self, symbol: str) -> bool:
        if path_of(symbol) not in self._unsaved:
            return False
        now, saved = (self.desk.code_versions.find(code, symbol) for code in (self.code, self.worktree.code))
        return (now and now.anchored.state) != (saved and saved.anchored.state)

    def mention(self, loaded: LoadedNote, why: str | None = None) -> Mention:
        note, judged = loaded.note, self.judged(loaded)
        return Mention(
            id=note.id,
            type=note.type,
            title=note.heading,
            preview=shorten(note.body, PREVIEW),
            status=self.note_set.status(loaded),
            freshness=self.freshness(loaded),
            targets=[shown(each.place.symbol) for each in judged],
            why=why,
        )

    def diffs(self, loaded: LoadedNote) -> list[AnchorDiff]:
        return [
            self._diff(loaded, index, judged.place)
            for index, judged in enumerate(self.judged(loaded))
            if judged.judgement.freshness in _CHANGED and loaded.note.anchors[index].versions
        ]

    def _diff(self, loaded: LoadedNote, index: int, place: Location) -> AnchorDiff:
        anchor, code_versions = loaded.note.anchors[index], self.desk.code_versions
        version, current = anchor.versions[-1], shown(place.symbol) if place.exists else None
        if is_folder(version.symbol):
            return AnchorDiff(
                anchor.target, current, None, None, self._folder_diff(version.commit, place.symbol)
            )
        recorded = code_versions.recorded(self.worktree, version)
        found = code_versions.find(self.code, place.symbol) if place.exists else None
        was, now = (each.source if each else None for each in (recorded, found))
        if was is not None:
            diff = text_diff(was.split("\n"), now.split("\n") if now else [])
        else:
            quote = version.quote or anchor.quote
            is_lost = quote and "quoted code changed" in self.judged(loaded)[index].judgement.reasons
            diff = text_diff(quote.split("\n"), []) if quote and is_lost else ""
        return AnchorDiff(anchor.target, current, was, now, diff or None)

    def _folder_diff(self, commit: str | None, folder: str) -> str | None:
        before, now = self.desk.code_versions.code_at(self.worktree, commit), self.worktree.code
        if before is None:
            return None
        paths = {*files_in(before, folder), *files_in(now, folder)}
        differing = sorted(path for path in paths if before.blobs.get(path) != now.blobs.get(path))
        changes = (
            as_change(pair) for pair in compare(before, now, differing[:_MOST_LISTED_FILES]) if pair.changes
        )
        marks = {"added": "+", "removed": "-"}
        lines = [
            f"{marks.get(c.changes[0], ' ')}{c.symbol}: {', '.join(c.changes)}"
            for c in changes
            if c.changes != ["format"]
        ]
        return "\n".join(lines[:_MOST_LISTED_FILES]) or None


def _confirmations(entries: list[Revision]) -> list[Revision]:
    vouched: list[Revision] = []
    for entry in entries:
        if entry.action == "confirmed":
            vouched = []
        elif entry.action == VOUCHED:
            vouched.append(entry)
    return vouched[-3:]
