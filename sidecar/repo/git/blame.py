"""Which commits wrote some lines, and what those commits say."""

import codecs
import re
from collections.abc import Iterable
from typing import NamedTuple

from sidecar.repo.git.commands import Git

_ENTRY = re.compile(rb"^([0-9a-f]{40,64}) (\d+) (\d+).*\n((?:[^\t].*\n)*)\t", re.M)
_PREVIOUS = re.compile(rb"^previous (\w+) (.*)$", re.M)
_FILE = re.compile(rb"^filename (.*)$", re.M)


class BlamedLine(NamedTuple):
    commit: str
    path: str
    line: int
    """With `path`, where that commit has it."""
    previous: tuple[str, str] | None
    """The commit's parent, and the file's path there."""


class Message(NamedTuple):
    commit: str
    author: str
    time: int
    summary: str
    body: str


def blame(
    git: Git, head: str, path: str, first: int, last: int, passed_over: Iterable[str]
) -> dict[int, BlamedLine]:
    """By line. It sees through indentation, and code that moved. Empty where the clone lacks old versions."""
    options = (
        "--line-porcelain",
        "-w",
        "-M",
        "-C",
        "--no-textconv",
        "--no-ignore-revs-file",
        f"-L{first},{last}",
    )
    ignored = (f"--ignore-rev={commit}" for commit in passed_over)
    found = {}
    for commit, then, now, about in _ENTRY.findall(
        git.run("blame", *options, *ignored, head, "--", path, ok=(0, 128))
    ):
        previous, file = _PREVIOUS.search(about), _FILE.search(about)
        parent = (previous[1].decode(), _unquoted(previous[2])) if previous else None
        found[int(now)] = BlamedLine(commit.decode(), _unquoted(file[1]) if file else path, int(then), parent)
    return found


def messages(git: Git, commits: list[str]) -> list[Message]:
    shape = "--format=%H%x00%aN%x00%at%x00%s%x00%b"
    log = (
        git.run("log", "--no-walk=unsorted", "-z", shape, "--stdin", stdin="\n".join(commits).encode())
        if commits
        else b""
    )
    fields = log.decode(errors="replace").split("\0")
    rows = (fields[at : at + 5] for at in range(0, len(fields) - 4, 5))
    return [
        Message(commit, author, int(time or 0) * 1_000_000, *text) for commit, author, time, *text in rows
    ]


def _unquoted(name: bytes) -> str:
    return (codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name).decode(errors="replace")
