"""Finding notes by what they say.

`bm25.py` ranks by words (`text/terms.py`), and `semantic.py` by meaning if the model is installed
(`embedding.py`). `ranking.py` fuses the two. `duplicates.py` uses the words to refuse a note that is there
already. Both indexes follow the notes as they change, and can be rebuilt from the files.
"""
