"""What a repository has already written down: instructions for agents, decision records and guides.

Documents are read in place, and nothing about them is stored. `text/` turns one into *blocks* (paragraphs,
list items, table rows) and *mentions* (the names and paths in its backticks and links). `document_set.py`
finds a snapshot's documents. A block that applies to some code, or fits a search, is returned as a *passage*.
`dead/` finds the mentions whose code is gone, and what it became.

Everything is cached by content. A document is parsed only once a question concerns a word that it quotes.
"""
