"""What the core keeps things with: DuckDB, plain files, and the locks between its threads.

There is one connection, and a transaction has it to itself. The schema is a list of migrations that only
grows. `opening.py` refuses a newer store and sets a corrupt one aside. Read `locks.py` before changing any
code that runs in the daemon.
"""
