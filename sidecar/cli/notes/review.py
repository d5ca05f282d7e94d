"""Commands that review drafts and stale notes."""

import sys

import click

from sidecar.api.errors import SidecarError
from sidecar.cli.call import shell_client
from sidecar.cli.notes.by_id import change_each, ids_argument
from sidecar.cli.notes.output import print_note, print_notes, print_text
from sidecar.cli.notes.write import edit
from sidecar.cli.output import Json, dim, json_option, print_error, printed_json, say
from sidecar.cli.paging import joined, pages_of
from sidecar.text.wording import counted

reason_option = click.option("-m", "--reason", help="Why. It is kept with the note.")


def _listed(**filters: object) -> list[Json]:
    return list(
        joined(pages_of(shell_client(), "search_memory", {"full": True, **filters}), "memories")["memories"]
    )


@click.command()
@click.option("--drifted", is_flag=True, help="Also notes whose code changed only around their evidence.")
@json_option
def stale(drifted: bool) -> None:
    """Show the notes whose code has changed or gone, with what changed."""
    states = ("stale", "orphaned", "drifted") if drifted else ("stale", "orphaned")
    notes = [note for state in states for note in _listed(freshness=state)]
    if printed_json({"memories": notes, "total": len(notes)}):
        return
    client = shell_client()
    for note in notes:
        print_note(note, client.call("get_memory", {"id": note["id"]})["diffs"])
        say()
    if notes:
        say(f"{counted(len(notes), 'note')} to review.", dim("For each: sidecar confirm, edit or close ID"))
    else:
        say("No note is stale.")


@click.command()
@ids_argument
@reason_option
@json_option
def confirm(ids: tuple[str, ...], reason: str | None) -> None:
    """Say that notes still hold for the code as it is now."""
    change_each(ids, "confirm_memory", "Confirmed", reason=reason)


@click.command()
@ids_argument
@reason_option
@json_option
def approve(ids: tuple[str, ...], reason: str | None) -> None:
    """Make drafts active."""
    change_each(ids, "review_memory", "Approved", decision="approve", reason=reason)


@click.command()
@ids_argument
@reason_option
@json_option
def reject(ids: tuple[str, ...], reason: str | None) -> None:
    """Reject drafts. Agents cannot propose them again."""
    change_each(ids, "review_memory", "Rejected", decision="reject", reason=reason)


@click.command()
@click.option("--list", "only_list", is_flag=True, help="Ask nothing, even in a terminal.")
@json_option
def inbox(only_list: bool) -> None:
    """Review the notes that agents have proposed, oldest first."""
    drafts = _listed(status="draft")[::-1]
    if printed_json({"memories": drafts, "total": len(drafts)}):
        return
    if not drafts:
        say("No draft is waiting.")
    elif only_list or not (sys.stdin.isatty() and sys.stdout.isatty()):
        print_notes(drafts)
        say(f"\n{counted(len(drafts), 'draft')}.", dim("For each: sidecar approve or reject ID"))
    else:
        for number, draft in enumerate(drafts, 1):
            say(dim(f"\n{number} of {len(drafts)}"))
            if not _review(draft["id"]):
                break


def _review(note_id: str) -> bool:
    """Whether to go on to the next."""
    while True:
        _print_draft(note_id)
        choices = click.Choice(("a", "r", "e", "s", "q"), case_sensitive=False)
        answer = click.prompt(
            "[a]pprove, [r]eject, [e]dit, [s]kip or [q]uit", "s", type=choices, show_choices=False
        )
        try:
            if answer == "e":
                click.get_current_context().invoke(edit, note_id=note_id)
                continue
            if answer == "a":
                change_each([note_id], "review_memory", "Approved", decision="approve")
            elif answer == "r":
                reason = click.prompt("Why? (optional)", "", show_default=False)
                change_each([note_id], "review_memory", "Rejected", decision="reject", reason=reason)
            return bool(answer != "q")
        except SidecarError as error:
            print_error(error)


def _print_draft(note_id: str) -> None:
    reply = shell_client().call("get_memory", {"id": note_id})
    print_note(reply["memory"], reply["diffs"])
    if source := reply["memory"]["source"]:
        print_text(f"From {source['ref']}: {source.get('content', '')[:500]}".rstrip(": "))
    for old in reply["supersede_chain"]:
        if old["id"] != note_id and old["status"] == "active":
            print_text(f"It replaces {old['id']}: {old['preview']}")
