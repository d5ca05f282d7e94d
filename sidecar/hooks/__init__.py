"""What Sidecar tells an agent, and learns from it, without being asked.

A host calls `sidecar hook` when a conversation starts and around each tool, and `hosts/` turns its event
into one that belongs to no host. `service.py` answers with a briefing, the notes on code that is about to
change (`edits.py`), or what an edit or a shell command (`shell.py`) made suspect or collided with. If the
user has asked for it, `guard.py` refuses an edit once.

Invariants: each thing is said once in a conversation (`conversations.py`), also to a host that runs the
hook twice for one event. A hook that is late is not heard, so none waits long.
"""
