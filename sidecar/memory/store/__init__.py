"""Note files on disk and in memory.

A `Folder` keeps one folder's files parsed and in step with the disk, and `folders.py` watches them all. A
worktree sees three folders as one `NoteSet`, which also knows the links between notes. `scopes.py` puts a
note into the folder of its scope, in steps that always leave exactly one copy in force.
`committed.py` reads the shared notes of a commit.
"""
