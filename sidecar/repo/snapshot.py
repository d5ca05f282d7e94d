"""One version of all the code, which never changes: a commit, the disk at a moment, or buffers over it."""

from collections import ChainMap
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping

from sidecar.repo.cache import Cache, cached_property
from sidecar.repo.contents import Contents
from sidecar.repo.git.commands import FileChange
from sidecar.store.locks import in_turns
from sidecar.syntax.ids import SymbolId
from sidecar.syntax.language.settings import language_of
from sidecar.syntax.model import Located, Outline, Pair, Parser, Uses
from sidecar.text.encoding import lines_between


class Sources:
    """What all snapshots share. It is keyed by content, so none of it can go out of date."""

    def __init__(self, contents: Contents, parser: Parser) -> None:
        self.contents = contents
        self.parser = parser
        self.mentions: Cache[str, dict[str, bool]] = Cache(200_000)
        self.pairs: Cache[tuple[FileChange, ...], list[Pair]] = Cache(30_000)


class LazyBlobs(Mapping[str, str]):
    """Blobs by path, for when asking for a few is far quicker than listing all."""

    def __init__(self, one: Callable[[str], str | None], every: Callable[[], Mapping[str, str]]) -> None:
        self._one, self._every = one, every
        self._asked: dict[str, str | None] = {}

    @cached_property
    def _listed(self) -> dict[str, str]:
        return {path: blob for path, blob in {**self._every(), **self._asked}.items() if blob}

    def __getitem__(self, path: str) -> str:
        if "_listed" in vars(self):
            return self._listed[path]
        blob = self._asked[path] if path in self._asked else self._asked.setdefault(path, self._one(path))
        if blob is None:
            raise KeyError(path)
        return blob

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def items(self) -> ItemsView[str, str]:
        return self._listed.items()


class Snapshot:
    def __init__(
        self, sources: Sources, blobs: Mapping[str, str], read: Callable[[str, str], str | None] | None = None
    ) -> None:
        """`read` gives the text of a path and its blob, where git and the store may not have it."""
        self.blobs = blobs
        """Each file's content id, by path. Equal ids mean equal text, so they make good cache keys."""
        self.sources = sources
        self.parser = sources.parser
        self._read = read or (lambda _, blob: sources.contents.text(blob))

    def with_texts(self, texts: Mapping[str, str]) -> "Snapshot":
        """This version with other text in some files."""
        if not texts:
            return self
        ids = {path: self.sources.contents.blob_id(text.encode()) for path, text in texts.items()}
        blobs = ChainMap(ids, self.blobs)  # type: ignore[arg-type]
        return Snapshot(
            self.sources, blobs, lambda path, _: texts[path] if path in texts else self.text(path)
        )

    def text(self, path: str) -> str | None:
        """None if the file is absent, or is in `blobs` but cannot be read as text."""
        blob = self.blobs.get(path)
        return self._read(path, blob) if blob else None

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

    def mentioning(self, word: str, paths: Iterable[str] | None = None) -> Iterator[str]:
        """The files with a grammar whose text holds `word`: a cheap filter before parsing."""
        known = self.sources.mentions.get(word) or {}
        self.sources.mentions.put(word, known, max(len(known), len(self.blobs)))
        for path in in_turns(filter(language_of, self.blobs if paths is None else paths)):
            blob = self.blobs.get(path, "")
            if blob not in known and (text := self.text(path)) is not None:
                known[blob] = word in text
            if known.get(blob):
                yield path


def differing_paths(before: Snapshot, after: Snapshot) -> list[str]:
    if before.blobs is after.blobs:
        return []
    return sorted({path for path, _ in before.blobs.items() ^ after.blobs.items()})


def versions(sources: Sources, files: Iterable[FileChange]) -> tuple[Snapshot, Snapshot]:
    """Some files before and after a change."""
    changes = list(files)
    return (
        Snapshot(sources, {path: old for path, old, _ in changes if old}),
        Snapshot(sources, {path: new for path, _, new in changes if new}),
    )
