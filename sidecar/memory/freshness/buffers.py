"""Judging a file's notes against an editor's buffer, without the daemon."""

from functools import cached_property

from msgspec import Struct

from sidecar.api.memory import Anchor, Memory
from sidecar.api.memory_checks import Baseline, FileNotes, TrackedAnchor
from sidecar.api.memory_choices import Freshness
from sidecar.memory.freshness.anchored_code import Memo, ParsedFile
from sidecar.memory.freshness.evidence import find_quote
from sidecar.memory.freshness.rules import Judgement, judge, judge_missing, not_arrived
from sidecar.syntax.ids import SymbolId
from sidecar.syntax.match.matcher import match
from sidecar.syntax.model import FILE_KEY, Outline, Parser, Symbol

_LEAST_SIMILARITY = 60
"""In percent, of lines that count as an edited quote."""
_LONGEST_COMPARED = 1000


class Finding(Struct, frozen=True):
    memory: Memory
    index: int
    """The anchor's place in the note."""
    anchor: Anchor
    """As the daemon judged it, on disk."""
    key: str
    """Its symbol in the saved file, or the one that it had last."""
    symbol: Symbol | None
    line: int | None
    freshness: Freshness
    reasons: tuple[str, ...]
    suspicion: str | None


class BufferJudge:
    """Its caches save time, and never change a finding: that depends on the saved text and the buffer."""

    def __init__(self, path: str, notes: FileNotes, parser: Parser) -> None:
        self._path = path
        self._file = notes
        self._parser = parser
        self._memo: Memo = {}
        self._judgements: dict[tuple[str, int], tuple[object, Judgement]] = {}

    @cached_property
    def saved(self) -> Outline:
        return self._parser.outline(self._path, self._file.text or "")

    def judge(self, text: str) -> list[Finding]:
        if not self._file.notes:
            return []
        saved = self.saved  # first, so that the parser goes on from the buffer's text
        reading = ParsedFile(self._path, text, self._parser, self._memo)
        keys = self._new_keys(saved, reading.outline)
        findings = []
        for note in self._file.notes:
            for tracked in note.anchors:
                key = keys.get(tracked.key, tracked.key)
                symbol = None if key is None else reading.outline.symbols.get(key)
                anchor = note.memory.anchors[tracked.index]
                judgement = self._judgement(note.memory.id, tracked, reading, symbol)
                if not tracked.arrived:
                    judgement = not_arrived(tracked.baseline, judgement)
                line = line_of(tracked.baseline, reading, symbol) if symbol else None
                findings.append(
                    Finding(note.memory, tracked.index, anchor, tracked.key, symbol, line, *judgement)
                )
        self._memo = reading.memo or self._memo
        return findings

    def _new_keys(self, saved: Outline, now: Outline) -> dict[str, str | None]:
        """What became of the symbols that differ from the saved file's. None for those that are gone."""
        keys = (tracked.key for note in self._file.notes for tracked in note.anchors)
        if all(key in now.symbols and not SymbolId(self._path, key).is_numbered for key in keys):
            return {}
        pairs = match({self._path: saved}, {self._path: now})
        return {pair.old.symbol.key: pair.new.symbol.key if pair.new else None for pair in pairs if pair.old}

    def _judgement(
        self, note: str, tracked: TrackedAnchor, reading: ParsedFile, symbol: Symbol | None
    ) -> Judgement:
        if symbol is None:
            was = self.saved.symbols.get(tracked.key)
            return judge_missing(reading.outline, was.name if was else SymbolId(self._path, tracked.key).word)
        anchored = reading.anchored(symbol)
        if any(
            first <= symbol.end_line and symbol.start_line <= last for first, last in reading.outline.broken
        ):
            return judge(tracked.baseline, anchored)  # its statements depend on how the error was read
        # A fingerprint covers the exact text of all but the members of a container or a section.
        text = anchored.text() if tracked.baseline.quote or anchored.inside else None
        state = (symbol.fingerprint, anchored.name, anchored.inside, anchored.is_broken, text)
        known = self._judgements.get((note, tracked.index))
        if known is None or known[0] != state:
            known = self._judgements[note, tracked.index] = (state, judge(tracked.baseline, anchored))
        return known[1]


def line_of(baseline: Baseline, reading: ParsedFile, symbol: Symbol) -> int:
    """A symbol's name, or in a file the quote or what is most like it."""
    quote = (baseline.versions[-1].quote if baseline.versions else None) or baseline.quote
    if symbol.key != FILE_KEY or not quote:
        return symbol.line
    if (start := reading.text.find(quote)) >= 0:
        return reading.text.count("\n", 0, start) + 1
    lines = find_quote(quote, reading.text) or lines_like(quote, reading.lines)
    return lines[0] if lines else 1


def lines_like(quote: str, lines: list[str]) -> tuple[int, int] | None:
    """The first and last of the lines that most resemble a quote."""
    from rapidfuzz import fuzz, process

    wanted = [line.strip() for line in quote.strip().split("\n")]
    stripped = [line.strip() for line in lines]
    starts = range(max(len(lines) - len(wanted), 0) + 1)
    windows = ["\n".join(stripped[at : at + len(wanted)])[:_LONGEST_COMPARED] for at in starts]
    best = process.extractOne(
        "\n".join(wanted)[:_LONGEST_COMPARED], windows, scorer=fuzz.ratio, score_cutoff=_LEAST_SIMILARITY
    )
    return (best[2] + 1, min(best[2] + len(wanted), len(lines))) if best else None
