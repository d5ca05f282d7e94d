"""Where an anchor's code is now.

The answer depends only on what the note recorded, git's history and the files, and never on what an earlier
call saw. So a daemon that has run for weeks, one that has just started and `sidecar check` all agree.

1. The same code under a recorded id is the anchor's.
2. Otherwise `follow` goes from the commit that had the recorded code to the files on disk.
3. Where no commit has it (it was never committed, or the clone is shallow), the recorded text is compared
   with the files directly, and without that text its fingerprint is looked for.
4. Code that history saw removed is back only if its id is in use again, or if the same code stands under
   the same name elsewhere. Something that merely looks like it is another symbol.
"""

from collections import Counter
from typing import Literal, NamedTuple

from msgspec.structs import replace

from sidecar.api.memory_checks import Version
from sidecar.history.follow import Followed, Follower, follow_directly
from sidecar.memory.anchors.code_versions import CodeVersions, files_in
from sidecar.memory.anchors.fingerprint_search import find_by_fingerprint, find_folder_by_content
from sidecar.memory.freshness.rules import SCHEME, matches
from sidecar.repo.worktree import Worktree
from sidecar.syntax.ids import ROOT_FOLDER, SymbolId, is_folder, path_of, symbol_id

_FOLDER_SAMPLE = 8
_COMMITS_LISTED = 1000
_COMMITS_PARSED = 40

Dependence = Literal["its files", "history", "all files"]
"""What must stay as it is for a location to hold. Each includes those before it."""


class Location(NamedTuple):
    symbol: str
    """Where the code is, or where it was last."""
    exists: bool = True


