"""A credit, and the content keys by which it is found."""

from typing import Literal, NamedTuple

from msgspec import Struct

from sidecar.api.history import WrittenBy
from sidecar.history.store.rows import MEANING, RELOCATED, REMOVED, bits
from sidecar.syntax.fingerprint.hashes import digest
from sidecar.syntax.model import Located

Aspect = Literal["code", "name", "doc", "format"]
"""What a change is mainly to. Each has its own credit, so a reformat leaves that for the code alone."""

_CONTEXT_TOKENS = 3


class Keys(NamedTuple):
    aspect: Aspect
    before: str
    """Empty if there was no such symbol, like `after`."""
    after: str
    edit: str
    """The tokens that differ, and a few around them. It outlasts a rebase over another edit there."""


class Credit(Struct, frozen=True, gc=False):
    symbol: str
    scheme: int
    """The version of the hashes."""
    keys: Keys
    """From the committed version to the one that was written."""
    writer: WrittenBy
    base: str | None
    """The commit that was checked out, if that is known."""
    time: int


def aspect_of(kinds: int) -> Aspect:
    if kinds & (MEANING | REMOVED):
        return "code"
    if kinds & RELOCATED:
        return "name"
    return "doc" if kinds & bits(["doc"]) else "format"


def keys_of(aspect: Aspect, old: Located | None, new: Located | None) -> Keys:
    edit = _edit(old.symbol.tokens, new.symbol.tokens) if old and new and aspect == "code" else ""
    return Keys(aspect, _content(aspect, old), _content(aspect, new), edit)


def _content(aspect: Aspect, located: Located | None) -> str:
    if located is None:
        return ""
    hashes = located.symbol.fingerprint
    contents = {"code": hashes.signature + hashes.body, "doc": hashes.doc, "format": hashes.layout}
    return located.id if aspect == "name" else contents[aspect]


def _edit(old: str, new: str) -> str:
    from rapidfuzz.distance import Levenshtein  # slow to load, and the daemon starts without it

    hunks = [
        tokens[max(start - _CONTEXT_TOKENS, 0) : end + _CONTEXT_TOKENS].encode()
        for step in Levenshtein.opcodes(old, new)
        if step.tag != "equal"
        for tokens, start, end in ((old, step.src_start, step.src_end), (new, step.dest_start, step.dest_end))
    ]
    return digest(hunks) if hunks else ""
