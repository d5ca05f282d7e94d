"""The commands that agents' hosts run, and `scan`."""

import os
import textwrap

import click

from sidecar.api.operation import MAX_LIMIT
from sidecar.cli.call import shell_client
from sidecar.cli.hook import run_hook
from sidecar.cli.output import counted, dim, json_option, plain, printed_json, say, styled

_TOOL_SETS = "history,memory,fleet"


@click.command()
@click.option(
    "--tools", metavar="SETS", default=_TOOL_SETS, show_default=True, help="The sets of tools to offer."
)
@click.option("--repo", metavar="PATH", help="The repository. Default: the current folder's.")
def mcp(tools: str, repo: str | None) -> None:
    """Serve MCP on standard input and output."""
    parent = os.getppid()  # before the slow import, during which the host may die
    sets = tools.lower().replace(",", " ").split()
    if not sets or not set(sets) <= set(_TOOL_SETS.split(",")):
        raise click.BadParameter(f"choose from {_TOOL_SETS}.", param_hint="--tools")
    if repo and not repo.startswith("${") and not os.path.isdir(os.path.expanduser(repo)):
        raise click.BadParameter(f"{plain(repo)} is not a folder.", param_hint="--repo")
    from sidecar.mcp.server import serve

    serve(_workspace(repo), os.environ, sets, parent)


def _workspace(repo: str | None) -> str:
    from sidecar.repo.discovery import locate_known

    if repo and not repo.startswith("${"):  # a host with no folder open leaves its variable as it is
        return os.path.abspath(os.path.expanduser(repo))
    client = shell_client()
    current = client.folders[0]
    return current if locate_known(current, client.home) else os.environ.get("CLAUDE_PROJECT_DIR") or current


@click.command()
def hook() -> None:
    """Answer one Claude Code hook event from standard input."""
    run_hook()


@click.command()
@click.option("--max-turns", "-n", type=click.IntRange(1, MAX_LIMIT), help="At most this many. Default: 100.")
@click.option("--peek", is_flag=True, help="Leave the turns unread, for an agent to mine.")
@json_option
def scan(max_turns: int | None, peek: bool) -> None:
    """Read the unread turns of agents' conversations here."""
    reply = shell_client().call("scan_sessions", {"max_turns": max_turns, "peek": peek})
    if printed_json(reply):
        return
    for turn in reply["turns"]:
        say(
            styled(turn["role"], "cyan" if turn["role"] == "user" else "green", bold=True),
            dim(turn["source_ref"]),
        )
        say(textwrap.indent(plain(turn["text"] + " …" * turn["truncated"]), "  "))
        if turn["touched"]:
            say(dim("  edited " + ", ".join(turn["touched"])))
        say()
    conversations = counted(reply["sessions_scanned"], "conversation")
    summary = f"{counted(reply['turns_returned'], 'turn')} from {conversations}."
    notes = [summary if reply["turns"] else "Nothing new."]
    if reply["bad_lines"]:
        notes.append(f"Passed over {counted(reply['bad_lines'], 'unreadable line')}.")
    if reply["more"]:
        notes.append("There are more: " + ("raise --max-turns." if peek else "run it again."))
    say(*map(dim, notes))
