"""Asking git, as a program.

`commands.py` runs it so that it takes no locks, fetches nothing and starts no other program. Single objects
come from one long-lived process (`objects.py`). What is asked at every call (HEAD, the user's name, a sparse
checkout's files) is asked again only when the files that hold the answer change.
"""
