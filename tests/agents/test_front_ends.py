"""One scenario through LSP, MCP and the command line, and a real reply from every tool."""

import json
from contextlib import contextmanager

import pytest

from sidecar.api.errors import SidecarError
from sidecar.api.registry import PUBLISHED
from tests.support.agents import mcp
from tests.support.lsp import Editor, LspError

FILES = {
    "auth.py": "def verify(token):\n    return compare(token)\n",
    "app.py": "from auth import verify\n\n\ndef login(token):\n    return verify(token)\n",
}


@contextmanager
def over_lsp(repo):
    def call(name, **params):
        try:
            return editor.request(PUBLISHED[name].lsp_method, params)
        except LspError as error:
            return {"error": error.data}

    with Editor(repo.root, repo.env) as editor:
        yield call


@contextmanager
def over_mcp(repo):
    def call(name, **params):
        try:
            return server.call(name, params)
        except SidecarError as error:
            return {"error": error.to_json()}

    with mcp(repo) as server:
        yield call


@contextmanager
def over_cli(repo):
    yield lambda name, **params: json.loads(
        repo.cli("call", name, json.dumps(params), status=int("days" in params)).stdout
    )


@pytest.mark.parametrize(
    ("front_end", "author"), [(over_lsp, "person"), (over_mcp, "agent"), (over_cli, "person")]
)
def test_a_note_goes_stale_and_work_collides_alike_through_each_front_end(sandbox, front_end, author):
    repo = sandbox.repo(files=FILES)
    with front_end(repo) as call:
        since = call("get_changes_since", since="1d ago")["until"]
        draft = call("propose_candidate", type="constraint", body="Keep `compare`.", anchors=["verify"])[
            "memory"
        ]
        assert (draft["status"], draft["author"]["kind"]) == ("draft", author)
        repo.call("review_memory", id=draft["id"], decision="approve")
        repo.edit("auth.py", "verify(token)", "verify(token, key)")
        repo.call("fleet_record_episode", agent="rival")
        notes = call("get_memory_by_path", path="auth.py")
        assert [note["freshness"] for note in notes["memories"]] == ["stale"]
        assert notes == repo.call("get_memory_by_path", path="auth.py")
        [episode] = call("get_changes_since", since=since)["episodes"]
        assert [(node["symbol"], node["changes"]) for node in episode["nodes"]] == [
            ("auth.py::verify", ["signature"])
        ]
        assert call("check_conflicts", touched=["verify"])["conflict_class"] == "C"
        refusal = repo.refused("INVALID_PARAMS", "get_changes_since", days=7)
        assert call("get_changes_since", days=7) == {"error": refusal.to_json()}


def test_every_tool_gives_a_reply_that_fits_its_output_schema(sandbox):
    """`server.call` validates each."""
    sandbox.settings("[mcp]\nallow_scan_sessions = true")
    repo = sandbox.repo(files=FILES)
    for word in ("token", "ticket"):
        repo.commit(word, {name: text.replace("token", f"a_{word}") for name, text in FILES.items()})
    repo.worktree("side").commit("Remove", {"auth.py": "\n"})
    said = {"type": "user", "sessionId": "s", "cwd": str(repo.root), "message": {"content": "Why?"}}
    repo.write({sandbox.home / ".claude/projects/p/s.jsonl": json.dumps(said) + "\n"})
    pinned = repo.call("store_memory", type="risk", body="Slow.", anchors=["verify"], pinned=True)["memory"][
        "id"
    ]
    repo.edit("auth.py", "verify(a_ticket)", "verify(a_ticket, key)")
    with mcp(repo) as server:
        history_tools(server.call)
        memory_tools(server.call, pinned)
        fleet_tools(server.call)
        server.call("check_docs")
        server.call("get_impact")
        server.call("get_explaining_commits", target=".")
        assert server.answered == set(server.tools)


def history_tools(call):
    assert call("list_indexed_repositories")["repositories"]
    assert call("list_symbols", path=".")["symbols"]
    assert call("diff_symbols", base="HEAD~1", diffs=True)["nodes"]
    assert call("get_episode", id=call("get_changes_since", since="1d")["episodes"][-1]["id"])["nodes"]
    for mode, field in (("recent", "episodes"), ("compound", "hot_symbols"), ("summary", "buckets")):
        assert call("get_evolution", {"from": "1d", "mode": mode})[field]
    assert call("get_timeline", target="verify", diffs=True)["events"]
    assert call("get_cochange", target="auth.py")["partners"]


def memory_tools(call, pinned):
    [turn] = call("scan_sessions")["turns"]
    assert call("get_turn", source_ref=turn["source_ref"])["turn"] == turn
    source = {"type": "session_log", "ref": turn["source_ref"]}
    anchors = ["app.py", {"target": "verify", "quote": "return compare(a_ticket)"}]
    task = call("propose_candidate", type="task", body="Cache it.", anchors=anchors, source=source)["memory"][
        "id"
    ]
    call("edit_memory", id=task, title="Cache")
    edge = call("link_memories", source=task, target=pinned, edge_type="related")["edge"]
    call("confirm_memory", id=pinned, reason="The new parameter does not make it any faster.")
    details = call("get_memory", id=pinned)
    assert details["edges"] and details["diffs"] and details["trajectory"]
    call("unlink_memories", edge_id=edge["id"])
    assert call("get_memory_by_path", path="auth.py", status="all")["total"] == 2
    assert call("get_relevant_memory", targets=["verify"], task="speed")["memories"]
    assert call("search_memory", text="slow")["memories"]
    assert call("get_memory_coverage")["by_freshness"]["stale"] == 1
    assert call("get_briefing")["pinned"]
    call("close_memory", id=task, status="cancelled", reason="It turned out to be fast enough.")


def fleet_tools(call):
    intent = {"refactor": {"pattern": "change_signature"}}
    assert call("fleet_declare_intent", touched=["verify"], intent=intent, assignment="Add a key.")["impact"]
    assert call("fleet_record_episode")["other_branches"]
    assert call("check_conflicts", agent_id="rival", touched=["verify"])["conflicts"]
    escalation = {
        "escalation_id": call("fleet_record_episode", agent_id="rival", touched=["verify"])["escalation_id"]
    }
    assert call("fleet_get_escalation", escalation)["your_directive"] == "wait"
    assert call("fleet_status")["escalations"]
    verdict = {"kind": "pick", "winner": "rival", "reason": "Theirs is smaller."}
    assert call("fleet_submit_verdict", escalation, verdict=verdict)["status"] == "resolved"
    assert call("fleet_finish")["released"]
    assert call("fleet_query_episodes", kind="all")["episodes"]
    assert call("compare_branches", theirs="side")["conflicts"]
    assert "side" in call("get_branch_conflicts")["merge_order"]
