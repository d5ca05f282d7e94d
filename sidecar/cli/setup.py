"""`sidecar setup`: show the change to a host's settings, ask, and make it."""

import os
from functools import partial
from pathlib import Path

import click

from sidecar.cli.call import shell_client
from sidecar.cli.output import dim, plain, print_diff, say, styled
from sidecar.hosts.setup.locations import HOSTS, entries_of, own_program
from sidecar.hosts.setup.settings_file import SettingsFile
from sidecar.repo.diffs import text_diff

_NEXT_STEPS = {
    "claude-code": "Restart Claude Code, and approve the `sidecar` server if it asks.",
    "codex": "Restart Codex. It reads a project's own settings only if you trust the project.",
    "cursor": "Turn `sidecar` on in Cursor's MCP settings.",
    "vscode": "Start `sidecar` from the command `MCP: List Servers`.",
}


@click.command()
@click.argument("host", type=click.Choice(HOSTS, case_sensitive=False))
@click.option(
    "--scope",
    type=click.Choice(["project", "user"]),
    help="This project's settings, or yours for every project. Default: project, but user for codex.",
)
@click.option("--remove", is_flag=True, help="Take Sidecar out again.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only show the change.")
def setup(host: str, scope: str | None, remove: bool, yes: bool, dry_run: bool) -> None:
    """Connect a coding agent's host to Sidecar."""
    scope = scope or ("user" if host == "codex" else "project")
    root = Path(shell_client().place_for().root) if scope == "project" else None
    program = own_program(shared=root is not None)
    changes = []
    for entry in entries_of(host, root, os.environ):
        file = SettingsFile(entry.path, root)
        text = file.parsed(
            partial(entry.removed, file.text) if remove else partial(entry.added, file.text, program)
        )
        if text != file.text:
            changes.append((file, text, entry.title))
    if not changes:
        say(
            plain(f"Sidecar is {'not' if remove else 'already'} set up for {host} in the {scope}'s settings.")
        )
        return
    for file, text, title in changes:
        _show(file, text, title, root)
    if dry_run:
        return
    if not yes and not _agrees():
        raise click.ClickException("Nothing was changed. Pass --yes to go ahead without being asked.")
    for file, _, _ in changes:
        file.check_unchanged()
    for file, text, _ in changes:
        file.write(text)
    say(plain("Removed." if remove else f"Done. {_NEXT_STEPS[host]} `sidecar doctor` checks the result."))


def _show(file: SettingsFile, text: str, title: str, root: Path | None) -> None:
    action = "delete" if not text else "change" if file.text else "create"
    say(
        styled(f"{action} {file.path.relative_to(root) if root else file.path}", bold=True), dim(f"({title})")
    )
    if text and (file.text or title != "skill"):
        # One line of context, because the neighbouring entries may hold keys.
        print_diff(text_diff(file.text.splitlines(), text.splitlines(), context=1), "  ")


def _agrees() -> bool:
    try:
        return click.confirm("Go ahead?")
    except click.Abort:
        click.echo()
        return False
