"""Connecting a *host* (Claude Code, Codex, Cursor, VS Code) to Sidecar by editing its settings.

An *entry* (`entries.py`) is one thing that a host needs: the MCP server, the hooks or the skill. It is a
function from a file's text to its new text. `locations.py` says which entries each host has, and in
which files.

    sidecar setup:   settings_file.py reads -> the entry is added or removed -> diff, ask, write
    sidecar doctor:  checks.py compares the files with the entries, and probes.py starts the servers

Invariants: the rest of a file keeps its comments, encoding and line ends (`jsonc.py`, tomlkit). Adding
twice changes nothing more. A file that does not parse, or has changed since it was read, is not written.
"""
