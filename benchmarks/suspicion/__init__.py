"""Measures and fits the estimate behind `suspect`, on what authors did to their own comments.

A case is one explanatory sentence from a comment on or in a function (the note), and one commit that changed
that function's code (the edit). Its label is 1 if the authors rewrote or deleted the sentence in that commit.
Sidecar sees no comment, docstring or blank line of either version, so the label cannot leak. Authors also
reword sentences that still hold, so no rule can reach a recall of 100 with few warnings.

A set, `*.jsonl.gz`, holds pointers only. The text comes from a folder of clones, such as `CLONES/flask`.

The set `first` was not made by `mine.py`, which picks somewhat different sentences.

    mine.py -> a set -> cases.py -> fit.py (the weights), __main__.py (the figures, in process or end to end)
"""
