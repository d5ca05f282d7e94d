"""Parallel work: who is changing what, where that collides, and who goes first.

An agent or a person has live *work*, which is a set of *claims* on symbols (`work/`). Two sides' claims meet
in *overlaps*, each of class B (read it again) or C (it will break) (`conflicts/`). A class C on one branch
opens an *escalation*, which the parties or a person decide (`escalation/`).

`service.py` computes from a snapshot and then writes in one transaction. The present state is in memory and
logged by `store.py`. `trail.py` is the record of what happened, and only grows.
"""
