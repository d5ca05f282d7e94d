"""Anchored code in any version: on disk, in a buffer, in a commit, or as a note recorded it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sidecar.api.memory_checks import Version
from sidecar.memory.anchors.kept_code import KeptCode
from sidecar.memory.freshness.anchored_code import AnchoredCode, ParsedFile, content_of, inside_hash
from sidecar.memory.freshness.evidence import Block, short_hash
from sidecar.memory.freshness.rules import SCHEME, matches
from sidecar.repo.cache import Cache
from sidecar.repo.git.commands import LogEntry
from sidecar.repo.repository import Repository
from sidecar.repo.snapshot import Snapshot
from sidecar.repo.worktree import Worktree
from sidecar.store.locks import in_turns
from sidecar.syntax.ids import SymbolId, is_folder, path_of
from sidecar.syntax.language.settings import language_of
from sidecar.syntax.model import WORD, Symbol

MAX_FOLDER_FILES = 400
"""A folder with more source files is judged by their bytes, and has no evidence."""

_CACHED_CHARACTERS = 1_000_000
_COMMITS_SEARCHED = 40


class Found(NamedTuple):
    file: ParsedFile
    symbol: Symbol

    @property
    def anchored(self) -> AnchoredCode:
        return self.file.anchored(self.symbol)

    @property
    def source(self) -> str:
        return self.file.source(self.symbol)


def files_in(code: Snapshot, folder: str) -> list[str]:
    return code.paths_under("" if folder == "./" else folder[:-1])


class CodeVersions:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.kept = KeptCode(repository)
        self.blob_at = repository.contents.objects.blob_at
        self._files: Cache[tuple[str, str], ParsedFile] = Cache(_CACHED_CHARACTERS)
        self._members: Cache[tuple[str, str], list[tuple[str, str]]] = Cache(50_000)
        self._logs: Cache[object, list[LogEntry]] = Cache(50_000)

    def purge(self, path: str | None, before: int | None) -> None:
        self._files.clear()
        self.kept.purge(path, before)

    def read(self, code: Snapshot, path: str) -> ParsedFile | None:
        blob = code.blobs.get(path)
        if blob is None:
            return None
        reading = self._files.get((path, blob))
        if reading is None and (text := code.text(path)) is not None:
            reading = self._files.put((path, blob), ParsedFile(path, text, code.parser), len(text) + 1000)
        return reading

    def find(self, code: Snapshot, symbol: str) -> Found | None:
        path, key = SymbolId.parse(symbol)
        reading = self.read(code, path)
        return (
            Found(reading, reading.outline.symbols[key])
            if reading and key in reading.outline.symbols
            else None
        )

    def members(self, code: Snapshot, path: str) -> list[tuple[str, str]]:
        """The name and content of each symbol in a file: far smaller than its outline."""
        key = (path, code.blobs[path])
        members = self._members.get(key)
        if members is None:
            reading = self.read(code, path)
            symbols = reading.outline.symbols.values() if reading else ()
            members = [(each.name, "" if each.broken else content_of(each)) for each in symbols]
            members = members or [(path, key[1])]
            if reading:
                self._members.put(key, members, len(members))
        return members

    def folder_blob(self, code: Snapshot, folder: str) -> str:
        return short_hash(*(code.blobs[path] for path in files_in(code, folder)))

    def folder(self, code: Snapshot, folder: str, names: Sequence[str]) -> AnchoredCode:
        paths = files_in(code, folder)
        if sum(language_of(path) is not None for path in paths) > MAX_FOLDER_FILES or len(paths) > 5000:
            return AnchoredCode("", "", self.folder_blob(code, folder), "", True, False, list, str)
        members = [member for path in in_turns(paths) for member in self.members(code, path)]
        words = {max(WORD.findall(name), key=len) for name in names}

        def blocks() -> list[Block]:
            mentioning = (path for path in paths if any(word in (code.text(path) or "") for word in words))
            found = filter(None, (self.find(code, path) for path in mentioning))
            return [block for each in found for block in each.anchored.blocks()]

        is_broken = any(not content for _, content in members)
        return AnchoredCode("", "", "", inside_hash(members), True, is_broken, blocks, str)

    def in_blob(self, symbol: str, blob: str | None) -> Found | None:
        sources = self.repository.sources
        code = Snapshot(
            sources,
            {path_of(symbol): blob or ""},
            lambda _, blob: self.kept.text(blob) or sources.contents.text(blob),
        )
        return self.find(code, symbol) if blob else None

    def in_commit(self, commit: str | None, *symbols: str) -> Found | None:
        """The first of `symbols` that the commit has."""
        found = (self.in_blob(symbol, self.blob_at(commit, path_of(symbol))) for symbol in symbols)
        return next(filter(None, found), None)

    def code_at(self, worktree: Worktree, commit: str | None) -> Snapshot | None:
        """None for a commit that this clone lacks."""
        is_there = commit and self.repository.contents.objects.find(f"{commit}^{{tree}}")
        return worktree.code_at(commit) if is_there else None

    def recorded(self, worktree: Worktree, version: Version) -> Found | None:
        """The code of a version. After a squash or a purge, some commit may still hold the same."""
        if is_folder(version.symbol) or worktree.is_excluded(path_of(version.symbol)):
            return None
        found = self.in_blob(version.symbol, version.blob)
        if found or version.scheme != SCHEME:
            return found
        past = (found for _, found in self.past(worktree, version.symbol))
        return next((found for found in past if found and matches(version, found.anchored)), None)

    def past(
        self, worktree: Worktree, *symbols: str, since: str | None = None
    ) -> Iterator[tuple[LogEntry, Found | None]]:
        """The latest commits to the symbols' files, newest first, with the code in each."""
        for commit in self.log(worktree, *map(path_of, symbols), since=since):
            yield commit, self.in_commit(commit.commit, *symbols)

    def log(
        self, worktree: Worktree, *paths: str, since: str | None = None, most: int = _COMMITS_SEARCHED
    ) -> list[LogEntry]:
        if worktree.head is None or since == worktree.head:
            return []
        key = (worktree.head, since, most, frozenset(paths), self.repository.fetch_stamp())
        commits = self._logs.get(key)
        if commits is None:
            commits = worktree.git.log(worktree.head, sorted(set(paths)), most, since)
            self._logs.put(key, commits, len(commits) + 10)
        return commits
