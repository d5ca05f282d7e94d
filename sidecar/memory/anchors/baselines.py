"""Recording the code that a note is written or confirmed against."""

import re
import textwrap

from msgspec.structs import replace

from sidecar.api.errors import SidecarError, invalid, quoted
from sidecar.api.memory_checks import Baseline, Version
from sidecar.api.memory_writes import QuotedAnchor
from sidecar.memory.anchors.code_versions import CodeVersions, Found
from sidecar.memory.anchors.definitions import Definitions
from sidecar.memory.format.note import Note, NoteAnchor
from sidecar.memory.freshness import nesting
from sidecar.memory.freshness.anchored_code import AnchoredCode
from sidecar.memory.freshness.buffers import lines_like
from sidecar.memory.freshness.confirmed_changes import encode_change, pieces_of
from sidecar.memory.freshness.evidence import (
    backticked_in,
    basis,
    find_quote,
    names_in,
    quote_evidence,
    quote_holds,
    quoted_lines,
    quoted_statements,
)
from sidecar.memory.freshness.evidence_format import Evidence, decode, encode, encode_dependencies
from sidecar.memory.freshness.rules import SCHEME, tied_digests, with_named_evidence
from sidecar.memory.store.note_set import LoadedNote
from sidecar.repo.snapshot import Snapshot
from sidecar.repo.targets import Resolver, Target
from sidecar.repo.worktree import Worktree
from sidecar.syntax.ids import is_folder, path_of
from sidecar.text.encoding import normalise
from sidecar.text.secrets import find_secrets

MAX_QUOTE = 16 * 1024
_LONGEST_PROSE = 4000
_PROSE_EXTENSIONS = (".txt", ".adoc", ".asciidoc", ".mdx", ".org", ".tex")
_SENTENCE = re.compile(r"(?=.*[a-z] [a-z]+ [a-z])(?!.*(?:\w\(|=)).*", re.S)
"""As opposed to a line of `requirements.txt` or `CMakeLists.txt`."""
_FUNCTION_KINDS = ("function", "method", "test", "route", "task", "handler")


def words_of(note: Note, anchor: NoteAnchor | None = None) -> Baseline:
    """What the rules read from a note's text, with an anchor's quote and versions."""
    texts = (note.body, note.rationale, note.title)
    has_own_title = not note.body.startswith(note.title.rstrip("…"))
    prose = "\n".join(filter(None, (note.title if has_own_title else "", note.body, note.rationale)))[
        :_LONGEST_PROSE
    ]
    versions, quote = (anchor.versions, anchor.quote) if anchor else ((), None)
    return Baseline(versions, quote, names_in(*texts), backticked_in(*texts), prose)


def place_of(target: Target) -> str:
    return f"{target.id}/" if target.kind == "folder" else target.id


