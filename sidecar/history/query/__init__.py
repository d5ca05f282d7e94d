"""The questions that history answers.

A timeline walks back from HEAD through the commits that changed a symbol's file (`lineage.py`). A window
lists what arrived in a worktree (`changes_since.py`), or counts over what a head reaches (`evolution.py`).
The net uncommitted change counts as one more episode. A reply that the index cannot yet give in full says
`complete: false`.
"""
