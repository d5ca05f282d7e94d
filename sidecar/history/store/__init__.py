"""History's tables, and what is held of them in memory.

`episodes.py` is the way in: every write happens inside its `writing()`. If that fails, its `generation`
grows, and whoever holds something derived from the tables reads it again. Commits go by episode numbers in
`commit_graph.py`, and `arrivals.py` has what has reached one worktree.
"""
