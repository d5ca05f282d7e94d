"""The kinds of change between two versions of one symbol."""

from sidecar.syntax.fingerprint.hashes import order_digest
from sidecar.syntax.fingerprint.literals import same_emphasis
from sidecar.syntax.model import FILE_KEY, ChangeKind, Fingerprint, Located, Symbol, mixed


def changes_of(old: Located, new: Located, *, has_same_parent: bool) -> tuple[ChangeKind, ...]:
    was, now = old.symbol, new.symbol
    changes = changes_between(was.fingerprint, now.fingerprint)
    if was.broken != now.broken and "signature" in changes:
        changes = ("body",)  # where the signature ends is a guess in half-typed code
    identity: tuple[ChangeKind, ...] = ()
    if _spelt(was, was.name) != _spelt(now, now.name) and was.key != FILE_KEY:
        identity += ("renamed",)
    if (
        old.path != new.path
        or _scope(was) != _scope(now)
        or (was.role != now.role and was.key != FILE_KEY and not has_same_parent)
    ):
        identity += ("moved",)
    return identity + tuple(each for each in changes if each != "format") if identity else changes


def changes_between(old: Fingerprint, new: Fingerprint) -> tuple[ChangeKind, ...]:
    changes: tuple[ChangeKind, ...] = ()
    if old.signature != new.signature:
        changes += ("signature",)
    if old.body != new.body and (_unordered_body(old) != _unordered_body(new) or _is_reordered(old, new)):
        changes += ("body",)
    if old.doc != new.doc:
        changes += ("doc",)
    return changes or (("format",) if old.layout != new.layout else ())


def _unordered_body(fingerprint: Fingerprint) -> str:
    return mixed(fingerprint.body, order_digest(fingerprint.order))


def _is_reordered(old: Fingerprint, new: Fingerprint) -> bool:
    """A field that comes, goes or is renamed is that field's change. Only `a b` to `b a` is the struct's."""
    common = {*old.order} & {*new.order}
    was, now = ([each for each in dict.fromkeys(order) if each in common] for order in (old.order, new.order))
    return was != now


def _scope(symbol: Symbol) -> str:
    return _spelt(symbol, symbol.qualified.removesuffix(symbol.name))


def _spelt(symbol: Symbol, name: str) -> str:
    """A formatter turns the heading `*a*` into `_a_`."""
    return same_emphasis(name.encode()).decode() if symbol.kind == "section" else name
