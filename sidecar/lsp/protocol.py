"""pygls's protocol, changed so that every request is answered and no error becomes a pop-up."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from cattrs import BaseValidationError, transform_error
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import JsonRPCNotification, JsonRPCRequestMessage, MsgId

from sidecar.api.errors import SidecarError, invalid, not_found, quoted
from sidecar.lsp.transport import Unreadable

log = logging.getLogger(__name__)

_CODES: dict[str, int] = {
    "INVALID_PARAMS": types.ErrorCodes.InvalidParams,
    "INTERNAL": types.ErrorCodes.InternalError,
}
_SEE_SPECIFICATION = "See the Language Server Protocol's specification."
# Their parameters stay as they came: one odd capability must not cost a client the whole server.
_UNTYPED = (types.INITIALIZE, types.INITIALIZED, types.SHUTDOWN, types.EXIT)


class Protocol(LanguageServerProtocol):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.fm.builtin_features.clear()  # they keep pygls's own copy of each document
        self.initialized = False
        self.shutting_down = False
        self.before_request: Callable[[], None] = lambda: None

    def receive(self, message: object) -> None:
        """Handle one message as `Inbox` gives it."""
        if isinstance(message, Unreadable):
            self._refuse(None, invalid(str(message), _SEE_SPECIFICATION), types.ErrorCodes.ParseError)
        elif not isinstance(message, dict) or not isinstance(message.get("id"), str | int | float | None):
            self._refuse_shape(None)
        elif "method" not in message and ("result" in message or "error" in message):
            self._receive_response(message)
        elif not isinstance(message.get("method"), str):
            self._refuse_shape(message.get("id"))
        elif "id" in message:
            self._receive_request(message["id"], message["method"], message.get("params"))
        else:
            self._receive_notification(message["method"], message.get("params"))

    def _receive_request(self, number: MsgId, method: str, params: object) -> None:
        if not self.initialized and method != types.INITIALIZE:
            refusal = invalid("The server has not been initialized.", "Send `initialize` first.")
            self._refuse(number, refusal, types.ErrorCodes.ServerNotInitialized)
        elif self.shutting_down or (self.initialized and method == types.INITIALIZE):
            state = "has been shut down" if self.shutting_down else "is already initialized"
            refusal = invalid(f"The server {state}.", "Start another.")
            self._refuse(number, refusal, types.ErrorCodes.InvalidRequest)
        elif method not in self.fm.features:
            refusal = not_found(
                f"There is no request {quoted(method)}.", "`sidecar call --list` shows Sidecar's."
            )
            self._refuse(number, refusal, types.ErrorCodes.MethodNotFound)
        else:
            try:
                typed = self._structure(method, params, id=0)
            except SidecarError as error:
                self._refuse(number, error)
                return
            self.before_request()
            self.handle_message(JsonRPCRequestMessage(number, method, self.VERSION, typed))

    def _receive_notification(self, method: str, params: object) -> None:
        is_known = method in self.fm.features or method == types.CANCEL_REQUEST
        if method == types.EXIT or (is_known and self.initialized and not self.shutting_down):
            try:
                typed = self._structure(method, params)
            except SidecarError as error:
                log.warning("%s", error)
                return
            self.handle_message(JsonRPCNotification(method, self.VERSION, typed))

    def _receive_response(self, message: dict[str, Any]) -> None:
        """Results stay plain JSON. A refusal counts as no answer, which every asker expects anyway."""
        self._handle_response(message.get("id", ""), message.get("result"))

    def _structure(self, method: str, params: object, **envelope: object) -> object:
        kind = None if method in _UNTYPED else self.get_message_type(method)
        if kind is None:
            return params
        try:
            return self._converter.structure({**envelope, "method": method, "params": params}, kind).params
        except Exception as error:
            cause = transform_error(error)[0] if isinstance(error, BaseValidationError) else str(error)
            raise invalid(
                f"The parameters of {method} are malformed: {cause[:300]}.", _SEE_SPECIFICATION
            ) from None

    def _handle_cancel_notification(self, msg_id: MsgId) -> None:
        if future := self._request_futures.get(msg_id):  # most have been answered by now
            future.cancel()

    def cancel_requests(self) -> None:
        """All but the one that is being handled."""
        for number, future in list(self._request_futures.items()):
            if number != self.msg_id:
                future.cancel()

    def _send_handler_result(self, future: Future[Any], *, msg_id: MsgId) -> None:
        error = None if future.cancelled() else future.exception()
        if error is None or isinstance(error, JsonRpcException):
            super()._send_handler_result(future, msg_id=msg_id)
            return
        self._request_futures.pop(msg_id, None)
        if not isinstance(error, SidecarError):
            log.error("a request failed", exc_info=error)
            message = f"Sidecar failed: {type(error).__name__}: {error}"[:500]
            error = SidecarError("INTERNAL", message, "See the language server's log in your editor.")
        self._refuse(msg_id, error)

    def _refuse_shape(self, number: MsgId | None) -> None:
        refusal = invalid("The message is no JSON-RPC request, notification or response.", _SEE_SPECIFICATION)
        self._refuse(number, refusal, types.ErrorCodes.InvalidRequest)

    def _refuse(self, number: MsgId | None, error: SidecarError, code: int | None = None) -> None:
        code = code or _CODES.get(error.code, types.LSPErrorCodes.RequestFailed)
        body = {"code": code, "message": f"{error.message} {error.hint}", "data": error.to_json()}
        self._send_data({"jsonrpc": self.VERSION, "id": number, "error": body})

    def _send_data(self, data: Any) -> None:
        with suppress(BrokenPipeError):  # the end of the input follows
            super()._send_data(data)
