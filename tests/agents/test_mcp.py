"""`sidecar mcp` as a real process."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from mcp import MCPError

from tests.support.agents import mcp
from tests.support.sandbox import SIDECAR

FILES = {"auth.py": "def verify(token):\n    return token == 'ok'\n"}
GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}


def error_of(server, tool, **arguments):
    result = server.raw(tool, arguments)
    assert result.is_error
    return json.loads(result.content[0].text)["error"]


def refusal_of(server, tool):
    with pytest.raises(MCPError) as caught:
        server.raw(tool, {})
    assert caught.value.code == -32602
    return caught.value.message


def send(process, method, params, **identity):
    process.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | identity) + "\n")
    process.stdin.flush()


def reply_to(process, method, params):
    send(process, method, params, id=1)
    return json.loads(process.stdout.readline())


def ask(process, method, params):
    return reply_to(process, method, params)["result"]


def started(repo, **variables):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([SIDECAR, "mcp"], cwd=repo.root, env=repo.env | variables, **pipes)


def envelope(version="2026-07-28"):
    fields = {"protocolVersion": version, "clientCapabilities": {}, "clientInfo": {"name": "Some Host"}}
    return {"_meta": {f"io.modelcontextprotocol/{name}": value for name, value in fields.items()}}


def test_a_client_may_fall_back_from_discovery_to_the_handshake_and_the_other_way(sandbox):
    with started(sandbox.repo(files=FILES)) as server:
        assert ask(server, "server/discover", envelope())["supportedVersions"] == ["2026-07-28"]
        assert ask(server, "initialize", GREETING)["protocolVersion"] == "2025-06-18"
        assert "resultType" not in ask(server, "tools/list", {})
        assert ask(server, "tools/list", envelope())["resultType"] == "complete"
        assert (
            ask(server, "initialize", GREETING | {"protocolVersion": "1"})["protocolVersion"] == "2025-11-25"
        )
        error = reply_to(server, "tools/list", envelope("2099-01-01"))["error"]
        assert (error["code"], error["data"]["supported"]) == (-32022, ["2026-07-28"])
        status = ask(server, "tools/call", envelope() | {"name": "fleet_status"})["structuredContent"]
        assert status["agent_id"].startswith("some")


def test_a_bad_message_gets_an_error_and_the_server_goes_on(sandbox):
    with started(sandbox.repo(files=FILES)) as server:
        for line, code in (("{", -32700), ("3", -32600), ('{"id": 1, "method": 2}', -32600)):
            print(line, end="\r\n\n", file=server.stdin, flush=True)
            assert json.loads(server.stdout.readline())["error"]["code"] == code
        assert reply_to(server, "resources/list", {})["error"]["code"] == -32601
        assert reply_to(server, "tools/call", {"name": 3})["error"]["code"] == -32602
        assert ask(server, "tools/call", {"name": "get_memory", "arguments": {"id": "\ud800"}})["isError"]
        assert ask(server, "ping", {}) == {}


def test_a_waiting_call_holds_up_no_other_and_is_not_answered_once_cancelled(sandbox):
    repo = sandbox.repo(files=FILES)
    repo.edit("auth.py", "verify(token)", "verify(token, key)")
    repo.call("fleet_record_episode", agent="first")
    escalation = repo.call("fleet_record_episode", agent="second", touched=["verify"])["escalation_id"]
    wait = {"name": "fleet_get_escalation", "arguments": {"escalation_id": escalation, "wait_seconds": 60}}
    with started(repo, SIDECAR_AGENT="second") as server:
        send(server, "tools/call", wait, id="cancelled")
        send(server, "tools/call", wait, id="kept")
        send(server, "notifications/cancelled", {"requestId": "cancelled"})
        assert reply_to(server, "tools/call", {"name": "fleet_status"})["id"] == 1
        repo.call("fleet_finish", agent="first")
        assert json.loads(server.stdout.readline())["id"] == "kept"
        assert reply_to(server, "tools/call", {"name": "fleet_status"})["id"] == 1


def test_the_server_starts_without_the_libraries_that_take_long_to_import():
    script = "import sys, sidecar.mcp.server; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"mcp", "pydantic", "duckdb", "tree_sitter", "pygls"} & set(loaded.stdout.split())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_errors_carry_the_code_category_and_hint(sandbox, mode):
    with mcp(sandbox.repo(files=FILES), mode=mode) as server:
        error = error_of(server, "get_changes_since", days=7)
        assert (error["code"], error["category"]) == ("INVALID_PARAMS", "fixable")
        assert 'since: "7d ago"' in error["hint"]
        assert "auth.py::verify" in json.dumps(error_of(server, "get_timeline", target="verfy"))
        assert "compound" in error_of(server, "get_evolution", **{"from": "7d", "mode": "hot"})["hint"]
        assert "get_timeline" in refusal_of(server, "get_timelin")
        assert "Unknown tool" in refusal_of(server, "record_save")
        assert error_of(server, "fleet_resolve_escalation")["code"] == "NEEDS_HUMAN"
        assert "fleet_resolve_escalation" not in server.tools


def test_tool_sets_pick_the_tools_and_their_instructions(sandbox):
    repo = sandbox.repo(files=FILES)
    with mcp(repo, "--tools", "history") as server:
        assert {"get_timeline", "list_indexed_repositories"} <= set(server.tools)
        assert not {"check_conflicts", "scan_sessions"} & set(server.tools)
        assert "get_changes_since" in server.instructions
        assert "fleet" not in server.instructions
        assert "--tools fleet" in refusal_of(server, "check_conflicts")
    with mcp(repo, "--tools", "core,history") as server:
        assert {"get_memory", "get_episode"} <= set(server.tools) and "get_briefing" not in server.tools
    assert "history,memory,fleet" in repo.cli("mcp", "--tools", "notes", status=2).stderr


def test_a_long_reply_is_cut_to_a_page_that_says_how_to_go_on(sandbox):
    repo = sandbox.repo(files={"many.py": "".join(f"def function_{n}(): pass\n" for n in range(900))})
    with mcp(repo) as server:
        first = server.raw("list_symbols", {"path": "many.py"})
        assert len(first.content[0].text) <= 10_000
        assert first.structured_content["next_cursor"] in first.content[1].text
        names, cursor = [], {}
        while cursor.get("cursor", True):
            reply = server.call("list_symbols", cursor, path="many.py")
            names += [symbol["name"] for symbol in reply["symbols"]]
            cursor = {"cursor": reply["next_cursor"]}
        assert names == [f"function_{n}" for n in range(900)]
        assert len(server.call("list_symbols", path="many.py", limit=1000)["symbols"]) == 900


def test_a_server_started_elsewhere_is_told_its_repository(sandbox):
    repo = sandbox.repo(files=FILES)
    with mcp(repo, "--repo", str(repo.root), cwd=sandbox.home) as server:
        assert server.call("list_symbols", path="auth.py")["total"] == 1
        repo.stop()
        assert server.call("list_symbols", path="auth.py")["total"] == 1


def test_ten_servers_share_one_daemon_and_exit_when_their_input_ends(sandbox):
    repo = sandbox.repo(files=FILES)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        servers = [
            stack.enter_context(subprocess.Popen([SIDECAR, "mcp"], cwd=repo.root, env=repo.env, **pipes))
            for _ in range(10)
        ]
        for server in servers:
            ask(server, "initialize", GREETING)
            server.stdin.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        repo.edit("auth.py", "'ok'", "'fine'")
        call = {"name": "get_changes_since", "arguments": {"since": "1d"}}
        seen = [ask(server, "tools/call", call)["structuredContent"]["episodes"] for server in servers]
        assert len({episodes[-1]["id"] for episodes in seen}) == 1
        daemon = repo.call("get_status")["daemon_pid"]
        assert repo.cli("stop", "--json").stdout.count(str(daemon)) == 1
    assert [server.returncode for server in servers] == [0] * 10


def test_a_server_exits_when_its_host_dies_though_its_input_stays_open(sandbox):
    repo = sandbox.repo(files=FILES)
    host = f"import subprocess; subprocess.run([{SIDECAR!r}, 'mcp'])"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", host], cwd=repo.root, env=repo.env, **pipes) as process:
        ask(process, "initialize", GREETING)
        os.kill(process.pid, 9)
        assert process.stdout.read() == ""  # returns once the server, the last writer, has gone
