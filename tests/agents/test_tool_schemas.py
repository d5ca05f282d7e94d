"""What hosts and models need of every tool."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from sidecar.api.registry import PUBLISHED
from sidecar.api.schemas import input_schema
from sidecar.mcp.tools import TOOL_SETS, describe, instructions, offered, tool_list

TOOLS = {name: describe(operation) for name, operation in offered().items()}
CLOSED_SETS = {"type", "status", "scope", "freshness", "mode", "bucket", "kind", "decision", "edge_type"}


def properties(schema):
    """At every depth."""
    for name, member in schema.get("properties", {}).items():
        yield name, member
        yield from properties(member)
    for member in [*schema.get("anyOf", []), *filter(None, [schema.get("items")])]:
        yield from properties(member)


def is_enum(schema):
    return "enum" in schema or any(map(is_enum, schema.get("anyOf") or filter(None, [schema.get("items")])))


@pytest.mark.parametrize("name", TOOLS)
def test_a_tool_has_schemas_that_hosts_accept(name):
    for schema in (TOOLS[name]["inputSchema"], TOOLS[name]["outputSchema"]):
        jsonschema.Draft202012Validator.check_schema(schema)
        assert schema["type"] == "object"
        assert not {"anyOf", "oneOf", "allOf", "not", "enum"} & set(schema)
        assert "$ref" not in json.dumps(schema)
    assert TOOLS[name]["inputSchema"]["additionalProperties"] is False


@pytest.mark.parametrize("name", PUBLISHED)
def test_every_parameter_is_described_and_every_closed_set_is_an_enum(name):
    schema = input_schema(PUBLISHED[name])
    assert [key for key, member in properties(schema) if not member.get("description")] == []
    open_sets = [
        key for key, member in schema["properties"].items() if key in CLOSED_SETS and not is_enum(member)
    ]
    assert open_sets == []


@pytest.mark.parametrize("name", TOOLS)
def test_a_description_says_when_to_use_the_tool(name):
    assert re.search(r"\b(use|before|after|when|once|catch up|start)\b", TOOLS[name]["description"], re.I)


def test_annotations_tell_reads_from_writes():
    for name, tool in TOOLS.items():
        is_read = bool(re.match(r"(fleet_)?(get|list|search|diff|check|compare|query|status)", name))
        assert tool["annotations"]["readOnlyHint"] is is_read, name
        assert not (is_read and tool["annotations"]["destructiveHint"])


def read_by_a_model(tools):
    return json.dumps([{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in tools])


def test_the_tool_list_stays_small():
    assert len(json.dumps(tool_list())) < 92_000
    assert len(read_by_a_model(tool_list())) < 32_000
    assert len(tool_list(["core"])) <= 12
    assert len(read_by_a_model(tool_list(["core"]))) <= 4 * 3000


def tools_named(text):
    return {name for name in TOOLS if re.search(rf"(?<![\w.]){name}(?![\w(])", text)}


@pytest.mark.parametrize("sets", [TOOL_SETS, ["core"], ["history"], ["memory"], ["fleet"]])
def test_instructions_name_only_offered_tools_and_their_first_line_stands_alone(sets):
    text = instructions(sets)
    first = text.split("\n")[0]
    assert len(text) < 2048  # Claude Code cuts them there
    assert len(first) <= 150 and len(tools_named(first)) == 2
    assert tools_named(text) <= set(offered(sets))
    assert "hook" not in (text + json.dumps(tool_list(sets))).lower()


def test_core_has_every_tool_that_hooks_and_the_skill_ask_for():
    root = Path(__file__).parents[2]
    skill = (root / "editor-config/agents/SKILL.md").read_text().split("## Without hooks")[0]
    said = [(root / "sidecar" / name).read_text() for name in ("hooks/wording.py", "fleet/wording.py")]
    assert tools_named("\n".join([skill, *said])) == set(offered(["core"]))


@pytest.mark.parametrize("name", TOOLS)
def test_an_output_schema_admits_an_error_but_not_an_empty_reply(name):
    validator = jsonschema.Draft202012Validator(TOOLS[name]["outputSchema"])
    assert validator.is_valid({"error": {"code": "NOT_FOUND", "message": "Gone.", "hint": "Look."}})
    assert not validator.is_valid({})


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("get_relevant_memory", {"targets": ["a.py"], "intent_id": "i"}),
        ("edit_memory", {"id": "n"}),
        ("edit_memory", {"id": "n", "move_to": "other", "scope": "shared"}),
        ("edit_memory", {"id": "n", "title": "long " * 20}),
        ("close_memory", {"id": "n", "status": "archived", "reason": "Short."}),
        ("fleet_submit_verdict", {"escalation_id": "e", "verdict": {"kind": "pick", "plan": "Both."}}),
        ("check_conflicts", {"intent": {"polish": {}}}),
    ],
)
def test_a_schema_refuses_the_combinations_that_the_daemon_refuses(core, name, arguments):
    assert not jsonschema.Draft202012Validator(TOOLS[name]["inputSchema"]).is_valid(arguments)
    repo, other = core.repo(files={"a.py": ""}), core.repo("other")
    real = {
        "id": repo.call("store_memory", type="note", body="A note.")["memory"]["id"],
        "move_to": str(other.root),
    }
    repo.refused("INVALID_PARAMS", name, {key: real.get(key, value) for key, value in arguments.items()})
