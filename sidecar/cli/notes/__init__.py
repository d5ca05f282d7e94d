"""The commands about notes.

    write.py     note, edit
    read.py      why, view, search
    review.py    stale, confirm, inbox, approve, reject
    organize.py  pin, link, unlink, share, close, reopen, delete
    overview.py  brief, coverage, model

A note arrives from the daemon as JSON, with its freshness worked out, and `output.py` prints it the same
way for every command. No command opens a note file: even text typed in $EDITOR is sent to the daemon, and
is kept in a temporary file if that refuses it.
"""
