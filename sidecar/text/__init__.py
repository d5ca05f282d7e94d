"""Pure functions on text, shared by the core and all front ends.

    encoding.py                    bytes -> text with LF line ends, or None for a binary file
    secrets.py, named_secrets.py   text -> the same with passwords, keys and tokens redacted
    wording.py                     ages, counts, lists and shortened text, for people and agents to read

Invariants: nothing here knows of repositories, symbols or note files, or reads the disk. Only `age` reads
the clock.
"""
