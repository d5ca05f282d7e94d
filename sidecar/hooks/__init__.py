"""What Sidecar tells an agent, and learns from it, without being asked.

A host calls `sidecar hook` when a conversation starts and around each tool. `service.py` answers with a
briefing, the notes on code that is about to change, or what an edit made suspect or collided with. Each thing
is said once in a conversation (`conversations.py`). A hook that is late is not heard, so none waits long.
"""
