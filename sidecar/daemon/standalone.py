"""Calls with no daemon. The core runs in the caller's process, and leaves the store as it was."""

import atexit
import json
import os
import shutil
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sidecar.api.errors import SidecarError
from sidecar.api.registry import find_operation
from sidecar.daemon.client import Client
from sidecar.daemon.core import Core
from sidecar.repo.clock import Clock
from sidecar.repo.discovery import Home, Place
from sidecar.repo.git.commands import git_environment
from sidecar.repo.git.head import file_signature
from sidecar.repo.repository import Repository
from sidecar.store.opening import DATABASE_FILE, open_database, scratch_database

_NOT_COPIED = ("daemon.", "worker-", "host", "sidecar.corrupt-", "report.html")
_COPY_TRIES = 5


class Standalone:
    """Answers calls as a client does, but indexes and stores nothing. Use it in a `with`."""

    def __init__(self, client: Client, environment: Mapping[str, str]) -> None:
        self._client, self._place = client, client.place_for()
        self._core = _core(self._place, client.home, environment, None)

    def __enter__(self) -> "Standalone":
        return self

    def __exit__(self, *_: object) -> None:
        _close(self._core)

    def call(self, operation: str, params: object) -> dict[str, Any]:
        return _result(self._core.answer(self._client.request(operation, params, self._place)) or b"{}")


class StoreReader:
    """For a command that cannot reach or start a daemon, as in an agent's sandbox, where `.git` is read-only.

    It works on a temporary copy of the store, since a daemon outside may have the database open. With no
    temporary folder either, it has the notes but no history.
    """

    def __init__(self, place: Place, home: Home, environment: Mapping[str, str]) -> None:
        self._place, self._copy = place, _copy_of(Path(place.store))
        self._core = _core(place, home, environment, self._copy)
        atexit.register(_close, self._core)

    @property
    def has_history(self) -> bool:
        return self._copy is not None

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        reply = self._core.answer(request) or b"{}"
        if self._copy:  # a note's `file`
            copy, store = (
                json.dumps(str(path), ensure_ascii=False)[1:-1] for path in (self._copy, self._place.store)
            )
            reply = reply.replace(os.fsencode(copy), os.fsencode(store))
        return _result(reply)


_readers: dict[str, StoreReader] = {}


def reader_for(
    operation: str, place: Place, home: Home, environment: Mapping[str, str]
) -> StoreReader | None:
    """None for an operation that writes, is about the daemon itself, or needs history that is not at hand."""
    declared = find_operation(operation)
    if declared.effect != "read" or (declared.group == "system" and operation != "get_index_progress"):
        return None
    if not place.has_git:  # its stand-in for git lies in the store, and is written at each start
        return None
    if place.store not in _readers:  # one for the whole command, however many clients it makes
        _readers[place.store] = StoreReader(place, home, environment)
    reader = _readers[place.store]
    return reader if reader.has_history or declared.group == "memory" else None


def _copy_of(store: Path) -> Path | None:
    try:
        copy = Path(tempfile.mkdtemp(prefix="sidecar-"))
    except OSError:
        return None
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    if not store.is_dir():
        return copy
    database = str(store / DATABASE_FILE)
    for _ in range(_COPY_TRIES):
        before = file_signature(database)
        try:
            _copy_contents(store, copy)
        except FileNotFoundError:  # the daemon has just replaced a file
            continue
        except OSError:
            break
        if file_signature(database) == before:  # or the copy is of half a checkpoint
            return copy
    return None


def _copy_contents(store: Path, copy: Path) -> None:
    """Without their permissions, which may be what makes the store read-only."""
    (copy / f"{DATABASE_FILE}.wal").unlink(missing_ok=True)
    for entry in store.iterdir():
        if not entry.name.startswith(_NOT_COPIED):
            for path in filter(Path.is_file, (entry, *entry.rglob("*"))):
                target = copy / path.relative_to(store)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)


def _core(place: Place, home: Home, environment: Mapping[str, str], store: Path | None) -> Core:
    clock, git = Clock(lambda: time.time_ns() // 1000, store), git_environment(environment)
    database = open_database(store) if store else scratch_database()
    return Core(Repository(place, home, database, clock, git, lasting=store is not None, store=store))


def _close(core: Core) -> None:
    with core.repository.lock:
        core.close()


def _result(data: bytes) -> dict[str, Any]:
    reply = json.loads(data)
    if "error" in reply:
        raise SidecarError.from_json(reply["error"])
    result: dict[str, Any] = reply["result"]
    return result
