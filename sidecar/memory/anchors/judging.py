"""Judging one anchor against a snapshot: gathering what the pure rules need, and keeping their answer."""

from itertools import islice
from weakref import ref

from sidecar.api.memory_checks import Baseline, Version
from sidecar.memory.anchors.code_versions import CodeVersions, Found, files_in
from sidecar.memory.anchors.definitions import Definitions
from sidecar.memory.freshness import verdict
from sidecar.memory.freshness.buffers import line_of
from sidecar.memory.freshness.dependencies import in_force
from sidecar.memory.freshness.evidence_format import Dependency
from sidecar.memory.freshness.rules import FRESH, UNREADABLE, Judgement, judge, judge_missing
from sidecar.memory.freshness.verdict import Statements
from sidecar.repo.cache import Cache
from sidecar.repo.snapshot import Snapshot
from sidecar.repo.worktree import Worktree
from sidecar.store.locks import in_turns
from sidecar.syntax.ids import SymbolId, is_folder, path_of
from sidecar.syntax.model import WORD, Statement

_MOST_CHANGED_FILES = 200
_MOST_UNCHANGED_FILES = 50
_SHORTEST_WORD = 3

Dependencies = dict[str, Dependency | None]
"""By name, as they are now."""


class Judge:
    def __init__(self, code_versions: CodeVersions, base: str | None = None) -> None:
        """`base` is a commit to compare with where the note's own code is not in the clone."""
        self._code_versions = code_versions
        self._definitions = Definitions(code_versions)
        self._base = base
        self._found: Cache[object, Dependency] = Cache(20_000)

    def dependencies(self, code: Snapshot, baseline: Baseline, symbol: str) -> Dependencies:
        found: Dependencies = {}
        for version in filter(None, (*baseline.retaken, *baseline.versions)):
            for each in in_force(baseline, version):
                if each.name not in found:
                    found[each.name] = self._dependency(code, symbol, each)
        return found

    def _dependency(self, code: Snapshot, symbol: str, recorded: Dependency) -> Dependency | None:
        by_file, by_snapshot = (
            (symbol, recorded, each) for each in (code.blobs.get(path_of(symbol)), ref(code))
        )
        now = self._found.get(by_file) or self._found.get(by_snapshot)
        if now is None:
            now = self._definitions.now(code, self._code_versions.find(code, symbol), recorded)
            if now:  # any file may change where an import leads, as by a re-export
                self._found.put(by_snapshot if now.home or now.kind == "import" else by_file, now)
        return now

    def judge(
        self, worktree: Worktree, code: Snapshot, baseline: Baseline, symbol: str, dependencies: Dependencies
    ) -> tuple[Judgement, int | None]:
        """With the line on which the note is shown."""
        code_versions, (path, key) = self._code_versions, SymbolId.parse(symbol)
        digests = {name: each.digest if each else None for name, each in dependencies.items()}
        if is_folder(symbol):
            code, blob = worktree.code, code_versions.folder_blob(worktree.code, symbol)
            if not dependencies and any(version.blob == blob for version in baseline.versions):
                return FRESH, None
            anchored = code_versions.folder(code, symbol, baseline.names)
            return verdict.with_suspicion(
                baseline,
                judge(baseline, anchored, digests, blob=blob),
                anchored,
                lambda index: self._folder_statements(worktree, baseline, baseline.versions[index], symbol),
            ), None
        blob, found = code.blobs.get(path, ""), code_versions.find(code, symbol)
        file = found.file if found else code_versions.read(code, path)
        if file is None:
            if worktree.skipped.get(path) != "binary" or key:
                return UNREADABLE, None
            is_same = any(version.blob == blob for version in baseline.versions)
            return FRESH if is_same else Judgement("drifted", ("the file changed",)), None
        name = SymbolId(path, key).word
        judgement = (
            self._judge_found(worktree, code, baseline, found, digests)
            if found
            else judge_missing(file.outline, name)
        )
        if blob != worktree.code.blobs.get(path):
            saved, was = worktree.code.text(path) or "", code_versions.find(worktree.code, symbol)
            judgement = verdict.unless_half_typed(
                judgement, file, found.symbol if found else None, name, saved, is_in_saved=bool(was)
            )
        return judgement, line_of(baseline, *found) if found else None

    def _judge_found(
        self,
        worktree: Worktree,
        code: Snapshot,
        baseline: Baseline,
        found: Found,
        digests: dict[str, str | None],
    ) -> Judgement:
        def statements(index: int) -> tuple[Statements, Statements] | None:
            was = self.older(worktree, baseline.versions[index], found)
            return (was.anchored.statements(), found.anchored.statements()) if was else None

        judgement = judge(baseline, found.anchored, digests, blob=code.blobs[found.file.path])
        has_left = self.has_left_its_owner(code, baseline.versions[judgement.version], found)
        judgement = verdict.on_thin_grounds(baseline, judgement, *found, has_left)
        return verdict.with_suspicion(baseline, judgement, found.anchored, statements)

    def has_left_its_owner(self, code: Snapshot, version: Version, found: Found) -> bool:
        was = SymbolId.parse(version.symbol)
        is_other = was.key != found.symbol.key
        return is_other and verdict.has_left_its_owner(
            version.symbol, found.symbol, self._code_versions.read(code, was.path)
        )

    def older(self, worktree: Worktree, version: Version, now: Found) -> Found | None:
        ids = (version.symbol, str(SymbolId(now.file.path, now.symbol.key)))
        return self._code_versions.recorded(worktree, version) or self._code_versions.in_commit(
            self._base, *ids
        )

    def _folder_statements(
        self, worktree: Worktree, baseline: Baseline, version: Version, folder: str
    ) -> tuple[Statements, Statements] | None:
        """Those of the files that changed, and of others with the note's words, which may still hold them."""
        before = self._code_versions.recorded_folder(worktree, version) or self._code_versions.code_at(
            worktree, self._base
        )
        if before is None:
            return None
        sides = [(before, version.symbol), (worktree.code, folder)]
        blobs = [{code.blobs[path] for path in files_in(code, each)} for code, each in sides]
        words = {word for word in WORD.findall(baseline.prose.lower()) if len(word) >= _SHORTEST_WORD}
        unchanged = (path for path in files_in(*sides[1]) if worktree.code.blobs[path] in blobs[0])
        mentioning = (
            path
            for path in in_turns(unchanged)
            if not words.isdisjoint(WORD.findall((worktree.code.text(path) or "").lower()))
        )
        common = self._statements(worktree.code, list(islice(mentioning, _MOST_UNCHANGED_FILES)))
        was, now = (
            self._statements(
                code,
                [path for path in files_in(code, each) if code.blobs[path] not in other][
                    :_MOST_CHANGED_FILES
                ],
            )
            for (code, each), other in zip(sides, blobs[::-1], strict=True)
        )
        return was + common, now + common

    def _statements(self, code: Snapshot, paths: list[str]) -> list[Statement]:
        files = filter(None, (self._code_versions.find(code, path) for path in in_turns(paths)))
        return [statement for file in files for statement in file.anchored.statements()]
