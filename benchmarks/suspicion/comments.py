"""Finds comments and their sentences without Sidecar's parser, which is what is being measured."""

import re
from collections.abc import Iterator, Sequence

_QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_SLASHES = r"(?P<comment>//[^\n]*|/\*.*?\*/)"
_REGEX = r"(?:[(,=:!&|?\[]|return)[ ]*/(?![*/])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])+/"
_TRIPLE = r'''"""(?:\\.|[^\\])*?"""''' + r"""|'''(?:\\.|[^\\])*?'''"""
LEXERS = {
    suffix: re.compile(pattern, re.S | re.M)
    for suffix, pattern in {
        ".py": rf"(?P<comment>#[^\n]*)|^[ \t]*(?P<doc>[ru]?(?:{_TRIPLE}))|{_TRIPLE}|{_QUOTED}",
        ".c": rf"{_SLASHES}|{_QUOTED}",
        ".java": rf"{_SLASHES}|{_QUOTED}",
        ".go": rf"{_SLASHES}|`[^`]*`|{_QUOTED}",
        ".js": rf"{_SLASHES}|`(?:\\.|[^`\\])*`|{_REGEX}|{_QUOTED}",
        ".ts": rf"{_SLASHES}|`(?:\\.|[^`\\])*`|{_REGEX}|{_QUOTED}",
        ".rs": rf"""{_SLASHES}|\bb?r(?P<n>#*)".*?"(?P=n)|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'""",
    }.items()
}
MARKER = re.compile(r"^[ \t]*(?:#+:?|//[/!]?|\*+(?!\S))", re.M)
"""What starts each further line of a comment."""


def comments(text: str, suffix: str) -> Iterator[tuple[int, int]]:
    """The offsets of comments and docstrings."""
    for found in LEXERS[suffix].finditer(text):
        if found["comment"]:
            yield found.span("comment")
        elif (
            suffix == ".py"
            and found["doc"]
            and not text[: found.start()].rstrip().endswith(tuple("([{,=+%\\"))
        ):
            yield found.span("doc")


def code_lines(text: str, suffix: str) -> list[str]:
    """The lines of a file, each without its comments."""
    parts, at = [], 0
    for start, end in comments(text, suffix):
        parts += [text[at:start], "\n" * text.count("\n", start, end)]
        at = end
    return [line.rstrip() for line in "".join([*parts, text[at:]]).split("\n")]


def sentence(source: Sequence[str], span: Sequence[int]) -> str:
    line, column, end_line, end_column = span
    lines = list(source[line - 1 : end_line])
    lines[-1] = lines[-1][:end_column]
    lines[0] = lines[0][column:]
    return " ".join(" ".join([lines[0], *(MARKER.sub("", each) for each in lines[1:])]).split())


def letters(text: str) -> str:
    """What is left of a sentence however it is wrapped and punctuated."""
    return re.sub(r"[\W_]", "", text).lower()
