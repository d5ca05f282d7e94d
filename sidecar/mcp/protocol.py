"""MCP's messages, for a server that offers only tools.

The SDK is not used here. It takes longer to import than some hosts wait, and it ties a connection to the
protocol revision of its first request, so it refuses a client that gives up on `server/discover` and
sends `initialize`. Here each request is answered in the revision that it is written in.
"""

import logging
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from sidecar import __version__

Json = dict[str, Any]

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
UNSUPPORTED_VERSION = -32022

_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSIONS = ("2026-07-28",)
"""These have no `initialize`. Each request names its revision and its client in `_meta`."""

_META = "io.modelcontextprotocol/"
_SERVER = {"name": "sidecar", "version": __version__}
_CAPABILITIES = {"tools": {"listChanged": False}}
_NOT_CACHED = {"cacheScope": "private", "ttlMs": 0}

log = logging.getLogger(__name__)


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, data: object = None) -> None:
        self.error = {"code": code, "message": message} | ({} if data is None else {"data": data})


class Message(Struct):
    method: str | None = None
    """None in a response."""
    id: str | int | None = None
    """None in a notification."""
    params: Json | None = None


class ToolCall(Struct):
    name: str
    arguments: Json | None = None
    meta: Json = msgspec.field(name="_meta", default_factory=dict)


class _ClientInfo(Struct):
    name: str = ""


class Protocol:
    """`call_tool` is also given the name by which the host introduced itself."""

    def __init__(
        self, tools: list[Json], instructions: str, call_tool: Callable[[ToolCall, str], Json]
    ) -> None:
        self._tools = tools
        self._about = {"capabilities": _CAPABILITIES, "instructions": instructions}
        self._call_tool = call_tool
        self._client_info: object = None

    def reply(self, request: Message) -> Json:
        try:
            result = self._result(request.method or "", request.params or {})
        except msgspec.ValidationError as error:
            return failure(request.id, ProtocolError(INVALID_PARAMS, f"{request.method}: {error}."))
        except ProtocolError as error:
            return failure(request.id, error)
        except Exception as error:  # or the host would wait for ever
            log.exception("unexpected failure")
            return failure(request.id, ProtocolError(INTERNAL_ERROR, f"Sidecar failed: {error!r}"))
        return {"jsonrpc": "2.0", "id": request.id, "result": result}

    def _result(self, method: str, params: Json) -> Json:
        if method == "initialize":
            self._client_info, wanted = params.get("clientInfo"), params.get("protocolVersion")
            agreed = wanted if wanted in _HANDSHAKE_VERSIONS else _HANDSHAKE_VERSIONS[-1]
            return {"protocolVersion": agreed, "serverInfo": _SERVER, **self._about}
        meta = msgspec.convert(params.get("_meta") or {}, Json)
        version = msgspec.convert(meta.get(_META + "protocolVersion"), str | None)
        if version is None and method != "server/discover":
            return self._common_result(method, params, self._client_info)
        if version is not None and version not in _STATELESS_VERSIONS:
            versions = {"supported": _STATELESS_VERSIONS, "requested": version}
            raise ProtocolError(UNSUPPORTED_VERSION, "Unsupported protocol version", versions)
        if method == "server/discover":
            result = {"supportedVersions": _STATELESS_VERSIONS, **self._about, **_NOT_CACHED}
        else:
            result = self._common_result(method, params, meta.get(_META + "clientInfo"))
            result |= _NOT_CACHED if method == "tools/list" else {}
        return result | {"resultType": "complete", "_meta": {_META + "serverInfo": _SERVER}}

    def _common_result(self, method: str, params: Json, client_info: object) -> Json:
        match method:
            case "ping":
                return {}
            case "tools/list":
                return {"tools": self._tools}
            case "tools/call":
                host_name = msgspec.convert(client_info or {}, _ClientInfo).name
                return self._call_tool(msgspec.convert(params, ToolCall), host_name)
        raise ProtocolError(METHOD_NOT_FOUND, "Method not found", method)


def failure(request_id: str | int | None, error: ProtocolError) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "error": error.error}
