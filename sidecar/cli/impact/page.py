"""What the page says, in the order in which a reviewer needs it, whatever the format."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from sidecar.cli.output import Json
from sidecar.syntax.ids import SymbolId
from sidecar.text.references import fate_of, left_behind_of
from sidecar.text.wording import counted, listed, title_and_rest

_QUIET_EFFECTS = ("stale", "drifted")
_PLACES_SHOWN = 8
_SYMBOLS_OF_A_FILE = 12


class Quoted(str):
    """Words that come from the repository, which a format must show as they are."""


class Item(NamedTuple):
    words: tuple[str, ...]
    text: str = ""
    diff: str = ""


def in_a_line(words: Iterable[str]) -> str:
    """An item's words, each as its format writes it."""
    return "".join(each if each[:1] in ",:" else f" {each}" for each in words).strip()


class Section(NamedTuple):
    title: str
    items: list[Item]
    needs_attention: bool = True


def sections(reply: Json) -> list[Section]:
    notes = reply["notes"]
    doubted = [each for each in notes if each["suspect"] or each["effect"] == "orphaned"]
    quiet = [each for each in notes if each not in doubted and each["effect"] in _QUIET_EFFECTS]
    added = [each for each in notes if each not in doubted and each["effect"] == "added"]
    touched = [each for each in notes if not any(each in group for group in (doubted, quiet, added))]
    found = [
        Section("Notes that may no longer hold", list(map(_note, doubted))),
        Section("Notes confirmed, edited, closed or deleted", list(map(_note, touched))),
        Section("Dead references", list(_dead(reply["dead_references"]))),
        Section("Uses left behind", list(_left_behind(reply["left_behind"]))),
        Section("Collisions with other branches", list(_collisions(reply["other_branches"]))),
        Section("New notes", list(map(_note, added)), False),
        Section(
            "Notes on changed code that probably still hold",
            [Item(_note(each).words) for each in quiet],
            False,
        ),
        Section("Changes, by file", list(_files(reply["nodes"])), False),
    ]
    return [each for each in found if each.items]


def summary(reply: Json, found: list[Section]) -> str:
    nodes = [each for each in reply["nodes"] if each["changes"] != ["format"]]
    due = sum(len(each.items) for each in found if each.needs_attention)
    symbols = sum(bool(SymbolId.parse(each["symbol"]).key) for each in nodes)
    files = counted(len({each["path"] for each in nodes}), "file")
    changed = (
        f"{counted(symbols, 'symbol')} changed in {files}"
        if symbols
        else f"{files} changed"
        if nodes
        else "Only layout changed"
        if reply["nodes"]
        else "No code changed"
    )
    attention = f"{counted(due, 'thing')} to look at" if due else "Nothing needs attention"
    gap = "" if reply["complete"] else " This clone lacks some history, so the page may be incomplete."
    return f"{changed} since {(reply['base'] or 'the start')[:9]}. {attention}.{gap}"


def _note(note: Json) -> Item:
    title, body = title_and_rest(note["title"], note["body"])
    state = note["effect"].capitalize() + ", and suspect" * (note["suspect"] and note["effect"] != "suspect")
    words = [f"{state}: {note['type'].replace('_', ' ')}", Quoted(note["id"])]
    words += ["on", Quoted(listed(note["targets"]))] if note["targets"] else []
    lines = [
        ": ".join(filter(None, (title, body)))
        if title and body and not note["body"].startswith(title)
        else note["body"]
    ]
    lines += [f"Before: {note['was']}"] if "was" in note else []
    if (revision := note.get("revision")) and note["effect"] != "added":
        reason = f": {revision['reason']}" if "reason" in revision else "."
        lines.append(f"{revision['action'].capitalize()} by {revision['actor']['name']}{reason}")
    if note["effect"] in _QUIET_EFFECTS:
        words.append(Quoted(note["title"]))
    elif "reason" in note:
        lines.append(f"Now: {note['reason']}")
    return Item(tuple(words), "\n".join(lines), note.get("excerpt", ""))


def _with_code(sentence: str) -> list[str]:
    """Sidecar's own sentence, in which the repository's words stand in backticks."""
    return [
        Quoted(part) if number % 2 else part.strip()
        for number, part in enumerate(sentence.split("`"))
        if part.strip()
    ]


def _dead(references: list[Json]) -> Iterator[Item]:
    places: dict[str, list[str]] = {}
    for each in references:
        places.setdefault(fate_of(each), []).append(f"{each['doc']}:{each['line']}")
    for fate, own in places.items():
        yield Item((*_with_code(f"{fate}:"), Quoted(listed(own, _PLACES_SHOWN))))


def _left_behind(uses: Iterable[Json]) -> Iterator[Item]:
    for _, group in groupby(uses, lambda each: each["symbol"]):
        same = list(group)
        places = listed((f"{each['path']}:{each['line']}" for each in same), _PLACES_SHOWN)
        yield Item((*_with_code(left_behind_of(same[0], len(same))), Quoted(places)))


def _collisions(found: list[Json]) -> Iterator[Item]:
    for (severity, branch), group in groupby(found, lambda each: (each["would_be"], each["branch"])):
        reasons = [each["reason"] for each in group]
        more = [f"And {len(reasons) - _PLACES_SHOWN:,} more."] * (len(reasons) > _PLACES_SHOWN)
        lead = "Will break at the merge with" if severity == "C" else "Changes the same code as"
        yield Item((lead, Quoted(branch), f"(class {severity})"), "\n".join(reasons[:_PLACES_SHOWN] + more))


def _files(nodes: list[Json]) -> Iterator[Item]:
    by_file: dict[str, list[Json]] = {}
    for node in nodes:
        by_file.setdefault(node["path"], []).append(node)
    for path, own in by_file.items():
        file: Json = next((each for each in own if each["symbol"] == path), {"changes": []})
        real = [each for each in own if each["changes"] != ["format"]]
        writers = listed(
            name for name, _ in Counter(_writer(each) for each in real or own).most_common() if name
        )
        whole = [kind for kind in file["changes"] if kind in ("added", "removed")]
        words = [Quoted(path), *(whole or ([] if real else ["reformatted"]))]
        words += ["moved from", Quoted(file["previous"])] if "previous" in file else []
        words += ["by", Quoted(writers)] if writers else []
        # What only came, went or moved with its file needs no line of its own.
        carried = (
            [file, *(each for each in real if each["changes"] == ["moved"])] if "previous" in file else []
        )
        shown = [] if whole else [each for each in real if each not in carried]
        shown = [] if shown == [file] else shown
        is_mixed = len({_writer(each) for each in real}) > 1
        lines = [_symbol(each, is_mixed) for each in shown[:_SYMBOLS_OF_A_FILE]]
        lines += [f"and {len(shown) - len(lines):,} more"] * (len(shown) > len(lines))
        yield Item(tuple(words), "\n".join(lines))


def _symbol(node: Json, with_writer: bool) -> str:
    name = SymbolId.parse(node["symbol"]).key or "(outside its symbols)"
    was = f", was {node['previous'].removeprefix(node['path'] + '::')}" if "previous" in node else ""
    return f"{name}: {', '.join(node['changes'])}{was}" + (
        f" ({_writer(node)})" if with_writer and _writer(node) else ""
    )


def _writer(node: Json) -> str:
    writer = node["written_by"]
    return "" if writer["kind"] == "unknown" else str(writer["name"])
