"""Whether evidence still stands in the blocks that it stood in.

    with lock:              with lock:              with locks[key]:
        save(user)              log()                   save(user)
                            save(user)
    as recorded             moved                   not moved: the header was edited

A statement's *place* is the kinds of the blocks around it, and a hash of each one's header. A header that
differs means a move only if the old one is still there, so editing a condition moves nothing.
"""

from collections.abc import Iterable, Sequence

from sidecar.memory.freshness.evidence import Block, HashedStatement, short_hash

_DIGITS = 4
_MOST_PLACES = 16


def places(statements: Iterable[tuple[Block, HashedStatement]]) -> str:
    """As a note file holds them: `shape.header.header+shape.header`."""
    return "+".join(
        ".".join(place) for place in sorted({_place(*each) for each in statements})[:_MOST_PLACES]
    )


def has_moved(
    stored: str, statements: Iterable[tuple[Block, HashedStatement]], blocks: Sequence[Block]
) -> bool:
    now = {_place(*each) for each in statements}
    lost = [place for each in stored.split("+") if (place := tuple(each.split("."))) not in now]
    headers = {_owner(block.owners) for block in blocks} if lost else set()
    headers |= {each.key[:_DIGITS] for block in blocks if lost for each in block.statements}

    def is_same(was: tuple[str, ...], place: tuple[str, ...]) -> bool:
        pairs = zip(was[1:], place[1:], strict=False)
        return was[0] == place[0] and all(old == new or old not in headers for old, new in pairs)

    return not all(any(is_same(was, place) for place in now) for was in lost)


def _place(block: Block, statement: HashedStatement) -> tuple[str, ...]:
    shape = short_hash(statement.key, str(len(block.owners)), *(each.kind for each in statement.enclosing))
    owners = (_owner(block.owners[: at + 1]) for at in range(len(block.owners)))
    return shape[:_DIGITS], *owners, *(each.digest[:_DIGITS] for each in statement.enclosing)


def _owner(names: tuple[str, ...]) -> str:
    return short_hash(*names)[:_DIGITS]
