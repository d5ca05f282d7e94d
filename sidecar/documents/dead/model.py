"""What the checks of paths and of symbols are given, and what they answer."""

from typing import NamedTuple

from sidecar.documents.document_set import Document
from sidecar.documents.text.model import Mention


class Reference(NamedTuple):
    document: Document
    mention: Mention


class Death(NamedTuple):
    was: str
    commit: str | None
    now: str | None = None
    replacement: str | None = None
    is_changed: bool = False


Verdicts = dict[Reference, Death | None]
"""Has each reference that existed when it was written: None if it lives on. The others never were ours."""
