"""Waiting until history is indexed, for commands whose answer needs all of it."""

import sys

from sidecar.cli.output import Json
from sidecar.daemon.client import Client


def wait_for_index(client: Client) -> Json:
    """With a progress bar on a terminal. Indexing goes on if the user stops waiting."""
    progress = client.call("get_index_progress", {"wait_seconds": 0.3})
    if not sys.stderr.isatty():
        while not progress["complete"]:
            progress = client.call("get_index_progress", {"wait_seconds": 60})
    if progress["complete"]:
        return progress
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("Indexing history", BarColumn(), MofNCompleteColumn(), "commits", TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=progress["total"], completed=progress["indexed"])
        while not progress["complete"]:
            progress = client.call("get_index_progress", {"wait_seconds": 0.3})
            bar.update(task, total=progress["total"], completed=progress["indexed"])
    return progress
