"""A repository as the core sees it.

A `Snapshot` maps paths to blobs and never changes. A `Worktree` is one checkout at one moment: a snapshot of
the disk, one of HEAD, and the settings. A `Monitor` watches a checkout (`disk/`, `git/`) and takes these,
which reads the files that changed and parses nothing. Each `Call` is handed one.

What is derived from code is keyed by content and so never invalidated: texts (`contents.py`), outlines
(`parser.py`), differences (`compare.py`) and names (`names.py`). A failure is not cached.
"""
