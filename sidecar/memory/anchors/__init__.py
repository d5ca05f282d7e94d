"""The tie between a note and its code.

Writing a note records the code's hashes (`baselines.py`), and its text if git does not have it
(`kept_code.py`). Reading one locates the code (`locate.py`, cached by `index.py`) and what the note names
elsewhere (`definitions.py`), and judges it (`judging.py`). If it has changed, `branch_merged.py` says whether
the note's own branch has got here yet, and `blame.py` who changed it.
"""
