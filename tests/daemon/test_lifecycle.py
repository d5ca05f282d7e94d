"""One daemon for a repository, started on demand and gone when idle."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock

from sidecar.api.errors import SidecarError
from sidecar.daemon import client as client_module
from sidecar.daemon.client import Client
from sidecar.daemon.wire import connect
from tests.daemon.helpers import FILES, kill_daemon, pid, wait_for_end
from tests.history.helpers import Reader
from tests.support.sandbox import Repo


@pytest.fixture
def repo(sandbox):
    return sandbox.repo(files=FILES)


def test_status_starts_it_and_stop_ends_it(repo):
    status = json.loads(repo.cli("status", "--json").stdout)
    assert status["api_version"] == 1
    assert status["schema_version"] > 0 and status["store_bytes"] > 0
    assert pid(repo.worktree("second")) == status["daemon_pid"]
    assert str(status["daemon_pid"]) in repo.cli("stop").stdout
    assert connect(repo.place.store) is None
    assert "No daemon" in repo.cli("stop").stdout
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_ten_clients_race_to_start_one(repo):
    with ThreadPoolExecutor(10) as pool:
        replies = list(pool.map(lambda _: repo.cli("status", "--json").stdout, range(10)))
    assert len({json.loads(reply)["daemon_pid"] for reply in replies}) == 1


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_connected_client_outlives_it(repo, number):
    client = Client([str(repo.root)], repo.env)
    first = client.call("get_status")["daemon_pid"]
    assert kill_daemon(repo, number)
    assert client.call("get_status")["daemon_pid"] != first
    client.close()


def test_it_exits_when_idle(sandbox, repo):
    sandbox.settings("[daemon]\nidle_seconds = 0.3")
    first = pid(repo)
    with FileLock(Path(repo.place.store, "daemon.lock")):  # free once the daemon has gone
        assert connect(repo.place.store) is None
    assert pid(repo) != first


def test_only_a_newer_client_replaces_it(repo, monkeypatch):
    first = pid(repo)
    monkeypatch.setattr(client_module, "__version__", "0.0.1")
    assert pid(repo) == first
    monkeypatch.setattr(client_module, "__version__", "99.0.0")
    assert pid(repo) != first


def test_it_records_with_no_call_made(repo):
    client = Client([str(repo.root)], repo.env)
    client.call("get_index_progress", {"wait_seconds": 60})
    events = client.subscribe(repo.place)
    repo.edit("a.py", "1", "2")
    while events.receive() != {"event": "history", "worktree": str(repo.root)}:
        pass
    kill_daemon(repo)
    repo.edit("a.py", "2", "1")
    assert [episode["source_type"] for episode in Reader(repo, since=0).read()] == [
        "git_commit",
        "working_tree",
        "working_tree",
    ]
    events.close()
    client.close()


def test_started_from_a_git_hook_it_reads_the_right_repository(sandbox, repo):
    other = sandbox.repo("other", {"b.py": "B = 1\n"})
    hook = {"GIT_DIR": str(other.root / ".git"), "GIT_INDEX_FILE": str(other.root / ".git/index")}
    assert "a.py::alpha" in repo.cli("show", env=hook).stdout


def test_a_long_temporary_folder(sandbox, repo):
    folder = sandbox.folder / ("long" * 40)
    folder.mkdir()
    assert json.loads(repo.cli("status", "--json", env={"TMPDIR": str(folder)}).stdout)["daemon_pid"] == pid(
        repo
    )


def test_a_moved_repository_keeps_its_id_and_its_episodes(sandbox, repo):
    repo.edit("a.py", "1", "2")
    episodes = Reader(repo, since=0).read()
    old_daemon = connect(repo.place.store)
    moved = Repo(sandbox, repo.root.rename(sandbox.folder / "moved"))
    assert Reader(moved, since=0).read() == episodes
    assert moved.call("get_status")["repo_id"] == "project"
    wait_for_end(old_daemon)
    assert not repo.root.exists()


def test_a_copy_gets_its_own_daemon_and_id(sandbox, repo):
    first = pid(repo)
    repo.index()
    copy = Repo(sandbox, shutil.copytree(repo.root, sandbox.folder / "copy"))
    assert (pid(copy) != first, copy.call("get_status")["repo_id"], pid(repo)) == (True, "copy", first)


def test_repositories_can_be_listed_with_several_open_or_none(sandbox, repo):
    other = sandbox.repo("other")
    for folders in ([repo.root, other.root], [], [repo.clone("bare.git", "--bare").root]):
        client = Client(list(map(str, folders)), repo.env)
        listed = client.call("list_indexed_repositories")["repositories"]
        assert {entry["repo_id"] for entry in listed} == {"project", "other"}
        with pytest.raises(SidecarError, match=r"Several|No repository|not a project"):
            client.call("get_status")
        client.close()


def test_it_ends_with_its_repository(repo):
    repo.index()
    daemon = connect(repo.place.store)
    shutil.rmtree(repo.root)
    wait_for_end(daemon)
    assert not repo.root.exists()


@pytest.mark.parametrize("setting", ['transport = "loopback"', 'watcher = "portable"'])
def test_what_other_platforms_use(sandbox, repo, setting):
    sandbox.settings(f"[daemon]\n{setting}")
    reader = Reader(repo)
    repo.edit("a.py", "1", "2")
    assert reader.brief() == [("working_tree", {"a.py::alpha": ["body"]})]
    address = json.loads(Path(repo.place.store, "daemon.json").read_text())
    assert ("port" in address) == ("loopback" in setting)


def test_thin_clients_load_no_heavy_library(repo):
    script = (
        "import sys; from sidecar.cli.call import run_call; run_call(['get_status']);"
        "print(sorted({'duckdb', 'pygls', 'click', 'msgspec', 'tree_sitter'} & set(sys.modules)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=repo.root, env=repo.env, capture_output=True, text=True
    )
    assert '"daemon_pid"' in done.stdout and done.stdout.endswith(f"[]{os.linesep}")
