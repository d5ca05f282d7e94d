"""Matched symbols as callers see them: changes, and text diffs."""

from difflib import unified_diff

from sidecar.api.history import Change
from sidecar.repo.snapshot import Snapshot
from sidecar.syntax.model import Located, Pair

MAX_DIFF_LINES = 400
_MAX_COMPARED_LINES = 5000  # difflib is quadratic at worst


def as_change(pair: Pair) -> Change:
    located = pair.new or pair.old
    assert located
    relocated = pair.old and ("renamed" in pair.changes or "moved" in pair.changes)
    return Change(
        symbol=located.id,
        name=located.symbol.name,
        kind=located.symbol.kind,
        path=located.path,
        line=located.symbol.line,
        changes=list(pair.changes),
        previous=pair.old.id if pair.old and relocated else None,
    )


def symbol_diff(before: Snapshot, old: Located | None, after: Snapshot, new: Located | None) -> str | None:
    """A unified diff of a symbol's own lines, or None if either text is gone."""
    was = own_lines(before, old) if old else []
    now = own_lines(after, new) if new else []
    if was is None or now is None:
        return None
    return text_diff(was, now)


def own_lines(code: Snapshot, located: Located) -> list[str] | None:
    """A symbol's lines. Those of a container leave out its members'."""
    text, outline, symbol = code.text(located.path), code.outline(located.path), located.symbol
    if text is None or outline is None:
        return None
    lines = text.removesuffix("\n").split("\n")
    numbers = set(range(symbol.start_line, min(symbol.end_line, len(lines)) + 1))
    members = [member for member in outline.symbols.values() if member.parent == symbol.key]
    if not members:
        return [lines[number - 1] for number in sorted(numbers)]
    for member in members:
        numbers -= set(range(member.start_line, member.end_line + 1)) - {symbol.line if symbol.key else 0}
    return [lines[number - 1] for number in sorted(numbers) if lines[number - 1].strip()]


def text_diff(was: list[str], now: list[str], context: int = 3, most: int = MAX_DIFF_LINES) -> str:
    """Hunks without file headers, cut at `most` lines."""
    same = 0
    if len(was) + len(now) > _MAX_COMPARED_LINES:
        same = next(
            (i for i, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), min(len(was), len(now))
        )
        same = max(same - context, 0)
    end = same + _MAX_COMPARED_LINES
    lines = list(unified_diff(was[same:end], now[same:end], lineterm="", n=context))[2:]
    shown = ["@@" if line.startswith("@@") else line for line in lines[:most]]
    if len(lines) > most:
        shown.append(f"… {len(lines) - most} more lines")
    return "\n".join(shown[1:])