class BaselineRecorder:
    def __init__(self, code_versions: CodeVersions) -> None:
        self._code_versions = code_versions
        self._definitions = Definitions(code_versions)

    def anchor(
        self,
        worktree: Worktree,
        code: Snapshot,
        resolver: Resolver,
        given: str | QuotedAnchor,
        note: Note,
    ) -> NoteAnchor:
        raw, quote = (given, None) if isinstance(given, str) else (given.target, given.quote)
        target = resolver.target(raw)
        quote = textwrap.dedent(normalise(quote or "")).rstrip().lstrip("\n") or None
        if quote and len(quote) > MAX_QUOTE:
            raise SidecarError(
                "TOO_LARGE", "A quote holds 16 KB at most.", "Quote the few lines that matter."
            )
        found = self._code_versions.find(code, target.id) if target.line and not quote else None
        statement, quote = _written_at(found, target.line) if found and target.line else (None, quote)
        version = self.capture(worktree, code, place_of(target), replace(words_of(note), quote=quote))
        if quote and (version.quote or not version.evidence):
            near = f"The nearest lines are: {quoted(version.quote, 300)}" if version.quote else None
            hint = near or "Copy the lines from a symbol or a text file, as they are now."
            raise invalid(f"The quote {quoted(quote, 80)} is not in {target.id}.", hint)
        return NoteAnchor(target.id, quote, (replace(version, statement=statement),))

    def capture(self, worktree: Worktree, code: Snapshot, symbol: str, baseline: Baseline) -> Version:
        """The code as it is in `code`."""
        path = path_of(symbol)
        version = Version(
            symbol=symbol, scheme=SCHEME, commit=worktree.head, branch=worktree.branch, worktree=worktree.key
        )
        if is_folder(symbol):
            version = replace(version, blob=self._code_versions.folder_blob(code, symbol))
            return self._measured(
                version, baseline, code, self._code_versions.folder(code, symbol, baseline.names)
            )
        version = replace(version, blob=code.blobs.get(path, ""))
        found = self._code_versions.find(code, symbol)
        if found is None:
            return version
        if worktree.head_code.blobs.get(path) != version.blob:
            self._code_versions.kept.keep_text(path, version.blob, found.file.text)
        version = replace(version, statement=self._same_statement(worktree, baseline, found))
        return self._measured(version, baseline, code, found)

    def confirmed(self, worktree: Worktree, code: Snapshot, symbol: str, baseline: Baseline) -> Version:
        """The code as it is in `code`, with the change that led to it."""
        version = self.capture(worktree, code, symbol, baseline)
        now = self._anchored(code, symbol, baseline)
        if now is None:
            return version
        todays = zip(baseline.versions, baseline.retaken or baseline.versions, strict=True)
        unrecorded = [
            pieces_of(was, tied_digests(baseline, today or each))
            for each, today in todays
            if not each.change and (was := self._recorded(worktree, each, baseline))
        ]
        is_known = unrecorded or any(each.change for each in baseline.versions)  # not in a shallow clone
        if (
            baseline.versions
            and not is_known
            and (was := self._anchored(worktree.head_code, symbol, baseline))
        ):
            unrecorded = [pieces_of(was, tied_digests(baseline, baseline.versions[-1]))]
        after = pieces_of(now, tied_digests(baseline, version))
        return replace(version, change=encode_change(baseline.versions, unrecorded, after))

    def _anchored(self, code: Snapshot, symbol: str, baseline: Baseline) -> AnchoredCode | None:
        if is_folder(symbol):
            return self._code_versions.folder(code, symbol, baseline.names)
        found = self._code_versions.find(code, symbol)
        return found.anchored if found else None

    def _recorded(self, worktree: Worktree, version: Version, baseline: Baseline) -> AnchoredCode | None:
        if is_folder(version.symbol):
            code = self._code_versions.recorded_folder(worktree, version)
            return self._anchored(code, version.symbol, baseline) if code else None
        found = self._code_versions.recorded(worktree, version)
        return found.anchored if found else None

    def _same_statement(self, worktree: Worktree, baseline: Baseline, found: Found) -> int | None:
        """Where the statement that the note was written at stands now, if it is unchanged."""
        at = baseline.versions[-1].statement if baseline.versions else None
        recorded = self._code_versions.recorded(worktree, baseline.versions[-1]) if at is not None else None
        was = recorded.anchored.statements()[at:][:1] if recorded else ()
        same = (n for n, each in enumerate(found.anchored.statements()) if each.digest == was[0].digest)
        return next(same, None) if was else None

    def baselines(self, worktree: Worktree, loaded: LoadedNote) -> list[Baseline]:
        if loaded.baselines is None:
            loaded.baselines = [self.baseline(worktree, loaded.note, each) for each in loaded.note.anchors]
        return loaded.baselines

    def baseline(
        self, worktree: Worktree, note: Note, anchor: NoteAnchor, *, is_kept: bool = False
    ) -> Baseline:
        """Hashes taken for other words, or by a later release, are taken again from the old code.

        Those of an earlier release stay, since its rules still decide whether the note is stale.
        """
        baseline = words_of(note, anchor)

        def retaken(version: Version, scheme: int) -> Version | None:
            is_current = (version.scheme, version.basis) == (scheme, basis(baseline, scheme))
            return version if is_current else self._retaken(worktree, baseline, version, scheme, is_kept)

        versions = tuple(
            retaken(each, each.scheme if 0 < each.scheme < SCHEME else SCHEME) or each
            for each in anchor.versions
        )
        if is_kept or all(each.scheme >= SCHEME for each in versions):
            return replace(baseline, versions=versions)
        today = tuple(retaken(each, SCHEME) if each.scheme < SCHEME else None for each in versions)
        return replace(baseline, versions=versions, retaken=today)

    def _retaken(
        self, worktree: Worktree, baseline: Baseline, version: Version, scheme: int, is_kept: bool
    ) -> Version | None:
        baseline = replace(baseline, versions=baseline.versions[:1])
        if is_folder(version.symbol):
            for code in (worktree.code, self._code_versions.recorded_folder(worktree, version)):
                if code and self._code_versions.folder_blob(code, version.symbol) == version.blob:
                    folder = self._code_versions.folder(code, version.symbol, baseline.names, scheme)
                    return self._measured(version, baseline, code, folder)
            return None
        found = self._code_versions.recorded(worktree, version)
        file = found.file.in_scheme(scheme) if found else None
        symbol = file.counterpart(found.symbol) if file and found else None
        if not (file and symbol):
            return None
        # Other files are known only as they were committed, which says little if this one was not. What is
        # not written to the note's file must not depend on when it was worked out.
        is_committed = (
            baseline.names and self._code_versions.blob_at(version.commit, file.path) == version.blob
        )
        then = worktree.code_at(version.commit) if is_committed else worktree.code if is_kept else None
        return self._measured(version, baseline, then, Found(file, symbol))

    def _measured(
        self, version: Version, baseline: Baseline, code: Snapshot | None, what: Found | AnchoredCode
    ) -> Version:
        found, anchored = (what, what.anchored) if isinstance(what, Found) else (None, what)
        scheme, hashes = anchored.scheme, {"signature": anchored.signature, "body": anchored.body}
        uses = encode_dependencies(self._definitions.of(code, found, baseline)) if scheme > 1 else ""
        version = replace(version, scheme=scheme, inside=anchored.inside, uses=uses, **hashes)
        if not baseline.quote:
            return with_named_evidence(baseline, version, anchored)
        quote, evidence = _quoted(baseline, found) if found else (None, None)
        places = (
            nesting.places(quoted_statements(evidence, quote, anchored.blocks()))
            if quote and scheme > 1
            else ""
        )
        quote = None if quote == baseline.quote else quote
        return replace(
            version, basis=basis(baseline, scheme), evidence=encode(evidence), places=places, quote=quote
        )


