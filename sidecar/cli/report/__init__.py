"""`sidecar report`: a repository's activity, hotspots and notes on one HTML page.

    command.py -> facts.py (calls operations) -> layout.py (places bars and arcs) -> render.py, templates/

Invariants: the page has no scripts and fetches nothing. Every value is escaped. With `--shared` it holds
nothing of a local or global note.
"""
