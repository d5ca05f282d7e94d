"""Hashes of code that a formatter does not change and an edit of meaning does.

`tokens.py` walks a tree to a list of tokens, `literals.py` spells strings and numbers by value, and
`hashes.py` hashes the list. So `f('a', 1_000,)` and `f("a", 1000)` have one hash.
`values.py` does the same for the values of YAML, JSON and TOML.

Note files store these hashes, so any change to them needs a new `FINGERPRINT_VERSION`. When in doubt, two
spellings differ: a missed change is worse than a false one.
"""
