"""One page on a change, from a base commit to another commit or the working tree.

`service.py` gathers what the other parts know of it: its effect on notes, the references in documents that it
kills, and its collisions with other branches. `left_behind.py` finds the uses that it breaks, and
`writers.py` who wrote each changed symbol. None of it needs the daemon or the index, so it runs in CI.
"""
