"""Whether the editor that started this process is still there."""

import os
from collections.abc import Callable


def watch_parent(pid: object) -> Callable[[], bool]:
    """A test for its death. From inside a container it cannot be seen at all, and then never dies."""
    if os.name != "posix" or not isinstance(pid, int) or pid <= 0 or not _exists(pid):
        return lambda: False
    return lambda: not _exists(pid)


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return True
