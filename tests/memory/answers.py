"""The ways to ask where notes are and how they stand, which must all give one answer."""

from typing import get_args

from sidecar.api.memory_choices import Freshness
from sidecar.daemon.client import Client
from sidecar.daemon.standalone import Standalone


def _answers(notes):
    return {note["id"]: (note["anchors"][0]["current"], note["freshness"]) for note in notes}


def from_daemon(repo):
    """Each active note's place and freshness, by id."""
    return _answers(repo.call("search_memory", limit=100)["memories"])


def from_check(repo):
    """The same, from the call that `sidecar check --all` makes. It reads nothing that a daemon stored."""
    params = {"all": True, "fail_on": get_args(Freshness)}
    with Standalone(Client([str(repo.root)], repo.env), repo.env) as core:
        report = core.call("check_memories", params)
    assert report["problems"] == []
    return _answers(failure["memory"] for failure in report["failures"])


def agreed(repo, note):
    """The note's place and freshness, which neither a restart nor the state of the index may change."""
    answers = {"as it runs": from_daemon(repo), "check": from_check(repo)}
    repo.index()
    answers["indexed"] = from_daemon(repo)
    repo.stop()
    answers["restarted"] = from_daemon(repo)
    said = {asked: answer.get(note["id"]) for asked, answer in answers.items()}
    assert len(set(said.values())) == 1, f"the answers differ: {said}"
    return said["check"]


def past_ids(repo, symbol):
    """Every id in the symbol's timeline."""
    repo.index()
    timeline = repo.call("get_timeline", target=symbol)
    assert timeline["complete"]
    return {event[side] for event in timeline["events"] for side in ("symbol", "previous") if side in event}
