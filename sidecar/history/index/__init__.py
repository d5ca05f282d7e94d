"""Digesting episodes: from pairs of blobs to changed symbols, in worker processes.

Commits go through `indexer.py`, which hands batches from `backlog.py` to `worker.py`. Saves and checkouts go
through `saves.py`. An episode is digested once it has a row in `digests`, so a kill loses nothing. What a
digest had to leave out, such as a blob that the clone lacks, is stored as a gap, never as "no change".
"""
