"""Keeps a reply small enough for a model's context, unless the call says how much it wants.

A long page is asked for again with a smaller limit, which loses nothing. Only if that is not enough are
texts and lists cut. Every field stays, and `shortened` says what was cut and how to get it.
"""

import json
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from sidecar.api.operation import Operation, PagedParams
from sidecar.mcp.protocol import Json
from sidecar.text.wording import listed

REPLY_CHARACTERS = 9_000
"""Under 2,500 tokens, also if a host writes the JSON again with spaces."""

_NOTE_CHARACTERS = 3_300
"""For `get_memory`, apart from the note's own words."""

_NOTICE_CHARACTERS = 250
_NOTE_DIFF_CHARACTERS = 900
_TEXT_LENGTHS = (4_000, 2_000, 800, 300)
_MOST_ITEMS = 200
_BUDGETS = {"max_tokens", "max_turns"}
_COUNTED_IN_OMITTED = ("conflicts", "other_branches")


def takes_full(operation: Operation[Any, Any]) -> bool:
    """Whether its tool gains the parameter `full`, since the operation has no way to ask for more."""
    return operation.effect == "read" and not {"limit", *_BUDGETS} & _parameters(operation)


def short_reply(operation: Operation[Any, Any], arguments: Json, call: Callable[[Json], Json]) -> Json:
    wants_all = arguments.get("full") is True
    if takes_full(operation) and isinstance(arguments.get("full"), bool | None):
        arguments = {name: value for name, value in arguments.items() if name != "full"}
    reply = call(arguments)
    if arguments.get("limit") or _BUDGETS & _parameters(operation):
        return reply
    if issubclass(operation.params, PagedParams) and operation.effect == "read":
        reply = _smaller_page(reply, lambda limit: call(arguments | {"limit": limit}))
    if wants_all:
        return reply
    cut: list[str] = []
    if operation.name == "get_memory":
        _condense_note(reply, cut)
    if _size(reply) > REPLY_CHARACTERS - (_NOTICE_CHARACTERS if cut else 0):
        reply = _cut_to_fit(reply, cut)
    return reply | {"shortened": f"Cut short: {listed(cut, 5)}. {_remedy(operation)}"} if cut else reply


def as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _size(value: object) -> int:
    return len(as_text(value))


def _parameters(operation: Operation[Any, Any]) -> set[str]:
    return set(operation.params.__struct_fields__)


def _remedy(operation: Operation[Any, Any]) -> str:
    if operation.effect != "read":
        return "The call succeeded. Tools that read, such as get_memory and fleet_get_escalation, have more."
    return f"Repeat the call with {'`full: true`' if takes_full(operation) else 'a `limit`'} for all of it."


def _smaller_page(reply: Json, page_of: Callable[[int], Json]) -> Json:
    """50 items in 22,500 characters are asked for again with a limit of 20."""
    limit = max((len(value) for value in reply.values() if isinstance(value, list)), default=0)
    while (size := _size(reply)) > REPLY_CHARACTERS and limit > 1:
        limit = max(limit * REPLY_CHARACTERS // size, 1)
        reply = page_of(limit)
    return reply


def _condense_note(reply: Json, cut: list[str]) -> None:
    """Gives up what says least first: the two whole versions, the end of a long diff, then old history."""
    note = reply["memory"]
    room = _NOTE_CHARACTERS + _size([note["body"], note["rationale"]])
    for fields, length in ((("was", "now"), 0), (("diff",), _NOTE_DIFF_CHARACTERS)):
        for diff in reply["diffs"] if _size(reply) > room else ():
            diff |= {field: _cut(diff[field], field, length, _MOST_ITEMS, cut) for field in fields}
    while _size(reply) > room and len(reply["trajectory"]) > 1:
        del reply["trajectory"][0]
        cut.append("the start of trajectory")


def _cut_to_fit(reply: Json, cut: list[str]) -> Json:
    """The longest texts with which every list fits. Failing that, the longest lists."""

    def is_too_long(length: int, items: int) -> bool:
        return _size(_cut(reply, "", length, items, [])) > REPLY_CHARACTERS - _NOTICE_CHARACTERS

    length = next((each for each in _TEXT_LENGTHS if not is_too_long(each, _MOST_ITEMS)), _TEXT_LENGTHS[-1])
    items = bisect_left(range(1, _MOST_ITEMS + 1), True, key=lambda items: is_too_long(length, items))
    shortened: Json = _cut(reply, "", length, max(items, 1), cut)
    return shortened


def _cut(value: Any, name: str, length: int, items: int, cut: list[str]) -> Any:
    """A copy with no text over `length` and no list over `items`. The names of those cut go to `cut`."""
    if isinstance(value, str) and len(value) > length:
        cut.append(name)
        line_end = value.rfind("\n", length // 2, length)
        return value[: line_end + 1 if line_end > 0 else length] + "…"
    if isinstance(value, list):
        cut += [name] if len(value) > items else []
        return [_cut(item, name, length, items, cut) for item in value[:items]]
    if not isinstance(value, dict):
        return value
    fields = {key: _cut(member, key, length, items, cut) for key, member in value.items()}
    if any(fields.get(key) != value.get(key) for key in ("body", "rationale")):
        fields["truncated"] = True
    if "omitted" in value:
        fields["omitted"] += sum(len(value.get(key, ())[items:]) for key in _COUNTED_IN_OMITTED)
    return fields
