"""The commands that other programs run: `mcp`, `hook`, `lsp` and `call`.

`main` starts the last three without loading click. They are declared here for the help.
"""

import os
import sys

import click

from sidecar.cli.call import run_call, shell_client
from sidecar.cli.hook import run_hook
from sidecar.cli.output import dim, plain, table
from sidecar.hosts.registry import HOSTS

_TOOL_SETS = "history,memory,fleet"


@click.command()
@click.option(
    "--tools",
    metavar="SETS",
    default=_TOOL_SETS,
    show_default=True,
    help="The sets of tools to offer. `core` is the few that an agent with hooks needs.",
)
@click.option("--repo", metavar="PATH", help="The repository. Default: the current folder's.")
def mcp(tools: str, repo: str | None) -> None:
    """Serve MCP on standard input and output."""
    parent = os.getppid()  # before the imports, during which the host may die
    sets = tools.lower().replace(",", " ").split()
    if not sets or not set(sets) <= {"core", *_TOOL_SETS.split(",")}:
        raise click.BadParameter(f"choose from core,{_TOOL_SETS}.", param_hint="--tools")
    if repo and not repo.startswith("${") and not os.path.isdir(os.path.expanduser(repo)):
        raise click.BadParameter(f"{plain(repo)} is not a folder.", param_hint="--repo")
    from sidecar.mcp.server import serve

    serve(_workspace(repo), os.environ, sets, parent)


def _workspace(repo: str | None) -> str:
    if repo and not repo.startswith("${"):  # a host with no folder open leaves its variable as it is
        return os.path.abspath(os.path.expanduser(repo))
    client = shell_client()
    current = client.folders[0]
    return current if client.places.of_path(current) else os.environ.get("CLAUDE_PROJECT_DIR") or current


@click.command()
@click.option(
    "--host",
    type=click.Choice(sorted(HOSTS), case_sensitive=False),
    help="Whose format to speak. Default: the host that the event shows, or else claude-code.",
)
@click.option(
    "--scope",
    type=click.Choice(["user", "local"]),
    help="The settings that hold this hook. An event that the project's hook also gets counts once.",
)
def hook(host: str | None, scope: str | None) -> None:
    """Answer one hook event of an agent's host, from standard input."""
    run_hook([*(["--host", host] if host else []), *(["--scope", scope] if scope else [])])


@click.command()
@click.option("--stdio", is_flag=True, expose_value=False, help="Ignored: it is the only transport.")
def lsp() -> None:
    """Run the language server. Editors start this."""
    from sidecar.lsp.main import run

    run()


@click.command()
@click.argument("name", required=False)
@click.argument("params", metavar="[JSON or -]", required=False)
@click.option("--agent", metavar="ID", help="Act as this agent. SIDECAR_AGENT does the same.")
@click.option("--list", "listing", is_flag=True, help="List the operations.")
def call(name: str | None, params: str | None, agent: str | None, listing: bool) -> None:
    """Call any operation with JSON, and print its JSON.

    \b
    sidecar call get_changes_since '{"since": "1d"}'

    A failure prints {"error": …} and exits with 1.
    """
    if name and not listing:
        sys.exit(run_call([name, *([params] if params else []), *(["--agent", agent] if agent else [])]))
    from sidecar.api.registry import PUBLISHED

    table(
        [(name, dim(operation.summary.split(". ")[0].rstrip("."))) for name, operation in PUBLISHED.items()]
    )
