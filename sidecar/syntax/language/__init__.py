"""Languages, which are data: a folder under `grammars/` and a tree-sitter package each.

`settings.py` reads each `language.toml` into a `Language`, and picks one for a path. It does not load
tree-sitter, so any process may ask. `grammar.py` loads a `Grammar` for the code that parses. Both are read
once in a process. A language's keywords and node kinds belong in its folder, not in Python.
"""
