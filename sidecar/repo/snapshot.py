"""One version of all the code: a commit, the disk, or the disk with an editor's buffers over it."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping

from sidecar.repo.cache import Cache
from sidecar.repo.contents import Contents
from sidecar.syntax.ids import SymbolId
from sidecar.syntax.language.settings import language_of
from sidecar.syntax.match.matcher import match
from sidecar.syntax.model import Located, Outline, Pair, Parser, Uses
from sidecar.text.encoding import lines_between


class Sources:
    """What every version shares: texts, the parser and what searches have found."""

    def __init__(self, contents: Contents, parser: Parser) -> None:
        self.contents = contents
        self.parser = parser
        self.mentions: Cache[str, dict[str, bool]] = Cache(200_000)


class Snapshot:
    def __init__(
        self,
        sources: Sources,
        blobs: Mapping[str, str],
        read: Callable[[str], str | None] | None = None,
        texts: Mapping[str, str] | None = None,
    ) -> None:
        self.blobs = blobs
        """Each file's content id, by path. Equal ids mean equal text, so they make good cache keys."""
        self.sources = sources
        self.parser = sources.parser
        self._read = read
        self._texts = texts or {}

    def with_texts(self, texts: Mapping[str, str]) -> "Snapshot":
        """This version with other text in some files."""
        if not texts:
            return self
        ids = {path: self.sources.contents.blob_id(text.encode()) for path, text in texts.items()}
        blobs = ChainMap(ids, self.blobs)  # type: ignore[arg-type]
        return Snapshot(self.sources, blobs, self._read, {**self._texts, **texts})

    def text(self, path: str) -> str | None:
        """None if the file is absent, or is in `blobs` but cannot be read as text."""
        if path in self._texts:
            return self._texts[path]
        if path not in self.blobs:
            return None
        return self._read(path) if self._read else self.sources.contents.text(self.blobs[path])

    def outline(self, path: str) -> Outline | None:
        text = self.text(path)
        return None if text is None else self.parser.outline(path, text)

    def uses(self, path: str) -> Uses:
        text = self.text(path)
        return Uses() if text is None else self.parser.uses(path, text)

    def find(self, symbol: str) -> Located | None:
        """The symbol with exactly this id."""
        path, key = (symbol, "") if symbol in self.blobs else SymbolId.parse(symbol)
        outline = self.outline(path)
        return Located(path, outline.symbols[key]) if outline and key in outline.symbols else None

    def source(self, located: Located) -> str | None:
        text = self.text(located.path)
        return (
            None if text is None else lines_between(text, located.symbol.start_line, located.symbol.end_line)
        )

    def paths_under(self, folder: str) -> list[str]:
        prefix = f"{folder}/" if folder else ""
        return sorted(path for path in self.blobs if path.startswith(prefix))

    def mentioning(self, word: str) -> Iterator[str]:
        """The files with a grammar whose text holds `word`: a cheap filter before parsing."""
        known = self.sources.mentions.get(word) or {}
        self.sources.mentions.put(word, known, max(len(known), len(self.blobs)))
        for path, blob in list(self.blobs.items()):
            found = known.get(blob)
            if found is None and language_of(path):
                found = known[blob] = word in (self.text(path) or "")
            if found and language_of(path):
                yield path


def differing_paths(before: Snapshot, after: Snapshot) -> list[str]:
    return sorted({path for path, _ in before.blobs.items() ^ after.blobs.items()})


def compare(before: Snapshot, after: Snapshot, paths: Iterable[str] | None = None) -> list[Pair]:
    """How the symbols differ, in `paths` or everywhere. A file that either side cannot read is left out."""
    old: dict[str, Outline] = {}
    new: dict[str, Outline] = {}
    for path in differing_paths(before, after) if paths is None else paths:
        if before.blobs.get(path) == after.blobs.get(path):
            continue
        was, now = before.outline(path), after.outline(path)
        if (was is None and path in before.blobs) or (now is None and path in after.blobs):
            continue
        if was:
            old[path] = was
        if now:
            new[path] = now
    return match(old, new)
