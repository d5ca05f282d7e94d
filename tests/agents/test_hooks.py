"""What an agent hears from its hooks, and what they record."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.agents import Conversation, mcp

AUTH = """\
import hmac


class Session:
    timeout = 30

    def verify(self, token):
        log(token)
        return hmac.compare_digest(token, KEY)


def logout(user):
    return user.clear()
"""
FILES = {"auth.py": AUTH, "app.py": "def main():\n    return 1\n"}
SIGNATURE = ("auth.py", "verify(self, token)", "verify(self, token, key)")
BODY = ("auth.py", "log(token)", "log(len(token))")


@pytest.fixture
def repo(core):
    return core.repo(files=FILES)


def note(repo, body, *anchors, type="constraint", **more):
    return repo.call("store_memory", type=type, body=body, anchors=list(anchors), **more)["memory"]["id"]


def live_work(repo):
    agents = repo.call("fleet_status")["agents"]
    return {agent["agent_id"]: [touch["symbol"] for touch in agent["live_work"]] for agent in agents}


def savers(repo):
    episodes = repo.call("get_changes_since", since="1h")["episodes"]
    return [(e["actor"]["name"], e["touched_files"]) for e in episodes if e["source_type"] == "working_tree"]


def shell(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command}


def test_a_start_tells_each_change_once_and_the_pins_every_time(repo):
    assert "Start" in Conversation(repo, "a").start()
    assert Conversation(repo, "b").start() == ""
    note(repo, "Never log a key.", pinned=True)
    repo.commit("Return two", {"app.py": "def main():\n    return 2\n"}, date="2020-01-01T00:00:00Z")
    repo.stop()
    heard = Conversation(repo, "c").start()
    assert "Return two (app.py::main)" in heard and "Never log a key." in heard and "Start" not in heard
    heard = Conversation(repo, "d").start()
    assert "Return two" not in heard and "Never log a key." in heard


def test_a_resumed_conversation_is_briefed_in_short_and_a_compacted_one_in_full(repo):
    note(repo, "Rotate the key.", type="task")
    host = Conversation(repo, "a")
    assert "Rotate the key." in host.start()
    host.edit(*BODY)
    assert host.start("resume") == ""
    assert "Rotate the key." in host.start("compact")


def test_a_long_absence_gives_the_newest_changes_and_the_count(repo):
    Conversation(repo, "a").start()
    for number in range(60):
        repo.git("commit", "-q", "--allow-empty", "-m", f"Step {number}.")
    heard = Conversation(repo, "b").start()
    assert "60 changes" in heard and "Step 59." in heard and "Step 1." not in heard


def test_notes_on_what_will_change_come_once_in_each_conversation(repo):
    note(repo, "Compare in constant time.", "verify", rationale="Timing leaks the key.")
    note(repo, "Sessions are shared between threads.", "Session")
    note(repo, "Logging out is idempotent.", "logout")
    repo.call("propose_candidate", agent="x", type="note", body="A mere draft.", anchors=["verify"])
    first = Conversation(repo, "a")
    assert first.edit("auth.py", "import hmac", "import hmac, os") == ("", "")
    heard = first.send("PreToolUse", **first.edit_tool(*BODY))
    assert "constant time" in heard and "Timing leaks" in heard and "between threads" in heard
    assert "idempotent" not in heard and "draft" not in heard
    repo.stop()
    assert first.send("PreToolUse", **first.edit_tool(*BODY)) == ""
    for other in (Conversation(repo, "b"), Conversation(repo, "a", subagent="s")):
        assert "constant time" in other.send("PreToolUse", **other.edit_tool(*BODY))
    first.start("compact")
    assert "constant time" in first.send("PreToolUse", **first.edit_tool(*BODY))


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("Write", {"content": AUTH.replace("user.clear", "user.drop").replace("\n", "\r\n")}),
        (
            "MultiEdit",
            {"edits": [{"old_string": "clear", "new_string": "x"}, {"old_string": "x()", "new_string": "y"}]},
        ),
        ("Edit", {"old_string": "user", "new_string": "person", "replace_all": True}),
        ("Edit", {"old_string": "user.clear()", "new_string": 'user.clear("""'}),
        ("Edit", {"old_string": "def logout(user):\n    return user.clear()\n", "new_string": ""}),
    ],
)
def test_each_editing_tool_leads_to_the_symbols_that_it_changes(repo, name, given):
    note(repo, "Compare in constant time.", "verify")
    note(repo, "Logging out is idempotent.", "logout")
    heard = Conversation(repo, "a").send(
        "PreToolUse", tool_name=name, tool_input=given | {"file_path": "auth.py"}
    )
    assert "idempotent" in heard and "constant time" not in heard


