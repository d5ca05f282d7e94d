"""A daemon that runs for weeks holds on to nothing that is over."""

import gc

import pytest

from sidecar.repo.snapshot import Snapshot
from sidecar.repo.targets import Resolver
from tests.fleet.team import BODY, FILES, GROSS, Agent, live_work

DAY = 24 * 3600


@pytest.fixture
def repo(core):
    return core.repo(files=FILES)


def value(repo, sql):
    repository = repo.sandbox.core(repo.place).repository
    with repository.lock:
        return repository.database.value(sql)


def snapshots():
    gc.collect()
    return [each for each in gc.get_objects() if isinstance(each, Snapshot)]


def test_old_replies_are_dropped(core, repo):
    Agent(repo, "ada").declare(GROSS)
    repo.tick()
    assert value(repo, "SELECT count(*) FROM requests") == 1
    core.advance(2 * DAY)
    repo.tick()
    assert value(repo, "SELECT count(*) FROM requests") == 0


def test_removed_worktrees_leave_neither_credit_nor_code_behind(repo):
    # What other tests left is kept alive, or its release would hide a leak.
    of_other_tests = snapshots()

    def held():
        return len(snapshots()) - len(of_other_tests)

    for number in range(4):
        agent = Agent(repo.worktree(f"task-{number}"), "ada")
        agent.record(BODY)
        Agent(repo, "bob").check(GROSS)
        agent.finish()
        repo.git("worktree", "remove", "--force", str(agent.repo.root))
        repo.tick()
        Agent(repo, "bob").check(GROSS)
        if number == 0:
            after_one = held()
    # Background work that began in a worktree holds it until that work ends. Only a leak outlasts many calls.
    assert any(repo.call("get_status") and held() <= after_one for _ in range(100)), (held(), after_one)
    latest = "SELECT arg_max(value, seq) AS value FROM fleet_state WHERE name = 'credit' GROUP BY key"
    assert value(repo, f"SELECT count(*) FROM ({latest}) WHERE value != ''") == 0


def test_live_work_still_lapses_after_the_clock_has_stepped_back(core, repo):
    Agent(repo, "ada").declare(GROSS)
    core.advance(-30 * DAY)
    assert live_work(repo)
    core.advance(2 * 3600)
    assert not live_work(repo)


def test_names_that_do_not_exist_yet_cost_no_search_for_near_ones(repo, monkeypatch):
    monkeypatch.delattr(Resolver, "_near_symbols")
    assert Agent(repo, "ada").declare("net_of_tax")["unresolved"] == ["net_of_tax"]
    assert repo.call("fleet_query_episodes", node="net_of_tax", kind="all")["episodes"]


def test_the_index_of_names_drops_versions_that_are_gone(core, repo, monkeypatch):
    monkeypatch.setattr("sidecar.repo.names._SPARE_ENTRIES", 0)
    for number in range(40):
        repo.write({"new.py": f"def wanted():\n    return {number}\n"})
        repo.call("get_memory_by_path", path="wanted")
    assert len(core.core(repo.place).repository.names._entries) < 20


def test_background_work_that_fails_is_not_tried_at_every_tick(core, repo, monkeypatch):
    monkeypatch.setattr("sidecar.repo.repository._RETRY_SECONDS", 3600)
    repository, tries = core.core(repo.place).repository, []

    def fail():
        tries.append(1)
        repository.lock.notify()
        raise OSError

    with repository.lock:
        repository.in_background("job", fail)
        assert repository.lock.wait_until(lambda: tries, 120)
        assert "job" in repository.jobs  # which keeps it from being started again


def test_a_worktree_that_git_cannot_read_stops_no_background_work_in_others(core, repo):
    broken, events = repo.worktree("broken"), []
    for each in (broken, repo):
        each.index()
    core.core(repo.place).repository.events.listeners.append(events.append)
    (repo.root / ".git/worktrees/broken/HEAD").write_text("nonsense\n")
    repo.edit(*BODY)
    for _ in range(3):
        repo.tick()
    assert {"event": "history", "worktree": str(repo.root)} in events
