"""What a change means for whoever reviews it."""

from typing import Annotated, Literal

from msgspec import Struct

from sidecar.api.documents import DeadReference
from sidecar.api.fleet import OtherBranch
from sidecar.api.history import Change
from sidecar.api.memory import Revision
from sidecar.api.memory_choices import MemoryType
from sidecar.api.operation import Operation, PagedParams, doc

Effect = Literal[
    "suspect", "orphaned", "deleted", "closed", "edited", "confirmed", "added", "stale", "drifted"
]
"""In the order in which a reviewer should read them."""


class ImpactParams(PagedParams, kw_only=True):
    base: Annotated[str, doc("A revision. Its merge base with `head` counts.")] = "HEAD"
    head: Annotated[str | None, doc("A revision. Default: the working tree.")] = None
    written_by: Annotated[str | None, doc("Only the work of a name, a host, `agent` or `person`.")] = None
    all: Annotated[bool, doc("Local notes and drafts too.")] = False


class NoteEffect(Struct, omit_defaults=True):
    id: str
    title: str
    effect: Effect
    """What the change did to a shared note itself, or else to its code."""
    type: MemoryType
    body: str
    targets: list[str]
    suspect: bool
    """Also for one that was edited or confirmed, and is suspect all the same."""
    reason: str | None = None
    """Why it is suspect, or what happened to its code."""
    was: str | None = None
    """Its text before it was edited."""
    revision: Revision | None = None
    """Who last confirmed, edited or closed it in this change, and why."""
    excerpt: str | None = None
    """The changed lines of its code."""


class LeftBehind(Struct, omit_defaults=True):
    symbol: str
    """The id that the use still means."""
    path: str
    line: int
    change: Literal["renamed", "moved", "removed", "signature"]
    now: str | None = None


class Impact(Struct):
    base: str | None
    head: str | None
    """Null for the working tree."""
    notes: list[NoteEffect]
    dead_references: list[DeadReference]
    left_behind: list[LeftBehind]
    other_branches: list[OtherBranch]
    nodes: list[Change]
    """A page of the changed symbols, changes of meaning first. The other lists come with the first page."""
    total: int
    complete: bool
    """False if this clone lacks history or contents that the answer needs."""
    next_cursor: str | None


GET_IMPACT = Operation(
    "get_impact",
    ImpactParams,
    Impact,
    "What a branch or your uncommitted work does to notes, documents, callers and other branches. "
    "Use it before you finish, or to review.",
    "history",
)