def test_notes_that_do_not_fit_the_hosts_limit_come_with_later_edits(repo):
    ids = [note(repo, f"Rule {n}: " + f"🔑{n} " * 900, "verify", allow_similar=True) for n in range(20)]
    host = Conversation(repo, "a")
    heard = [host.send("PreToolUse", **host.edit_tool(*BODY)) for _ in range(6)]
    assert all(len(text.encode("utf-16-le")) <= 20_000 for text in heard)
    assert [sum(text.count(id) for text in heard) for id in ids] == [1] * 20


def test_an_edit_is_credited_and_recorded_and_only_a_note_that_it_made_stale_is_reported(repo):
    earlier = note(repo, "It calls `log`.", "verify")
    evidence = note(repo, "Keep `compare_digest`.", "verify")
    repo.edit(*BODY)
    host = Conversation(repo, "a")
    assert host.edit("app.py", "1", "2") == ("", "")
    _, heard = host.edit("auth.py", "hmac.compare_digest(token, KEY)", "token == KEY")
    assert evidence in heard and "class A" in heard and earlier not in heard
    assert host.edit("auth.py", "token == KEY", "KEY == token") == ("", "")
    assert savers(repo) == [("unknown", ["auth.py"]), (host.agent, ["app.py", "auth.py"])]
    assert sorted(live_work(repo)[host.agent]) == ["app.py::main", "auth.py::Session.verify"]


def test_a_collision_is_heard_before_and_after_and_the_directive_until_the_rival_ends(repo):
    first, second = Conversation(repo, "a"), Conversation(repo, "b")
    assert first.edit(*SIGNATURE) == ("", "")
    before, after = second.edit(*BODY)
    assert first.agent in before and "Session.verify" in before
    [escalation] = repo.call("fleet_status")["escalations"]
    assert "class C" in after and escalation["escalation_id"] in after
    for old, new in ("12", "23"):
        before, after = first.edit("app.py", old, new)
        assert "`wait`" in before and after == ""
    assert first.send("SessionEnd") == ""
    assert list(live_work(repo)) == [second.agent]
    assert second.edit("auth.py", "len(token)", "token[:2]") == ("", "")


USE = (
    "app.py",
    "def main():\n    return 1",
    "from auth import logout\n\n\ndef main():\n    return logout(1)",
)
RENAME = ("auth.py", "def logout", "def sign_out")


@pytest.mark.parametrize(("early", "late"), [(RENAME, USE), (USE, RENAME)])
@pytest.mark.parametrize("next_tool", ["edit", "shell"])
def test_both_agents_hear_once_what_will_break_at_the_merge(repo, early, late, next_tool):
    first, second = Conversation(repo.worktree("one"), "a"), Conversation(repo.worktree("other"), "b")

    def go_on(host, old, new):
        if next_tool == "edit":
            return "".join(host.edit("auth.py", old, new))
        return host.send("PreToolUse", **shell(f"echo {new}")) + host.send(
            "PostToolUse", **shell(f"echo {new}")
        )

    assert first.edit(*early) == ("", "")
    heard = second.edit(*late)[1]
    assert heard.startswith("Sidecar: This will break at the merge with one.") and "class A" not in heard
    heard = go_on(first, "30", "31")
    assert heard.startswith("Sidecar: This will break at the merge with other.")
    assert heard.count("auth.py::logout") == 1 and "app.py::main" in heard and second.agent in heard
    assert go_on(first, "31", "32") == ""
    assert "logout" not in go_on(second, "KEY", "SECRET")