class Locator:
    def __init__(self, follower: Follower, code_versions: CodeVersions, base: str | None = None) -> None:
        """`base` is an older commit that a shallow clone may have without the commits in between."""
        self._follower = follower
        self._code_versions = code_versions
        self._base = base

    def locate(self, worktree: Worktree, versions: tuple[Version, ...]) -> tuple[Location, Dependence]:
        versions = tuple(self._under_todays_id(worktree, version) for version in versions)
        latest, recorded = versions[-1], [version.symbol for version in reversed(versions)]
        if is_folder(latest.symbol):
            return self._folder(worktree, versions), "all files"
        for version in reversed(versions):
            if worktree.code.blobs.get(path_of(version.symbol)) == version.blob:
                return Location(version.symbol), "its files"
        for symbol in recorded:
            if self._matches(worktree, versions, symbol):
                return Location(symbol), "its files"
        followed = self._through_history(worktree, latest)
        if followed and followed.exists and self._may_be_at(worktree, followed.symbol):
            is_committed = self._code_versions.find(worktree.head_code, followed.symbol) is not None
            return Location(followed.symbol), "history" if is_committed else "all files"
        if followed and not followed.exists:
            found = self._come_back(worktree, versions, followed)
        else:
            found = self._without_history(worktree, latest, recorded)
        return Location(found or (followed or latest).symbol, found is not None), "all files"

    def _under_todays_id(self, worktree: Worktree, version: Version) -> Version:
        """A later scheme may give a symbol another suffix, or see a container around it."""
        if version.scheme >= SCHEME or not SymbolId.parse(version.symbol).key:
            return version
        found = self._code_versions.find_as_recorded(worktree.code, version.symbol, version.scheme)
        found = found or self._code_versions.in_blob(version.symbol, version.blob, version.scheme)
        return replace(version, symbol=symbol_id(found.file.path, found.symbol.key)) if found else version

    def _through_history(self, worktree: Worktree, version: Version) -> Followed | None:
        """None if no commit is known to have had the code."""
        symbol, path, follow = version.symbol, path_of(version.symbol), self._follower.follow
        code_versions, head = self._code_versions, worktree.head
        base = self._follower.merge_base(version.commit, head) if version.commit and head else None
        start = (
            version.commit if base and code_versions.blob_at(version.commit, path) == version.blob else None
        )
        # What was made on a branch that was squashed or rebased is not at the base. It enters further down.
        if start and (base == start or follow(worktree, symbol, start, base).exists):
            return follow(worktree, symbol, start)
        commits = [
            entry.commit for entry in code_versions.log(worktree, path, since=base, most=_COMMITS_LISTED)
        ]
        if base:
            commits.reverse()
        for commit in commits:
            if code_versions.blob_at(commit, path) == version.blob:
                return follow(worktree, symbol, commit)
        if base and commits and (entered := self._entered(worktree, version, commits[0])):
            return follow(worktree, entered, commits[0])
        holders = []
        for commit in commits[:_COMMITS_PARSED]:
            if found := code_versions.in_commit(commit, symbol):
                if base or matches(version, found.anchored):
                    return follow(worktree, symbol, commit)
                holders.append(commit)
        for commit in filter(None, (*holders[:1], base if commits else None, self._base)):
            if code_versions.in_commit(commit, symbol):
                return follow(worktree, symbol, commit)
        return None

    def _entered(self, worktree: Worktree, version: Version, commit: str) -> str | None:
        """The id under which code that was recorded uncommitted went into the next commit to its file."""
        recorded = self._code_versions.recorded(worktree, version)
        parent = worktree.repository.contents.objects.find(f"{commit}^")
        if recorded is None or parent is None:
            return None
        before, after = (
            worktree.repository.lazy_code_at(each, worktree.settings) for each in (parent, commit)
        )
        return follow_directly(
            version.symbol, before.with_texts({recorded.file.path: recorded.file.text}), after
        )

    def _without_history(self, worktree: Worktree, version: Version, ids: list[str]) -> str | None:
        recorded, found = self._code_versions.recorded(worktree, version), None
        if recorded:
            before = self._code_versions.code_at(worktree, version.commit) or worktree.head_code
            before = before.with_texts({recorded.file.path: recorded.file.text})
            found = follow_directly(version.symbol, before, worktree.code, is_far=True)
        candidates = [found] if found else []
        candidates += [each for each in ids if not (recorded and SymbolId.parse(each).is_numbered)]
        if found := next((each for each in candidates if self._may_be_at(worktree, each)), None):
            return found
        if recorded and self._code_versions.code_at(worktree, version.commit):
            return None
        return find_by_fingerprint(self._code_versions, worktree.code, version)

    def _come_back(self, worktree: Worktree, versions: tuple[Version, ...], lost: Followed) -> str | None:
        """A cut in one commit and a paste in a later one, say, or a revert."""
        for symbol in (lost.symbol, *(version.symbol for version in reversed(versions))):
            if not SymbolId.parse(symbol).is_numbered and self._may_be_at(worktree, symbol):
                return symbol
        last = SymbolId.parse(lost.symbol)
        defined = worktree.repository.names.containing(worktree.code, last.word) if last.key else ()
        copies = [
            each.id
            for each in defined
            if each.key == last.key
            and self._matches(worktree, versions, each.id)
            and not self._code_versions.in_commit(lost.commit, each.id)
        ]
        return copies[0] if len(copies) == 1 else None

    def _may_be_at(self, worktree: Worktree, symbol: str) -> bool:
        """It is there, or may be in code that cannot be read."""
        path, key = SymbolId.parse(symbol)
        if path not in worktree.code.blobs:
            return worktree.has_file(path)
        file = self._code_versions.read(worktree.code, path) if key else None
        return file is None or key in file.outline.symbols or file.outline.may_hide(SymbolId(path, key).word)

    def _matches(self, worktree: Worktree, versions: tuple[Version, ...], symbol: str) -> bool:
        found = self._code_versions.find(worktree.code, symbol)
        return found is not None and any(matches(version, found.anchored) for version in versions)

    def _folder(self, worktree: Worktree, versions: tuple[Version, ...]) -> Location:
        """A folder went where most of its files did: `src/a.py` to `lib/a.py` is a vote for `lib/`."""
        for version in reversed(versions):
            if version.symbol == ROOT_FOLDER or files_in(worktree.code, version.symbol):
                return Location(version.symbol)
        latest = versions[-1]
        for commit in (latest.commit, self._base, worktree.head):
            before, votes = self._code_versions.code_at(worktree, commit), Counter[str]()
            for path in files_in(before, latest.symbol)[:_FOLDER_SAMPLE] if before else ():
                now, tail = (
                    self._follower.follow(worktree, path, commit or ""),
                    path[len(latest.symbol) - 1 :],
                )
                votes[
                    now.symbol.removesuffix(tail) + "/" if now.exists and now.symbol.endswith(tail) else ""
                ] += 1
            if votes:
                folder, count = votes.most_common(1)[0]
                return (
                    Location(folder)
                    if folder and count * 2 >= votes.total()
                    else Location(latest.symbol, False)
                )
        found = find_folder_by_content(self._code_versions, worktree.code, latest)
        is_inside = not latest.symbol.startswith("/") and ".." not in latest.symbol.split("/")
        was_empty = is_inside and not latest.inside and not latest.body
        return Location(found or latest.symbol, bool(found) or was_empty)
