"""What is peculiar to each host's logs, shaped as tests/hosts saw the real hosts write them."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.agents import Conversation

AUTH = "def verify(token):\n    return compare_digest(token, KEY)\n\n\ndef other():\n    pass\n"
OLD, NEW = "token == KEY", "compare_digest(token, KEY)"
LINES = ["*** Begin Patch", "*** Update File: auth.py", "@@", f"-    return {OLD}", f"+    return {NEW}"]


@pytest.fixture
def repo(core):
    core.settings("[mcp]\nallow_scan_sessions = true")
    return core.repo(files={"auth.py": AUTH})


def append(repo, name, *records):
    path = repo.sandbox.home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def scanned(repo):
    return [(turn["text"], *turn["touched_symbols"]) for turn in repo.call("scan_sessions")["turns"]]


def codex_log(repo, session, *items, **meta):
    first = {"type": "session_meta", "payload": {"id": session, "cwd": str(repo.root)} | meta}
    records = (item if "payload" in item else {"type": "response_item", "payload": item} for item in items)
    numbered = (record | {"ordinal": number} for number, record in enumerate((first, *records)))
    append(repo, f".codex/sessions/rollout-{session}.jsonl", *numbered)


def message(role, text, **more):
    return {"type": "message", "role": role, "content": [{"type": "text", "text": text}]} | more


def test_a_codex_subagent_or_fork_does_not_repeat_its_parents_turns(repo):
    asked, answer = message("user", "Fix it."), message("assistant", "On it.", id="m1")
    codex_log(repo, "parent", asked, answer)
    assert scanned(repo) == [("Fix it.",), ("On it.",)]
    own = message("assistant", "Helped.", id="m2")
    codex_log(repo, "sub", asked, answer, own, forked_from_id="parent", subagent_history_start_ordinal=3)
    codex_log(repo, "fork", answer, message("user", "Try another way."), forked_from_id="parent")
    assert sorted(scanned(repo)) == [("Helped.",), ("Try another way.",)]


@pytest.mark.parametrize(
    "script",
    [
        f'// it\'s short\nawait tools.apply_patch({json.dumps(LINES)}.join("\\n"))',
        "await tools.apply_patch(" + " +\n".join(repr(line + "\n") for line in LINES) + ")",
        pytest.param(f"tools.apply_patch({json.dumps(LINES)}); /" + '\\"' * 300_000, id="unclosed quotes"),
        "const patch = `" + "\n".join(LINES) + "`; await tools.apply_patch(patch)",
    ],
)
def test_a_patch_in_a_codex_script_leads_to_its_symbols(repo, script):
    call = {"type": "custom_tool_call", "name": "exec", "input": script}
    codex_log(repo, "c", message("assistant", "Fixing."), call)
    assert scanned(repo) == [("Fixing.", "auth.py::verify")]


def test_a_patch_that_a_codex_script_computed_is_read_from_its_result(repo):
    changes = {str(repo.root / "auth.py"): {"type": "update", "unified_diff": "\n".join(LINES[2:])}}
    made = {
        "type": "item_completed",
        "item": {"type": "FileChange", "status": "completed", "changes": changes},
    }
    codex_log(repo, "c", message("assistant", "Fixing."), {"type": "event_msg", "payload": made})
    assert scanned(repo) == [("Fixing.", "auth.py::verify")]


def test_copilots_failed_edits_and_prompts_for_subagents_are_left_out(repo):
    def edit(call, new):
        return {
            "toolCallId": call,
            "name": "edit",
            "arguments": {"path": "auth.py", "old_str": "x", "new_str": new},
        }

    events = [
        ("session.start", {"sessionId": "s", "context": {"cwd": str(repo.root)}}),
        ("user.message", {"content": "Fix it.", "transformedContent": "<now/>Fix it."}),
        ("assistant.message", {"content": "Fixing.", "toolRequests": [edit("1", NEW), edit("2", "pass")]}),
        ("tool.execution_complete", {"toolCallId": "2", "success": False}),
        ("user.message", {"content": "Help me.", "source": "agent-s"}),
        ("assistant.message", None),
    ]
    append(
        repo,
        ".copilot/session-state/s/events.jsonl",
        *({"type": kind, "data": data} for kind, data in events),
    )
    assert scanned(repo) == [("Fix it.",), ("Fixing.", "auth.py::verify")]


def test_a_gemini_message_that_is_written_again_comes_once_without_injected_text(repo):
    repo.write({repo.sandbox.home / ".gemini/tmp/p/.project_root": str(repo.root)})
    log, answer = ".gemini/tmp/p/chats/session-s.jsonl", {"id": "3", "type": "gemini", "content": "Fixing."}
    call = {"name": "replace", "args": {"file_path": "auth.py", "old_string": OLD, "new_string": NEW}}
    append(
        repo,
        log,
        {"sessionId": "s"},
        {"id": "1", "type": "user", "content": [{"text": "<session_context>\nx\n</session_context>"}]},
        {"id": "2", "type": "user", "content": [{"text": "<hook_context>x</hook_context>\n\nFix it."}]},
        answer,
        {"$set": {"lastUpdated": "now"}},
        answer | {"toolCalls": [call | {"status": "success"}]},
    )
    assert scanned(repo) == [("Fix it.",), ("Fixing.", "auth.py::verify")]
    append(repo, log, answer)
    assert scanned(repo) == []


def test_opencodes_message_waits_until_it_is_complete_and_a_damaged_database_is_passed_over(repo):
    def put(number, data, text):
        database.execute(
            "REPLACE INTO message VALUES (?, 's', ?, ?, ?)", (number, number, len(text), json.dumps(data))
        )
        database.execute(
            "REPLACE INTO part VALUES (?, ?, ?)", (number, number, json.dumps({"type": "text", "text": text}))
        )

    folder = repo.sandbox.home / ".local/share/opencode"
    repo.write({folder / "opencode-beta.db": "not a database"})
    with closing(sqlite3.connect(folder / "opencode.db", isolation_level=None)) as database:
        database.executescript("""
            CREATE TABLE session (id, parent_id, directory);
            CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
            CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data);
        """)
        database.execute("INSERT INTO session VALUES ('s', NULL, ?)", (str(repo.root),))
        put(1, {"role": "user"}, "Fix it.")
        put(2, {"role": "assistant", "time": {}}, "Fix")
        assert scanned(repo) == [("Fix it.",)]
        put(2, {"role": "assistant", "time": {"completed": 1}}, "Fixed it \ud83d")
        assert scanned(repo) == [("Fixed it ?",)]
        assert scanned(repo) == []


def test_the_briefing_counts_the_turns_that_a_scan_would_return(core, repo):
    def unread():
        while (count := repo.call("get_briefing")["unread_turns"]) is None:  # still being counted
            repo.tick()
        return count

    codex_log(repo, "a", message("user", "One."), message("assistant", "Two.", id="m"))
    codex_log(repo, "fork", message("assistant", "Two.", id="m"), message("user", "Three."))
    codex_log(core.repo("another"), "b", message("user", "Not ours."))
    assert unread() == 3 and "3 unread turns" in Conversation(repo, "a").start()
    repo.call("scan_sessions", max_turns=1)
    assert unread() == 2
    repo.stop()
    assert (unread(), len(scanned(repo)), unread()) == (2, 2, 0)
    codex_log(repo, "c", message("user", "Four."))
    core.settings("")
    assert repo.call("get_briefing")["unread_turns"] is None
    assert "unread" not in Conversation(repo, "b").start()
