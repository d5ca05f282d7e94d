"""Every operation, declared once: its parameters, its result and who may call it.

An *operation* (`operation.py`) is a name, two msgspec structs, a group, an effect and an access level.
The modules named for a subject declare them, and `registry.py` collects them:

    declaration -> validation.py    the daemon's check of a call's parameters
                -> schemas.py       MCP tools and the reference
                -> `lsp_method`     LSP requests

Every failure is a `SidecarError` (`errors.py`): a code, the cause, and a hint that says what to do.

Invariants: this package imports no other of Sidecar's. A published operation only gains optional
parameters and new fields, which `tests/interface.json` checks. `errors.py` and `memory_choices.py` load
no library, since commands import them at start-up.
"""
