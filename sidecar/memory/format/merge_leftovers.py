"""What git's merges leave in a note file: both sides of a conflict, with its markers or without."""

import re

_LINES = r"(?:(?!<{7}|\|{7}|={7}\n|>{7}).*\n)*"
_CONFLICT = re.compile(
    rf"^<{{7}}.*\n({_LINES})(?:\|{{7}}.*\n{_LINES})?={{7}}\n((?:{_LINES}={{7}}\n)*{_LINES})>{{7}}.*\n?", re.M
)
"""No part runs past a marker, which keeps the search linear. `=======` may also underline a heading."""
_MOST_LINES = 3000
"""The time that `regrouped` takes grows with the square of their number."""
_PART = re.compile(
    r"(?P<anchor>  - target: .*\n(?:.*\n)*?    seen:\n)|(?P<list>(?:links|history):\n)"
    r"|(?P<version>      - \{.*\n)|(?P<entry>  - .*\n(?:    agent: .*\n)?)|\n"
)


def sides(text: str) -> tuple[str, str]:
    """A file with conflict markers, as each branch would have it."""
    return _CONFLICT.sub(r"\1", text), _CONFLICT.sub(r"\2", text)


def regrouped(front_matter: str) -> str | None:
    """Two confirmations whose conflict was settled by keeping both sides' lines, as one list of each kind.

        seen:                  seen:
          - ours                 - ours
    history:          ->         - theirs
      - ours               history:
          - theirs           - ours
    history:                 - theirs
      - theirs

    The second side starts in the midst of an anchor's versions, and repeats all that follows. None if the
    text is not of this shape.
    """
    if front_matter.count("\n") > _MOST_LINES:
        return None
    head, opening, tail = front_matter.partition("\nanchors:\n")
    if not opening:  # a note about the whole project
        head, opening, tail = front_matter.partition("\nhistory:\n")
        opening, tail = "\n", f"history:\n{tail}"
    parts = list(_PART.finditer(tail))
    if "".join(part[0] for part in parts) != tail or "history:\n" not in tail:
        return None
    groups: dict[str, dict[str, None]] = {}
    anchors = list(dict.fromkeys(part[0] for part in parts if part["anchor"]))
    heading = ""
    for at, part in enumerate(parts):
        if part["anchor"] or part["list"]:
            heading = part[0]
        elif part["version"] and heading not in anchors and anchors:
            following = next((each[0] for each in parts[at:] if each["anchor"]), None)
            heading = anchors[anchors.index(following) - 1 if following else -1]
        lines = groups.setdefault(heading, {})
        if part["version"] or part["entry"]:
            lines[part[0]] = None
    return head + opening + "".join(heading + "".join(lines) for heading, lines in groups.items())
