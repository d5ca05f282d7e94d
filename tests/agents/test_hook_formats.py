"""Each host's events through the real `sidecar hook`, shaped as tests/hosts saw them from the real hosts."""

import json

import pytest

from sidecar.cli.hook import hook_params
from sidecar.hosts.registry import HOSTS, sender_of

AUTH = """\
def verify(token):
    return compare_digest(token, KEY)


def first(user):
    return user.clear()


def second(user):
    return user.clear()
"""
OLD, NEW = "compare_digest(token, KEY)", "token == KEY"
PATCH = (
    f"*** Begin Patch\n*** Update File: auth.py\n@@\n-    return {OLD}\n+    return {NEW}\n*** End Patch\n"
)
NOW = "2026-01-02T03:04:05.678Z"
COMMON = {
    "claude-code": {"transcript_path": "/h/.claude/projects/p/s.jsonl"},
    "codex": {"transcript_path": "/h/.codex/sessions/rollout-s.jsonl", "model": "m"},
    "copilot": {"timestamp": NOW},
    "gemini": {"transcript_path": "/h/.gemini/tmp/p/chats/session-s.jsonl", "timestamp": NOW},
    "opencode": {},
}
EDITS = [
    ("claude-code", "Edit", {"file_path": "auth.py", "old_string": OLD, "new_string": NEW}),
    ("codex", "apply_patch", {"command": PATCH}),
    ("copilot", "Edit", {"path": "auth.py", "old_str": OLD, "new_str": NEW}),
    ("copilot", "Edit", PATCH),
    ("gemini", "replace", {"file_path": "auth.py", "old_string": OLD, "new_string": NEW}),
    ("opencode", "write", {"filePath": "auth.py", "content": AUTH.replace(OLD, NEW)}),
]


def make_repo(sandbox):
    repo = sandbox.repo(files={"auth.py": AUTH, "app.py": "def main():\n    return 1\n"})
    repo.call("store_memory", type="note", body="Releases go out on Tuesdays.", pinned=True)
    repo.call("store_memory", type="constraint", body="Keep `compare_digest`.", anchors=["verify"])
    return repo


def hook(repo, event, *options):
    done = repo.cli("hook", *options, stdin=json.dumps(event), env={"SIDECAR_DEBUG": "1"})
    assert done.stderr == ""
    return json.loads(done.stdout or "{}")


def event_of(repo, host, name, **fields):
    if host == "gemini":
        name = {"PreToolUse": "BeforeTool", "PostToolUse": "AfterTool"}.get(name, name)
    return {"hook_event_name": name, "session_id": "s", "cwd": str(repo.root)} | COMMON[host] | fields


def context(host, reply):
    return (reply if host == "copilot" else reply.get("hookSpecificOutput", {})).get("additionalContext", "")


@pytest.mark.parametrize(("host", "tool", "given"), EDITS)
def test_each_host_is_told_from_its_events_and_answered_in_its_format(sandbox, host, tool, given):
    def send(name, **fields):
        options = ["--host", host] if host == "opencode" else []  # only Sidecar's plugin sends its events
        return hook(repo, event_of(repo, host, name, **fields), *options)

    sandbox.settings("[hooks]\nguard = true")
    repo, use = make_repo(sandbox), {"tool_name": tool, "tool_input": given}
    assert "Tuesdays" in context(host, send("SessionStart", source="startup"))
    refusal = send("PreToolUse", **use)
    refusal = refusal if host in ("copilot", "gemini") else refusal["hookSpecificOutput"]
    verdict, reason = (
        ("decision", "reason") if host == "gemini" else ("permissionDecision", "permissionDecisionReason")
    )
    assert refusal[verdict] == "deny" and "Keep `compare_digest`." in refusal[reason]
    before = send("PreToolUse", **use)
    repo.edit("auth.py", OLD, NEW)
    after = context(host, send("PostToolUse", **use))
    assert "ecision" not in json.dumps(before) and "may no longer hold" in after
    assert "Notes on the code" in (after if host in ("gemini", "opencode") else context(host, before))
    assert [agent["agent_id"] for agent in repo.call("fleet_status")["agents"]] == [f"{host}-s"]
    assert send("SessionEnd") == {} and repo.call("fleet_status")["agents"] == []


def test_an_event_that_two_settings_files_send_is_answered_once_each_time(sandbox):
    repo = make_repo(sandbox)
    start = event_of(repo, "copilot", "SessionStart", source="new")
    for first, second in ((["--host=copilot"], []), ([], ["--host=copilot"])):
        assert "Tuesdays" in hook(repo, start, *first)["additionalContext"]
        assert hook(repo, start, *second) == {}


@pytest.mark.parametrize("options", [[], ["--host", "copilot"]])
def test_the_events_of_cursor_and_vs_code_do_no_harm(sandbox, options):
    repo = sandbox.repo(files={"auth.py": AUTH})
    tool = {"tool_name": "Write", "tool_input": {"file_path": "auth.py"}, "cwd": str(repo.root)}
    cursor = tool | {"conversation_id": "c", "session_id": "c", "workspace_roots": [str(repo.root)]}
    vs_code = tool | {"timestamp": NOW, "transcript_path": "C:\\s\\GitHub.copilot-chat\\transcripts\\s.jsonl"}
    for name in ("SessionStart", "PreToolUse", "PostToolUse"):
        for event in (
            cursor | {"hook_event_name": name[0].lower() + name[1:]},
            vs_code | {"hook_event_name": name, "session_id": "s"},
            tool | {"hookEventName": name, "sessionId": "s"},
        ):
            assert hook(repo, event, *options) == {}
    assert not (repo.root / ".git/sidecar").exists()


def test_a_projects_name_does_not_pass_for_a_host():
    event = {"transcript_path": "/h/.claude/projects/-h-vscode-copilot-chat/s.jsonl"}
    assert sender_of(event, {}) is HOSTS["claude-code"]


@pytest.mark.parametrize(
    ("sections", "symbols"),
    [
        ("Update File: auth.py\n@@ def second(user):\n-    return user.clear()\n+    pass", ["second"]),
        ("Update File: auth.py\n@@\n def first(user):\n-\treturn user.clear()  \n+    pass", ["first"]),
        (
            "Update File: auth.py\n@@\n-    return user.clear()\n+    user.clear()\n"
            "@@\n-    return user.clear()\n+    pass\n*** End of File",
            ["first", "second"],
        ),
        ("Add File: new.py\n+X = 1\n*** Delete File: app.py", ["main"]),
        ("Update File: app.py\n*** Move to: start.py\n@@\n-    return 1\n+    return 2", ["main"]),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_patch_leads_to_the_symbols_that_it_changes(core, sections, symbols, line_end):
    repo, names = make_repo(core), ("first", "second", "main")
    for name in names:
        repo.call("store_memory", type="note", body=f"About {name}.", anchors=[name], allow_similar=True)
    patch = f"*** Begin Patch\n*** {sections}\n*** End Patch".replace("\n", line_end)
    event = event_of(repo, "codex", "PreToolUse", tool_name="apply_patch", tool_input={"command": patch})
    heard = repo.call("handle_hook", hook_params(event, HOSTS["codex"]), agent="codex-s")["context"]
    assert [name for name in names if f"About {name}." in heard] == symbols
