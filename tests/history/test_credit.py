"""Who wrote a change, through all that git and formatters do to it."""

import time

import pytest

from sidecar.history.credit.agents import commit_writer
from tests.history.helpers import function
from tests.support.agents import Conversation
from tests.test_released import RELEASED, opened

FILES = {"a.py": function("total") + function("mean"), "b.py": function("other")}
AGENT, PERSON = "claude-code-one", "Tester"
CLAUDE = "\n\nCo-Authored-By: Claude <noreply@anthropic.com>"
LONG = "def long(x):\n" + "".join(f"    x = step_{n}(x, {n})\n" for n in range(12)) + "    return x\n"


@pytest.fixture
def repo(core):
    repo = core.repo(files=FILES)
    repo.index()
    return repo


def agent_edits(repo, name="total", old=1, new=2, path="a.py", session="one"):
    Conversation(repo, session).edit(path, function(name, old), function(name, new))


def person_saves(repo, path, old, new):
    repo.edit(path, old, new)
    repo.call("record_save", paths=[path])


def writers(repo, target="total"):
    return [each["written_by"]["name"] for each in repo.call("get_timeline", target=target)["events"]]


def node_writers(repo, episode="HEAD"):
    return {
        each["name"]: each["written_by"]["name"] for each in repo.call("get_episode", id=episode)["nodes"]
    }


def reformat(repo):
    repo.edit("a.py", "(items, limit)", "(\n    items,\n    limit,\n)")


def test_credit_outlasts_a_reformat_a_commit_an_amend_a_rebase_and_a_squash(repo):
    note = repo.call("store_memory", type="note", body="Cheap.", anchors=["total"])["memory"]["id"]

    def check():
        event = repo.call("get_timeline", target="total")["events"][0]
        [anchor] = repo.call("get_memory", id=note)["memory"]["anchors"]
        assert (event["written_by"]["name"], event["written_by"]["host"]) == (AGENT, "claude-code")
        assert anchor["written_by"] == event["written_by"] and anchor["changed_by"] == event["actor"]
        assert node_writers(repo, event["episode_id"])["total"] == AGENT
        return event["actor"]["name"]

    repo.git("checkout", "-qb", "topic")
    agent_edits(repo)
    assert check() == AGENT
    reformat(repo)
    assert check() == "unknown"
    repo.commit("Double", {"b.py": function("other", 5)})
    assert check() == PERSON
    assert node_writers(repo) == {"total": AGENT, "mean": PERSON, "other": PERSON}
    repo.git("commit", "--amend", "-qm", "Double the total")
    check()
    repo.git("checkout", "-q", "trunk")
    repo.commit("Elsewhere", {"c.py": "C = 1\n"})
    repo.git("rebase", "-q", "trunk", "topic")
    check()
    repo.commit("More", {"d.py": "D = 1\n"})
    repo.git("checkout", "-q", "trunk")
    repo.git("merge", "-q", "--squash", "topic")
    repo.commit("Squashed")
    check()
    repo.call("reindex")
    repo.call("purge", before="now")
    repo.stop()
    repo.index()
    check()
    assert writers(repo) == [AGENT, PERSON]


@pytest.mark.parametrize("is_seen", [True, False])
def test_a_change_of_meaning_ends_it(repo, is_seen):
    agent_edits(repo)
    (person_saves if is_seen else type(repo).edit)(repo, "a.py", "* 2", "* 3")
    assert writers(repo)[0] == (PERSON if is_seen else "unknown")
    repo.commit()
    assert writers(repo) == [PERSON, PERSON]


def test_a_later_reformat_is_its_authors_but_the_note_still_names_the_agent(repo):
    repo.call("store_memory", type="note", body="Cheap.", anchors=["total"])
    agent_edits(repo)
    repo.commit()
    reformat(repo)
    repo.commit("Reformat")
    assert writers(repo) == [PERSON, AGENT, PERSON]
    [note] = repo.call("get_memory_by_path", path="total")["memories"]
    assert note["anchors"][0]["written_by"]["name"] == AGENT


def test_bringing_old_code_back_is_credited_to_whoever_does(repo):
    agent_edits(repo)
    repo.commit()
    repo.edit("a.py", "* 2", "* 3")
    repo.commit()
    repo.git("revert", "--no-edit", "HEAD")
    repo.sandbox.advance(60)
    agent_edits(repo, old=2, new=3, session="two")
    repo.commit(date=f"@{int(time.time()) + 120}")
    expected = ["claude-code-two", PERSON, PERSON, AGENT, PERSON]
    assert writers(repo) == expected
    repo.git("rebase", "-q", "--force-rebase", "HEAD~4", GIT_COMMITTER_DATE=f"@{int(time.time()) + 180}")
    assert writers(repo) == expected


