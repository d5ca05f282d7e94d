"""Each party's live work, as claims on symbols.

Work starts from a base (`base.py`). The difference between that and the code on disk, less what is credited
to others in the same worktree (`attribution.py`), gives the party's claims (`claimed_changes.py`).
`roster.py` knows who is live: work ends when its party finishes, or has been silent for half an hour.
"""
