"""From a tool call to the daemon and back."""

import json
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from sidecar.api.errors import SidecarError, not_found, quoted
from sidecar.api.operation import Operation, PagedParams
from sidecar.api.registry import find_operation
from sidecar.daemon.client import Client
from sidecar.hooks.identity import connection_identity, host_process, short_name
from sidecar.mcp.tools import offered
from sidecar.repo.discovery import Home, Place, Places

COMPACT_CHARACTERS = 24_000
"""About 8,000 tokens. Claude Code warns of a reply over 10,000."""


class Bridge:
    def __init__(self, folder: str, environment: Mapping[str, str], sets: Collection[str]) -> None:
        self.operations = offered(sets)
        self._folder = folder
        self._environment = environment
        self._host = host_process()
        self._name_suffix = os.urandom(3).hex()
        self._clients: dict[tuple[str, str], Client] = {}
        self._places = Places(Home(environment.get("SIDECAR_HOME")))
        self._own_place()  # now, since the folder may be renamed before the first call

    def answer(self, name: str, arguments: dict[str, Any], host_name: str) -> dict[str, Any]:
        """An error has no structured content, because clients hold that against the output schema."""
        try:
            reply = self._compact_reply(self._operation(name), arguments, self._client(host_name))
        except SidecarError as error:
            return {"content": [_text(_as_text({"error": error.to_json()}))], "isError": True}
        content = [_text(_as_text(reply))]
        if cursor := reply.get("next_cursor"):
            content.append(_text(f'There is more: repeat this call with cursor "{cursor}".'))
        return {"content": content, "structuredContent": reply}

    def _operation(self, name: str) -> Operation[Any, Any]:
        operation = find_operation(name)
        if name in self.operations or operation.access == "people":  # the daemon says whom to ask instead
            return operation
        raise not_found(f"This server does not offer {quoted(name)}.", "Use one of the tools that it lists.")

    def _own_place(self) -> Place | None:
        with suppress(SidecarError):  # a call that needs this folder reports it
            return self._places.of_folder(self._folder)
        return None

    def _client(self, host_name: str) -> Client:
        agent, root = connection_identity(self._own_place(), self._host, self._environment)
        own_name = f"{short_name(host_name.lower()) or 'agent'}-{self._name_suffix}"
        agent, folder = agent or own_name, root or self._folder
        client = Client([folder], self._environment, front_end="mcp", agent=agent, places=self._places)
        return self._clients.setdefault((agent, folder), client)

    def _compact_reply(
        self, operation: Operation[Any, Any], arguments: dict[str, Any], client: Client
    ) -> dict[str, Any]:
        """Unless the agent chose a page size, a long page is asked for again, shorter in proportion.

        50 items in 60,000 characters are asked for again with a limit of 20.
        """
        reply = client.call(operation.name, arguments)
        if (
            not issubclass(operation.params, PagedParams)
            or operation.effect != "read"
            or arguments.get("limit")
        ):
            return reply
        limit = max((len(value) for value in reply.values() if isinstance(value, list)), default=0)
        while (size := len(_as_text(reply))) > COMPACT_CHARACTERS and limit > 1:
            limit = max(limit * COMPACT_CHARACTERS // size, 1)
            reply = client.call(operation.name, arguments | {"limit": limit})
        return reply


def _as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}
