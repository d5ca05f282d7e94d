"""Credit on a remote: one set for everyone, spread over files so that a push sends few of them."""

import re
from collections import defaultdict
from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sidecar.history.credit.model import Credit
from sidecar.store.locks import in_turns
from sidecar.sync.revisions import FORMAT, check_format, short_digest
from sidecar.sync.trees import Tree
from sidecar.text.secrets import find_secrets

MOST_CREDITS = 200_000
_LONGEST_NAME = 200
_LONGEST_TEXT = 1000
_LATEST_TIME = 2**55
_COMMIT = re.compile(r"[0-9a-f]{40,64}")

Credits = dict[Credit, Credit]
"""By the credit without its `source_ref`, which changes once its turn is found."""


class _CreditFile(Struct):
    format: int
    credits: list[Credit]


def by_identity(credits: Iterable[Credit]) -> Credits:
    return {replace(each, writer=replace(each.writer, source_ref=None)): each for each in in_turns(credits)}


def read(tree: Tree) -> Credits:
    found: list[Credit] = []
    for name, data in tree.files.items():
        try:
            check_format(data)
            found += filter(_is_plausible, msgspec.json.decode(data, type=_CreditFile).credits)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            tree.ignore(name, "is damaged")
    return _latest(by_identity(found))


def joined(remote: Credits, own: Credits) -> Credits:
    """A symbol's id may hold a literal, such as a route."""
    new = (each for each in in_turns(own) if each not in remote and _is_plausible(own[each]))
    return _latest(remote | {each: own[each] for each in new if not find_secrets(each.symbol)})


def files(credits: Credits) -> dict[str, bytes]:
    groups = defaultdict(list)
    for each in in_turns(sorted(credits.values(), key=lambda each: (each.time, each.symbol, each.keys))):
        groups[f"{short_digest(each.symbol)[:2]}.json"].append(each)
    return {name: msgspec.json.encode(_CreditFile(FORMAT, group)) for name, group in groups.items()}


def _latest(credits: Credits) -> Credits:
    if len(credits) <= MOST_CREDITS:
        return credits
    return dict(sorted(credits.items(), key=lambda each: (each[0].time, each[0].symbol))[-MOST_CREDITS:])


def _is_plausible(credit: Credit) -> bool:
    """People and agents are shown the names, so each is one short line."""
    writer = credit.writer
    names, texts = (writer.name, writer.host or ""), (credit.symbol, *credit.keys, writer.source_ref or "")
    return (
        all(len(each) <= _LONGEST_NAME and each.isprintable() for each in names)
        and all(len(each) <= _LONGEST_TEXT and each.isprintable() for each in texts)
        and 0 <= credit.time < _LATEST_TIME
        and 0 < credit.scheme < 1000
        and (credit.base is None or _COMMIT.fullmatch(credit.base) is not None)
    )
