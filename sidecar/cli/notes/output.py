"""Notes in a terminal."""

from collections.abc import Iterable

import click

from sidecar.cli.output import Json, dim, plain, print_diff, print_turn, say, styled
from sidecar.syntax.ids import SymbolId
from sidecar.text.wording import age, byline, short_episode_id, title_and_rest

_MARGIN = "  │ "

patch_option = click.option("-p", "--patch", is_flag=True, help="Show whole diffs, for every note.")


def _tinted(text: str, judged: Json, *, bold: bool = False) -> str:
    """By how a note or an anchor stands. Only what needs a look has a colour."""
    colour = "red" if judged["freshness"] == "orphaned" else "yellow" if judged["suspect"] else None
    return styled(text, colour, bold=bold) if colour else dim(text)


def heading(note: Json, title: str | None = None) -> str:
    """The first line of a note, from its full or its short form: `ID Title [decision, stale, suspect]`."""
    labels = [dim(note["type"])]
    if note["status"] != "active":
        labels.append(styled(note["status"], "magenta"))
    if note["freshness"] != "fresh":
        labels.append(_tinted(note["freshness"], note, bold=True))
    if note["suspect"]:
        labels.append(styled("suspect", "yellow", bold=True))
    labels += [dim(flag) for flag in ("strict", "pinned") if note.get(flag)]
    if note.get("scope", "local") != "local":
        labels.append(dim(note["scope"]))
    words = "" if title == "" else f" {styled(note['title'], bold=True)}"
    return f"{styled(note['id'], 'yellow')}{words} [{', '.join(labels)}]"


def place(anchor: Json) -> str:
    return str(anchor["current"] or anchor["target"])


def change(anchor: Json) -> str:
    """What changed, who changed it and when."""
    words = ", ".join(anchor["reasons"])
    if "changed_at" not in anchor:
        return words
    who = byline(anchor["changed_by"], anchor["changed_at"], anchor.get("written_by"))
    return f"{words} ({who}, {short_episode_id(anchor['changed_in'])})"


def tally(suspect: int, orphaned: int, changed: int) -> str:
    """The same words for the same counts in every command."""
    return f"{suspect:,} suspect, {orphaned:,} orphaned, {changed:,} changed but not suspect"


def print_note(note: Json, diffs: Iterable[Json] = (), *, patch: bool = False) -> None:
    """Of the diffs only the lines that bear on the note are printed, unless `patch` is set."""
    title, body = title_and_rest(note["title"], note["body"])
    say(heading(note, title))
    for anchor in note["anchors"]:
        has_line = anchor["line"] and (anchor["line"] > 1 or SymbolId.parse(place(anchor)).key)
        say(f"  on {plain(place(anchor))}", *([dim(f"line {anchor['line']}")] if has_line else []))
        if anchor["suspect"] and anchor["suspect_reason"] not in anchor["reasons"]:
            say(f"     {styled(anchor['suspect_reason'], 'yellow')}\n     {dim(change(anchor))}")
        elif anchor["reasons"]:
            say(f"     {_tinted(change(anchor), anchor)}")
        print_turn(anchor, "     ")
    if body:
        print_text(body)
    if note["rationale"]:
        print_text(f"Why: {note['rationale']}")
    for done in note.get("confirmations", ()):
        print_text(
            f"{done['actor']['name']} says it still holds ({age(done['time'])}): {done.get('reason', '')}"
        )
    if (closed := note.get("closed")) and closed.get("reason"):
        print_text(f"{closed['action'].capitalize()}: {closed['reason']}")
    for label, field in (("contradicted by", "contradicted_by"), ("superseded by", "superseded_by")):
        if note.get(field):
            say(f"  {styled(label, 'red')} {plain(', '.join(note[field]))}")
    say(f"  {dim(byline(note['author'], note['created_at']))}")
    print_excerpt(note)
    for diff in diffs:
        parts = [diff["excerpt"]]
        if patch and diff["diff"]:  # lines from other code or from a folder's files are not in it
            parts = [diff["diff"], *(parts if (diff["excerpt"] or "").startswith("=") else ())]
        if lines := "\n".join(filter(None, parts)):
            say(dim(f"  {place(diff)}, changes since the note was written or confirmed:"))
            print_diff(lines, dim(_MARGIN))


def print_excerpt(note: Json, indent: str = "") -> None:
    if "excerpt" in note:
        print_diff(note["excerpt"], indent + dim(_MARGIN))


def print_in_one_line(note: Json) -> None:
    changed = [anchor for anchor in note["anchors"] if anchor["freshness"] == note["freshness"]]
    say(heading(note), dim(f"on {place(changed[0])}: {', '.join(changed[0]['reasons'])}"))


def print_text(text: str) -> None:
    for line in plain(text).strip("\n").split("\n"):
        say(dim(_MARGIN) + line)


def print_notes(notes: Iterable[Json]) -> None:
    for number, note in enumerate(notes):
        if number:
            say()
        print_note(note)
