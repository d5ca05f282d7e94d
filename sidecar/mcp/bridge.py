"""From a tool call to the daemon and back."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from typing import Any

from sidecar.api.errors import SidecarError, not_found, quoted
from sidecar.api.operation import Operation
from sidecar.api.registry import PUBLISHED
from sidecar.daemon.client import Client
from sidecar.hosts.identity import Callers
from sidecar.mcp.protocol import INVALID_PARAMS, Json, ProtocolError, ToolCall
from sidecar.mcp.shortening import as_text, short_reply
from sidecar.mcp.tools import offered
from sidecar.repo.discovery import Home, Place, Places


class Bridge:
    def __init__(self, folder: str, environment: Mapping[str, str], sets: Collection[str]) -> None:
        self.operations = offered(sets)
        self._folder = folder
        self._environment = environment
        self._callers = Callers(environment)
        self._clients: dict[tuple[str, str], Client] = {}
        self._places = Places(Home(environment.get("SIDECAR_HOME")))
        self._own_place()  # now, since the folder may be renamed before the first call

    def answer(self, call: ToolCall, host_name: str) -> Json:
        operation = self._operation(call.name)
        try:
            client = self._client(call, host_name)
            reply = short_reply(operation, call.arguments or {}, partial(client.call, operation.name))
        except SidecarError as error:
            return {"content": [_text(as_text({"error": error.to_json()}))], "isError": True}
        content = [_text(as_text(reply))]
        if cursor := reply.get("next_cursor"):
            content.append(_text(f'There is more: repeat this call with cursor "{cursor}".'))
        return {"content": content, "structuredContent": reply, "isError": False}

    def _operation(self, name: str) -> Operation[Any, Any]:
        operation = PUBLISHED.get(name)
        # For an operation that is for people, the daemon says whom to ask instead.
        if operation and (name in self.operations or operation.access == "people"):
            return operation
        if operation:
            hint = f"It is offered by `sidecar mcp --tools {operation.group}`."
        elif near := get_close_matches(name[:100], self.operations, n=3, cutoff=0.5):
            hint = f"Did you mean {' or '.join(near)}?"
        else:
            hint = "Use one of the tools that this server lists."
        error = not_found(f"Unknown tool {quoted(name)}.", hint)
        raise ProtocolError(INVALID_PARAMS, f"{error.message} {hint}", error.to_json())

    def _own_place(self) -> Place | None:
        with suppress(SidecarError):  # a call that needs this folder reports it
            return self._places.of_folder(self._folder)
        return None

    def _client(self, call: ToolCall, host_name: str) -> Client:
        agent, root = self._callers.of(
            self._own_place(), host_name, call.name, call.arguments or {}, call.meta
        )
        folder = root or self._folder
        client = Client([folder], self._environment, front_end="mcp", agent=agent, places=self._places)
        return self._clients.setdefault((agent, folder), client)


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}
