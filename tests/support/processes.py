"""A daemon's child processes, as Linux shows them."""

import os
import select
from contextlib import suppress
from pathlib import Path


def _stat(pid):
    """The fields after the name: state, parent and so on. None once the process has gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None


def state(pid):
    """`T` is stopped, and `Z` ended."""
    return (_stat(pid) or "Z")[0]


def children(parent):
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [pid for pid in pids if (fields := _stat(pid)) and int(fields[1]) == parent]


def workers(daemon):
    """The children that run the daemon's own interpreter, which leaves out git."""
    found = []
    for pid in children(daemon):
        with suppress(OSError):
            if os.readlink(f"/proc/{pid}/exe") == os.readlink(f"/proc/{daemon}/exe"):
                found.append(pid)
    return found


def has_unread_input(pid):
    pipe = os.open(f"/proc/{pid}/fd/0", os.O_RDONLY | os.O_NONBLOCK)
    try:
        return bool(select.select([pipe], [], [], 0)[0])
    finally:
        os.close(pipe)
