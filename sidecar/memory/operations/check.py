"""Judging notes for CI."""

from sidecar.api import memory_checks as api
from sidecar.api.documents import DocsReport
from sidecar.api.memory import Memory
from sidecar.api.memory_choices import FailOn, is_quietly_changed
from sidecar.memory.anchors.locate import Location
from sidecar.memory.format.note import Note
from sidecar.memory.operations import replies
from sidecar.memory.operations.view import View
from sidecar.memory.store.committed import shared_notes_at
from sidecar.memory.store.note_set import LoadedNote
from sidecar.repo.snapshot import Snapshot
from sidecar.store.locks import in_turns
from sidecar.syntax.ids import is_folder, path_of


def check(view: View, params: api.CheckParams, commit: str | None, docs: DocsReport) -> api.CheckReport:
    worktree, note_set = view.worktree, view.note_set
    loaded_notes = [loaded for loaded in note_set.by_id.values() if note_set.status(loaded) == "active"]
    problems = [problem for folder in note_set.folders.values() for problem in folder.problems()]
    if commit:
        base, before = worktree.code_at(commit), shared_notes_at(worktree, commit)
        loaded_notes = [
            each
            for each in loaded_notes
            if _was_edited(each, before.get(each.id)) or has_code_changed(view, each, base)
        ]
    loaded_notes.sort(key=lambda loaded: [anchor.target for anchor in loaded.note.anchors])
    report = api.CheckReport(
        len(loaded_notes),
        [],
        problems,
        orphaned=0,
        unknown=0,
        suspect=0,
        changed=0,
        dead_references=docs.references,
        unchecked_references=docs.unchecked,
    )
    for loaded in in_turns(loaded_notes):
        states: set[FailOn] = {each.judgement.freshness for each in view.judged(loaded)}
        if is_suspect := view.suspicion(loaded) is not None:
            states.add("suspect")
        report.suspect += is_suspect
        report.changed += is_quietly_changed(view.freshness(loaded), is_suspect)
        if states.intersection(params.fail_on):
            failure = api.Failure(replies.memory(view, loaded, Memory), replies.diffs(view, loaded))
            report.failures.append(failure)
        else:
            report.orphaned += "orphaned" in states
            report.unknown += "unknown" in states
    report.failures.sort(key=lambda failure: not failure.memory.suspect)
    return report


def has_code_changed(view: View, loaded: LoadedNote, base: Snapshot) -> bool:
    return any(
        _differs(view, loaded, index, place, base) for index, place in enumerate(view.locations(loaded))
    )


def _was_edited(loaded: LoadedNote, was: Note | None) -> bool:
    """Whether the note is new, or has changed in a way that bears on how it is judged."""
    now = loaded.file.note
    is_same = was and (was.anchors, was.status, was.strict) == (now.anchors, now.status, now.strict)
    return loaded.folder.scope == "shared" and not is_same


def _differs(view: View, loaded: LoadedNote, index: int, place: Location, base: Snapshot) -> bool:
    """Whether an anchor's code, or anything that the note names, is different at the base."""
    code_versions, anchor = view.notes.code_versions, loaded.note.anchors[index]

    def names_differ(symbol: str) -> bool:
        now = view.dependencies(loaded, index, view.code, place.symbol)
        return view.dependencies(loaded, index, base, symbol) != now

    if is_folder(place.symbol):
        before, after = (code_versions.folder_blob(code, place.symbol) for code in (base, view.code))
        return before != after or names_differ(place.symbol)
    symbols = [place.symbol, *(version.symbol for version in reversed(anchor.versions))]
    if all(base.blobs.get(path) == view.code.blobs.get(path) for path in map(path_of, symbols)):
        return place.exists and names_differ(place.symbol)
    former = next((symbol for symbol in symbols if code_versions.find(base, symbol)), None)
    was = code_versions.find(base, former) if former else None
    now = code_versions.find(view.code, place.symbol) if place.exists else None
    if not (former and was and now):
        return bool(was or now)
    if was.anchored.state != now.anchored.state or names_differ(former):
        return True
    if anchor.quote and was.symbol.fingerprint.doc != now.symbol.fingerprint.doc:
        return True
    # The fingerprints leave out some of what counts, such as a member's name or the order of members.
    judge, baseline = view.notes.judge, view.baselines(loaded)[index]
    at_base, _ = judge.judge(
        view.worktree, base, baseline, former, judge.dependencies(base, baseline, former)
    )
    return at_base.reasons != view.judged(loaded)[index].judgement.reasons
