"""Where the headings, paragraphs and list items of reStructuredText are. Code and comments are passed over.

docutils would refuse or drop Sphinx's directives, which hold much of a manual's prose.
"""

import re
from collections.abc import Iterator

from sidecar.documents.text.model import Span

_ADORNMENT = re.compile(r"""([=\-~^"'`#*+.:_])\1{2,}\s*""")
_ITEM = re.compile(r"\s*([-*+]|\d+\.|#\.) ")
_DIRECTIVE = re.compile(r"\s*\.\.(?: +([\w:-]+)::|\s|$)")
_NOT_PROSE = re.compile(r"code|literal|doctest|^test|^raw$|^math$|toctree|highlight|graphviz|mermaid|^image$")
_PAST = re.compile(r"version-?(changed|removed)|deprecated")


def rst_spans(text: str) -> Iterator[Span]:
    lines, styles = text.split("\n"), list[tuple[str, bool]]()
    skipped_below = past_below = None  # the indentation of what opened such a block
    for first, last in _paragraphs(lines):
        indent = len(lines[first]) - len(lines[first].lstrip())
        if skipped_below is not None and indent > skipped_below:
            continue
        skipped_below = None
        past_below = past_below if past_below is not None and indent > past_below else None
        has_overline = bool(_ADORNMENT.fullmatch(lines[first]))
        title = first + has_overline
        if title < last and _ADORNMENT.fullmatch(lines[title + 1]):
            style = (lines[title + 1][0], has_overline)
            styles += [style] * (style not in styles)
            yield Span(title + 1, title + 1, level=styles.index(style) + 1)
            first = title + 2
        elif directive := _DIRECTIVE.match(lines[first]):
            if not directive[1] or _NOT_PROSE.search(directive[1]):
                skipped_below = indent
                continue
            past_below = indent if _PAST.search(directive[1]) else past_below
            first += lines[first].rstrip().endswith("::") or "`" not in lines[first]
        if first > last or lines[first].lstrip().startswith(">>>") or _ADORNMENT.fullmatch(lines[first]):
            continue
        starts = [first, *(row for row in range(first + 1, last + 1) if _ITEM.match(lines[row]))]
        for start, end in zip(starts, [*starts[1:], last + 1], strict=True):
            yield Span(start + 1, end, is_past=past_below is not None)
        if lines[last].rstrip().endswith("::"):
            item = _ITEM.match(lines[starts[-1]])
            skipped_below = item.end() if item else len(lines[last]) - len(lines[last].lstrip())


def _paragraphs(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The first and last row of each run of lines that are not blank."""
    first = None
    for row, line in enumerate([*lines, ""]):
        if line.strip():
            first = row if first is None else first
        elif first is not None:
            yield first, row - 1
            first = None
