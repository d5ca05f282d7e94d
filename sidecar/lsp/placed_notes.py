"""One file's notes, judged against its text and placed in it."""

import re
from dataclasses import dataclass, replace
from typing import get_args

from msgspec import structs

from sidecar.api.memory import Anchor, Memory
from sidecar.api.memory_checks import FileNotes
from sidecar.api.memory_choices import OPEN_ENDED, Freshness
from sidecar.lsp.document import reader
from sidecar.memory.freshness.buffers import BufferJudge, Finding
from sidecar.syntax.ids import SymbolId
from sidecar.syntax.model import FILE_KEY, Outline, Symbol

_BEST_TO_WORST = get_args(Freshness)
_WEIGHTIEST_TYPES = ("constraint", "risk", "decision", "lesson", "change_rationale", "preference", "note")
_FARTHEST_SHIFT = 500


@dataclass(frozen=True, slots=True)
class PlacedNote:
    memory: Memory
    anchor: Anchor
    """As judged on disk."""
    symbol: Symbol
    """Where it is shown. A note that has lost its code stands on what held that code."""
    freshness: Freshness
    reasons: tuple[str, ...]

    @property
    def needs_attention(self) -> bool:
        is_claim = self.memory.status == "active" and self.memory.type not in OPEN_ENDED
        return is_claim and self.freshness in ("drifted", "stale", "orphaned")


class PlacedNotes:
    def __init__(self, path: str, notes: FileNotes, earlier: "PlacedNotes | None") -> None:
        self.notes = notes
        self._path = path
        self._judge = BufferJudge(path, notes, reader())
        self._shown: dict[tuple[str, int], PlacedNote] = earlier._shown if earlier else {}
        self._judged: tuple[str | None, list[PlacedNote]] = None, []
        newest_first = sorted((note.memory for note in notes.notes), key=lambda m: m.created_at, reverse=True)
        self._ranks = {memory.id: rank for rank, memory in enumerate(sorted(newest_first, key=_weight))}

    def at(self, text: str) -> list[PlacedNote]:
        """The best first, and each note once on a symbol."""
        if self.notes.notes and self._judged[0] is not text:
            outline = reader().outline(self._path, text)
            placed = {(f.memory.id, f.index): self._place(f, text, outline) for f in self._judge.judge(text)}
            self._shown = {anchor: mark for anchor, mark in placed.items() if mark}
            worst_last = sorted(self._shown.values(), key=lambda mark: _BEST_TO_WORST.index(mark.freshness))
            once = {(mark.memory.id, mark.symbol.line, mark.symbol.key): mark for mark in worst_last}
            self._judged = text, sorted(once.values(), key=lambda mark: self._ranks[mark.memory.id])
        return self._judged[1]

    def _place(self, finding: Finding, text: str, outline: Outline) -> PlacedNote | None:
        symbol, anchor = finding.symbol, finding.anchor
        if symbol and not symbol.key and finding.line:
            symbol = structs.replace(symbol, line=finding.line)
        is_half_typed = finding.freshness == "unknown" or (
            finding.freshness == "orphaned" and anchor.freshness != "orphaned" and outline.broken
        )
        before = self._shown.get((finding.memory.id, finding.index))
        if is_half_typed and before:
            symbol = symbol or outline.symbols.get(before.symbol.key) or _followed(before.symbol, text)
            return replace(before, memory=finding.memory, anchor=anchor, symbol=symbol)
        if symbol is None and not is_half_typed and finding.freshness == "orphaned":
            holder = SymbolId.parse(anchor.current or anchor.target).key.rpartition(".")[0]
            symbol = outline.symbols.get(holder) or outline.symbols[FILE_KEY]
        return (
            PlacedNote(finding.memory, anchor, symbol, finding.freshness, finding.reasons) if symbol else None
        )


def _weight(memory: Memory) -> tuple[bool, bool, int]:
    kind = (
        _WEIGHTIEST_TYPES.index(memory.type) if memory.type in _WEIGHTIEST_TYPES else len(_WEIGHTIEST_TYPES)
    )
    return memory.status != "active", not memory.pinned, kind


def _followed(symbol: Symbol, text: str) -> Symbol:
    """A symbol that the parser cannot see for now, moved to the nearest line that has its name in place."""
    lines, name = text.split("\n"), re.compile(rf"{re.escape(symbol.name)}(?!\w)")
    for distance in range(_FARTHEST_SHIFT):
        for line in (symbol.line + distance, symbol.line - distance):
            if 0 < line <= len(lines) and name.match(lines[line - 1], symbol.column):
                return structs.replace(symbol, line=line)
    return symbol
