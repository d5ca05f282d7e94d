"""Notes in a terminal."""

from collections.abc import Iterable

from sidecar.cli.output import Json, dim, plain, print_diff, say, styled
from sidecar.syntax.ids import SymbolId
from sidecar.text.wording import age, byline, short_episode_id, title_and_rest

_COLOURS = {"stale": "yellow", "orphaned": "red", "drifted": "cyan"}
_MARGIN = "  │ "


def heading(note: Json, title: str | None = None) -> str:
    """The first line of a note, from its full or its short form: `ID Title [decision, stale]`."""
    labels = [dim(note["type"])]
    if note["status"] != "active":
        labels.append(styled(note["status"], "magenta"))
    if note["freshness"] != "fresh":
        labels.append(styled(note["freshness"], _COLOURS.get(note["freshness"]), bold=True))
    if note.get("pinned"):
        labels.append(dim("pinned"))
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
    who = byline(anchor["changed_by"], anchor["changed_at"])
    return f"{words} ({who}, {short_episode_id(anchor['changed_in'])})"


def print_note(note: Json, diffs: Iterable[Json] = ()) -> None:
    title, body = title_and_rest(note["title"], note["body"])
    say(heading(note, title))
    for anchor in note["anchors"]:
        has_line = anchor["line"] and (anchor["line"] > 1 or SymbolId.parse(place(anchor)).key)
        say(f"  on {plain(place(anchor))}", *([dim(f"line {anchor['line']}")] if has_line else []))
        if anchor["reasons"]:
            say(f"     {styled(change(anchor), _COLOURS.get(anchor['freshness']))}")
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
    for diff in diffs:
        if diff["diff"]:
            say(
                dim(
                    f"  {diff['current'] or diff['target']}, changes since the note was written or confirmed:"
                )
            )
            print_diff(diff["diff"], dim(_MARGIN))


def print_text(text: str) -> None:
    for line in plain(text).strip("\n").split("\n"):
        say(dim(_MARGIN) + line)


def print_notes(notes: Iterable[Json]) -> None:
    for number, note in enumerate(notes):
        if number:
            say()
        print_note(note)
