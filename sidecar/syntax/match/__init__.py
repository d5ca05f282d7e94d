"""Which symbol in one version of some files is which in another.

`matcher.match` takes the outlines of both versions and gives a `Pair` for each symbol that changed, with the
kinds of change, which `changes.py` works out. `side.py` keeps track of one version's symbols. `similarity.py`
measures how alike two symbols are and picks the few worth comparing, and `scores.py` says what is enough.

A symbol has at most one partner. One that may be in code that does not parse is neither added nor removed.
"""
