"""The note file: YAML front matter, then Markdown. docs/notes.md describes it for those who write one.

A `Note` (`note.py`) is exactly what a file holds. It has no freshness and no present location, since
those depend on the code.

    text -> parsing.py -> Note, or problems with their line numbers
    Note -> rendering.py -> text

Both use `yaml_subset.py` for the YAML and `prose.py` for the Markdown. A shared note's confirmations are
small files beside its own (`confirmations.py`), and `merge_leftovers.py` reads what a merge in git left.

Invariants: nothing here touches the disk. Parsing a rendered note gives it back, with any fields that
Sidecar does not know. A file with a problem gives no note at all, and never half of one. Files of every
released format stay readable.
"""
