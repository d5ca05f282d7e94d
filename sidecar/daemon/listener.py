"""The daemon's private address, published beside the store."""

import json
import os
import secrets
import socket
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from sidecar import __version__
from sidecar.daemon.wire import ADDRESS_FILE, read_address
from sidecar.store.files import write_atomically

_MAX_FOLDER_BYTES = 70  # a socket's whole path must fit in 104


class Listener:
    def __init__(self, store: Path, *, loopback: bool) -> None:
        self._store = store
        _remove_socket(read_address(str(store)))
        self.address: dict[str, Any] = {
            "store": str(store),
            "pid": os.getpid(),
            "version": __version__,
            "secret": secrets.token_hex(16),
            "proof": secrets.token_hex(16),
        }
        if loopback or not hasattr(socket, "AF_UNIX"):
            self.socket = socket.create_server(("127.0.0.1", 0), backlog=128)
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.address["port"] = self.socket.getsockname()[1]
        else:
            parent = tempfile.gettempdir()
            short = parent if len(os.fsencode(parent)) <= _MAX_FOLDER_BYTES else "/tmp"
            self.address["socket"] = os.path.join(tempfile.mkdtemp(prefix="sidecar-", dir=short), "socket")
            self.socket = socket.create_server(self.address["socket"], family=socket.AF_UNIX, backlog=128)
        write_atomically(store / ADDRESS_FILE, json.dumps(self.address).encode(), durable=False)
        self._published = (store / ADDRESS_FILE).stat().st_ino

    def is_reachable(self) -> bool:
        """False once the repository has been moved or removed, or the socket cleaned away."""
        try:
            published = (self._store / ADDRESS_FILE).stat().st_ino == self._published
        except OSError:
            return False
        return published and ("port" in self.address or os.path.exists(self.address["socket"]))

    def close(self) -> None:
        if self.is_reachable():
            with suppress(OSError):
                (self._store / ADDRESS_FILE).unlink()
        _remove_socket(self.address)
        self.socket.close()


def withdraw(store: str) -> None:
    """Remove the address of a daemon that cannot do so itself."""
    _remove_socket(read_address(store))
    with suppress(OSError):
        Path(store, ADDRESS_FILE).unlink()


def _remove_socket(address: dict[str, Any] | None) -> None:
    with suppress(OSError):
        if address and "socket" in address and Path(address["socket"]).is_socket():
            os.unlink(address["socket"])
            os.rmdir(os.path.dirname(address["socket"]))
