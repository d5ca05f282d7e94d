"""Which symbol in one version of some files is which in another.

`matcher.match` takes the outlines of both versions and gives a `Pair` for each symbol that changed, with the
kinds of change. `similarity.py` measures how alike two symbols are, and picks the few worth comparing.

A symbol has at most one partner. One that may be in code that does not parse is neither added nor removed.
"""
