"""Notes: what someone wrote down about code, and whether it still holds.

A note is a Markdown file (`format/`) in a local, shared or global folder (`store/`). The files are the truth.
Each of its *anchors* records *versions* of the code that it was written or confirmed against. To answer for
a note, `anchors/` finds where that code is now, and `freshness/` judges it against those versions. Neither
result is stored, so both are the same in the daemon, an editor and CI.

`operations/` are the reads and writes, and `search/` ranks notes by words and meaning.
"""
