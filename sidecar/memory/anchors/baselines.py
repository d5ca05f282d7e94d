"""Recording the code that a note is written or confirmed against."""

import textwrap

from msgspec.structs import replace

from sidecar.api.errors import SidecarError, invalid, quoted
from sidecar.api.memory_checks import Baseline, Version
from sidecar.api.memory_writes import QuotedAnchor
from sidecar.memory.anchors.code_versions import CodeVersions, Found
from sidecar.memory.format.note import Note, NoteAnchor
from sidecar.memory.freshness.anchored_code import AnchoredCode
from sidecar.memory.freshness.buffers import lines_like
from sidecar.memory.freshness.evidence import (
    basis,
    find_quote,
    names_in,
    quote_evidence,
    quote_holds,
    quoted_lines,
)
from sidecar.memory.freshness.rules import SCHEME, with_named_evidence
from sidecar.memory.store.note_set import LoadedNote
from sidecar.repo.snapshot import Snapshot
from sidecar.repo.targets import Resolver, Target
from sidecar.repo.worktree import Worktree
from sidecar.syntax.ids import is_folder, path_of
from sidecar.text.encoding import normalise

MAX_QUOTE = 16 * 1024
_KEPT_VERSIONS = 20


def names_of(note: Note) -> tuple[str, ...]:
    return names_in(note.body, note.rationale, note.title)


def place_of(target: Target) -> str:
    return f"{target.id}/" if target.kind == "folder" else target.id


class BaselineRecorder:
    def __init__(self, code_versions: CodeVersions) -> None:
        self._code_versions = code_versions

    def anchor(
        self,
        worktree: Worktree,
        code: Snapshot,
        resolver: Resolver,
        given: str | QuotedAnchor,
        names: tuple[str, ...],
    ) -> NoteAnchor:
        raw, quote = (given, None) if isinstance(given, str) else (given.target, given.quote)
        target = resolver.target(raw)
        quote = textwrap.dedent(normalise(quote or "")).rstrip().lstrip("\n") or None
        if quote and len(quote) > MAX_QUOTE:
            raise SidecarError(
                "TOO_LARGE", "A quote holds 16 KB at most.", "Quote the few lines that matter."
            )
        version = self.capture(worktree, code, place_of(target), Baseline((), quote, names))
        if quote and (version.quote or not version.evidence):
            near = f"The nearest lines are: {quoted(version.quote, 300)}" if version.quote else None
            hint = near or "Copy the lines from a symbol or a text file, as they are now."
            raise invalid(f"The quote {quoted(quote, 80)} is not in {target.id}.", hint)
        return NoteAnchor(target.id, quote, (version,))

    def capture(self, worktree: Worktree, code: Snapshot, symbol: str, baseline: Baseline) -> Version:
        """The code as it is in `code`."""
        path = path_of(symbol)
        version = Version(
            symbol=symbol, scheme=SCHEME, commit=worktree.head, branch=worktree.branch, worktree=worktree.key
        )
        if is_folder(symbol):
            version = replace(version, blob=self._code_versions.folder_blob(code, symbol))
            return _measured(
                version, baseline, self._code_versions.folder(code, symbol, baseline.names), None
            )
        version = replace(version, blob=code.blobs.get(path, ""))
        found = self._code_versions.find(code, symbol)
        if found is None:
            return version
        if worktree.head_code.blobs.get(path) != version.blob:
            self._code_versions.kept.keep_text(path, version.blob, found.file.text)
        return _measured(version, baseline, found.anchored, found)

    def baselines(self, worktree: Worktree, loaded: LoadedNote) -> list[Baseline]:
        if loaded.baselines is None:
            names = names_of(loaded.note) if loaded.note.anchors else ()
            loaded.baselines = [self.baseline(worktree, anchor, names) for anchor in loaded.note.anchors]
        return loaded.baselines

    def baseline(self, worktree: Worktree, anchor: NoteAnchor, names: tuple[str, ...]) -> Baseline:
        """Hashes taken for other words, or by another release, are taken again from the old code."""
        baseline = Baseline(anchor.versions, anchor.quote, names)
        wanted = (SCHEME, basis(anchor.quote, names))
        versions = (
            version
            if (version.scheme, version.basis) == wanted
            else self._retaken(worktree, baseline, version)
            for version in anchor.versions
        )
        return replace(baseline, versions=tuple(versions))

    def _retaken(self, worktree: Worktree, baseline: Baseline, version: Version) -> Version:
        if not is_folder(version.symbol):
            found = self._code_versions.recorded(worktree, version)
            return (
                _measured(version, replace(baseline, versions=baseline.versions[:1]), found.anchored, found)
                if found
                else version
            )
        for code in (worktree.code, self._code_versions.code_at(worktree, version.commit)):
            if code and self._code_versions.folder_blob(code, version.symbol) == version.blob:
                return _measured(
                    version, baseline, self._code_versions.folder(code, version.symbol, baseline.names), None
                )
        return version


def with_version(anchor: NoteAnchor, version: Version) -> NoteAnchor:
    """The first version always stays, and each state of the code is there once."""

    def state(each: Version) -> tuple[object, ...]:
        return (
            each.symbol,
            each.scheme,
            each.signature,
            each.body,
            each.inside,
            each.evidence,
            each.body or each.inside or each.blob,
        )

    first, *later = anchor.versions or (version,)
    later = [each for each in later if state(each) != state(version)]
    if later or state(first) != state(version):
        later.append(version)
    return replace(anchor, versions=(first, *later[1 - _KEPT_VERSIONS :]))


def _measured(version: Version, baseline: Baseline, anchored: AnchoredCode, found: Found | None) -> Version:
    version = replace(
        version, scheme=SCHEME, signature=anchored.signature, body=anchored.body, inside=anchored.inside
    )
    if not baseline.quote:
        return with_named_evidence(baseline, version, anchored)
    quote, evidence = _quoted(baseline, found) if found else (None, "")
    return replace(
        version,
        basis=basis(baseline.quote, ()),
        evidence=evidence,
        quote=None if quote == baseline.quote else quote,
    )


def _quoted(baseline: Baseline, found: Found) -> tuple[str | None, str]:
    """The quote, or the lines that have taken its place, with their evidence."""
    assert baseline.quote
    text, offset = found.source, found.symbol.start_line - 1
    blocks = found.anchored.blocks()
    for version in reversed(baseline.versions):
        quote, is_usable = (
            version.quote or baseline.quote,
            version.scheme == SCHEME and version.basis == basis(baseline.quote, ()),
        )
        if is_usable and version.evidence and quote_holds(version.evidence, quote, blocks, text):
            return quote, version.evidence
    quote = baseline.quote
    if lines := find_quote(quote, text):
        lines = (lines[0] + offset, lines[1] + offset)
    elif not (lines := quoted_lines(quote, blocks)):
        latest = baseline.versions[-1].quote if baseline.versions else None
        if not (like := lines_like(latest or quote, text.split("\n"))):
            return None, ""
        lines = (like[0] + offset, like[1] + offset)
        quote = textwrap.dedent("\n".join(found.file.lines[lines[0] - 1 : lines[1]])).strip()[:MAX_QUOTE]
    return quote, quote_evidence(quote, lines, blocks, text)
