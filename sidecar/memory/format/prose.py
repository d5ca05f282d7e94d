"""The Markdown below a note file's front matter: the body, then any rationale under its own heading."""

import re

_RATIONALE = re.compile(r"^#{1,3} +rationale:?[ \t]*$", re.I | re.M)
_MERGE_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.M)
_BLANK_START = re.compile(r"\A(?:[ \t]*\n)+")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f]")


def split(prose: str) -> tuple[str, str]:
    body, *rest = _RATIONALE.split(prose, maxsplit=1)
    return _trimmed(body), _trimmed("".join(rest))


def join(body: str, rationale: str) -> str:
    return f"{body}\n\n## Rationale\n\n{rationale}\n" if rationale else f"{body}\n"


def shown(text: str) -> str:
    """Text as a file can hold it: a line such as `## Rationale` or `<<<<<<<` gets a backslash before it."""
    text = _trimmed(_CONTROLS.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n")))
    return _MERGE_MARKER.sub(r"\\\g<0>", _RATIONALE.sub(r"\\\g<0>", text))


def merge_marker_line(text: str) -> int | None:
    marker = _MERGE_MARKER.search(text)
    return text.count("\n", 0, marker.start()) + 1 if marker else None


def _trimmed(text: str) -> str:
    return _BLANK_START.sub("", text.rstrip())
