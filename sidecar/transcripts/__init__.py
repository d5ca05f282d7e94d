"""Reading agents' conversations, so that the decisions in them can be proposed as notes.

A host writes a *log* for each conversation, mostly one JSON *record* a line. A *turn* is one message
that the user or the assistant wrote, with the files that the assistant edited. A *cursor* says how far a
log has been read.

    log -> cursor.py (lines) -> hosts/*/transcript.py (records) -> reader.py (this repository's turns)
        -> service.py (redacts them) -> progress.py (stores the cursors)
        -> unread.py (only counts them, for a briefing)
        -> edit_turns.py (the turn behind a credit, by one_log.py and turn_matching.py)

Invariants: scanning is off until the user turns it on. Until then no words leave a log, and one is read only
to number the turn behind a credit. Logs are never written. A turn is redacted before it is returned,
and is consumed once even if its log is copied or rewritten. A half-written last line waits for the next scan.
"""
