"""Many clients call at once while the repository changes under them."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

from sidecar.api.errors import SidecarError
from sidecar.cli.hook import hook_params
from tests.daemon.helpers import pid
from tests.history.helpers import Reader, function, nodes_of
from tests.memory.answers import from_check, from_daemon
from tests.memory.support import at, store
from tests.support.agents import Conversation

ROUNDS = 8
NAMES = ("alpha", "beta", "gamma")
STEADY = "src/steady.py::steady"
"""No round touches it, so every answer about it is known."""


def write_notes(repo, number, stored):
    note = store(repo, f"Reason {number}.", STEADY, allow_similar=True)
    stored[note["id"]] = body = f"Better reason {number}."
    repo.call("edit_memory", id=note["id"], body=body)
    assert repo.call("get_memory", id=note["id"])["memory"]["body"] == body


def read_notes(repo, number, notes):
    note = notes[number % len(notes)]
    assert at(repo, note["anchors"][0]["target"]) == [note["id"]]
    repo.call("get_memory", id=note["id"])
    repo.call("search_memory", text="reason")
    repo.call("get_briefing")
    assert {each["freshness"] for each in repo.call("get_memory_by_path", path=STEADY)["memories"]} <= {
        "fresh"
    }


def read_history(repo, number):
    assert [each["symbol"] for each in repo.call("list_symbols", path="src")["symbols"]].count(STEADY) == 1
    timeline = repo.call("get_timeline", target="steady", diffs=True)
    assert timeline["total"] == 1 or not timeline["complete"]
    repo.call("get_timeline", target="src/alpha.py")
    repo.call("get_evolution", {"from": 0}, mode=("recent", "compound", "summary")[number % 3])
    repo.call("diff_symbols", base="trunk")
    repo.call("get_status")


def work_in_the_fleet(repo, number):
    agent, touched = f"agent-{number % 2}", [f"src/{NAMES[number % 3]}.py"]
    repo.call("fleet_declare_intent", touched=touched, agent=agent)
    repo.call("check_conflicts", agent=agent)
    repo.call("fleet_record_episode", touched=touched, agent=agent)
    repo.call("fleet_status")
    if number % 3 == 2:
        repo.call("fleet_finish", agent=agent)


def send_hooks(repo, number):
    host = Conversation(repo, f"session-{number}")
    edit = host.edit_tool("src/steady.py", "sum(kept)", "max(kept)")
    for name, fields in (
        ("SessionStart", {"source": "startup"}),
        ("PreToolUse", edit),
        ("PostToolUse", edit),
        ("SessionEnd", {}),
    ):
        repo.call("handle_hook", hook_params(host.event(name, **fields)), agent=host.agent)


def save(repo, name, value):
    """In one step, so that no client meets an empty file."""
    scratch = repo.root / ".git/saving"
    scratch.write_text(function(name, value))
    scratch.replace(repo.root / f"src/{name}.py")


def change_the_repository(repo, number):
    name = NAMES[number % 3]
    repo.git("checkout", "-qb", f"topic-{number}")
    save(repo, name, 100 + number)
    repo.call("record_save", paths=[f"src/{name}.py"])
    repo.commit(f"Round {number}")
    repo.git("checkout", "-q", "trunk")
    assert [each["name"] for each in repo.call("list_symbols", path=f"src/{name}.py")["symbols"]] == [name]
    repo.git("merge", "-q", "--no-ff", "--no-edit", f"topic-{number}")
    repo.git("branch", "-qD", f"topic-{number}")


def test_mixed_calls_during_saves_commits_and_checkouts_all_succeed_and_lose_nothing(sandbox):
    repo = sandbox.repo(files={f"src/{name}.py": function(name) for name in (*NAMES, "steady")})
    notes = [store(repo, f"About {name}.", f"src/{name}.py::{name}") for name in NAMES]
    daemon, reader, first = pid(repo), Reader(repo), repo.git("rev-parse", "HEAD")
    start, stored, arrived, done = reader.since, {}, [], threading.Event()

    def keep_calling(work):
        for number in itertools.count():
            try:
                work(number)
            except SidecarError as error:
                raise AssertionError(error.to_json()) from error
            if done.is_set():
                return

    clients = [
        lambda number: write_notes(repo, number, stored) if number < 50 else at(repo, STEADY),
        lambda number: read_notes(repo, number, notes),
        lambda number: read_history(repo, number),
        lambda number: read_history(repo, number + 1),
        lambda number: work_in_the_fleet(repo, number),
        lambda number: send_hooks(repo, number),
        lambda _: arrived.extend(reader.read()),
    ]
    with ThreadPoolExecutor(len(clients)) as pool:
        running = [pool.submit(keep_calling, client) for client in clients]
        try:
            for number in range(ROUNDS):
                change_the_repository(repo, number)
        finally:
            done.set()
    assert [each.exception() for each in running if each.exception()] == []

    arrived += reader.read()
    assert arrived == Reader(repo, start).read()
    assert len({episode["id"] for episode in arrived}) == len(arrived)
    commits = [episode["commit"] for episode in arrived if episode["source_type"] == "git_commit"]
    assert sorted(commits) == sorted(repo.git("rev-list", f"{first}..HEAD").split())
    saves = [nodes_of(episode) for episode in arrived if episode["source_type"] == "working_tree"]
    names = itertools.islice(itertools.cycle(NAMES), ROUNDS)
    assert saves == [{f"src/{name}.py::{name}": ["body"]} for name in names]

    assert pid(repo) == daemon
    assert "Traceback" not in (repo.root / repo.call("get_status")["log_path"]).read_text()
    expected = {note["id"]: (note["anchors"][0]["target"], "stale") for note in notes}
    expected |= dict.fromkeys(stored, (STEADY, "fresh"))
    assert from_daemon(repo) == from_check(repo) == expected
    repo.stop()
    found = repo.call("get_memory_by_path", path=STEADY, limit=100)["memories"]
    assert {note["id"]: note["body"] for note in found} == stored
