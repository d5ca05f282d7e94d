"""From a syntax tree to a file's symbols and statements.

`definitions.py` says what a node defines, and `attached_comments.py` which comments go with it. From those
`outliner.py` builds nested *entries* for code, and `sections.py` does for prose. `keys.py` then gives each
entry its lines and a unique key, which makes it a `Symbol`. `statements.py` lists statements on demand.

For each definition, `members.py` finds where its members may stand, `signature.py` divides its tokens, and
`extent.py` says where it lies.

`calls.py` finds the tests and routes that a call registers, and `context.py` what governs a definition from
outside. `pieces.py` adds up a container's children, and applies that context.

Four kinds of file are read in their own way: `data.py` has YAML, JSON and TOML, `components.py` the markup
around the scripts in Vue and Svelte, `commands.py` SQL, and `restructured.py` reStructuredText.

An entry counts rows from its own start, so it is cached by its text and reused wherever that text moves.
A *container*, such as a file or a class, has members that are symbols of their own.
"""