def test_the_first_agent_hears_of_a_collision_on_its_own_branch(repo):
    first, second = Conversation(repo, "a"), Conversation(repo, "b")
    first.edit(*RENAME)
    second.edit(*USE)
    first.send("PreToolUse", **shell("ls"))
    assert f"now collides with that of {second.agent}" in first.send("PostToolUse", **shell("ls"))


def test_an_edit_that_was_undone_threatens_nothing(repo):
    one = repo.worktree("one")
    first, second = Conversation(one, "a"), Conversation(repo.worktree("other"), "b")
    first.edit(*RENAME)
    one.git("checkout", ".")
    second.edit(*USE)
    assert first.edit("auth.py", "30", "31") == ("", "")


def test_a_change_of_signature_is_seen_coming(repo):
    Conversation(repo, "a").edit(*BODY)
    host = Conversation(repo, "b")
    assert "then proceed" in host.send("PreToolUse", **host.edit_tool("auth.py", "KEY", "key"))
    assert "needs a decision" in host.send("PreToolUse", **host.edit_tool(*SIGNATURE))
    assert repo.call("fleet_status")["escalations"] == []


def test_two_agents_about_to_write_one_file_are_each_credited_with_their_own_edit(repo):
    first, second = Conversation(repo, "a"), Conversation(repo, "b")
    other = ("auth.py", "user.clear", "user.drop")
    first.send("PreToolUse", **first.edit_tool(*BODY))
    second.send("PreToolUse", **second.edit_tool(*other))
    for host, edit in ((first, BODY), (second, other)):
        repo.edit(*edit)
        assert host.send("PostToolUse", **host.edit_tool(*edit)) == ""
    assert live_work(repo) == {first.agent: ["auth.py::Session.verify"], second.agent: ["auth.py::logout"]}


def test_a_subagent_collides_with_its_sibling_but_not_its_parent(repo):
    parent, one, two = (Conversation(repo, "a", subagent) for subagent in (None, "one", "two"))
    parent.edit(*BODY)
    assert one.edit(*SIGNATURE) == ("", "")
    assert one.agent in two.edit("auth.py", "KEY", "key")[1]
    one.send("SubagentStop")
    assert set(live_work(repo)) == {parent.agent, two.agent}
    parent.send("SessionEnd")
    assert live_work(repo) == {}


def test_another_worktrees_change_is_mentioned_once(repo):
    repo.worktree("feature").edit(*SIGNATURE)
    host = Conversation(repo, "a")
    assert "feature" in host.edit(*BODY)[0]
    host.edit("auth.py", "KEY", "SECRET")
    assert host.edit("auth.py", "SECRET", "KEY") == ("", "")


@pytest.mark.parametrize(
    "command", ["sed -i s/1/2/ ./app.py", "python - <<E\nopen('app.py', 'w')\nE", "fix a?p*.py"]
)
def test_a_shell_command_is_credited_only_with_files_that_it_names_and_that_changed_meanwhile(repo, command):
    host = Conversation(repo, "a")
    repo.edit(*BODY)
    host.use(shell("cat auth.py"), lambda: None)
    host.use(shell(command), lambda: (repo.edit("app.py", "1", "2"), repo.edit(*SIGNATURE)))
    assert live_work(repo) == {host.agent: ["app.py::main"]}
    assert savers(repo)[-1] == (host.agent, ["app.py"])


