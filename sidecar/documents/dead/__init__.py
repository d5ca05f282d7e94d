"""Dead references: mentions of what existed when they were written, and does not now.

"It does not exist" is no evidence, since documents are full of other projects' names, examples and build
outputs. So `finder.py` asks three questions, each only of the mentions that the one before has left:

1. May it be gone? This reads today's files (`dead_paths.py`, `dead_symbols.py`, `code_words.py`).
2. Was it there when it was written? `first_written.py` finds that commit.
3. What became of it, and in which commit? That is `fate.py`.

None of this needs the index of history.
"""
