"""Who really wrote a change, whoever committed it.

A *credit* (`model.py`) says that someone gave one symbol some content. It holds hashes and no text, and it
names no episode, so it holds for whichever commit comes to have that content: amended, rebased or squashed.

    a save by an agent or an editor, or a claim -> recording.py -> store/credits.py
    a change in an episode -> lookup.py (its credit) -> authorship.py (or else its commit's trailer or author)

Invariants: credit cannot be rebuilt, so nothing deletes an agent's. Renames come from the index, which has
them from `match`.
"""
