"""Real hosts run only where loopback is the whole network. `make test-hosts` arranges that."""

import fcntl
import socket
import struct

import pytest

from tests.hosts.model import Model
from tests.hosts.programs import PROGRAMS

_SET_FLAGS, _UP = 0x8914, 0x1  # SIOCSIFFLAGS and IFF_UP

FILES = {
    "auth.py": "import hmac\n\n\ndef verify(token):\n    return hmac.compare_digest(token, KEY)\n",
    "app/main.py": "def main():\n    return 1\n",
}


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("These tests need a network namespace of their own. Run `make test-hosts`.", 1)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))


@pytest.fixture
def repo(sandbox):
    """With a pinned note for the briefing, and a constraint on `verify`."""
    sandbox.settings("[mcp]\nallow_scan_sessions = true\n")
    repo = sandbox.repo(files=FILES)
    repo.call("store_memory", type="note", body="Releases go out on Tuesdays.", pinned=True)
    constraint = {"body": "Keep `compare_digest`.", "rationale": "Timing leaks the key."}
    repo.call("store_memory", constraint, type="constraint", anchors=["verify"])
    return repo


@pytest.fixture
def model():
    model = Model()
    yield model
    model.close()


@pytest.fixture(params=PROGRAMS)
def host(request, repo, model):
    """Each of the five, or those that `only` names. Sidecar is not set up in it yet."""
    return PROGRAMS[request.param](repo, model)
