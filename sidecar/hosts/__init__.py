"""All that Sidecar knows about each *host*, the program that runs a coding agent.

Each host has a package, and `registry.py` lists them:

    <host>/__init__.py     its `Host` (`host.py`): hook events in and replies out, and who calls over MCP
    <host>/settings.py     what `sidecar setup` puts into which of its files, with `setup/`
    <host>/transcript.py   its logs, as `records.py`

    the host's event -> Host.event -> `HookParams`, which belong to no host -> hooks/ -> Host.reply

`identity.py` makes a conversation's hooks and its MCP calls one agent.

Invariants: no other package knows a host's format. Hooks wait for every `Host` to load, so those modules
import little, and never their `settings.py` or `transcript.py`.
"""
