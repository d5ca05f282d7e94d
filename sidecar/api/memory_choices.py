"""The closed sets and limits of notes. Commands import this for their options, so it loads little."""

from typing import Literal

MAX_BODY_BYTES = 64 * 1024
MAX_TITLE = 60
MAX_ANCHORS = 100
MIN_REASON = 20
PREVIEW = 200

MemoryType = Literal[
    "decision", "change_rationale", "constraint", "lesson", "risk", "preference", "question", "task", "note"
]
Status = Literal["draft", "active", "rejected", "superseded", "archived", "completed", "cancelled"]
Scope = Literal["local", "shared", "global"]
Freshness = Literal["fresh", "unknown", "elsewhere", "drifted", "stale", "orphaned"]
"""From best to worst."""
FailOn = Literal[Freshness, "suspect", "dead"]
EdgeType = Literal["related", "derived_from", "supersedes", "contradicts", "evolves"]

OPEN_ENDED: tuple[MemoryType, ...] = ("task", "question")
"""These raise no diagnostics, and agents may close them."""


def is_quietly_changed(freshness: str, suspect: bool) -> bool:
    """Its code changed, but it is probably still true. It gets a hint, one line or a count."""
    return freshness in ("stale", "drifted") and not suspect
