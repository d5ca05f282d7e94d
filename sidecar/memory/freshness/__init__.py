"""Whether a note still fits its code.

A `Baseline` holds the *versions* of the anchored code that a note was written or confirmed against: their
hashes, and their *evidence*, which is the statements that the note quotes or names in backticks.

    text -> anchored_code.ParsedFile -> AnchoredCode -> rules.judge(baseline, code) -> fresh, drifted, ...

`evidence.py` finds evidence, and `evidence_format.py` spells it for note files. For an editor, `buffers.py`
judges all of a file's notes against unsaved text, and `placed_notes.py` says where each is shown.

`dependencies.py` adds what a note names outside its symbol, and `nesting.py` the blocks around its evidence.
`verdict.py` finishes a judgement, with the estimate of `suspicion.py`: did the change make the words untrue?

A judgement depends on the baseline and the text alone, so an editor and the daemon reach the same one, and it
is never stored. Nothing here reads git, the disk or the clock. A change to any hash needs a new `SCHEME`.
"""
