"""One call with no daemon: nothing is indexed or stored, and no process stays behind."""

import json
import time
from collections.abc import Mapping
from typing import Any

from sidecar.api.errors import SidecarError
from sidecar.daemon.client import Client
from sidecar.daemon.core import Core
from sidecar.repo.clock import Clock
from sidecar.repo.git.commands import git_environment
from sidecar.repo.repository import Repository
from sidecar.store.opening import scratch_database


def call_standalone(
    client: Client, environment: Mapping[str, str], operation: str, params: object
) -> dict[str, Any]:
    place = client.place_for(params)
    clock = Clock(lambda: time.time_ns() // 1000)
    git = git_environment(environment)
    core = Core(Repository(place, client.home, scratch_database(), clock, git, lasting=False))
    try:
        reply = json.loads(core.answer(client.request(operation, params, place)) or b"{}")
    finally:
        with core.repository.lock:
            core.close()
    if "error" in reply:
        raise SidecarError.from_json(reply["error"])
    result: dict[str, Any] = reply["result"]
    return result
