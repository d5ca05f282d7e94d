"""Passages and commit messages in a terminal."""

from collections.abc import Iterable

from sidecar.cli.notes.output import print_text
from sidecar.cli.output import Json, dim, plain, print_turn, say, styled
from sidecar.text.wording import byline

_BODY_LINES = 12
_MATCHES = {
    "cited": "cited in a comment",
    "inside": "on something inside it",
    "container": "on what contains it",
    "governs": "for this part of the code",
}


def print_passages(passages: Iterable[Json]) -> None:
    """Each starts with `path:line`, which terminals make a link."""
    for number, each in enumerate(passages):
        labels = ", ".join(filter(None, (each["kind"], _MATCHES.get(each["match"]))))
        heading = [styled(each["heading"], bold=True)] if each["heading"] else []
        say(
            "\n" * bool(number) + styled(f"{each['doc']}:{each['line']}", "cyan"),
            *heading,
            dim(f"[{labels}]"),
        )
        if "superseded" in each:
            say(f"  {styled(each['superseded'], 'yellow')}")
        print_text(each["text"])


def print_commits(commits: Iterable[Json]) -> None:
    for each in commits:
        about = byline(each["actor"], each["time"], each["written_by"])
        about += "; it wrote this line" * each["wrote_line"]
        say(styled(each["commit"][:8], "yellow"), plain(each["summary"]), dim(f"({about})"))
        if lines := each["body"].splitlines():
            print_text("\n".join(lines[:_BODY_LINES] + ["…"] * (len(lines) > _BODY_LINES)))
        print_turn(each, "  ")


def print_uncommitted(event: Json) -> None:
    about = byline(event["actor"], event["reference_time"], event["written_by"])
    say(styled("uncommitted", "yellow"), plain(event["summary"]), dim(f"({about})"))
    print_turn(event, "  ")
