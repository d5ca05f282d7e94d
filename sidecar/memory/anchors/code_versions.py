"""Anchored code in any version: on disk, in a buffer, in a commit, or as a note recorded it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sidecar.api.errors import SidecarError
from sidecar.api.memory_checks import Version
from sidecar.api.operation import Actor
from sidecar.memory.freshness.anchored_code import AnchoredCode, ParsedFile, content_of, inside_hash
from sidecar.memory.freshness.evidence import Block, short_hash
from sidecar.memory.freshness.rules import SCHEME, matches
from sidecar.repo.cache import Cache
from sidecar.repo.git.commands import Objects
from sidecar.repo.repository import Repository
from sidecar.repo.snapshot import Snapshot
from sidecar.repo.worktree import Worktree
from sidecar.syntax.ids import SymbolId, is_folder, path_of
from sidecar.syntax.language.settings import language_of
from sidecar.syntax.model import WORD, Symbol

MAX_FOLDER_FILES = 400
"""A folder with more source files is judged by their bytes, and has no evidence."""

_CACHED_CHARACTERS = 1_000_000
_COMMITS_SEARCHED = 40


class Found(NamedTuple):
    reading: ParsedFile
    symbol: Symbol

    @property
    def anchored(self) -> AnchoredCode:
        return self.reading.anchored(self.symbol)

    @property
    def source(self) -> str:
        return self.reading.source(self.symbol)


class LogEntry(NamedTuple):
    id: str
    author: Actor
    time: int


def files_in(code: Snapshot, folder: str) -> list[str]:
    return code.paths_under("" if folder == "./" else folder[:-1])


class CodeVersions:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._objects = Objects(repository.git, "--batch-check")
        self._code_versions: Cache[tuple[str, str], ParsedFile] = Cache(_CACHED_CHARACTERS)
        self._members: Cache[tuple[str, str], list[tuple[str, str]]] = Cache(50_000)
        self._logs: Cache[tuple[str, ...], list[LogEntry]] = Cache(200)
        self._missing: Cache[tuple[str | None, str], bool] = Cache(5000)

    def forget(self) -> None:
        self._code_versions.clear()

    def close(self) -> None:
        self._objects.close()

    def read(self, code: Snapshot, path: str) -> ParsedFile | None:
        blob = code.blobs.get(path)
        if blob is None:
            return None
        reading = self._code_versions.get((path, blob))
        if reading is None and (text := code.text(path)) is not None:
            reading = self._code_versions.put(
                (path, blob), ParsedFile(path, text, code.parser), len(text) + 1000
            )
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
            members = self._members.put(key, members or [(path, key[1])], len(members) + 1)
        return members

    def folder_blob(self, code: Snapshot, folder: str) -> str:
        return short_hash(*(code.blobs[path] for path in files_in(code, folder)))

    def folder(self, code: Snapshot, folder: str, names: Sequence[str]) -> AnchoredCode:
        paths = files_in(code, folder)
        if sum(language_of(path) is not None for path in paths) > MAX_FOLDER_FILES or len(paths) > 5000:
            return AnchoredCode("", "", self.folder_blob(code, folder), "", True, False, list, str)
        members = [member for path in paths for member in self.members(code, path)]
        words = {max(WORD.findall(name), key=len) for name in names}

        def blocks() -> list[Block]:
            mentioning = (path for path in paths if any(word in (code.text(path) or "") for word in words))
            found = filter(None, (self.find(code, path) for path in mentioning))
            return [block for each in found for block in each.anchored.blocks()]

        is_broken = any(not content for _, content in members)
        return AnchoredCode("", "", "", inside_hash(members), True, is_broken, blocks, str)

    def in_blob(self, symbol: str, blob: str | None) -> Found | None:
        return (
            self.find(Snapshot(self._repository.sources, {path_of(symbol): blob}), symbol) if blob else None
        )

    def blob_at(self, commit: str | None, path: str) -> str | None:
        return self._objects.find(commit, path) if commit else None

    def in_commit(self, commit: str | None, *symbols: str) -> Found | None:
        """The first of `symbols` that the commit has."""
        found = (self.in_blob(symbol, self.blob_at(commit, path_of(symbol))) for symbol in symbols)
        return next(filter(None, found), None)

    def code_at(self, worktree: Worktree, commit: str | None) -> Snapshot | None:
        """None for a commit that this clone lacks."""
        if commit is None or self._missing.get((worktree.head, commit)):
            return None
        try:
            return worktree.code_at(commit)
        except SidecarError:
            self._missing.put((worktree.head, commit), True)
            return None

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
            yield commit, self.in_commit(commit.id, *symbols)

    def log(self, worktree: Worktree, *paths: str, since: str | None = None) -> list[LogEntry]:
        if worktree.head is None:
            return []
        key = (f"{since}..{worktree.head}" if since else worktree.head, *sorted(set(paths)))
        commits = self._logs.get(key)
        if commits is None:
            specs = (f":(literal){path}" for path in key[1:] if "\0" not in path)
            arguments = (
                "log",
                f"-{_COMMITS_SEARCHED}",
                "--no-follow",
                "--format=%H %at %an",
                key[0],
                "--",
                *specs,
            )
            rows = (
                f"{line} ".split(" ", 2) for line in (worktree.git.line(*arguments) or "").split("\n") if line
            )
            commits = [
                LogEntry(name, Actor("person", who.strip()), int(time or 0) * 1_000_000)
                for name, time, who in rows
            ]
            self._logs.put(key, commits)
        return commits
