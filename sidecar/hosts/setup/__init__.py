"""Connecting a host to Sidecar by editing its settings.

An *entry* is one thing that a host needs: the MCP server or the skill (`entries.py`), or the hooks
(`hook_entries.py`). It is a function from a file's text to its new text. Each host's `settings.py` says
which entries it has and in which files (`scopes.py`), and `locations.py` lists those.

    sidecar setup:   settings_file.py reads -> the entry is added or removed -> diff, ask, write
    sidecar doctor:  checks.py compares the files with the entries, and probes.py starts the servers

Invariants: the rest of a file keeps its comments, encoding and line ends (`jsonc.py`, tomlkit). Adding
twice changes nothing more. A file that does not parse, or has changed since it was read, is not written.
A hook's command succeeds where Sidecar is not installed, since some hosts refuse a tool whose hook fails.
"""
