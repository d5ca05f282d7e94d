"""OpenCode's conversations, in one SQLite database. Each counts as a log, with one record a message."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from sidecar.hosts.opencode import OpenCode
from sidecar.hosts.records import Edit, LogState, Record, edits_of, joined, users_words

_SESSIONS = """
    SELECT session.id, parent_id IS NOT NULL, directory, count(*), max(message.time_updated)
    FROM session JOIN message ON message.session_id = session.id GROUP BY session.id
"""
_MESSAGES = """
    SELECT id, data, (
        SELECT json_group_array(json(data))
        FROM (SELECT data FROM part WHERE message_id = message.id AND json_valid(data) ORDER BY id)
    )
    FROM message WHERE session_id = ? ORDER BY time_created, id
"""


class Session(NamedTuple):
    database: Path
    id: str
    is_subagent: bool
    cwd: str
    messages: int
    updated_ms: int


def find_sessions(environment: Mapping[str, str], home: str) -> Iterator[Session]:
    folder = Path(environment.get("XDG_DATA_HOME") or os.path.join(home, ".local/share"), "opencode")
    for database in folder.glob("opencode*.db"):  # each release channel has its own
        yield from (Session(database, *row) for row in _rows(database, _SESSIONS))


def read_messages(session: Session) -> Iterator[dict[str, Any] | None]:
    """None for one that does not parse. The last waits while the model is still writing it."""
    rows = _rows(session.database, _MESSAGES, session.id)
    for number, (uuid, data, parts) in enumerate(rows, 1):
        try:
            message = json.loads(data) | {"id": uuid, "parts": json.loads(parts)}
            is_unfinished = message["role"] == "assistant" and "completed" not in message["time"]
        except (ValueError, TypeError, KeyError):
            yield None
            continue
        if number < len(rows) or not is_unfinished:
            # Text that was cut inside a character holds surrogates, which are not valid.
            yield json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))


def read_record(raw: dict[str, Any], state: LogState, log: Path) -> Record | None:
    texts = []
    edits: list[Edit] = []
    for part in raw["parts"]:
        match part:
            case {"type": "text", "text": str() as text} if not (
                part.get("synthetic") or part.get("ignored")
            ):
                texts.append(text)
            case {"type": "tool", "tool": tool, "state": {"status": "completed", "input": given}}:
                edits += edits_of(OpenCode().edited_files(tool, given), str(part.get("callID")))
    if raw["role"] == "user":
        return None if state.is_subagent else Record("user", joined(map(users_words, texts)), uuid=raw["id"])
    is_compaction = raw.get("summary") is True
    return None if is_compaction else Record("assistant", joined(texts), tuple(edits), uuid=raw["id"])


def _rows(database: Path, sql: str, *values: str) -> list[Any]:
    """Nothing from a database that is damaged, locked or of another layout."""
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            return connection.execute(sql, values).fetchall()
    except sqlite3.Error:
        return []
