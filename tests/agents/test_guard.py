"""`hooks.guard`: an edit that would break a constraint or collide at class C is refused once."""

import pytest

from sidecar.cli.hook import hook_params
from tests.support.agents import Conversation

AUTH = """\
MAX_TRIES = 3


def verify(token):
    log(token)
    return compare_digest(token, KEY)


def retry(job):
    return job.run(MAX_TRIES)
"""
WEAKEN = ("auth.py", "compare_digest(token, KEY)", "token == KEY")
HARMLESS = ("auth.py", "log(token)", "log(len(token))")


@pytest.fixture
def repo(core):
    core.settings("[hooks]\nguard = true")
    return core.repo(files={"auth.py": AUTH})


def note(repo, body="Keep `compare_digest`.", anchor="verify", type="constraint"):
    return repo.call("store_memory", type=type, body=body, anchors=[anchor])["memory"]["id"]


def refusal(repo, edit, session="a"):
    host = Conversation(repo, session)
    event = hook_params(host.event("PreToolUse", **host.edit_tool(*edit)))
    return repo.call("handle_hook", event, agent=host.agent)["refusal"]


def test_the_same_edit_is_refused_once_for_each_agent_even_across_a_restart(repo):
    constraint = note(repo)
    assert refusal(repo, HARMLESS) is None
    reason = refusal(repo, WEAKEN)
    assert constraint in reason and "Keep `compare_digest`." in reason and "gone" in reason
    assert repo.call("get_memory", id=constraint)["memory"]["freshness"] == "fresh"
    repo.stop()
    assert refusal(repo, WEAKEN) is None
    assert refusal(repo, (*WEAKEN[:2], "KEY == token")) and refusal(repo, WEAKEN, session="b")


def test_a_constant_that_a_constraint_names_is_guarded_too(repo):
    constraint = note(repo, "The vendor bans us after `MAX_TRIES`.", "retry")
    assert constraint in refusal(repo, ("auth.py", "= 3", "= 30"))


def test_removing_a_constraints_code_is_refused_and_renaming_it_is_not(repo):
    constraint = note(repo)
    assert refusal(repo, ("auth.py", "def verify", "def check")) is None
    assert constraint in refusal(
        repo, ("auth.py", AUTH[AUTH.index("def verify") : AUTH.index("def retry")], "")
    )


def test_only_a_constraint_that_is_not_yet_suspect_counts(repo):
    note(repo, "We chose `compare_digest` for its speed.", type="decision")
    assert refusal(repo, WEAKEN) is None
    note(repo)
    repo.edit(*WEAKEN)
    assert refusal(repo, HARMLESS) is None


def test_class_c_is_refused_and_class_b_is_not(repo):
    Conversation(repo, "first").edit(*HARMLESS)
    signature = ("auth.py", "verify(token)", "verify(token, key)")
    assert refusal(repo, WEAKEN) is None
    assert "class C" in (reason := refusal(repo, signature)) and "claude-code-first" in reason
    assert refusal(repo, signature) is None


def test_a_refused_agent_is_not_credited_with_the_next_write(repo):
    note(repo)
    assert refusal(repo, WEAKEN)
    repo.edit(*HARMLESS)
    assert repo.call("get_changes_since", since="1h")["episodes"][-1]["actor"]["kind"] == "unknown"


def test_it_is_off_until_the_user_and_not_the_repository_turns_it_on(core, repo):
    core.settings("")
    note(repo)
    assert refusal(repo, WEAKEN) is None
    repo.commit("Guard", {".sidecar/config.toml": "[hooks]\nguard = true"})
    assert refusal(repo, WEAKEN) is None
