"""`sidecar sync`: exchanging local notes, drafts and credit through a git remote.

A *revision* is a state of one note, or its deletion, with the ids of all that it replaces. A note's *heads*
are the revisions that nothing replaces: one, or several after edits on two sides. Two sets of heads merge
by union, so syncs converge in any order (`revisions.py`). Credit is a set that only grows (`credits.py`).

    the command (`remote.py`)                   the daemon (`service.py`)
    fetch into a scratch repository       ->    turn local changes into revisions, merge, commit (`trees.py`)
    push, or start again if it has moved  ->    make the note files show the heads (`local_notes.py`)

Invariants: only the command uses the network and the user's credentials. The project's own refs and objects
are not touched. No note changes until the remote has taken the push. All that arrives is untrusted.
"""
