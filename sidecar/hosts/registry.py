"""The hosts that run Sidecar's hooks, and telling which of them has sent an event."""

from __future__ import annotations

from sidecar.hosts.claude_code import ClaudeCode
from sidecar.hosts.codex import Codex
from sidecar.hosts.copilot import Copilot
from sidecar.hosts.gemini import Gemini
from sidecar.hosts.host import Host, log_path
from sidecar.hosts.opencode import OpenCode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from sidecar.hosts.host import Json

HOSTS: dict[str, Host] = {
    host.name: host for host in (ClaudeCode(), Codex(), Gemini(), Copilot(), OpenCode())
}


def sender_of(raw: Json, environment: Mapping[str, str], named: str | None = None) -> Host | None:
    """None for Cursor and VS Code, which run other hosts' hook files, with tools and replies of their own."""
    is_cursor = "cursor_version" in raw or "workspace_roots" in raw
    if is_cursor or "hookEventName" in raw or "/github.copilot-chat/" in log_path(raw).lower():
        return None
    if named:
        return HOSTS[named]
    return next((host for host in HOSTS.values() if host.has_sent(raw, environment)), HOSTS["claude-code"])
