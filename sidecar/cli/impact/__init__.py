"""`sidecar impact`. `page.py` lays the reply out, and `command.py` and `markdown.py` write that layout."""
