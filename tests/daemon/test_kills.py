"""`kill -9` at random moments. `make soak` runs many more rounds."""

import os
import random
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sidecar.daemon.client import Client
from sidecar.store.migrations import SCHEMA_VERSION
from tests.daemon.helpers import FILES, kill_daemon
from tests.history.helpers import Reader, function

ROUNDS = int(os.environ.get("SOAK_ROUNDS", 4))
WRITERS = 16


def all_pages(repo, operation, field, **params):
    items, cursor = [], None
    while True:
        reply = repo.call(operation, limit=1000, cursor=cursor, **params)
        items += reply[field]
        if (cursor := reply["next_cursor"]) is None:
            return items


def test_under_sixteen_writers_nothing_acknowledged_is_lost_or_doubled(sandbox):
    repo = sandbox.repo(files={f"m{n}.py": "START = 0\n" for n in range(WRITERS)})
    reader = Reader(repo)
    done, acknowledged = threading.Event(), threading.Semaphore(0)

    def write(number):
        person, agent = (Client([str(repo.root)], repo.env, agent=name) for name in (None, f"agent-{number}"))
        notes, episodes, symbols = [], [], []
        try:
            while not done.is_set():
                name = f"V_{number}_{len(symbols)}"
                with (repo.root / f"m{number}.py").open("a") as file:
                    file.write(f"{name} = {len(symbols)}\n")
                symbols.append(f"m{number}.py::{name}")
                episodes.append(agent.call("fleet_record_episode", {"touched": symbols[-1:]})["episode_id"])
                note = {"type": "note", "body": f"About {name}.", "anchors": symbols[-1:]}
                notes.append(person.call("store_memory", note)["memory"]["id"])
                acknowledged.release()
        finally:
            done.set()
            acknowledged.release(WRITERS * 10)
            person.close()
            agent.close()
        return notes, episodes, symbols

    chance, seen, kills = random.Random(16), [], 0
    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(write, number) for number in range(WRITERS)]
        try:
            for _ in range(ROUNDS):
                seen += reader.read()
                while acknowledged.acquire(blocking=False):
                    pass
                for _ in range(chance.randint(1, WRITERS)):
                    done.is_set() or acknowledged.acquire()
                kills += kill_daemon(repo)
        finally:
            done.set()
    notes, episodes, symbols = (
        Counter(item for part in parts for item in part)
        for parts in zip(*(w.result() for w in writers), strict=True)
    )
    assert kills and notes
    assert Counter(memory["id"] for memory in all_pages(repo, "search_memory", "memories")) == notes
    assert (
        Counter(episode["id"] for episode in all_pages(repo, "fleet_query_episodes", "episodes")) == episodes
    )
    changes = [
        node
        for episode in seen + reader.read()
        for node in repo.call("get_episode", id=episode["id"])["nodes"]
    ]
    assert Counter(node["symbol"] for node in changes if "added" in node["changes"]) == symbols


def test_indexing_resumes(sandbox):
    repo = sandbox.repo()
    commits = 300 * (ROUNDS + 1) if ROUNDS < 10 else 6000
    stream = []
    for number in range(commits):
        text = function("alpha", number)
        stream.append(
            f"commit refs/heads/trunk\ncommitter T <t@example.com> {10**9 + number} +0000\ndata 4\nStep\n"
            f"M 100644 inline a.py\ndata {len(text)}\n{text}\n"
        )
    subprocess.run(
        ["git", "fast-import", "--quiet"],
        input="".join(stream),
        text=True,
        cwd=repo.root,
        env=repo.env,
        check=True,
    )
    repo.git("reset", "-q", "--hard")
    chance, indexed = random.Random(3), 0
    for _ in range(ROUNDS):
        progress = repo.call("get_index_progress", wait_seconds=chance.random() * 0.7)
        assert progress["indexed"] >= indexed
        indexed = (repo.call("reindex") if progress["complete"] else progress)["indexed"]
        assert kill_daemon(repo)
    repo.index()
    totals = repo.call("get_evolution", {"from": 0}, target="alpha")["totals"]
    assert totals == {
        "episode_count": commits,
        "nodes_added": 1,
        "nodes_removed": 0,
        "nodes_modified": commits - 1,
    }
    assert repo.call("get_timeline", target="alpha")["total"] == commits


MIGRATE_AND_DIE = """
import os, sys, pathlib
from sidecar.store import database
from sidecar.store import opening
left, write = int(sys.argv[2]), database.Database.write
def write_then_die(self, *arguments):
    global left
    rows = write(self, *arguments)
    left -= 1
    if left == 0:
        os.kill(os.getpid(), 9)
    return rows
database.Database.write = write_then_die
opening.open_database(pathlib.Path(sys.argv[1]))
"""


@pytest.mark.parametrize("writes", range(2, 2 * SCHEMA_VERSION + 2, 1 if ROUNDS > 10 else 3))
def test_a_migration_resumes(core, writes):
    repo = core.repo(files=FILES)
    Path(repo.place.store).mkdir()
    assert (
        subprocess.run([sys.executable, "-c", MIGRATE_AND_DIE, repo.place.store, str(writes)]).returncode
        == -9
    )
    status = repo.call("get_status")
    assert (status["schema_version"], status["problems"]) == (SCHEMA_VERSION, [])
    assert repo.call("get_timeline", target="alpha")["total"] == 1
