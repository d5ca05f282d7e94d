"""Caches: one bounded by weight, so that memory does not grow with the repository, and one per object."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Cache(Generic[K, V]):
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._weight = 0
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()

    def get(self, key: K) -> V | None:
        entry = self._entries.get(key)
        if entry is None:
            return None
        self._entries.move_to_end(key)
        return entry[0]

    def put(self, key: K, value: V, weight: int = 1) -> V:
        self.drop(key)
        self._entries[key] = (value, weight)
        self._weight += weight
        while self._weight > self._capacity and len(self._entries) > 1:
            self._weight -= self._entries.popitem(last=False)[1][1]
        return value

    def drop(self, key: K) -> None:
        if key in self._entries:
            self._weight -= self._entries.pop(key)[1]

    def clear(self) -> None:
        self._entries.clear()
        self._weight = 0


class cached_property(Generic[V]):
    """Python 3.11's own holds a lock for all instances, which deadlocks if the function waits."""

    def __init__(self, function: Callable[[Any], V]) -> None:
        self._function = function

    def __get__(self, instance: object, _: object = None) -> V:
        value: V = vars(instance).setdefault(self._function.__name__, self._function(instance))
        return value