def test_powershell_is_a_shell(repo):
    host = Conversation(repo, "a")
    tool = shell(r"Set-Content .\app.py $text") | {"tool_name": "PowerShell"}
    host.use(tool, lambda: repo.edit("app.py", "1", "2"))
    assert savers(repo) == [(host.agent, ["app.py"])]


def in_background(command, **more):
    return shell(command) | {"tool_input": {"command": command} | more}


@pytest.mark.parametrize(
    "tool",
    [
        in_background("fix auth.py", run_in_background=True),
        in_background("nohup fix auth.py >log 2>&1 &"),
        in_background("python3 app.py auth.py & echo $!"),
        in_background("fix auth.py") | {"tool_response": {"backgroundTaskId": "b1"}},
    ],
)
def test_a_background_command_is_credited_with_what_it_writes_later(repo, tool):
    doubted = note(repo, "Keep `compare_digest`.", "verify")
    host = Conversation(repo, "a")
    host.use(tool, lambda: None)
    repo.edit("auth.py", "hmac.compare_digest(token, KEY)", "token == KEY")
    repo.edit("app.py", "1", "2")
    assert sorted(savers(repo)) == [(host.agent, ["auth.py"]), ("unknown", ["app.py"])]
    assert doubted in host.use(shell("ls"), lambda: None)[1]
    assert live_work(repo) == {host.agent: ["auth.py::Session.verify"]}


@pytest.mark.parametrize(
    "command", ["cd . && .venv/bin/python3.12 -u auth.py", "pytest -x -q ./auth.py", "tail -f auth.py"]
)
def test_an_edit_to_a_file_that_a_background_command_only_runs_is_not_the_agents(repo, command):
    Conversation(repo, "a").use(in_background(command, run_in_background=True), lambda: None)
    repo.edit(*BODY)
    assert savers(repo) == [("unknown", ["auth.py"])]


@pytest.mark.parametrize("end", ["reported", "conversation", "time"])
def test_a_background_command_is_credited_with_nothing_after_its_end(repo, end):
    host = Conversation(repo, "a")
    host.use(in_background("fix auth.py", run_in_background=True) | {"tool_use_id": "t1"}, lambda: None)
    if end == "reported":
        notice = "<task-notification>\n<tool-use-id>t1</tool-use-id>\n<status>completed</status>"
        host.send("UserPromptSubmit", prompt=notice)
    elif end == "conversation":
        host.send("SessionEnd")
    else:
        repo.sandbox.advance(601)
    repo.edit(*BODY)
    assert savers(repo) == [("unknown", ["auth.py"])]


def test_a_subagent_is_briefed_without_using_up_the_news(repo):
    note(repo, "Never log a key.", pinned=True)
    heard = Conversation(repo, "a", subagent="s").send("SubagentStart")
    assert "Never log a key." in heard and "Start" not in heard
    assert "Start" in Conversation(repo, "b").start()


def test_a_subagents_mcp_call_is_its_own_and_for_its_worktree(sandbox):
    repo = sandbox.repo(files=FILES)
    linked = repo.worktree("linked")
    linked.write({"extra.py": "def only_there():\n    pass\n"})
    parent, child = Conversation(repo, "a"), Conversation(linked, "a", subagent="s")
    with mcp(repo) as server:
        parent.start()
        parent.edit(*BODY)
        for number, tool in enumerate(("fleet_declare_intent", "fleet_finish")):
            child.send("PreToolUse", tool_name=f"mcp__sidecar__{tool}", tool_use_id=f"t{number}")
        first, second = ({"claudecode/toolUseId": call} for call in ("t0", "t1"))
        assert server.call_with(first, "fleet_declare_intent", touched=["only_there"])["branch"] == "linked"
        finished = server.call_with(second, "fleet_finish")
        assert (finished["agent_id"], finished["released"]) == (child.agent, ["extra.py::only_there"])
        assert server.call_with({"claudecode/toolUseId": "t2"}, "fleet_status")["agent_id"] == parent.agent
    assert list(live_work(repo)) == [parent.agent]


