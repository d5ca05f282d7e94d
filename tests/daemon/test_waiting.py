"""While one call waits for another process, others are answered."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sidecar.repo.git.commands import Git
from sidecar.repo.workers import Worker
from tests.memory.support import FILES, at, store


@pytest.mark.parametrize(
    ("process", "operation", "params"),
    [
        (Worker, "list_symbols", {"path": "."}),
        (Worker, "diff_symbols", {"base": "HEAD"}),
        (Worker, "get_changes_since", {"since": "1h ago"}),
        (Worker, "get_memory_by_path", {"path": "tally"}),
        (Worker, "fleet_record_episode", {"agent_id": "ada"}),
        (Git, "diff_symbols", {"base": "trunk"}),
        (Git, "compare_branches", {"theirs": "trunk"}),
    ],
)
def test_a_call_that_waits_holds_up_nobody(core, monkeypatch, process, operation, params):
    repo = core.repo(files=FILES)
    note = store(repo, "Keep it so.", "src/auth.py::login")
    repo.index()
    repo.write({"src/new.py": "def tally():\n    return 1\n"})
    repo.call("get_status")
    is_waiting, may_go_on, start = threading.Event(), threading.Event(), process.start

    def slow_start(*arguments, **options):
        if not is_waiting.is_set():
            is_waiting.set()
            may_go_on.wait()
        return start(*arguments, **options)

    monkeypatch.setattr(process, "start", slow_start)
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(repo.call, operation, params)
        try:
            is_waiting.wait()
            assert at(repo, "src/auth.py::login") == [note["id"]]
            assert store(repo, "Mind the order.", "src/auth.py::Session")["freshness"] == "fresh"
            assert repo.call("fleet_declare_intent", touched=["README.md"], agent="bob")
        finally:
            may_go_on.set()
        assert slow.result()
