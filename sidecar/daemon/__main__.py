"""The daemon's start: win the election, open the store, listen, and tell the starter how it went."""

import gc
import json
import logging
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sidecar.api.errors import SidecarError
from sidecar.repo.discovery import Home, Place, locate_root

log = logging.getLogger("sidecar.daemon")


def main(root: str, home_override: str) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(process)d %(levelname)s %(message)s")
    home = Home(home_override)
    try:
        place = locate_root(root, home)
    except SidecarError as error:
        return _report({"error": error.to_json()})
    # A file of its own: merely opening and closing the database would drop a lock held on that.
    election = FileLock(os.path.join(place.store, "daemon.lock"), thread_local=False)
    try:
        election.acquire(timeout=0)
        os.chmod(place.store, 0o700)
        _serve(place, home)
    except Timeout:
        _report({"lost": {}})
    except SidecarError as error:
        _report({"error": error.to_json()})
    except OSError as error:
        log.exception("the daemon failed")
        hint = f"Check that {place.store} is writable and that the disk has room."
        _report({"error": SidecarError("UNAVAILABLE", f"The daemon cannot start: {error}", hint).to_json()})
    os._exit(0)  # without waiting for threads; the lock and the clients' connections end together


def _serve(place: Place, home: Home) -> None:
    gc.disable()  # importing makes no garbage
    from sidecar.daemon.core import Core
    from sidecar.daemon.server import Server
    from sidecar.repo.clock import Clock
    from sidecar.repo.git.commands import git_environment
    from sidecar.repo.repository import Repository
    from sidecar.store.opening import open_database

    gc.freeze()
    gc.enable()
    sys.setswitchinterval(0.001)  # or a call would wait 5 ms for the interpreter after each system call
    store = Path(place.store)
    clock = Clock(lambda: time.time_ns() // 1000, store)
    repository = Repository(place, home, open_database(store), clock, git_environment(os.environ))
    repository.parser.pool.warm_up()
    server = Server(Core(repository))
    _report({"ready": {}})
    log.info("serving %s", place.root)
    server.run()


def _report(outcome: dict[str, object]) -> None:
    """Answer the starter and let go of its pipe."""
    with suppress(OSError):
        os.write(1, json.dumps(outcome).encode() + b"\n")
    os.dup2(2, 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
