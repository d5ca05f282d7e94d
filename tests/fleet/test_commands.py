"""The commands, and simultaneous agents, through a real daemon."""

import json
import os
import pty
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.fleet.team import BODY, FILES, GROSS, SIGNATURE, apart, together
from tests.fleet.test_classes import CALL_GROSS
from tests.support.sandbox import SIDECAR


@pytest.fixture
def repo(sandbox):
    return sandbox.repo(files=FILES)


def collide(repo):
    ann, bob = together(repo, "ann", "bob")
    ann.record(SIGNATURE, assignment="Rates \x1b[2Jby country")
    return ann, bob, bob.record(BODY)["escalation_id"]


@pytest.mark.parametrize("placed", [together, apart])
def test_of_eight_simultaneous_agents_exactly_one_gets_a(repo, placed):
    agents = placed(repo, *(f"agent-{number}" for number in range(8)))
    for agent in agents:
        agent.repo.edit(*SIGNATURE)
    start = Barrier(len(agents))

    def record(agent):
        start.wait()
        return agent.record(touched=["gross"])

    with ThreadPoolExecutor(len(agents)) as pool:
        replies = list(pool.map(record, agents))
    assert sorted(reply["conflict_class"] for reply in replies) == ["A", *"C" * 7]
    [escalation] = repo.call("fleet_status")["escalations"]
    assert {reply.get("escalation_id") for reply in replies} == {None, escalation["escalation_id"]}
    assert len(escalation["parties"]) == 8


def test_long_polls_end_with_the_decision_and_survive_a_killed_daemon(repo):
    ann, bob, escalation = collide(repo)

    def poll_until(directive):
        while bob.escalation(escalation, wait_seconds=3000)["your_directive"] != directive:
            pass

    with ThreadPoolExecutor() as pool:
        polling = pool.submit(poll_until, "proceed")
        os.kill(json.loads(repo.cli("status", "--json").stdout)["daemon_pid"], signal.SIGKILL)
        bob.pick(escalation, "ann")
        assert not polling.done()
        ann.finish()
        polling.result(timeout=120)


def test_fleet_shows_live_work_and_resolve_decides(repo):
    assert "Nobody has live work" in repo.cli("fleet").stdout
    ann, bob, escalation = collide(repo)
    shown = repo.cli("fleet").stdout
    assert f"signature  {GROSS}" in shown
    assert f"sidecar fleet resolve {escalation}" in shown
    assert "\x1b" not in shown
    assert "+def gross(net, rate):" in repo.cli("fleet", "resolve", status=1).stdout
    assert "ann, bob" in repo.cli("fleet", "resolve", escalation, "--winner", "cat", status=1).stderr
    reply = json.loads(
        repo.cli("fleet", "resolve", escalation, "Rounding first.", "--winner", "bob", "--json").stdout
    )
    assert reply["resolution"] == "Rounding first."
    assert (ann.directive(escalation), bob.directive(escalation)) == ("defer", "proceed")


def test_resolve_asks_at_a_terminal(repo):
    _, bob, escalation = collide(repo)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"2\nRounding first.\n")
    subprocess.run([SIDECAR, "fleet", "resolve"], cwd=repo.root, env=repo.env, stdin=terminal, check=True)
    os.close(keyboard)
    os.close(terminal)
    reply = bob.escalation(escalation)
    assert (reply["your_directive"], reply["resolution"]) == ("proceed", "Rounding first.")


def test_watch_prints_again_when_work_changes(repo):
    command = [SIDECAR, "fleet", "--watch"]
    with subprocess.Popen(command, cwd=repo.root, env=repo.env, stdout=subprocess.PIPE, text=True) as watch:
        try:
            assert "Nobody" in watch.stdout.readline()
            together(repo, "ann")[0].declare("gross")
            assert watch.stdout.readline().startswith("ann on trunk")
        finally:
            watch.terminate()


def test_conflicts_all_prints_the_pairs_and_an_order(repo):
    assert "No branch has recent work" in repo.cli("conflicts", "--all").stdout
    repo.worktree("rates").edit(*SIGNATURE)
    assert "do not collide" in repo.cli("conflicts", "--all").stdout
    refunds = repo.worktree("refunds")
    for edit in CALL_GROSS:
        refunds.edit(*edit)
    lines = repo.cli("conflicts", "--all", status=1).stdout.splitlines()
    assert lines[:2] == ["Merging rates with refunds will break:", f"C {GROSS} by reference"]
    assert [line.split()[1] for line in lines[-2:]] == ["refunds", "rates"]
    assert json.loads(repo.cli("conflicts", "--all", "rates", "trunk", "--json").stdout)["pairs"] == []
    assert "need --all" in repo.cli("conflicts", "rates", "refunds", status=2).stderr
    assert "no revision 'nowhere'" in repo.cli("conflicts", "--all", "--base", "nowhere", status=2).stderr
    printed = refunds.cli("conflicts").stdout
    assert printed.startswith("This will break at the merge with rates:")
    assert "Nothing collides" not in printed


def test_conflicts_exits_1_on_class_c(repo):
    rates = repo.worktree("rates")
    rates.edit(*SIGNATURE)
    rates.commit()
    assert "Nothing collides with rates" in repo.cli("conflicts", "rates").stdout
    for edit in CALL_GROSS:
        repo.edit(*edit)
    assert f"C {GROSS} by reference" in repo.cli("conflicts", "rates", status=1).stdout
    assert "Branch rates changed the signature" in repo.cli("conflicts").stdout
    together(repo, "ann")[0].declare("refund", intent="remove")
    assert json.loads(repo.cli("conflicts", "--json", status=1).stdout)["conflicts"][0]["agent_id"] == "ann"
    assert "no revision 'nowhere'" in repo.cli("conflicts", "nowhere", status=2).stderr


def test_conflicts_with_a_branch_gives_no_all_clear_over_its_uncommitted_work(repo):
    repo.worktree("rates").edit(*SIGNATURE)
    repo.edit(*BODY)
    assert "its uncommitted changes do" in repo.cli("conflicts", "rates").stdout
