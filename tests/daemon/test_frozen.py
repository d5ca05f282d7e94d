"""A suspended daemon is named and can be stopped. A busy one, and any other process, is left alone."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from sidecar.api.errors import SidecarError
from sidecar.daemon import launch, process, wire
from sidecar.daemon.client import Client
from sidecar.daemon.wire import ADDRESS_FILE, connect, read_address
from tests.daemon.helpers import FILES, kill_daemon, pid, wait_for_end
from tests.support.agents import Conversation, mcp
from tests.support.lsp import Editor, LspError


@pytest.fixture
def repo(sandbox):
    return sandbox.repo(files=FILES)


@contextmanager
def frozen(repo):
    daemon = pid(repo)
    os.kill(daemon, signal.SIGSTOP)
    try:
        while not process.is_suspended(daemon):
            pass
        yield daemon
    finally:
        if process.daemon_of(repo.place.store) == daemon:
            os.kill(daemon, signal.SIGCONT)


def named(daemon):
    return f"process {daemon}. is suspended"


@pytest.mark.parametrize("transport", ["", 'transport = "loopback"'])
def test_commands_name_it_and_stop_ends_it(sandbox, repo, transport):
    sandbox.settings(f"[daemon]\n{transport}")
    note = repo.call("store_memory", type="note", body="Callers rely on 1.", anchors=["alpha"])["memory"]
    watcher = connect(repo.place.store)
    with frozen(repo) as daemon:
        complaint = repo.cli("status", status=1).stderr
        assert f"process {daemon}" in complaint and "sidecar stop" in complaint
        error = json.loads(repo.cli("call", "get_status", status=1).stdout)["error"]
        assert (error["code"], error["details"]) == ("UNAVAILABLE", {"daemon_pid": daemon})
        assert json.loads(repo.cli("stop", "--json").stdout) == {"stopped": True, "daemon_pid": daemon}
        wait_for_end(watcher)
    assert read_address(repo.place.store) is None  # which tells editors not to start another
    assert note["id"] in repo.cli("why", "alpha").stdout


def test_doctor_hooks_and_both_servers_name_it(repo):
    with mcp(repo) as server, Editor(repo.root, repo.env) as editor:
        server.call("list_symbols", path="a.py")
        editor.request("sidecar/listSymbols", path="a.py")
        with frozen(repo) as daemon:
            assert f"process {daemon}" in repo.cli("doctor", status=1).stdout
            event = json.dumps(Conversation(repo, "a").event("SessionStart"))
            done = repo.cli("hook", stdin=event, env={"SIDECAR_DEBUG": "1"})
            assert done.stdout == "" and f"process {daemon}" in done.stderr
            with pytest.raises(SidecarError, match=named(daemon)):
                server.call("list_symbols", path="a.py")
            with pytest.raises(LspError, match=named(daemon)):
                editor.request("sidecar/listSymbols", path="a.py")
        assert server.call("list_symbols", path="a.py")["total"] == 1
        assert editor.request("sidecar/listSymbols", path="a.py")["total"] == 1


@pytest.mark.parametrize("size", [1, 8_000_000], ids=["awaiting the reply", "still sending"])
def test_an_open_connection_names_it_and_works_again_once_it_resumes(repo, size):
    client = Client([str(repo.root)], repo.env)
    client.call("get_status")
    with frozen(repo) as daemon, pytest.raises(SidecarError, match=named(daemon)):
        client.call("list_symbols", {"path": "a.py"}, buffers={"b.txt": "x" * size})
    assert client.call("get_status")["daemon_pid"] == daemon
    client.close()


@pytest.mark.parametrize("why", ["no address yet", "queue full"])
def test_one_that_cannot_be_connected_to_is_found_by_its_lock(repo, why):
    with frozen(repo) as daemon, ExitStack() as waiting:
        path = read_address(repo.place.store)["socket"]
        if why == "no address yet":
            Path(repo.place.store, ADDRESS_FILE).unlink()
        else:
            with suppress(BlockingIOError, ConnectionRefusedError):
                while True:
                    stream = waiting.enter_context(socket.socket(socket.AF_UNIX))
                    stream.setblocking(False)
                    stream.connect(path)
        assert f"process {daemon}" in repo.cli("status", status=1).stderr
        assert f"process {daemon}" in repo.cli("stop").stdout
    shutil.rmtree(os.path.dirname(path), ignore_errors=True)
    assert pid(repo) != daemon


def test_one_that_is_stuck_without_being_suspended_is_named_too(repo, monkeypatch):
    with frozen(repo) as daemon:
        monkeypatch.setattr(process, "is_suspended", lambda _: False)
        monkeypatch.setattr(wire, "_HELLO_SECONDS", 0)
        assert f"process {daemon}) is stuck" in repo.refused("UNAVAILABLE", "get_status").message
        assert Client([], repo.env).stop(repo.place) == daemon


def test_one_that_is_starting_or_busy_is_waited_for(repo, monkeypatch):
    looks, is_suspended = [], process.is_suspended
    monkeypatch.setattr(process, "is_suspended", lambda pid: looks.append(pid) or is_suspended(pid))
    for module in (wire, launch):
        monkeypatch.setattr(module, "CHECK_SECONDS", 0.001)
    client = Client([str(repo.root)], repo.env)
    daemon = client.call("get_status")["daemon_pid"]
    assert looks.count(daemon) > 2
    looks.clear()
    repo.write({"big.py": "".join(f"def f{number}(): pass\n" for number in range(5000))})
    assert client.call("list_symbols", {"path": "big.py"})["total"] == 5000
    assert looks.count(daemon) > 2
    client.close()


def test_a_reused_process_id_is_never_signalled(sandbox, repo):
    other = sandbox.repo("other", FILES)
    pid(repo)
    kill_daemon(repo)
    with frozen(other) as bystander:
        address = read_address(repo.place.store) | {"pid": bystander}
        Path(repo.place.store, ADDRESS_FILE).write_text(json.dumps(address))
        assert "No daemon" in repo.cli("stop").stdout
        assert pid(repo) != bystander
    assert pid(other) == bystander


def test_another_program_that_holds_the_lock_is_never_signalled(repo):
    Path(repo.place.store).mkdir()
    script = (
        "import filelock, os, signal; lock = filelock.FileLock('daemon.lock'); lock.acquire();"
        "os.kill(os.getpid(), signal.SIGSTOP)"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=repo.place.store) as holder:
        os.waitpid(holder.pid, os.WUNTRACED)
        try:
            assert "No daemon" in repo.cli("stop").stdout
        finally:
            holder.send_signal(signal.SIGCONT)
    assert holder.returncode == 0


@pytest.mark.skipif(not (shutil.which("lsof") and shutil.which("ps")), reason="needs lsof and ps")
def test_without_proc_as_on_macos(sandbox, repo, monkeypatch):
    monkeypatch.setattr(process, "_PROC", sandbox.folder / "no-proc")
    with frozen(repo) as daemon:
        assert f"process {daemon}" in repo.refused("UNAVAILABLE", "get_status").message
        assert Client([], repo.env).stop(repo.place) == daemon
    assert pid(repo) != daemon