@pytest.mark.parametrize("is_followed", [False, True])
def test_what_git_writes_during_an_agents_command_is_not_the_agents(repo, is_followed):
    def run(command, *arguments):
        given = {"command": command, "run_in_background": is_followed}
        Conversation(repo, "one").use(
            {"tool_name": "Bash", "tool_input": given}, lambda: repo.git(*arguments)
        )

    repo.edit("a.py", function("total"), function("total", 2))
    run("git stash", "stash")
    run("git stash pop && git diff a.py", "stash", "pop")
    repo.commit()
    assert writers(repo)[0] == PERSON


def test_the_same_code_elsewhere_is_not_the_agents(repo):
    Conversation(repo, "one").edit("a.py", "def mean", "A = True\n\n\ndef mean")
    repo.edit("a.py", "A = True\n", "A = True\nB = True\n")
    repo.commit(files={"c.py": "A = True\n"})
    nodes = repo.call("get_episode", id="HEAD")["nodes"]
    assert [each["symbol"] for each in nodes if each["written_by"]["kind"] == "agent"] == ["a.py::A"]


def test_a_rebase_over_another_edit_to_the_same_function(core):
    repo = core.repo(files={"a.py": LONG})
    repo.git("checkout", "-qb", "topic")
    Conversation(repo, "one").edit("a.py", "step_1(", "first(")
    repo.commit()
    repo.git("checkout", "-q", "trunk")
    repo.commit(files={"a.py": LONG.replace("step_10(", "tenth(")})
    repo.git("rebase", "-q", "trunk", "topic")
    assert writers(repo, "long") == [AGENT, PERSON, PERSON]


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize(("path", "name"), [("a.py", "fresher"), ("c.py", "fresh")])
def test_new_code_keeps_it_when_it_is_renamed_or_moved_before_the_commit(repo, is_recorded, path, name):
    Conversation(repo, "one").edit("a.py", "def mean", function("fresh", 7) + "def mean")
    repo.write({"a.py": FILES["a.py"]})
    repo.write({path: (FILES["a.py"] if path == "a.py" else "") + function(name, 7)})
    if is_recorded:
        assert writers(repo, name) == [AGENT]
    repo.commit()
    assert writers(repo, name) == [AGENT]
    assert len(repo.call("get_evolution", {"from": "1d"}, written_by="agent")["episodes"]) == 1


def test_renames_removals_and_comments_are_credited_too(repo):
    agent = Conversation(repo, "one")
    agent.edit("a.py", "def total", "def tally")
    agent.edit("a.py", function("mean"), "")
    agent.edit("b.py", "    kept", "    # Light ones only.\n    kept")
    repo.commit(date="2020-01-01T00:00:00Z")
    assert node_writers(repo) == {"tally": AGENT, "mean": AGENT, "other": AGENT}
    assert writers(repo, "b.py")[::-1][0] == PERSON and AGENT in writers(repo, ".")


def test_a_note_on_a_class_names_whoever_changed_its_member(core):
    repo = core.repo(files={"a.py": "class A:\n    def f(self):\n        return 1\n\n\nB = 1\n"})
    repo.call("store_memory", type="note", body="Small.", anchors=["A"])
    Conversation(repo, "one").edit("a.py", "return 1", "return 2")
    Conversation(repo, "two").edit("a.py", "B = 1", "B = 2")
    for _ in range(2):
        [note] = repo.call("get_memory_by_path", path="A")["memories"]
        assert note["anchors"][0]["written_by"]["name"] == AGENT
        repo.commit()


def test_an_agent_without_hooks_claims_its_edits_and_the_first_claim_stands(repo):
    repo.edit("a.py", function("total"), function("total", 2))
    for agent in ("gemini-7", "rival"):
        repo.call("fleet_record_episode", agent=agent, touched=["total"])
    repo.commit()
    event = repo.call("get_timeline", target="total")["events"][0]
    assert event["written_by"] == {"kind": "agent", "name": "gemini-7", "host": "gemini"}


def test_a_claim_does_not_replace_the_credit_that_hooks_gave(repo):
    agent_edits(repo)
    reformat(repo)
    repo.call("fleet_record_episode", agent=AGENT)
    assert "source_ref" in repo.call("get_timeline", target="total")["events"][0]["written_by"]


