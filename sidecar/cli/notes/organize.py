"""Commands that pin, link, share, close and delete notes."""

import sys
from typing import get_args

import click

from sidecar.api.memory_choices import OPEN_ENDED, EdgeType
from sidecar.cli.call import shell_client
from sidecar.cli.notes.by_id import change_each, ids_argument
from sidecar.cli.notes.output import heading
from sidecar.cli.output import dim, json_option, plain, printed_json, say, wants_json


@click.command()
@ids_argument
@click.option("--off", is_flag=True, help="Unpin them.")
@json_option
def pin(ids: tuple[str, ...], off: bool) -> None:
    """Put notes in every briefing."""
    change_each(ids, "edit_memory", "Unpinned" if off else "Pinned", pinned=not off)


@click.command()
@click.argument("source")
@click.argument("target")
@click.option(
    "-t",
    "--type",
    "edge_type",
    type=click.Choice(get_args(EdgeType), case_sensitive=False),
    default="related",
    show_default=True,
    help="What SOURCE is to TARGET.",
)
@json_option
def link(source: str, target: str, edge_type: str) -> None:
    """Link two notes by their ids."""
    reply = shell_client().call("link_memories", {"source": source, "target": target, "edge_type": edge_type})
    if not printed_json(reply):
        say("Linked", plain(reply["edge"]["id"]))


@click.command()
@click.argument("edge_id", metavar="LINK")
@json_option
def unlink(edge_id: str) -> None:
    """Remove a link. `sidecar view ID` lists a note's links."""
    reply = shell_client().call("unlink_memories", {"edge_id": edge_id})
    if not printed_json(reply):
        say("Unlinked", plain(reply["edge"]["id"]))


@click.command()
@ids_argument
@click.option("--off", is_flag=True, help="Make them local again.")
@json_option
def share(ids: tuple[str, ...], off: bool) -> None:
    """Move notes into .sidecar/memories/, to commit with the code."""
    notes = change_each(
        ids, "edit_memory", "Made local" if off else "Shared", scope="local" if off else "shared"
    )
    if wants_json():
        return
    if any(note["status"] == "draft" for note in notes):
        say(dim("A draft moves there once it is approved."))
    else:
        say(dim("Commit .sidecar/memories/ so that your team gets the change."))


@click.command()
@ids_argument
@click.option("-m", "--reason", required=True, help="Why, in 20 characters or more.")
@click.option(
    "--status",
    type=click.Choice(("archived", "completed", "cancelled"), case_sensitive=False),
    help="Default: completed for tasks and questions, else archived.",
)
@json_option
def close(ids: tuple[str, ...], reason: str, status: str | None) -> None:
    """Archive notes, or end tasks and questions. Their files stay."""
    client = shell_client()
    for note_id in ids:
        is_task = client.call("get_memory", {"id": note_id})["memory"]["type"] in OPEN_ENDED
        ending = status or ("completed" if is_task else "archived")
        change_each([note_id], "close_memory", "Closed", status=ending, reason=reason)


@click.command()
@ids_argument
@json_option
def reopen(ids: tuple[str, ...]) -> None:
    """Make closed notes active again."""
    change_each(ids, "edit_memory", "Reopened", status="active")


@click.command()
@ids_argument
@click.option("-y", "--yes", is_flag=True, help="Do not ask, even in a terminal.")
@json_option
def delete(ids: tuple[str, ...], yes: bool) -> None:
    """Delete notes for good. `close` keeps them."""
    client = shell_client()
    for note in [client.call("get_memory", {"id": note_id})["memory"] for note_id in ids]:
        if yes or not sys.stdin.isatty() or click.confirm(f"Delete {heading(note)}?", err=True):
            reply = client.call("delete_memory", {"id": note["id"]})
            if not printed_json(reply):
                say("Deleted", heading(note))
