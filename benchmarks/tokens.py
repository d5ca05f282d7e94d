"""What MCP's tools and replies cost a model: `python -m benchmarks.tokens REPO`. REPO must hold Python code.

A token is taken to be four characters of JSON, written with a space after each comma and colon.
"""

import json
import sys
from typing import Any

from benchmarks.calls import annotate
from benchmarks.support import clone, report, scratch
from sidecar.mcp.tools import tool_list
from tests.support.agents import Mcp, mcp
from tests.support.sandbox import Repo


def tokens(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False)) // 4


def report_tokens(measure: str, value: object, at_most: int) -> None:
    report(measure, f"{tokens(value):,} tokens", f"{at_most:,}", tokens(value) <= at_most)


def stale_note(repo: Repo, path: str) -> tuple[str, str]:
    """Puts a note on the file's largest class, and changes the class. Returns the class and the note."""
    classes = [each for each in repo.call("list_symbols", path=path)["symbols"] if each["kind"] == "class"]
    largest = max(classes, key=lambda each: each["end_line"] - each["line"])
    body = "It is made once, and shared between threads."
    note = repo.call("store_memory", type="decision", body=body, anchors=[largest["symbol"]])["memory"]["id"]
    lines = (repo.root / path).read_bytes().split(b"\n")
    lines[largest["line"] - 1] = lines[largest["line"] - 1].replace(b"(", b"(Locked, ", 1)
    lines.insert(largest["end_line"], b"\n    is_shared = False")
    repo.write({path: b"\n".join(lines).replace(b"(self", b"(self, lock")})
    assert repo.call("get_memory", id=note)["memory"]["freshness"] == "stale"
    return largest["symbol"], note


def other_replies(server: Mcp, symbol: str, path: str, note: str) -> dict[str, Any]:
    calls: dict[str, dict[str, Any]] = {
        "list_indexed_repositories": {},
        "list_symbols": {"path": path},
        "diff_symbols": {"base": "HEAD~20"},
        "get_changes_since": {"since": "2000-01-01"},
        "get_evolution": {"from": "2000-01-01"},
        "get_timeline": {"target": symbol},
        "get_episode": {"id": "uncommitted"},
        "get_cochange": {"target": path},
        "get_memory_by_path": {"path": path},
        "search_memory": {"text": "reason"},
        "get_memory_coverage": {},
        "propose_candidate": {"type": "lesson", "body": "Reason enough.", "anchors": [symbol]},
        "confirm_memory": {"id": note, "reason": "The lock does not change how it is shared."},
        "check_conflicts": {"touched": [path]},
        "fleet_declare_intent": {"touched": [path]},
        "fleet_record_episode": {"touched": [symbol], "intent": "remove"},
        "fleet_status": {},
        "fleet_query_episodes": {},
        "compare_branches": {"theirs": "HEAD~20"},
    }
    replies = {name: server.call(name, arguments) for name, arguments in calls.items()}
    escalation = replies["fleet_record_episode"]["escalation_id"]
    replies["fleet_get_escalation"] = server.call("fleet_get_escalation", escalation_id=escalation)
    return replies | {"fleet_finish": server.call("fleet_finish")}


def main(source: str) -> None:
    with scratch() as sandbox:
        repo = clone(sandbox, source)
        repo.call("get_index_progress", wait_seconds=1200)
        path, _ = annotate(repo)
        symbol, note = stale_note(repo, path)
        repo.call("fleet_record_episode", agent="other")
        with mcp(repo) as server:
            report_tokens(
                f"`get_memory`, a stale note on `{symbol}`", server.call("get_memory", id=note), 1000
            )
            report(
                "The same with `full`", f"{tokens(server.call('get_memory', id=note, full=True)):,} tokens"
            )
            replies = other_replies(server, symbol, path, note)
    name = max(replies, key=lambda name: tokens(replies[name]))
    report_tokens(f"The longest reply of {len(replies)} other tools: `{name}`", replies[name], 2500)
    core = [
        {key: tool[key] for key in ("name", "description", "inputSchema")} for tool in tool_list(["core"])
    ]
    report_tokens(f"`--tools core`: names, descriptions and inputs of {len(core)} tools", core, 3000)
    size = len(json.dumps(tool_list(), separators=(",", ":")))
    report(
        f"The list of all {len(tool_list())} tools, as sent", f"{size / 1000:.0f} KB", "92 KB", size <= 92_000
    )


if __name__ == "__main__":
    main(sys.argv[1])
