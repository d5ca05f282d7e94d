"""What happened to the code, symbol by symbol.

An *episode* is a commit, a save or a move of HEAD. It is first recorded as pairs of blobs (`record/`), and
later *digested* into *changes* to symbols (`index/`). `store/` holds both, and `query/` answers from them.
An episode *arrives* in a worktree once, and one that a reply has returned never changes.

`follow.py` says what a symbol became. It needs no index, and uses one only to go faster.
`credit/` says who wrote a change.
"""
