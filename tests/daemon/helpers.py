import json
import os
import signal
import socket

from sidecar.daemon.wire import connect, read_address

FILES = {"a.py": "def alpha():\n    return 1\n"}


def pid(repo):
    return repo.call("get_status")["daemon_pid"]


def kill_daemon(repo, number=signal.SIGKILL):
    """Returns once it has gone. Says whether one was running."""
    connection = connect(repo.place.store)
    if connection is None:
        return False
    os.kill(connection.daemon["pid"], number)
    wait_for_end(connection)
    return True


def wait_for_end(connection):
    try:
        connection.receive()
    except OSError:
        connection.close()
    else:
        raise AssertionError("the daemon spoke unasked")


def raw_socket(repo):
    address = read_address(repo.place.store)
    stream = socket.socket(socket.AF_UNIX if "socket" in address else socket.AF_INET)
    stream.connect(address.get("socket") or ("127.0.0.1", address["port"]))
    return stream


def greeted_socket(repo):
    """One on which the daemon has answered `hello`, and so awaits requests."""
    address, stream = read_address(repo.place.store), raw_socket(repo)
    stream.sendall(json.dumps({"op": "hello", "secret": address["secret"]}).encode() + b"\n")
    with stream.makefile("rb") as replies:
        assert json.loads(replies.readline())["proof"] == address["proof"]
    return stream
