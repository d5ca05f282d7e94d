"""The one process that owns a repository's store, and the client that reaches it.

A client (`client.py`) finds the daemon's address beside the store, or starts one (`launch.py`), and sends a
line of JSON (`wire.py`). The server gives each connection a thread. `core.py` takes a snapshot of the
caller's worktree and hands the call to the service that has its operation. `standalone.py` runs the same
core for one call with no daemon, which is how `sidecar check` works.

Only the holder of `daemon.lock` opens the database. It answers `hello` without the repository's lock, so a
client can tell a busy daemon from a frozen one (`process.py`).
"""
