"""`sidecar scan`."""

import textwrap

import click

from sidecar.api.operation import MAX_LIMIT
from sidecar.cli.call import shell_client
from sidecar.cli.output import Json, dim, json_option, plain, printed_json, say, styled
from sidecar.text.wording import counted


@click.command()
@click.option("--max-turns", "-n", type=click.IntRange(1, MAX_LIMIT), help="At most this many. Default: 100.")
@click.option("--peek", is_flag=True, help="Do not mark the turns as read.")
@json_option
def scan(max_turns: int | None, peek: bool) -> None:
    """Read the unread turns of agents' conversations here."""
    reply = shell_client().call("scan_sessions", {"max_turns": max_turns, "peek": peek})
    if printed_json(reply):
        return
    for turn in reply["turns"]:
        print_spoken(turn)
    conversations = counted(reply["sessions_scanned"], "conversation")
    summary = f"{counted(reply['turns_returned'], 'turn')} from {conversations}."
    notes = [summary if reply["turns"] else "Nothing new."]
    if reply["bad_lines"]:
        notes.append(f"Skipped {counted(reply['bad_lines'], 'unreadable line')}.")
    if reply["more"]:
        notes.append("There are more: " + ("raise --max-turns." if peek else "run `sidecar scan` again."))
    say(*map(dim, notes))


def print_spoken(turn: Json) -> None:
    say(
        styled(turn["role"], "cyan" if turn["role"] == "user" else "green", bold=True),
        dim(turn["source_ref"]),
    )
    say(textwrap.indent(plain(turn["text"] + " …" * turn["truncated"]), "  "))
    if turn["touched"]:
        say(dim("  edited " + ", ".join(turn["touched"])))
    say()
