"""What the commands that change notes by id have in common."""

from collections.abc import Iterable

import click

from sidecar.cli.call import shell_client
from sidecar.cli.notes.output import heading
from sidecar.cli.output import Json, printed_json, say, wants_json

ids_argument = click.argument("ids", nargs=-1, required=True, metavar="ID...")


def change_each(ids: Iterable[str], operation: str, done: str, **params: object) -> list[Json]:
    """With `--json` it prints each reply on a line of its own."""
    client, notes = shell_client(), []
    for note_id in ids:
        reply = client.call(operation, {"id": note_id, **params})
        printed_json(reply)
        if not wants_json():
            say(done, heading(reply["memory"]))
        notes.append(reply["memory"])
    return notes
