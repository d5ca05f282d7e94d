"""From a worktree's snapshots to episodes.

`scheduler.py` decides when. `recorder.py` compares the latest snapshot with the one that it recorded last,
and divides the difference into commits that arrived, files that git wrote (`git_writes.py`) and saves by
whoever was expected to make them. Quick saves by one actor merge into one episode (`saves.py`).
"""
