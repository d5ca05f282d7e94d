"""Deciding who goes first when agents' live work collides in class C.

An *escalation* (a `Dispute` in the code) has contested symbols, and the agents as its *parties*. Each party
may vote with a *verdict*: pick a winner, combine the work, or ask a person. Each reads its *directive*:
wait, proceed, defer or review.

    open --- the votes agree, a mediator picks, or the rivals finish ---> resolved
      `--- disagreement, ten silent minutes, or a request ---> needs_human --- a person ---> resolved

`rules.py` is that state machine, with no storage or clock of its own. `operations.py` connects it to calls.

Invariants: two rivals never both hold `proceed` on a symbol, and nobody waits for ever.
"""
