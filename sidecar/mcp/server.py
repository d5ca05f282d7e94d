"""The server on standard input and output, one message to a line. It lives as long as its host."""

import json
import os
import sys
import threading
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NoReturn

import msgspec

from sidecar.mcp.bridge import Bridge
from sidecar.mcp.protocol import INVALID_REQUEST, PARSE_ERROR, Json, Message, Protocol, ProtocolError, failure
from sidecar.mcp.tools import instructions, tool_list

_PARENT_CHECK_SECONDS = 1


class _Connection:
    def __init__(self, protocol: Protocol) -> None:
        self._protocol = protocol
        self._writing = threading.Lock()
        self._awaited: dict[object, Message] = {}
        """The tool calls that are running and have not been cancelled, by id."""

    def receive(self, line: bytes) -> None:
        try:
            message = msgspec.convert(json.loads(line.decode(errors="replace")), Message)
        except msgspec.ValidationError as error:
            self._send(failure(None, ProtocolError(INVALID_REQUEST, f"Not a request: {error}.")))
        except (ValueError, RecursionError) as error:
            self._send(failure(None, ProtocolError(PARSE_ERROR, f"Not JSON: {error}.")))
        else:
            self._dispatch(message)

    def _dispatch(self, message: Message) -> None:
        if message.method == "notifications/cancelled":
            if isinstance(cancelled := (message.params or {}).get("requestId"), str | int):
                self._awaited.pop(cancelled, None)
        elif message.method == "tools/call" and message.id is not None:
            self._awaited[message.id] = message
            # In a thread, so that waiting on an escalation holds up no other call.
            threading.Thread(target=self._answer_call, args=(message,), daemon=True).start()
        elif message.method and message.id is not None:
            self._send(self._protocol.reply(message))

    def _answer_call(self, request: Message) -> None:
        reply = self._protocol.reply(request)
        if self._awaited.pop(request.id, None):
            self._send(reply)

    def _send(self, message: Json) -> None:
        line = json.dumps(message, separators=(",", ":")).encode() + b"\n"
        with self._writing, suppress(BrokenPipeError):  # the host has gone, so input is about to end
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()


def serve(folder: str, environment: Mapping[str, str], sets: Collection[str], parent: int) -> NoReturn:
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    bridge = Bridge(folder, environment, sets)
    connection = _Connection(Protocol(tool_list(sets), instructions(sets), bridge.answer))
    for line in filter(bytes.strip, sys.stdin.buffer):
        connection.receive(line)
    os._exit(0)  # a thread may still be waiting for a reply that nobody will read


def _exit_with(parent: int) -> NoReturn:
    """Input does not end when a host dies while another of its children holds the pipe."""
    while os.getppid() == parent:
        time.sleep(_PARENT_CHECK_SECONDS)
    os._exit(0)
