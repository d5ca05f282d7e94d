"""Finding and reading the log of one conversation."""

import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from sidecar.api.transcripts import Source
from sidecar.hosts.opencode import transcript as opencode
from sidecar.transcripts.reader import FILE_FORMATS, ScanStep, read_file, read_session


class Conversation(Struct, frozen=True):
    source: Source
    session: str
    subagent: str | None
    log: str | None
    """The path that its host gave, which for a subagent may be its parent's."""
    environment: tuple[tuple[str, str], ...]


class Log(NamedTuple):
    size: int | None
    """In bytes. None for a conversation in a database."""
    version: tuple[int, int]
    steps: Callable[[Callable[[str], str | None]], Iterator[ScanStep]]
    """From its start. It takes `root_of`, as `read_logs` does."""
    lines: Callable[[], Iterator[bytes]]
    """Its records as JSON, numbered as turns are."""


def find_log(conversation: Conversation) -> Log | None:
    environment, subagent = dict(conversation.environment), conversation.subagent
    home = environment.get("HOME") or os.path.expanduser("~")
    if conversation.source == "opencode":
        for each in opencode.find_sessions(environment, home):
            if each.id == (subagent or conversation.session):
                version = (each.messages, each.updated_ms)
                return Log(None, version, partial(read_session, each, each.id), partial(_messages, each))
        return None
    with suppress(OSError, ValueError):
        path = Path(conversation.log) if conversation.log else None
        if path is None or (subagent and subagent not in path.name):
            logs = sorted(FILE_FORMATS[conversation.source].find_logs(environment, home))
            names = filter(None, (subagent, conversation.session))
            path = next((log for name in names for log in logs if _is_named(log, name)), path)
        if path and stat.S_ISREG((status := path.stat()).st_mode):
            steps = partial(read_file, conversation.source, path, None)
            return Log(status.st_size, (status.st_size, status.st_mtime_ns), steps, partial(_lines, path))
    return None


def _is_named(log: Path, name: str) -> bool:
    """`ID.jsonl`, `rollout-…-ID.jsonl`, `ID/events.jsonl`, or Gemini's, which has the id's start."""
    return f"-{log.stem}".endswith((f"-{name}", f"-{name[:8]}")) or log.parts[-2:] == (name, "events.jsonl")


def _lines(path: Path) -> Iterator[bytes]:
    with suppress(OSError), path.open("rb") as file:
        yield from file


def _messages(session: opencode.Session) -> Iterator[bytes]:
    return (json.dumps(message).encode() for message in opencode.read_messages(session))