def test_a_codex_call_is_its_threads_on_any_connection(sandbox):
    repo = sandbox.repo(files=FILES)
    for thread, agent in (("c", "codex-c"), ("c", "codex-c"), ("t", "codex-c/t")):
        with mcp(repo, env={"CLAUDE_CODE_SESSION_ID": "outer"}) as server:
            meta = {"sessionId": "c", "threadId": thread}
            reply = server.call_with(meta, "fleet_declare_intent", touched=["verify"], intent={"remove": {}})
        assert (reply["agent_id"], reply["conflict_class"]) == (agent, "A")


def test_hooks_and_the_mcp_connection_are_one_agent_across_restarts_and_clear(sandbox):
    repo = sandbox.repo(files=FILES)
    first, second = Conversation(repo, "a"), Conversation(repo, "b")
    with mcp(repo) as server:
        first.start()
        first.edit(*SIGNATURE)
        repo.stop()
        reply = server.call("check_conflicts", touched=["verify"])
        assert (reply["agent_id"], reply["conflict_class"]) == (first.agent, "A")
        first.send("SessionEnd", reason="clear")
        second.start("clear")
        assert server.call("fleet_declare_intent", touched=["main"])["agent_id"] == second.agent
        assert second.edit("app.py", "main()", "main(x)") == ("", "")
        assert list(live_work(repo)) == [second.agent]


def test_the_host_process_is_found_behind_a_shell_also_without_proc():
    no_proc = "identity.open = lambda *_: open('/no/proc')"
    for prelude in ("pass", no_proc):
        code = f"from sidecar.hosts import identity; {prelude}; print(identity.host_process())"
        found = subprocess.check_output(
            ["sh", "-c", '"$@"; exit 0', "sh", sys.executable, "-c", code], text=True
        )
        assert found.startswith(f"{os.getpid()}-")


def test_a_server_knows_its_conversation_before_any_hook_has_run(sandbox):
    repo = sandbox.repo(files=FILES)
    with mcp(repo, env={"CLAUDE_CODE_SESSION_ID": "a"}) as server:
        assert server.call("fleet_status")["agent_id"] == Conversation(repo, "a").agent


def test_a_hook_never_fails_and_says_nothing_of_its_own_trouble(sandbox):
    repo = sandbox.repo(files=FILES)
    host = Conversation(repo, "a")
    events = [
        [],
        {},
        host.event("Notification"),
        host.event("PreToolUse", tool_name="Edit", tool_input={"file_path": 3}),
        host.event("PreToolUse", tool_name="Read", tool_input={"file_path": "auth.py"}),
        host.event("PostToolUse", **host.edit_tool("../elsewhere.py", "a", "b")),
        host.event("SessionStart", cwd=str(sandbox.home)),
    ]
    for text in ["", "{", *map(json.dumps, events)]:
        done = repo.cli("hook", stdin=text)
        assert (done.stdout, done.stderr) == ("", "")
    assert repo.cli("hook", "--unknown").stdout == ""
    assert not list(sandbox.folder.rglob("daemon.json"))
    sandbox.settings("[broken")
    done = repo.cli("hook", stdin=json.dumps(host.event("SessionStart")))
    assert (done.stdout, done.stderr) == ("", "")


def test_a_hook_gives_up_on_a_stuck_daemon(sandbox):
    repo = sandbox.repo(files=FILES)
    daemon = repo.call("get_status")["daemon_pid"]
    impatient = "from sidecar.cli import hook; hook._PATIENCE_SECONDS = 0.2; hook.run_hook()"
    event = json.dumps(Conversation(repo, "a").event("SessionStart")).encode()
    os.kill(daemon, signal.SIGSTOP)
    try:
        done = subprocess.run(
            [sys.executable, "-c", impatient], input=event, env=repo.env, capture_output=True
        )
    finally:
        os.kill(daemon, signal.SIGCONT)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
