"""Playing an agent's host: its MCP connection, through the SDK's client, and its hooks."""

import json
from contextlib import contextmanager
from functools import partial

import jsonschema
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from sidecar.api.errors import SidecarError
from sidecar.cli.hook import hook_params
from tests.support.sandbox import SIDECAR


class Mcp:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client
        self.instructions = client.instructions
        listed = portal.call(client.list_tools).tools
        self.tools = {tool.name: tool.model_dump(by_alias=True, exclude_none=True) for tool in listed}
        self.answered = set()

    def raw(self, tool, arguments):
        return self._portal.call(self._client.call_tool, tool, arguments)

    def call_with(self, meta, tool, **arguments):
        """With what a host puts in `_meta`."""
        return self._portal.call(
            partial(self._client.call_tool, tool, arguments, meta=meta)
        ).structured_content

    def call(self, tool, arguments=None, /, **more):
        """The structured reply. What the daemon accepts and returns must fit the tool's schemas."""
        arguments = {**(arguments or {}), **more}
        result = self.raw(tool, arguments)
        reply = json.loads(result.content[0].text)
        if result.is_error:
            raise SidecarError.from_json(reply["error"])
        assert reply == result.structured_content
        jsonschema.validate(arguments, self.tools[tool]["inputSchema"])
        jsonschema.validate(reply, self.tools[tool]["outputSchema"])
        self.answered.add(tool)
        return reply


@contextmanager
def mcp(repo, *arguments, env=None, cwd=None, mode="auto"):
    server = StdioServerParameters(
        command=SIDECAR, args=["mcp", *arguments], cwd=cwd or repo.root, env=repo.env | (env or {})
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, mode=mode)) as client,
    ):
        yield Mcp(portal, client)


class Conversation:
    """One Claude Code conversation. With a daemon its events go through the real `sidecar hook`."""

    def __init__(self, repo, session, subagent=None, env=None):
        self.repo, self.session, self.subagent, self.env = repo, session, subagent, env
        self.agent = f"claude-code-{session}" + (f"/{subagent}" if subagent else "")

    def event(self, name, **fields):
        common = {"session_id": self.session, "cwd": str(self.repo.root), "hook_event_name": name}
        return common | ({"agent_id": self.subagent} if self.subagent else {}) | fields

    def send(self, name, **fields):
        """What the agent hears, or an empty string."""
        event = self.event(name, **fields)
        if self.repo.sandbox.in_process:
            return self.repo.call("handle_hook", hook_params(event), agent=self.agent)["context"] or ""
        done = self.repo.cli("hook", stdin=json.dumps(event), env={"SIDECAR_DEBUG": "1"} | (self.env or {}))
        assert done.stderr == ""
        if not done.stdout:
            return ""
        context = json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
        assert json.loads(done.stdout) == {
            "hookSpecificOutput": {"hookEventName": name, "additionalContext": context}
        }
        return context

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def edit_tool(self, path, old, new):
        given = {"file_path": str(self.repo.root / path), "old_string": old, "new_string": new}
        return {"tool_name": "Edit", "tool_input": given}

    def use(self, tool, work):
        """What it hears before and after."""
        before = self.send("PreToolUse", **tool)
        work()
        return before, self.send("PostToolUse", **tool)

    def edit(self, path, old, new):
        return self.use(self.edit_tool(path, old, new), lambda: self.repo.edit(path, old, new))
