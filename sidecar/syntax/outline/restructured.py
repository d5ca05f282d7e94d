"""reStructuredText, read by its lines. Its grammar takes as long over a changelog as Python's over a project.

    Install                  a section, which runs to the next title of the same or a higher level
    =======

    Run it like this::       a statement: words, however they are wrapped

        pip install app      a statement for each line, as written but for the indentation that they share

    .. Check this.           a comment

Each new way to underline or overline a title is the next level.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from sidecar.syntax.fingerprint.hashes import NOTHING, OPEN, OWN_NAME, digest, letters
from sidecar.syntax.language.settings import Language, Restructured
from sidecar.syntax.model import Enclosure, Fingerprint, Outline, Statement, Uses
from sidecar.syntax.outline.definitions import LONGEST_NAME
from sidecar.syntax.outline.keys import Entry, symbols_of

_RULE = r"([!-/:-@\[-`{-~])\1*[ \t]*$"
_UNDERLINE = re.compile(rf"\n{_RULE}", re.M)
_TRANSITION = re.compile(rf"(?=....){_RULE}")
_LONG_UNDERLINE = 4
"""A shorter one must reach the end of its title."""
_BULLET = re.compile(r"[-*+•] +|(?P<number>\(?(?:\d+|#|[a-zA-Z])[.)]) +")
_DIRECTIVE = re.compile(r"\.\. +(?:\|[^|]+\| +)?([\w:.+-]+?) ?::(?!\S)")
_COMMENT = re.compile(r"\.\.(?:$| +(?![ _\[|]))")
_FIELD = re.compile(r"\.\. |:[^:`]+:(?!\S)")
_LINE_BY_LINE = re.compile(r">>>|\|(?!\S)|\+[-=]{2}|=+ +=")
"""A doctest, a line block or a table."""
_WORD = re.compile(r"\w+|\S")
_MOST_CACHED_SECTIONS = 1024


@dataclass(slots=True)
class _Section:
    level: int
    name: str
    row: int
    """Of its overline, or else its title."""
    title_row: int = 0
    column: int = 0
    text: str = ""
    """From its first line to its first subsection."""
    members: list[tuple[int, Entry]] = field(default_factory=list)

    @property
    def title_rows(self) -> int:
        return self.title_row - self.row + 2 if self.level else 0


@dataclass(slots=True)
class _Block:
    first: int
    last: int
    depth: int
    """How many indented blocks it is in. Comments have none, and -1."""
    tokens: list[str]


class Document:
    def __init__(self, text: str, language: Language) -> None:
        assert language.restructured is not None
        self._language, self._rules = language.name, language.restructured
        self._sections = _sections(text)

    def outline(self, name: str, lines: int) -> Outline:
        file, *sections = self._sections
        unfinished = [file]
        for section in (*sections, _Section(1, "", 0)):
            while unfinished[-1].level >= section.level:
                ended = unfinished.pop()
                unfinished[-1].members.append((ended.row - unfinished[-1].row, self._entry(ended)))
            unfinished.append(section)
        return Outline(self._language, symbols_of(self._entry(file), name, lines))

    def statements(self, first_line: int, last_line: int) -> tuple[Statement, ...]:
        found = []
        for section in self._sections:
            if section.row >= last_line or section.row + section.text.count("\n") + 1 < first_line:
                continue
            if section.level:
                words = tuple(_WORD.findall(section.name))
                last = section.row + section.title_rows
                found.append(Statement(section.row + 1, last, digest([OWN_NAME]), words))
            around: list[Enclosure] = []
            for block in _blocks(section.text, section.title_rows, self._rules):
                if block.depth >= 0:
                    first, last = section.row + block.first + 1, section.row + block.last + 1
                    hashed = digest(map(str.encode, block.tokens))
                    words = tuple(_WORD.findall(" ".join(block.tokens)))
                    del around[block.depth :]
                    found.append(Statement(first, last, hashed, words, tuple(around)))
                    around.append(Enclosure(first, "", hashed))
        return tuple(each for each in found if each.line <= last_line and first_line <= each.end_line)

    def uses(self, _outline: Outline) -> Uses:
        return Uses()

    def _entry(self, section: _Section) -> Entry:
        name, members = section.name, tuple(section.members)
        rows = members[-1][0] + members[-1][1].last_row if members else section.text.count("\n")
        place = section.title_row - section.row, section.column, rows
        hashes = _hashes(section.text, section.title_rows, self._rules)
        return Entry(name, name, "section", *place, *hashes, members)


def _sections(text: str) -> list[_Section]:
    """In order, and first the text before any title."""
    found, starts = [_Section(0, "", 0)], [0]
    levels: dict[tuple[bool, str], int] = {}
    title_end = -1
    for underline in _UNDERLINE.finditer(text):
        rule, start = underline[0].strip(), text.rfind("\n", 0, underline.start()) + 1
        title = text[start : underline.start()].rstrip()
        above_start = text.rfind("\n", 0, max(start - 1, 0)) + 1
        above = text[above_start:start].rstrip() if above_start > title_end else ""
        has_overline = above == rule
        is_apart = not title[:1].isspace() and (not above or above.startswith((" ", "\t", ".. ")))
        is_title = start > title_end and title and not _TRANSITION.match(title) and (has_overline or is_apart)
        if is_title and len(rule) >= min(len(title), _LONG_UNDERLINE):
            start = above_start if has_overline else start
            row = found[-1].row + text.count("\n", starts[-1], start)
            level = levels.setdefault((has_overline, rule[0]), len(levels) + 1)
            name, column = " ".join(title.split())[:LONGEST_NAME], len(title) - len(title.lstrip())
            found.append(_Section(level, name, row, row + has_overline, column))
            starts.append(start)
            title_end = underline.end()
    for section, start, end in zip(found, starts, [*starts[1:], len(text)], strict=True):
        section.text = text[start:end].rstrip()
    return found


@lru_cache(maxsize=_MOST_CACHED_SECTIONS)
def _hashes(text: str, title_rows: int, rules: Restructured) -> tuple[Fingerprint, str]:
    code, comments = list[bytes](), list[bytes]()
    for block in _blocks(text, title_rows, rules):
        if block.depth < 0:
            comments += map(str.encode, block.tokens)
        else:
            code += (*[OPEN] * (block.depth + 1), *map(str.encode, block.tokens))
    return Fingerprint(NOTHING, digest(code), digest(comments), digest([text.encode()])), letters(code)


def _blocks(text: str, row: int, rules: Restructured) -> Iterator[_Block]:
    """The paragraphs, comments and lines of code from a row on."""
    lines = [line.rstrip() for line in text.expandtabs().split("\n")]
    indents = [len(line) - len(line.lstrip()) for line in lines]
    outer: list[int] = []

    def indented_end(row: int, indent: int) -> int:
        while row < len(lines) and (indents[row] > indent or not lines[row]):
            row += 1
        return row

    def listing(first: int, end: int, depth: int) -> Iterator[_Block]:
        rows = [each for each in range(first, end) if lines[each]]
        shared = min((indents[each] for each in rows), default=0)
        return (_Block(each, each, depth, [lines[each][shared:]]) for each in rows)

    while row < len(lines):
        indent, end = indents[row], row + 1
        line = lines[row][indent:]
        if not line or (not indent and _TRANSITION.match(line)):
            row = end
            continue
        outer = [each for each in outer if each < indent]
        directive = _DIRECTIVE.match(line)
        if directive and not re.fullmatch(rules.prose_directives, directive[1]):
            end = indented_end(end, indent)
            yield _Block(row, row, len(outer), line.split())
            yield from listing(row + 1, end, len(outer) + 1)
        elif not directive and _COMMENT.match(line):
            # Two dots before a blank line only end what is above them.
            end = end if line == ".." and lines[end : end + 1] == [""] else indented_end(end, indent)
            yield _Block(row, end - 1, -1, " ".join(lines[row:end]).split()[1:])
        elif _LINE_BY_LINE.match(line):
            end = next((each for each in range(row, len(lines)) if not lines[each]), len(lines))
            yield from listing(row, end, len(outer))
        else:
            bullet, hangs = _BULLET.match(line), _FIELD.match(line)
            inner = indent + bullet.end() if bullet else indent
            while (
                end < len(lines) and lines[end] and (indents[end] > inner if hangs else indents[end] == inner)
            ):
                end += 1
            words = " ".join(lines[row:end]).split()
            if bullet and not bullet["number"]:
                words[0] = "-"
            yield _Block(row, end - 1, len(outer), words)
            if words[-1].endswith("::") and not directive:
                start, end = end, indented_end(end, inner)
                yield from listing(start, end, len(outer) + 1)
        outer.append(indent)
        row = end
