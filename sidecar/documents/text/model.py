"""The plain data that reading a document yields. Lines are 1-based; columns count code points from 0."""

from typing import Literal, NamedTuple

from sidecar.documents.text.wording import is_called_code
from sidecar.syntax.ids import name_parts


class Span(NamedTuple):
    """Some lines that belong together, as a markup language's reader finds them."""

    line: int
    end_line: int
    level: int = 0
    """A heading's, from 1. It is 0 for all else."""
    depth: int = 0
    """How many list items it is in."""
    is_html: bool = False
    is_past: bool = False
    """The markup itself says that it tells of an earlier version."""


class Mention(NamedTuple):
    kind: Literal["path", "symbol"]
    text: str
    """As written, without brackets, arguments or a line number."""
    line: int
    column: int
    is_link: bool = False
    is_import: bool = False
    """`@docs/style.md`, which has a host read that file too."""
    is_in_command: bool = False
    is_called: bool = False
    """It is marked as code by more than backticks: `run()`, :func:`run`."""
    sentence: str = ""
    """The one that it is in, as `wording.py` reads it."""
    is_aside: bool = False
    """It is on a silenced line, in a list of examples, or in a section on the past."""
    folders: tuple[str, ...] = ()
    """The paths in the headings and list items above it, the nearest first."""

    @property
    def parts(self) -> list[str]:
        """Of a symbol: `Session` and `verify` for `Session#verify`."""
        return name_parts(self.text.replace("#", ".").replace("->", "."))

    @property
    def is_ordinary_word(self) -> bool:
        """`run` or `test`, which may as well be a command, a value or plain emphasis."""
        return (
            self.text.isalpha()
            and self.text.islower()
            and not (self.is_called or is_called_code(self.sentence))
        )


class Block(NamedTuple):
    line: int
    end_line: int
    heading: str
    text: str
    about: tuple[Mention, ...]
    """Its own mentions and, for the first block under a heading, the heading's."""


class Content(NamedTuple):
    title: str
    blocks: tuple[Block, ...]
    mentions: tuple[Mention, ...]
    front_matter: dict[str, str]
