"""Reading all pages of a list."""

from collections.abc import Iterator
from typing import Protocol

from sidecar.cli.output import Json


class Caller(Protocol):
    def call(self, operation: str, params: Json, /) -> Json: ...


def pages_of(client: Caller, operation: str, params: Json) -> Iterator[Json]:
    reply: Json = {"next_cursor": ""}
    while reply["next_cursor"] is not None:
        reply = client.call(operation, params | {"limit": 1000, "cursor": reply["next_cursor"] or None})
        yield reply


def joined(pages: Iterator[Json], field: str) -> Json:
    replies = list(pages)
    return replies[-1] | {field: [item for reply in replies for item in reply[field]]}
