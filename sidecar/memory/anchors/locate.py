"""Finding anchored code that is no longer where a note recorded it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from os.path import basename, isfile, realpath, sep, splitext
from typing import NamedTuple

from sidecar.api.memory_checks import Version
from sidecar.history.service import History
from sidecar.memory.anchors.code_versions import CodeVersions, files_in
from sidecar.memory.freshness.buffers import name_in
from sidecar.memory.freshness.rules import matches
from sidecar.repo.cache import Cache
from sidecar.repo.snapshot import Snapshot, compare, differing_paths
from sidecar.repo.worktree import Worktree
from sidecar.syntax.ids import SymbolId, is_folder, path_of, symbol_id
from sidecar.syntax.match.similarity import similarity
from sidecar.syntax.model import Pair

_MOST_COMPARED_FILES = 300
_MOST_SEARCHED_FILES = 1500
_LONGEST_CHAIN = 30
_DISTINCTIVE_TOKENS = 12
_VERY_ALIKE = 0.88
_FOLDER_SAMPLE = 8


class Location(NamedTuple):
    symbol: str
    """Where the code is, or where it was last."""
    exists: bool = True


def new_ids(pairs: Iterable[Pair]) -> dict[str, str | None]:
    return {pair.old.id: pair.new.id if pair.new else None for pair in pairs if pair.old}


class Locator:
    def __init__(self, worktree: Worktree, history: History, code_versions: CodeVersions) -> None:
        self.waypoints: list[Snapshot] = []
        """Versions that lie between the notes' and the present one, for when history is not indexed."""
        self._worktree = worktree
        self._history = history
        self._code_versions = code_versions
        self._comparisons: Cache[object, dict[str, str | None]] = Cache(20_000)

    @property
    def _code(self) -> Snapshot:
        return self._worktree.code

    def locate(self, versions: tuple[Version, ...], last: Location | None) -> Location:
        code = self._code
        for version in reversed(versions):
            if code.blobs.get(path_of(version.symbol)) == version.blob:
                return Location(version.symbol)
        latest = versions[-1]
        if is_folder(latest.symbol):
            return self._folder(versions)
        recorded = [version.symbol for version in reversed(versions)]
        known = list(dict.fromkeys([*([last.symbol] if last and last.exists else []), *recorded]))
        present = [symbol for symbol in known if self._may_be_at(symbol)]
        if unchanged := next(
            (symbol for symbol in (*recorded, *present) if self._matches(versions, symbol)), None
        ):
            return Location(unchanged)
        if present and not self._may_be_another(latest, present[0]):
            return Location(present[0])
        later = self._later_ids(known)
        if present:
            same = (symbol for symbol in later if self._matches(versions, symbol))
            shifted = self._by_comparison(latest) if "#" in present[0] else present[0]
            found = next(
                same, shifted if self._code_versions.recorded(self._worktree, latest) else present[0]
            )
            return Location(found or present[0], found is not None)
        if found := next(filter(None, self._candidates(latest, known, later)), None):
            return Location(found)
        lost = last.symbol if last else latest.symbol
        return Location([lost, *self._later_ids([lost])][-1], False)

    def _may_be_at(self, symbol: str) -> bool:
        """It is there, or may be in code that cannot be read."""
        path, key = SymbolId.parse(symbol)
        if path not in self._code.blobs:
            absolute = f"{self._worktree.root}/{path}"  # a note may name `..`, or a link that leads out
            return isfile(absolute) and realpath(absolute) == absolute.replace("/", sep)
        reading = self._code_versions.read(self._code, path) if key else None
        return reading is None or key in reading.outline.symbols or reading.outline.may_hide(name_in(key))

    def _matches(self, versions: tuple[Version, ...], symbol: str) -> bool:
        found = self._code_versions.find(self._code, symbol)
        return found is not None and any(matches(version, found.anchored) for version in versions)

    def _may_be_another(self, version: Version, symbol: str) -> bool:
        """Namesakes are numbered by their order, and a name that was given up can be used again."""
        found = self._code_versions.find(self._code, symbol)
        if found is None or not found.symbol.key:
            return False
        now = found.symbol.fingerprint
        return "#" in found.symbol.key or (now.signature != version.signature and now.body != version.body)

    def _later_ids(self, known: list[str]) -> list[str]:
        """What history saw the symbol become, step by step."""
        chain = list(known)
        for symbol in chain:
            if len(chain) < _LONGEST_CHAIN:
                chain += [each for each in self._history.successors(symbol) if each not in chain]
        return chain[len(known) :]

    def _candidates(self, version: Version, known: list[str], later: list[str]) -> Iterator[str | None]:
        yield from filter(self._may_be_at, later)
        uncommitted = new_ids(self._worktree.uncommitted())
        yield from (uncommitted.get(symbol) for symbol in (*known, *later))
        for waypoint in self.waypoints:
            yield from (self._compared(waypoint, id(waypoint), symbol) for symbol in known)
        if (found := self._by_comparison(version)) and self._is_credible(version, found):
            yield found
        if not (
            self._code_versions.code_at(self._worktree, version.commit)
            and self._code_versions.recorded(self._worktree, version)
        ):
            yield self._by_fingerprint(version)

    def _is_credible(self, version: Version, symbol: str) -> bool:
        """Years may lie between the two versions, in which some other file gets code that looks alike."""
        (old_path, old_key), (path, key) = SymbolId.parse(version.symbol), SymbolId.parse(symbol)
        if path == old_path or key == old_key or (name_in(key) == name_in(old_key) and ".__" not in key):
            return True
        was, now = (
            self._code_versions.recorded(self._worktree, version),
            self._code_versions.find(self._code, symbol),
        )
        if was is None or now is None:
            return False
        if not key or now.symbol.container or was.anchored.state == now.anchored.state:
            return True
        tokens = was.symbol.tokens
        return len(tokens) >= 2 * _DISTINCTIVE_TOKENS and similarity(tokens, now.symbol.tokens) >= _VERY_ALIKE

    def _by_comparison(self, version: Version) -> str | None:
        recorded = self._code_versions.recorded(self._worktree, version)
        if recorded is None:
            return None
        path = recorded.reading.path
        before = self._code_versions.code_at(self._worktree, version.commit)
        if before and before.blobs.get(path) == version.blob:
            return self._compared(before, version.commit, version.symbol)
        before = (before or self._code).with_texts({path: recorded.reading.text})
        return self._compared(before, (version.commit, path, before.blobs[path]), version.symbol)

    def _compared(self, before: Snapshot, label: object, symbol: str) -> str | None:
        """What the one matching function makes of the symbol, from `before` to the present."""
        key = (label, self._worktree.version)
        found = self._comparisons.get(key) or self._comparisons.get((key, symbol))
        if found is None:
            paths = differing_paths(before, self._code)
            if len(paths) > _MOST_COMPARED_FILES:
                paths, key = self._likely_paths(before, paths, symbol), (key, symbol)  # type: ignore[assignment]
            found = new_ids(compare(before, self._code, paths))
            self._comparisons.put(key, found, len(found) + 1)
        return found.get(symbol)

    def _likely_paths(self, before: Snapshot, differing: list[str], symbol: str) -> set[str]:
        path, key = SymbolId.parse(symbol)
        added = [
            each for each in differing if each not in before.blobs and splitext(each)[1] == splitext(path)[1]
        ]
        added.sort(key=lambda each: basename(each) != basename(path))
        mentioning = islice(self._code.mentioning(name_in(key)), 50) if key else ()
        return {path, *added[:100], *mentioning}

    def _by_fingerprint(self, version: Version) -> str | None:
        """Without the old code, as in a shallow clone: the one symbol with its content, or with its name."""
        code, (path, key) = self._code, SymbolId.parse(version.symbol)
        alike = [each for each in code.blobs if splitext(each)[1] == splitext(path)[1] and each != path]
        named = (
            list(code.mentioning(name_in(key)))
            if key
            else [p for p in alike if basename(p) == basename(path)]
        )
        content = version.signature + version.body
        for paths in ([path] if path in code.blobs else [], named, alike):
            holders = [
                each
                for each in paths[:_MOST_SEARCHED_FILES]
                if any(content == held for _, held in self._code_versions.members(code, each))
            ]
            if same := [symbol for each in holders for symbol in self._alike_in(each, version)]:
                return same[0] if len(same) == 1 else None
        if path in code.blobs and "." not in key:  # a bare name, such as `main`, proves nothing
            return None
        namesakes = [
            symbol_id(each, key) for each in named if self._code_versions.find(code, symbol_id(each, key))
        ]
        return namesakes[0] if len(namesakes) == 1 else None

    def _alike_in(self, path: str, version: Version) -> Iterator[str]:
        reading, key = self._code_versions.read(self._code, path), SymbolId.parse(version.symbol).key
        for symbol in reading.outline.symbols.values() if reading else ():
            assert reading
            if bool(symbol.key) == bool(key) and symbol.fingerprint.body == version.body:
                size = sum(len(member.tokens) for member in reading.family(symbol))
                is_namesake = symbol.key == key and (bool(key) or basename(path) == basename(version.symbol))
                is_telling = size >= _DISTINCTIVE_TOKENS or (
                    size > 0 and (is_namesake or path == path_of(version.symbol))
                )
                if is_telling and matches(version, reading.anchored(symbol)):
                    yield symbol_id(path, symbol.key)

    def _folder(self, versions: tuple[Version, ...]) -> Location:
        for version in reversed(versions):
            if version.symbol == "./" or files_in(self._code, version.symbol):
                return Location(version.symbol)
        latest = versions[-1]
        votes: Counter[str] = Counter()
        commits = (latest.commit, self._worktree.head)
        for before in (
            *self.waypoints,
            *filter(None, (self._code_versions.code_at(self._worktree, c) for c in commits)),
        ):
            for path in files_in(before, latest.symbol)[:_FOLDER_SAMPLE]:
                later = filter(self._code.blobs.__contains__, self._later_ids([path]))
                now = next(later, None) or self._compared(before, id(before), path) or ""
                tail = path[len(latest.symbol) - 1 :]
                votes[now.removesuffix(tail) + "/" if now.endswith(tail) else ""] += 1
            if votes:
                folder, count = votes.most_common(1)[0]
                if folder and count * 2 >= votes.total():
                    return Location(folder)
                break
        return self._folder_by_content(latest) if not votes else Location(latest.symbol, False)

    def _folder_by_content(self, version: Version) -> Location:
        folders = {path[: at + 1] for path in self._code.blobs for at, mark in enumerate(path) if mark == "/"}
        searched = sorted(folders, key=len, reverse=True)[:_MOST_COMPARED_FILES]
        same = (
            each for each in searched if self._code_versions.folder_blob(self._code, each) == version.blob
        )
        found = next(same, None)
        is_inside = not version.symbol.startswith("/") and ".." not in version.symbol.split("/")
        return Location(
            found or version.symbol, bool(found) or (is_inside and not version.inside and not version.body)
        )
