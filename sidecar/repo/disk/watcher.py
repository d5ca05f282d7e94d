"""Learning which files have changed.

On Linux the kernel queues an event before a write returns, so draining the queue at the start of a
call is enough for the call to see every earlier write. Elsewhere events come late: they only prompt
background work, and a call compares the disk with what is known.
"""

import ctypes
import errno
import logging
import os
import struct
import sys
import threading
from collections import deque
from typing import Literal, NamedTuple

log = logging.getLogger(__name__)

_MODIFY, _ATTRIB, _MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 0x2, 0x4, 0x40, 0x80, 0x100, 0x200
_DELETE_SELF, _MOVE_SELF, _OVERFLOW, _IGNORED = 0x400, 0x800, 0x4000, 0x8000
_ONLY_DIR, _DONT_FOLLOW, _IS_DIR = 0x1000000, 0x2000000, 0x40000000
_EVENTS = _MODIFY | _ATTRIB | _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE | _DELETE_SELF | _MOVE_SELF
_HEADER = struct.Struct("iIII")


class FileEvent(NamedTuple):
    path: str
    action: Literal["created", "removed", "written", "renamed"]
    is_folder: bool = False


class Watcher:
    """Watches single folders, not their subfolders. This base sees nothing, so its users always scan."""

    name = "scan"
    exact = False
    """Whether `drain` reports every write made before it was called."""
    problem: str | None = None

    def watch(self, folder: str) -> None:
        """Watching a folder again is harmless. One that is missing is passed over."""

    def drain(self) -> list[FileEvent] | None:
        """The events since the last call, in order, or None if some were lost."""
        return []

    def close(self) -> None:
        pass


def make_watcher(kind: str, root: str) -> Watcher:
    """`kind` is the setting `daemon.watcher`. The watched folders lie in `root`."""
    if kind == "scan":
        return Watcher()
    return _Inotify() if kind == "auto" and sys.platform == "linux" else _Portable(root)


class _Inotify(Watcher):
    name = "inotify"
    exact = True

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._folders: dict[int, str] = {}
        self._descriptor = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor < 0:
            self._give_up("fs.inotify.max_user_instances")

    def watch(self, folder: str) -> None:
        if not self.exact:
            return
        mask = _EVENTS | _ONLY_DIR | _DONT_FOLLOW
        number = self._libc.inotify_add_watch(self._descriptor, os.fsencode(folder), mask)
        if number >= 0:
            self._folders[number] = folder
        elif ctypes.get_errno() in (errno.ENOSPC, errno.ENOMEM):
            self._give_up("fs.inotify.max_user_watches")

    def drain(self) -> list[FileEvent] | None:
        events: list[FileEvent] = []
        lost = False
        while self.exact:
            try:
                data = os.read(self._descriptor, 65536)
            except BlockingIOError:
                break
            offset = 0
            while offset < len(data):
                number, mask, _, length = _HEADER.unpack_from(data, offset)
                offset += _HEADER.size + length
                name = os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
                lost = lost or bool(mask & _OVERFLOW)
                if number in self._folders:
                    events += self._translate(number, mask, name)
        return None if lost else events

    def _translate(self, number: int, mask: int, name: str) -> list[FileEvent]:
        folder = self._folders[number]
        if mask & _IGNORED:
            del self._folders[number]
            return []
        if mask & (_DELETE_SELF | _MOVE_SELF):
            return [FileEvent(folder, "removed", True)]
        path, is_folder = os.path.join(folder, name), bool(mask & _IS_DIR)
        if mask & (_MOVED_FROM | _MOVED_TO):
            return [FileEvent(path, "renamed", is_folder)]
        if mask & (_CREATE | _DELETE):
            return [FileEvent(path, "created" if mask & _CREATE else "removed", is_folder)]
        return [FileEvent(path, "written", is_folder)] if name else []

    def _give_up(self, limit: str) -> None:
        self.close()
        self.name = "scan"
        self.problem = f"The limit {limit} is reached, so changes are found by scanning, which is slower."

    def close(self) -> None:
        if self.exact and self._descriptor >= 0:
            os.close(self._descriptor)
        self.exact = False


class _Portable(Watcher):
    name = "portable"

    def __init__(self, root: str) -> None:
        self._events: deque[FileEvent] = deque(maxlen=1000)
        self._folders: set[str] = set()
        self._stop = threading.Event()
        threading.Thread(target=self._listen, args=(root,), daemon=True).start()

    def watch(self, folder: str) -> None:
        self._folders.add(folder)

    def drain(self) -> list[FileEvent] | None:
        return [self._events.popleft() for _ in range(len(self._events))]

    def _listen(self, root: str) -> None:
        from watchfiles import watch

        try:
            for changes in watch(root, watch_filter=None, stop_event=self._stop, step=100):
                paths = {path for _, path in changes if os.path.dirname(path) in self._folders}
                self._events.extend(FileEvent(path, "written") for path in paths)
        except Exception as error:
            log.warning("watching %s failed: %s", root, error)
            self.name = "scan"

    def close(self) -> None:
        self._stop.set()