def _written_at(found: Found, line: int) -> tuple[int | None, str | None]:
    """For a note on `path:line`: which statement of a function that is, or elsewhere the lines to quote."""
    symbol, statements = found.symbol, found.anchored.statements()
    if symbol.key and line <= symbol.line:
        return None, None
    # On a comment or a blank line in a function, a note is about what follows.
    at = next((at for at, each in enumerate(statements) if each.line == line), None)
    at = next((at for at, each in enumerate(statements) if each.end_line >= line), None) if at is None else at
    if at is None or symbol.kind in _FUNCTION_KINDS:
        return at, None
    first, last = statements[at].line, statements[at].end_line
    quote = textwrap.dedent("\n".join(found.file.lines[first - 1 : last])).strip()
    quote = quote if len(quote) <= MAX_QUOTE else found.file.lines[line - 1].strip()
    return None, quote if first <= line and len(quote) <= MAX_QUOTE and not find_secrets(quote) else None


def _quoted(baseline: Baseline, found: Found) -> tuple[str | None, Evidence | None]:
    """The quote, or the lines that have taken its place, with their evidence."""
    assert baseline.quote
    text, offset = found.source, found.symbol.start_line - 1
    blocks, scheme = found.anchored.blocks(), found.file.scheme
    for version in reversed(baseline.versions):
        quote, evidence = version.quote or baseline.quote, decode(version.evidence)
        is_usable = (version.scheme, version.basis[:6]) == (scheme, basis(baseline, scheme)[:6])
        if is_usable and quote_holds(evidence, quote, blocks, text, scheme):
            return quote, evidence
    quote = baseline.quote
    if lines := find_quote(quote, text):
        lines = (lines[0] + offset, lines[1] + offset)
    elif not (lines := quoted_lines(quote, blocks)):
        latest = baseline.versions[-1].quote if baseline.versions else None
        if not (like := lines_like(latest or quote, text.split("\n"))):
            return None, None
        lines = (like[0] + offset, like[1] + offset)
        quote = textwrap.dedent("\n".join(found.file.lines[lines[0] - 1 : lines[1]])).strip()[:MAX_QUOTE]
    if scheme > 1 and found.file.path.lower().endswith(_PROSE_EXTENSIONS) and _SENTENCE.fullmatch(quote):
        blocks = []  # with no grammar each line is a statement, and rewrapping would change them all
    return quote, quote_evidence(quote, lines, blocks, text, scheme)
