"""The format of the `apply_patch` tool, which OpenAI's models write in Codex, Copilot CLI and OpenCode.

*** Begin Patch
*** Update File: auth.py
@@ def verify(token):
-    return token == KEY
+    return compare_digest(token, KEY)
*** End Patch
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PATCH_START = "*** Begin Patch"


def patched_files(text: str) -> list[dict[str, Any]]:
    """As `FileEdit`s. Each hunk is a replacement of whole lines, and a deleted file has no content left."""
    files: list[dict[str, Any]] = []
    for section in text.partition(PATCH_START)[2].replace("\r\n", "\n").split("\n*** "):
        heading, *lines = section.split("\n")
        action, _, path = heading.strip().partition(": ")
        if action == "Add File":
            files.append({"path": path, "content": "".join(line[1:] + "\n" for line in lines)})
        elif action == "Delete File":
            files.append({"path": path, "content": ""})
        elif action == "Update File":
            files.append({"path": path, "replacements": _hunks(lines)})
        elif action == "Move to" and files:
            files[-1] |= {"moved_to": path, "replacements": _hunks(lines)}
    return files


def _hunks(lines: list[str]) -> list[dict[str, str]]:
    hunks: list[dict[str, str]] = []
    for line in lines:
        is_heading = line.startswith("@@")
        if is_heading or not hunks:
            hunks.append({"old": "", "new": "", "below": line[2:].strip() if is_heading else ""})
        if not is_heading:
            for side, mark_of_other in (("old", "+"), ("new", "-")):
                hunks[-1][side] += "" if line.startswith(mark_of_other) else line[1:] + "\n"
    return hunks
