"""What a path in a document refers to, and how to write another path in its place."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote
from weakref import WeakKeyDictionary

from sidecar.documents.document_set import Document
from sidecar.documents.text.model import Mention
from sidecar.repo.snapshot import Snapshot
from sidecar.store.locks import in_turns


class Reading(NamedTuple):
    """One way to read a mention."""

    path: str
    """From the root, with no last slash."""
    base: str | None
    """The folder that it is relative to. None if it is only the end of the path."""


class Tree:
    """The files and folders of a snapshot, by their last part. A folder ends with a slash."""

    def __init__(self, code: Snapshot) -> None:
        paths = set(code.blobs)
        for path in in_turns(code.blobs):
            while (path := path[: path.rfind("/", 0, -1) + 1]) and path not in paths:
                paths.add(path)
        self.paths = paths
        self.by_name: dict[str, list[str]] = {}
        for path in in_turns(paths):
            self.by_name.setdefault(posixpath.basename(path.removesuffix("/")), []).append(path)

    def find(self, path: str) -> str | None:
        return path if path in self.paths else f"{path}/" if f"{path}/" in self.paths else None

    def ending_with(self, mention: Mention) -> list[str]:
        """Links are exact, and `api/users` or `origin/main` is too unlike a path to be searched for."""
        written = spelled(mention)
        if mention.is_link or written.startswith(("/", "../")) or not re.search(r"/$|\.\w+$", written):
            return []
        end = "/" + written.removeprefix("./")
        return [each for each in self.by_name.get(last_part(mention), ()) if f"/{each}".endswith(end)]

    def resolve(self, document: Document, mention: Mention) -> Reading | None:
        for reading in readings(document, mention):
            if self.find(reading.path):
                return reading
        found = self.ending_with(mention)
        found = [each for each in found if each.startswith(document.folder)] or found
        return Reading(found[0].removesuffix("/"), None) if len(found) == 1 else None


_trees: WeakKeyDictionary[Snapshot, Tree] = WeakKeyDictionary()


def tree_of(code: Snapshot) -> Tree:
    if code not in _trees:
        _trees[code] = Tree(code)
    return _trees[code]


def spelled(mention: Mention) -> str:
    return unquote(mention.text) if mention.is_link else mention.text.replace("\\", "/")


def last_part(mention: Mention) -> str:
    return posixpath.basename(spelled(mention).rstrip("/"))


def readings(document: Document, mention: Mention) -> Iterator[Reading]:
    """The likeliest first: from a heading's folder, from the document's, and from the root."""
    written, own = spelled(mention), posixpath.dirname(document.path)
    homes = [own, document.folder.removesuffix("/"), ""]
    if written.startswith("/"):
        homes = [""]
    elif not mention.is_link:
        nested = posixpath.join(*reversed(mention.folders), "") if len(mention.folders) > 1 else None
        above = filter(None, (*mention.folders, nested))
        homes = [
            posixpath.normpath(posixpath.join(home, folder)) for folder in above for home in homes
        ] + homes
    for base in dict.fromkeys(homes):
        path = posixpath.normpath(posixpath.join(base, written.lstrip("/")))
        if not path.startswith(("../", "/")) and path not in (".", ".."):
            yield Reading(path, base)


def rewritten(mention: Mention, reading: Reading, now: str) -> str:
    """`now` in the style of the mention, as far as that still leads to it."""
    written, path = spelled(mention), now.removesuffix("/")
    if reading.base is None:
        left_out = reading.path.removesuffix(written.removeprefix("./").rstrip("/"))
        path = path.removeprefix(left_out)
    elif mention.is_link or written.startswith(".") or path.startswith(f"{reading.base}/"):
        path = posixpath.relpath(f"/{path}", f"/{reading.base}")
    lead = next((each for each in ("./", "/") if written.startswith(each) and not path.startswith("../")), "")
    path = lead + path + "/" * (written.endswith("/") and now.endswith("/"))
    if mention.is_link:
        return path if " " in mention.text else re.sub(r"[\s()<>#?%]", lambda each: quote(each[0]), path)
    return path.replace("/", "\\") if "\\" in mention.text else path
