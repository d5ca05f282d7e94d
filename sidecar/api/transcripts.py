"""What was said in agents' conversations."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from sidecar.api.operation import MAX_LIMIT, Operation, Params, doc

Source = Literal["claude_code", "codex", "copilot", "gemini", "opencode"]
Role = Literal["user", "assistant"]


class ScanParams(Params, kw_only=True):
    max_turns: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_LIMIT)] | None, doc("Default: 100, or fewer if they are long.")
    ] = None
    peek: Annotated[bool, doc("Leave the turns unread.")] = False


class Turn(Struct):
    source: Source
    session_id: str
    role: Role
    text: str
    line: int
    source_ref: str
    touched: list[str]
    """The files that it edited."""
    touched_symbols: list[str]
    """The symbols that still hold what it wrote."""
    truncated: bool


class Scan(Struct):
    turns: list[Turn]
    sessions_scanned: int
    """This repository's conversations that had anything new."""
    turns_returned: int
    cursor_advanced: bool
    bad_lines: int
    more: bool


SCAN_SESSIONS = Operation(
    "scan_sessions",
    ScanParams,
    Scan,
    "Read unread, redacted turns of agents' conversations in this repository. "
    "Use it to find decisions to propose; repeat while `more`.",
    "memory",
    effect="write",
)


class TurnParams(Params, kw_only=True):
    source_ref: Annotated[str, doc("From a `written_by` or a scan.")]


class Exchange(Struct):
    turn: Turn
    request: Turn | None = None
    """What the user said last before it."""


GET_TURN = Operation(
    "get_turn",
    TurnParams,
    Exchange,
    "Read the redacted turn that made a change, and the request before it. Use it to learn why an agent did.",
    "memory",
)
