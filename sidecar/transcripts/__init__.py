"""Reading agents' conversations, so that the decisions in them can be proposed as notes.

A host writes a *log* for each conversation, with one JSON *record* on each line. A *turn* is one message
that the user or the assistant wrote, with the files that the assistant edited. A *cursor* says how far a
log has been read.

    log -> cursor.py (lines) -> claude_code.py, codex.py (records) -> reader.py (this repository's turns)
        -> service.py (redacts them, and stores the cursors)

Invariants: scanning is off until the user turns it on. Logs are never written. A turn is redacted before
it is returned, and is consumed once even if its log is copied or rewritten. A half-written last line
waits for the next scan.
"""
