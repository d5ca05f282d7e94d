"""Decision records: their numbers, whether they still stand, and the comments in code that cite them."""

import posixpath
import re
from collections.abc import Iterator

from sidecar.documents.document_set import Document, DocumentSet
from sidecar.documents.text.model import Block, Content
from sidecar.documents.text.reading import without_links
from sidecar.text.wording import shorten

_NUMBER = re.compile(r"(?:[a-z]+[-_ ]?)?(\d{1,5})(?!\d|-\d\d-\d\d)", re.I)
_CITATION = re.compile(
    r"\b(?:ADR[-_ ]?#?|decision(?: record)? #?(?=0\d)|decision record #?|(?:adrs?|decisions)/)"
    r"(?P<number>\d{1,5})(?!\d)"
    r"|(?<![\w.-])(?P<file>[\w.-]+\.(?:mdx?|rst))\b",
    re.I,
)
_ENDED = re.compile(r"(?:superseded|superceded|deprecated|rejected|withdrawn|obsoleted?|replaced)\b", re.I)
_SUPERSEDES = re.compile(r"\W*(?:status\W+)?(?:accepted\W+)?(?:supersedes|replaces)\b\D{0,30}(\d+)", re.I)
_LABEL = re.compile(r"\W*(status|date|deciders?|authors?|tags|supersedes|technical story)\W*[:|]\W*", re.I)
_DECISION_HEADING = re.compile(r"\W*(?:the )?decision(?! drivers| makers)|\W*(?:summary|outcome)", re.I)
_OPENING_BLOCKS = 8


def number_of(record: Document) -> int | None:
    found = _NUMBER.match(posixpath.basename(record.path))
    return int(found[1]) if found else None


def cited_in(text: str, path: str, records: list[Document]) -> Iterator[tuple[int, Document]]:
    """The line of each `ADR-7`, `adr/0007` or `0007-retries.md` in a file, and the record that it means."""
    is_worth_reading = records and re.search(r"adr|decision|\.md|\.rst", text.lower())
    for cited in _CITATION.finditer(text) if is_worth_reading else ():
        meant = [
            each
            for each in records
            if (
                number_of(each) == int(cited["number"])
                if cited["number"]
                else each.path.endswith(f"/{cited['file']}")
            )
        ]
        # Each package of a large repository may number its own records.
        nearness = {each: len(posixpath.commonpath([each.path, path])) for each in meant}
        nearest = [each for each in meant if nearness[each] == max(nearness.values())]
        if len(nearest) == 1:
            yield text.count("\n", 0, cited.start()) + 1, nearest[0]


def summary_of(content: Content) -> Block | None:
    """The block that says what was decided or, in any other document, the first that says anything."""
    telling = [each for each in content.blocks if not _is_metadata(each)]
    decided = (
        each for each in telling if _DECISION_HEADING.match(each.heading) and each.heading != content.title
    )
    return next(decided, next(iter(telling or content.blocks), None))


def ended_status(documents: DocumentSet, record: Document) -> str | None:
    """`Superseded by ADR 7`, as the record says or as its successor does. None for a decision that stands."""
    content = documents.content(record)
    for said in _statuses(content):
        words = without_links(said).replace("*", "").strip(" _|>")
        if _ENDED.match(re.sub(r"(?i)^\W*(?:this (?:adr|decision|record) (?:is|was|has been) )?", "", words)):
            return shorten(words[0].upper() + words[1:], 120)
    number, folder = number_of(record), posixpath.dirname(record.path)
    for other in documents.decisions if number is not None else ():
        if other is not record and posixpath.dirname(other.path) == folder:
            successor = documents.content(other)
            if any(
                (found := _SUPERSEDES.match(each)) and int(found[1]) == number
                for each in _statuses(successor)
            ):
                return shorten(f"Superseded by {successor.title or other.path}", 120)
    return None


def _statuses(content: Content) -> Iterator[str]:
    """What the front matter, the section "Status" and the opening lines say."""
    for name, value in content.front_matter.items():
        if value and name in ("status", "supersedes", "superseded-by", "superseded_by"):
            yield value if name == "status" else f"{re.sub('[-_]', ' ', name)} {value}"
    for number, block in enumerate(content.blocks):
        if block.heading.lower().strip(" :") == "status":
            yield block.text
        elif number < _OPENING_BLOCKS and block.heading in ("", content.title):
            yield re.split(r"(?i)\bstatus\W+", block.text)[-1]


def _is_metadata(block: Block) -> bool:
    return bool(_LABEL.match(block.text) or _LABEL.fullmatch(f"{block.heading}:"))
