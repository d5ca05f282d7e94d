"""The page as Markdown, for a pull request's comment or a job's summary.

All that comes from the repository stands in code spans and fences. Escaping would not do: hosting sites find
mentions, issue numbers and addresses in the text that is left after it.
"""

import re
import textwrap
from collections.abc import Iterator

from sidecar.cli.impact.page import Item, Quoted, Section, in_a_line
from sidecar.text.markdown import code_span, fenced
from sidecar.text.wording import printable, shorten

MOST_CHARACTERS = 60_000
"""GitHub takes a comment of 65,536."""
_RESERVED = 200
_WIDTH = 100
_WORKFLOW_COMMAND = re.compile(r"(?m)^(\s*:)(?=:)|(#)(?=#\[)")


def as_markdown(summary: str, sections: list[Section]) -> str:
    blocks = ["## Impact of this change", summary]
    room = MOST_CHARACTERS - len(summary)
    for number, section in enumerate(sections):
        # One long section leaves the later ones at least their share.
        share = max(room // (len(sections) - number), room // 2 if section.needs_attention else 0) - _RESERVED
        items = list(_fitting(section.items, share))
        heading = f"{section.title} ({len(section.items):,})"
        if section.needs_attention:
            blocks += [f"### {heading}", *items]
        else:
            blocks += [f"<details><summary>{heading}</summary>", *items, "</details>"]
        room -= sum(len(each) + 2 for each in items) + _RESERVED
    # Printed to a job's log, `::error::` would be obeyed. A space of no width keeps it from that.
    return _WORKFLOW_COMMAND.sub("\\g<0>\u200b", printable("\n\n".join(blocks)))


def _fitting(items: list[Item], room: int) -> Iterator[str]:
    for number, item in enumerate(items):
        written = _item(item)
        if (room := room - len(written) - 2) < 0:
            yield f"- And {len(items) - number:,} more: `sidecar impact` lists them all."
            return
        yield written


def _item(item: Item) -> str:
    words = in_a_line(
        code_span(shorten(each, 500)) if isinstance(each, Quoted) else each for each in item.words
    )
    text = "\n".join(part for line in item.text.splitlines() for part in textwrap.wrap(line, _WIDTH))
    diff = "\n".join(line[: 2 * _WIDTH] for line in item.diff.splitlines())
    blocks = [fenced(block, language) for block, language in ((text, "text"), (diff, "diff")) if block]
    return "\n".join([f"- {words}", *(textwrap.indent(each, "  ", lambda _: True) for each in blocks)])
