"""Files that `.gitattributes` marks as generated or vendored stay one node each.

Every process asks the files of the main checkout as they are now, whichever version of the code it reads. So
the daemon, its workers and an editor agree, and both sides of a comparison are read alike.

Languages of the first release are not affected, because notes may stand on their symbols.
"""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache
from posixpath import basename

from sidecar.repo.discovery import Place
from sidecar.repo.git.head import file_signature
from sidecar.syntax.language.settings import language_of
from sidecar.syntax.model import Outline, Parser, Statement, Uses

_LINE = re.compile(r'\s*(?:"(?P<quoted>[^"]+)"|(?P<pattern>[^\s#!]\S*))(?P<attributes>\s.*linguist-.*)')
_ATTRIBUTE = re.compile(r"\s([-!]?)linguist-(generated|vendored)(?:=(\S*))?(?!\S)")

_Rule = tuple[Callable[[str], bool], str, bool]
"""Which paths it is for, the attribute, and whether it is set."""


def main_checkout(place: Place) -> str:
    folder, name = os.path.split(place.common_dir)
    return folder if place.has_git and name == ".git" else place.root


def is_generated(root: str, path: str) -> bool:
    language = language_of(path)
    if language is None or language.since == 1:
        return False
    parts, found = path.split("/"), {}
    for depth in range(len(parts)):  # a deeper file overrules, as does a later line
        file = os.path.join(root, *parts[:depth], ".gitattributes")
        for matches, attribute, is_set in _rules(file, file_signature(file)):
            if matches("/".join(parts[depth:])):
                found[attribute] = is_set
    return any(found.values())


@lru_cache(maxsize=4096)
def _rules(file: str, _signature: object) -> list[_Rule]:
    if os.path.islink(file) or not os.path.isfile(file):  # git follows no link either
        return []
    try:
        with open(file, encoding="utf-8-sig", errors="replace") as text:
            lines = list(filter(None, map(_LINE.match, text)))
    except OSError:
        return []
    return [
        (_matcher(line["quoted"] or line["pattern"]), attribute, not negation and value != "false")
        for line in lines
        for negation, attribute, value in _ATTRIBUTE.findall(line["attributes"])
    ]


def _matcher(pattern: str) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        is_ignored = GitIgnoreSpec.from_lines([pattern], backend="simple").match_file
    except (ValueError, re.error):
        return lambda _: False
    # Unlike a line of `.gitignore`, one that matches a folder says nothing of the files in it.
    depth = pattern.lstrip("/").count("/") if "/" in pattern and "**" not in pattern else None
    return lambda path: (
        is_ignored(path)
        and fnmatchcase(basename(path), basename(pattern))
        and depth in (None, path.count("/"))
    )


def whole_outline(path: str, text: str) -> Outline:
    from sidecar.syntax import reader  # the daemon mostly does without tree-sitter

    return reader.whole_outline(path, text)


class GeneratedAsText:
    """A `Parser` that reads generated files as text in no language."""

    def __init__(self, parser: Parser, root: str) -> None:
        self._parser, self._root = parser, root

    def in_scheme(self, scheme: int) -> "GeneratedAsText":
        return GeneratedAsText(self._parser.in_scheme(scheme), self._root)

    def outline(self, path: str, text: str) -> Outline:
        return (
            whole_outline(path, text) if is_generated(self._root, path) else self._parser.outline(path, text)
        )

    def statements(self, path: str, text: str, first_line: int, last_line: int) -> tuple[Statement, ...]:
        return self._parser.statements(
            "" if is_generated(self._root, path) else path, text, first_line, last_line
        )

    def uses(self, path: str, text: str) -> Uses:
        return Uses() if is_generated(self._root, path) else self._parser.uses(path, text)
