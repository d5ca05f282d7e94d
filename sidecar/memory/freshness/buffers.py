"""Judging a file's notes against an editor's buffer, without the daemon."""

from msgspec import Struct

from sidecar.api.memory import Anchor, Memory
from sidecar.api.memory_checks import Baseline, FileNotes, TrackedAnchor
from sidecar.api.memory_choices import Freshness
from sidecar.memory.freshness.anchored_code import Memo, ParsedFile
from sidecar.memory.freshness.evidence import find_quote
from sidecar.memory.freshness.rules import GONE, UNPARSED, Judgement, judge, not_arrived
from sidecar.syntax.match.matcher import match
from sidecar.syntax.model import FILE_KEY, WORD, Outline, Parser, Symbol

_LEAST_LIKENESS = 60


class Finding(Struct, frozen=True):
    memory: Memory
    index: int
    """The anchor's place in the note."""
    anchor: Anchor
    """As the daemon judged it, on disk."""
    symbol: Symbol | None
    line: int | None
    freshness: Freshness
    reasons: tuple[str, ...]


class BufferJudge:
    def __init__(self, path: str, feed: FileNotes, parser: Parser) -> None:
        self._path = path
        self._feed = feed
        self._parser = parser
        self._saved: Outline | None = None
        self._memo: Memo = {}
        self._judgements: dict[tuple[str, int], tuple[object, Judgement]] = {}

    def judge(self, text: str) -> list[Finding]:
        if not self._feed.notes:
            return []
        if self._saved is None:
            self._saved = self._parser.outline(self._path, self._feed.text or "")
        reading = ParsedFile(self._path, text, self._parser, self._memo)
        keys = self._new_keys(self._saved, reading.outline)
        findings = []
        for note in self._feed.notes:
            for tracked in note.anchors:
                key = keys.get(tracked.key, tracked.key)
                symbol = None if key is None else reading.outline.symbols.get(key)
                anchor = note.memory.anchors[tracked.index]
                judgement = self._judgement(note.memory.id, tracked, reading, symbol)
                if not tracked.arrived:
                    judgement = not_arrived(tracked.baseline, judgement)
                line = line_of(tracked.baseline, reading, symbol) if symbol else None
                findings.append(Finding(note.memory, tracked.index, anchor, symbol, line, *judgement))
        self._memo = reading.memo or self._memo
        return findings

    def _new_keys(self, saved: Outline, now: Outline) -> dict[str, str | None]:
        """What became of the symbols that differ from the saved file's. None for those that are gone."""
        keys = (tracked.key for note in self._feed.notes for tracked in note.anchors)
        if all(key in now.symbols and "#" not in key for key in keys):
            return {}
        pairs = match({self._path: saved}, {self._path: now})
        return {pair.old.symbol.key: pair.new.symbol.key if pair.new else None for pair in pairs if pair.old}

    def _judgement(
        self, note: str, tracked: TrackedAnchor, reading: ParsedFile, symbol: Symbol | None
    ) -> Judgement:
        if symbol is None:
            assert self._saved
            was = self._saved.symbols.get(tracked.key)
            return UNPARSED if reading.outline.may_hide(was.name if was else name_in(tracked.key)) else GONE
        anchored = reading.anchored(symbol)
        quoted = anchored.text() if tracked.baseline.quote else None
        state = (symbol.fingerprint, anchored.name, anchored.inside, anchored.is_broken, quoted)
        known = self._judgements.get((note, tracked.index))
        if known is None or known[0] != state:
            known = self._judgements[note, tracked.index] = (state, judge(tracked.baseline, anchored))
        return known[1]


def name_in(key: str) -> str:
    """A symbol's name, or for a heading at least its last word."""
    words = WORD.findall(key.partition("(")[0].partition("#")[0].rpartition(".")[2])
    return words[-1] if words else key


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
    windows = ["\n".join(stripped[at : at + len(wanted)])[:1000] for at in starts]
    best = process.extractOne(
        "\n".join(wanted)[:1000], windows, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS
    )
    return (best[2] + 1, min(best[2] + len(wanted), len(lines))) if best else None
