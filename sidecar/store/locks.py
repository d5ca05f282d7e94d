"""How the daemon's threads share its memory.

One lock guards all that is in memory, so code between two waits runs without interruption. A thread lets go
of it whenever it waits (for git, a worker, the database or the model) and now and then in long loops, so
nobody waits for another's work. The price is that shared state may change across any call that can wait:
compute from a snapshot, and change state in one step afterwards. Work that must not overlap with itself
although it waits takes a `Mutex`.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
_TURN_SECONDS = 0.002

_thread = threading.local()


class _Queue:
    """A lock that goes to whoever has waited longest. Python's own lets a busy thread take it back."""

    def __init__(self) -> None:
        self.owner: int | None = None
        self.waiting: deque[tuple[int, threading.Lock]] = deque()
        self._guard = threading.Lock()

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        with self._guard:
            if self.owner is None:
                self.owner = threading.get_ident()
                return True
            if not blocking:
                return False
            self.waiting.append(ticket := (threading.get_ident(), threading.Lock()))
            ticket[1].acquire()
        if not ticket[1].acquire(timeout=timeout):
            with self._guard:
                if ticket in self.waiting:
                    self.waiting.remove(ticket)
                    return False
        return True

    def release(self) -> None:
        with self._guard:
            self.owner = None
            if self.waiting:
                self.owner, signal = self.waiting.popleft()
                signal.release()


class Lock(_Queue):
    """The one lock of a repository."""

    def __init__(self) -> None:
        super().__init__()
        self.taken_at = 0.0
        self._changed = threading.Condition(self)  # type: ignore[arg-type]

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if is_taken := super().acquire(blocking, timeout):
            _thread.lock, self.taken_at = self, time.monotonic()
        return is_taken

    def release(self) -> None:
        _thread.lock = None
        super().release()

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()

    def wait_until(self, done: Callable[[], object], seconds: float) -> bool:
        """`done` is asked again after each `notify`."""
        return bool(self._changed.wait_for(done, max(0.0, min(seconds, 3600))))

    def notify(self) -> None:
        self._changed.notify_all()


class Mutex:
    """Keeps others out of one piece of work, also across its waits. Its owner may take it again."""

    def __init__(self) -> None:
        self._queue = _Queue()
        self._depth = 0

    @property
    def is_taken(self) -> bool:
        return self._queue.owner is not None

    @property
    def is_mine(self) -> bool:
        return self._queue.owner == threading.get_ident()

    def __enter__(self) -> None:
        if not self.is_mine and not self._queue.acquire(blocking=False):
            with unlocked():
                self._queue.acquire()
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._queue.release()


@contextmanager
def unlocked() -> Iterator[None]:
    """For a wait, or for slow work that touches nothing shared."""
    lock: Lock | None = getattr(_thread, "lock", None)
    if lock:
        lock.release()
    try:
        yield
    finally:
        if lock:
            lock.acquire()


def in_turns(items: Iterable[T]) -> Iterator[T]:
    """For a long loop: threads that wait for the lock get it between two items."""
    for item in items:
        lock: Lock | None = getattr(_thread, "lock", None)
        if lock and lock.waiting and time.monotonic() - lock.taken_at > _TURN_SECONDS:
            lock.release()
            lock.acquire()
        yield item
