"""Telling coding agents by their ids, and by how they sign commits."""

import re

from sidecar.api.history import WrittenBy
from sidecar.api.operation import Actor

# By address or GitHub account, never by first name: people are called Claude, Devin and Jules too.
_SIGNATURES = {
    "claude-code": r"(?:noreply|claude)@anthropic\.com|claude(?:-code)?\[bot\]",
    "codex": r"(?:noreply|codex)@openai\.com|codex@users\.noreply\.github\.com"
    r"|chatgpt-codex-connector\[bot\]",
    "copilot": r"copilot@(?:users\.noreply\.)?github\.com|copilot-swe-agent\[bot\]",
    "gemini": r"gemini(?:-cli)?@(?:google|users\.noreply\.github)\.com|gemini-(?:cli|code-assist)\[bot\]"
    r"|gemini[^<]*<noreply@google\.com",
    "opencode": r"(?:noreply|opencode)@opencode\.ai|opencode-agent\[bot\]",
    "cursor": r"cursoragent@cursor\.com|cursor\[bot\]",
    "aider": r"(?:noreply|aider)@aider\.chat",
    "amp": r"amp@ampcode\.com",
    "devin": r"devin-ai-integration\[bot\]",
    "jules": r"google-labs-jules\[bot\]",
    "openhands": r"openhands@all-hands\.dev",
}
_PATTERNS = {
    host: re.compile(rf"(?<![\w.-])(?:{signature})(?![\w.-])", re.IGNORECASE)
    for host, signature in _SIGNATURES.items()
}
# Anywhere in the message, and indented, because a squash holds the messages of its commits.
_TRAILER = re.compile(r"^[ \t]*co-authored-by:(.{1,300})", re.IGNORECASE | re.MULTILINE)


def commit_writer(author: str, message: str) -> WrittenBy:
    """The first known agent among a commit's author and co-authors, or else its author."""
    for signature in (author, *_TRAILER.findall(message)):
        if host := _host_that_signs(signature):
            return WrittenBy("agent", signature.partition("<")[0].strip() or host, host)
    return WrittenBy("person", author)


def as_writer(actor: Actor) -> WrittenBy:
    """An agent's id starts with its host's name, unless the user chose it."""
    hosts = (host for host in _SIGNATURES if f"{actor.name}-".startswith(f"{host}-"))
    return WrittenBy(actor.kind, actor.name, next(hosts, None) if actor.kind == "agent" else None)


def is_meant(writer: WrittenBy, wanted: str) -> bool:
    """`wanted` is a kind, a host or a name. An agent's name covers its subagents."""
    wanted, name = wanted.strip().casefold(), writer.name.casefold()
    return wanted in (writer.kind, writer.host, name) or name.startswith(f"{wanted}/")


def _host_that_signs(signature: str) -> str | None:
    if "@" not in signature and "[" not in signature:
        return None
    return next((host for host, pattern in _PATTERNS.items() if pattern.search(signature)), None)
