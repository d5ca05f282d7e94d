"""Where the headings, paragraphs and table rows of Markdown are. Code blocks are passed over."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from sidecar.documents.text.model import Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Inline tokens have no columns, so mentions are found in the text itself.
    return MarkdownIt("commonmark", {"inline_definitions": True}).enable("table").disable("inline")


def markdown_spans(text: str) -> Iterator[Span]:
    depth, is_table_head = 0, False
    for token in _parser().parse(text):
        if token.tag == "li":
            depth += token.nesting
        elif token.tag == "thead":
            is_table_head = token.nesting > 0
        elif token.map and token.type == "html_block":
            yield Span(token.map[0] + 1, token.map[1], depth=depth, is_html=True)
        elif token.map and token.type == "heading_open":
            yield Span(token.map[0] + 1, token.map[0] + 1, level=int(token.tag[1]))
        elif token.map and token.type in ("paragraph_open", "tr_open", "definition") and not is_table_head:
            yield Span(token.map[0] + 1, token.map[1], depth=depth)
