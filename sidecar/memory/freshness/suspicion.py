"""Whether a change probably made a note's words untrue."""

from collections.abc import Sequence
from typing import NamedTuple

from sidecar.syntax.model import Statement


class Edit(NamedTuple):
    """What happened to the code under an anchor, which is known to have changed."""

    was: Sequence[Statement]
    now: Sequence[Statement]
    """In order, headers of definitions and blocks included. A folder's run through its files."""
    written_at: int | None
    """The index in `was` of the statement at which the note was written."""
    own_names: tuple[str, ...]
    """What the anchored symbol was and is called."""
    holds_members: bool
    """It is a class, file or folder."""


def suspicion(prose: str, edit: Edit) -> str | None:
    """One sentence without its full stop, such as "it speaks of `compare_digest`, which is gone"."""
    return None


def linked_words(prose: str, statements: Sequence[Statement], own_names: tuple[str, ...]) -> list[str]:
    """The words of this code that the prose is taken to speak of, the most telling first."""
    return []