@pytest.mark.parametrize("padding", ["", "\n\n" + "A long account. " * 400])
def test_a_trailer_counts_where_the_edit_was_not_seen(repo, padding):
    repo.call("store_memory", type="note", body="Cheap.", anchors=["other"], scope="shared")
    person_saves(repo, "a.py", function("total"), function("total", 2))
    agent_edits(repo, "mean")
    repo.edit("b.py", "* 1", "* 4")
    repo.commit("Tune" + padding + CLAUDE)
    nodes = node_writers(repo)
    assert (nodes["total"], nodes["mean"], nodes["other"]) == (PERSON, AGENT, "Claude")
    [note] = repo.clone("clone").call("get_memory_by_path", path="other")["memories"]
    assert note["anchors"][0]["written_by"] == {"kind": "agent", "name": "Claude", "host": "claude-code"}


@pytest.mark.parametrize(
    ("author", "message", "host"),
    [
        ("Ada", "Co-authored-by: Claude Opus 4.5 (1M context) <noreply@anthropic.com>\r\n", "claude-code"),
        ("Ada", "Co-authored-by: Bo <bo@a.org>\n    CO-AUTHORED-BY: Codex <noreply@openai.com>", "codex"),
        ("Ada", "Co-authored-by: Copilot <175728472+Copilot@users.noreply.github.com>", "copilot"),
        ("Ada", "Co-authored-by: gemini-code-assist[bot] <1+gemini-code-assist[bot]@a.org>", "gemini"),
        ("Ada", "Co-Authored-By: opencode <noreply@opencode.ai>", "opencode"),
        ("copilot-swe-agent[bot]", "Co-authored-by: Ada <ada@a.org>", "copilot"),
        ("Claude", "Co-authored-by: Claude Dupont <claude@example.fr>", None),
        (
            "Ada",
            "Co-authored-by: Bo <bo@anthropic.com>\nCo-authored-by: dependabot[bot] <a@github.com>",
            None,
        ),
        ("Ada", "Do not add Co-authored-by: Claude <noreply@anthropic.com>", None),
    ],
)
def test_agents_are_known_by_how_they_sign(author, message, host):
    writer = commit_writer(author, message)
    assert (writer.kind, writer.host) == ("agent" if host else "person", host)


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ("agent", {"total", "other", "C"}),
        ("claude-code", {"total", "other", "C"}),
        ("CLAUDE-code-one", {"total", "other"}),
        ("claude-code-one/sub", {"other"}),
        ("person", {"mean"}),
        ("Tester", {"mean"}),
        ("codex", set()),
        ("' OR true --", set()),
    ],
)
def test_lists_are_narrowed_to_a_writer(core, wanted, expected):
    repo = core.repo()
    repo.commit("Start", FILES, date="2020-01-01T00:00:00Z")
    repo.commit("Add" + CLAUDE, {"c.py": "C = 1\n"})
    agent_edits(repo)
    repo.edit("a.py", function("mean"), function("mean", 2))
    repo.commit()
    Conversation(repo, "one", "sub").edit("b.py", "* 1", "* 9")
    for name, window in (("get_changes_since", {"since": "1d"}), ("get_evolution", {"from": "1d"})):
        reply = repo.call(name, window, written_by=wanted)
        nodes = [node for episode in reply["episodes"] for node in episode["nodes"]]
        assert {each["name"] for each in nodes if each["kind"] != "file"} == expected
        assert all(each["nodes"] for each in reply["episodes"])
        assert reply["totals"]["episode_count"] == len(reply["episodes"])
    hot = repo.call("get_evolution", {"from": "1d"}, written_by=wanted, mode="compound", target="a.py")
    assert {each["symbol"][6:] for each in hot["hot_symbols"]} == expected & {"total", "mean"}


def test_an_editor_that_saves_often_leaves_one_credit(repo):
    for value in range(1, 6):
        person_saves(repo, "b.py", f"* {value}", f"* {value + 1}")
    assert repo.sandbox.core(repo.place).repository.database.value("SELECT count(*) FROM credits") == 1


def test_what_the_last_release_recorded_is_credited(sandbox):
    repo = opened(sandbox, RELEASED / "0.1.0")
    repo.commit("Commit what was saved" + CLAUDE)
    assert node_writers(repo) == {"RATE": PERSON, "gross": "one"}


def test_a_rebased_commit_is_the_last_change_whatever_its_date(core):
    repo = core.repo(files={"a.py": LONG})
    repo.call("store_memory", type="note", body="It ends with `step_11`.", anchors=["long"])
    repo.git("checkout", "-qb", "side")
    Conversation(repo, "one").edit("a.py", "step_11", "other")
    repo.commit("Agent", date="2030-01-01T00:00:00Z")
    repo.git("checkout", "-q", "trunk")
    repo.edit("a.py", "x, 0", "x, -1")
    repo.commit("Person", date="2030-01-02T00:00:00Z")
    repo.git("rebase", "-q", "trunk", "side")
    repo.index()
    [note] = repo.call("get_memory_by_path", path="long")["memories"]
    assert note["anchors"][0]["written_by"]["name"] == AGENT
