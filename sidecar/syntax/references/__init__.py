"""The names that a file uses, and which definitions they mean.

`uses.py` lists a file's references and imports. `resolution.py` judges one reference against one *candidate*
definition, from scopes, imports and paths. It knows no types, so it answers `certain`, `name` or `no`, and
the caller decides what a match by name alone is worth.
"""
