"""The operations of sync. Their code is loaded when one is first called."""

from typing import TYPE_CHECKING, Any

from sidecar.api.sync import FINISH_SYNC, PREPARE_SYNC, SyncParams
from sidecar.history.service import History
from sidecar.memory.service import NoteService
from sidecar.repo.call import Call, Handler, Service

if TYPE_CHECKING:
    from sidecar.sync.exchange import Exchange


class Sync(Service):
    def __init__(self, notes: NoteService, history: History) -> None:
        self._notes, self._history = notes, history

    def handlers(self) -> list[Handler[Any, Any]]:
        return [
            Handler(PREPARE_SYNC, lambda call, params: self._exchange(call, params).prepare()),
            Handler(FINISH_SYNC, lambda call, params: self._exchange(call, params).finish()),
        ]

    def _exchange(self, call: Call, params: SyncParams) -> "Exchange":
        from sidecar.sync.exchange import Exchange

        return Exchange(call, params, self._notes, self._history)
