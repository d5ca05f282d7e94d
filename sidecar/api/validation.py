"""Callers' JSON to typed parameters, with errors that say how to correct the call."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from typing import Any

import msgspec
from msgspec import inspect

from sidecar.api.errors import SidecarError, invalid, quoted
from sidecar.api.operation import Operation, P

# Names that callers guess, and what they may have meant: `days: 7` is answered "Use `since`".
_GUESSES = {
    "days": ("since", "from"),
    "hours": ("since", "from"),
    "after": ("since", "from"),
    "start": ("since", "from"),
    "since": ("from",),
    "from": ("since", "base"),
    "before": ("until", "to"),
    "end": ("until", "to"),
    "until": ("to",),
    "to": ("until", "head"),
    "file": ("path", "target", "targets", "anchors"),
    "file_path": ("path", "target", "targets", "anchors"),
    "files": ("targets", "touched", "anchors"),
    "path": ("target", "targets", "anchors"),
    "symbol": ("target", "path", "targets", "node", "touched", "anchors"),
    "symbols": ("targets", "touched", "anchors"),
    "target": ("path", "targets", "node", "anchors"),
    "query": ("text", "task"),
    "content": ("body",),
    "text": ("body", "task"),
    "memory_id": ("id",),
    "episode_id": ("id",),
    "repo": ("repo_id",),
    "offset": ("cursor",),
}
_EXAMPLES = {"since": ': "7d ago"', "from": ': "7d ago"'}


def parse_params(operation: Operation[P, Any], raw: object) -> P:
    given = {} if raw is None else raw
    if not isinstance(given, dict):
        raise invalid(f"The parameters of {operation.name} must be a JSON object.", _usage(operation))
    fields = _fields(operation)
    for name in given:
        if name not in fields:
            raise _unknown(operation, name)
    # Hosts fill parameters that they leave out with null.
    present = {name: value for name, value in given.items() if value is not None}
    try:
        return msgspec.convert(present, operation.params)
    except msgspec.ValidationError as error:
        raise _mistyped(operation, str(error)) from None


@cache
def _fields(operation: Operation[Any, Any]) -> dict[str, inspect.Field]:
    info = inspect.type_info(operation.params)
    assert isinstance(info, inspect.StructType)
    return {field.encode_name: field for field in info.fields}


def _usage(operation: Operation[Any, Any]) -> str:
    fields = sorted(_fields(operation).items(), key=lambda item: not item[1].required)
    return f"{operation.name} takes: " + ", ".join(n if f.required else f"{n}?" for n, f in fields) + "."


def _unknown(operation: Operation[Any, Any], name: str) -> SidecarError:
    fields = _fields(operation)
    guesses = [guess for guess in _GUESSES.get(name, ()) if guess in fields]
    meant = guesses or get_close_matches(name[:100].lower(), fields, n=1)
    advice = f"Use `{meant[0]}{_EXAMPLES.get(meant[0], '')}`. " if meant else ""
    return invalid(f"{operation.name} has no parameter {quoted(name)}.", advice + _usage(operation))


def _mistyped(operation: Operation[Any, Any], problem: str) -> SidecarError:
    place = re.search(r" - at (?:`key` in )?`\$\.((\w+)[^`]*)`$", problem)
    field = _fields(operation).get(place[2]) if place else None
    if place is None or field is None:
        return invalid(f"{operation.name}: {problem[:300].replace('field', 'parameter')}.", _usage(operation))
    choices = list(dict.fromkeys(_choices(field.type)))
    hint = f"Valid values: {', '.join(choices)}." if choices else _description(field) or _usage(operation)
    return invalid(f"Parameter `{place[1]}`: {problem[: place.start()][:300]}.", hint)


def _choices(kind: inspect.Type) -> Iterator[str]:
    if isinstance(kind, inspect.LiteralType):
        yield from map(str, kind.values)
    elif isinstance(kind, inspect.Metadata):
        yield from _choices(kind.type)
    elif isinstance(kind, inspect.ListType):
        yield from _choices(kind.item_type)
    elif isinstance(kind, inspect.DictType):
        yield from _choices(kind.key_type)
    elif isinstance(kind, inspect.UnionType):
        for member in kind.types:
            yield from _choices(member)
    elif isinstance(kind, inspect.StructType) and kind.tag is not None:
        yield str(kind.tag)


def _description(field: inspect.Field) -> str | None:
    schema = field.type.extra_json_schema if isinstance(field.type, inspect.Metadata) else None
    return schema.get("description") if schema else None
