"""The MCP server: each published operation that agents may call is a *tool*.

    host -> server.py (lines) -> protocol.py -> bridge.py (which agent and worktree) -> the daemon's client

`tools.py` derives the tools' descriptions from `api/`, and holds the instructions that agents read. The
server decides only what concerns MCP: which sets of tools it offers, and how a long reply is
shortened (`shortening.py`). What an agent may do is for the daemon to say.

Invariants: every call is made as an agent, never as a person. The server stays with the project that it
was started for, and reports an error if that is moved. It ends with its host.
"""
