"""Puts a document's spans together into blocks, each with its heading and its mentions."""

import re
from contextlib import suppress
from typing import NamedTuple

from sidecar.documents.text.markdown import markdown_spans
from sidecar.documents.text.mentions import folders_of_globs, mentions_in
from sidecar.documents.text.model import Block, Content, Mention, Span
from sidecar.documents.text.rst import rst_spans
from sidecar.documents.text.wording import opens_examples, opens_the_past

_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:.*\n){0,200}?)(?:---|\.\.\.)[ \t]*(?:\n|$)")
_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*(?:\n[ \t\]-].*)*)", re.M)
_SILENCER = re.compile(r"(?:<!--|^\s*\.\.|\{/\*)\s*sidecar[:\s-]+ignore\b", re.I)
_MARKER = re.compile(r"^(?:\s*(?:>|[-*+] |\d+[.)] ))*\s*", re.M)
_COMMENT = re.compile(r"<!--.{0,2000}?-->")
_ONLY_MARKUP = re.compile(r"\[[^\]]+\]: \S+.*|(?:\[?!\[[^\]]*+\]\S*+\s*+|@\S++\s*+)++|\W*")
_FOLDER = re.compile(r"(?<![\w/.:-])[\w.-]+(?:/[\w.-]+)*/(?![\w/])|(?<![\w/.:-])[\w.-]+(?:/[\w.-]+)+")


class _Opening(NamedTuple):
    """A heading, lead-in or list item, as it bears on what stands under it."""

    span: Span
    words: str
    folders: list[str]
    is_aside: bool


def read_document(path: str, text: str) -> Content:
    is_rst, front_matter = path.lower().endswith(".rst"), {}
    mentions: list[Mention] = []
    if not is_rst and (front := _FRONT_MATTER.match(text)):
        mentions += folders_of_globs(front[0])
        front_matter, text = _fields(front[1]), "\n" * front[0].count("\n") + text[front.end() :]
    lines = text.split("\n")
    silenced = _silenced(lines) if "sidecar" in text.lower() else set()
    title, blocks = front_matter.get("title", ""), list[Block]()
    above: list[_Opening] = []
    in_heading: list[Mention] = []
    for span in (rst_spans if is_rst else markdown_spans)(text):
        prose = "\n".join(lines[span.line - 1 : span.end_line])
        above = [each for each in above if _is_under(span, each.span)]
        folders = tuple(folder for each in reversed(above) for folder in each.folders)
        is_aside = span.is_past or any(each.is_aside for each in above)
        own = [
            each._replace(folders=folders, is_aside=is_aside or each.line in silenced)
            for each in mentions_in(prose, span.line, is_rst=is_rst)
        ]
        mentions += (each for each in own if each.is_link or not span.is_html)
        if span.is_html:
            continue
        words = " ".join(_COMMENT.sub("", _MARKER.sub("", prose).replace("\n", " ")).split())
        if span.level:
            words, in_heading = without_links(words).strip("# "), own
            title = title or words
        elif not _ONLY_MARKUP.fullmatch(words):
            heading = next((each.words for each in reversed(above) if each.span.level), "")
            blocks.append(Block(span.line, span.end_line, heading, words, (*own, *in_heading)))
            in_heading = []
        opens_aside = opens_the_past(words) if span.level else opens_examples(words)
        above.append(_Opening(span, words, _FOLDER.findall(words[:300]) if "/" in words else [], opens_aside))
    return Content(title, tuple(blocks), tuple(mentions), front_matter)


def without_links(text: str) -> str:
    return re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text)


def _is_under(span: Span, earlier: Span) -> bool:
    if span.level:
        return 0 < earlier.level < span.level
    return bool(earlier.level) or earlier.depth < span.depth


def _silenced(lines: list[str]) -> set[int]:
    """The line that holds the comment or, if it stands alone, the next that is not blank."""
    silenced, is_waiting = set(), False
    for number, line in enumerate(lines, 1):
        found = _SILENCER.search(line)
        if found or is_waiting:
            silenced.add(number)
        if line.strip():
            is_waiting = bool(
                found and not line[: found.start()].strip() and not line.partition("-->")[2].strip()
            )
    return silenced


def _fields(front_matter: str) -> dict[str, str]:
    """Field by field, because Cursor's `globs: *.ts` is not YAML, and would take the others with it."""
    import yaml

    fields = {}
    for name, value in _FIELD.findall(front_matter):
        fields[name.lower()] = value.strip()
        with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError):
            fields[name.lower()] = _as_text(yaml.load(value, yaml.BaseLoader))
    return fields


def _as_text(value: object) -> str:
    """A list is joined by commas. JSON's way to write an emoji gives two halves, which are put together."""
    items = value if isinstance(value, list) else [value]
    text = ",".join(each for each in items if isinstance(each, str))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
