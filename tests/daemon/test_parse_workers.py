"""Parse workers that die or are held up change no answer."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from sidecar.daemon.client import Client
from sidecar.daemon.wire import connect
from tests.daemon.helpers import pid
from tests.history.helpers import Reader, function
from tests.memory.support import store, where
from tests.support.processes import has_unread_input, state, workers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds the workers through /proc")


@pytest.fixture
def repo(sandbox):
    return sandbox.repo(files={"a.py": function("alpha"), "b.py": function("beta")})


def idle_workers(repo):
    repo.index()
    repo.call("list_symbols", path="a.py")
    found = workers(pid(repo))
    assert found
    return found


def signal_all(pids, number, awaited):
    for each in pids:
        with suppress(ProcessLookupError):
            os.kill(each, number)
    while awaited and any(state(each) not in awaited for each in pids):
        os.sched_yield()


@contextmanager
def held_up(pids, call, *, then):
    """Starts `call` with the workers stopped. The body runs once one has a request, and `then` is sent after.

    A call that needs none of them just ends first.
    """
    signal_all(pids, signal.SIGSTOP, "TZ")
    with ThreadPoolExecutor(1) as pool:
        try:
            reply = pool.submit(call)
            while not (reply.done() or any(map(has_unread_input, pids))):
                os.sched_yield()
            yield reply
        finally:
            signal_all(pids, then, "")


def losing_a_request(pids, call):
    with held_up(pids, call, then=signal.SIGKILL) as reply:
        pass
    return reply.result()


@pytest.mark.parametrize("death", ["while idle", "with a request"])
@pytest.mark.parametrize("asked", ["the note", "the episode"])
def test_a_save_is_understood_although_the_workers_die(repo, death, asked):
    note, reader = store(repo, "Keep it so.", "a.py::alpha"), Reader(repo)
    pids = idle_workers(repo)
    expected = {
        "the note": ("a.py::alpha", "stale"),
        "the episode": [("working_tree", {"a.py::alpha": ["body"]})],
    }[asked]

    def ask():
        return where(repo, note) if asked == "the note" else Reader(repo, reader.since).brief()

    def save_and_ask():
        repo.write({"a.py": function("alpha", 2)})
        return ask()

    if death == "while idle":
        signal_all(pids, signal.SIGKILL, "Z")
        assert save_and_ask() == expected
    else:
        assert losing_a_request(pids, save_and_ask) == expected
    assert ask() == expected
    assert repo.call("get_status")["skipped"] == []
    repo.stop()
    assert ask() == expected


def test_a_file_has_its_symbols_although_a_worker_dies_reading_it(repo):
    def names():
        return [each["name"] for each in repo.call("list_symbols", path="b.py")["symbols"]]

    assert [losing_a_request(idle_workers(repo), names), names()] == [["beta"], ["beta"]]


def test_a_commit_has_its_symbols_although_the_workers_die(repo):
    def commit_and_index():
        repo.commit("Double", {"b.py": function("beta", 2)})
        repo.index()

    losing_a_request(idle_workers(repo), commit_and_index)
    events = repo.call("get_timeline", target="b.py::beta")["events"]
    assert [(event["summary"], event["changes"]) for event in events] == [
        ("Double", ["body"]),
        ("Start", ["added"]),
    ]


@pytest.mark.parametrize(("source", "destination"), [("z", "a"), ("a", "z")])
def test_a_function_that_moves_while_its_folder_is_listed_is_listed_once(repo, source, destination):
    """The files between the two ends are slow to parse, and add one symbol each."""
    rows = "    total = total + weigh(item.price, [1, 2, 3])\n" * 300
    between = {f"src/m{n}.py": f"def filler_{n}(item, total):\n{rows}" for n in range(40)}
    ends = {f"src/{source}.py": function("mover"), f"src/{destination}.py": "import os\n"}
    repo.commit("Grow", between | ends)
    pids, other = idle_workers(repo), connect(repo.place.store)
    with held_up(pids, lambda: repo.call("list_symbols", path="src"), then=signal.SIGCONT) as listing:
        repo.write({f"src/{source}.py": "import sys\n", f"src/{destination}.py": function("mover")})
        # Another client's call makes the daemon take up the move. Its reply may need the workers.
        other.send(Client([str(repo.root)], repo.env).request("get_status", {}, repo.place))
    assert "result" in other.receive()
    other.close()
    names = [each["name"] for each in listing.result()["symbols"]]
    assert (names.count("mover"), len(names)) == (1, 41)
