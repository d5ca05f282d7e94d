"""Reading the editor's messages. It starts before pygls has loaded, so it imports little."""

import json
import threading
from collections import deque
from collections.abc import Callable
from typing import BinaryIO

MAX_MESSAGE_BYTES = 128 * 1024 * 1024
_MAX_HEADER_BYTES = 4096


class Unreadable(Exception):
    """Stands in the queue for a message that is not JSON."""


class Inbox:
    """Messages in the order of arrival. An `EOFError` is the last."""

    def __init__(self, stream: BinaryIO, on_first: Callable[[object], None]) -> None:
        self.messages: deque[object] = deque()
        self.on_message: Callable[[], object] = lambda: None
        """Called in the reading thread."""
        self._stream = stream
        threading.Thread(target=self._read_all, args=(on_first,), daemon=True).start()

    def _read_all(self, on_first: Callable[[object], None]) -> None:
        message = self._read()
        on_first(message)
        while True:
            self.messages.append(message)
            self.on_message()
            if isinstance(message, EOFError):
                return
            message = self._read()

    def _read(self) -> object:
        try:
            length = self._read_headers()
            if length > MAX_MESSAGE_BYTES:
                while length > 0 and (skipped := self._stream.read(min(length, 2**20))):
                    length -= len(skipped)
                return Unreadable(f"The message is larger than {MAX_MESSAGE_BYTES // 2**20} MB.")
            # Some editors pass on the bytes of a file that is not UTF-8.
            return json.loads(self._stream.read(length).decode(errors="replace"))
        except (EOFError, OSError):
            return EOFError()
        except (ValueError, RecursionError) as error:
            return Unreadable(f"The message is not JSON: {error}.")

    def _read_headers(self) -> int:
        length = None
        while line := self._stream.readline(_MAX_HEADER_BYTES):
            # Found anywhere in the line, to get back in step after a message whose length was wrong.
            _, found, value = line.lower().rpartition(b"content-length:")
            if found and value.strip().isdigit():
                length = int(value)
            elif length is not None and not line.strip():
                return length
        raise EOFError
