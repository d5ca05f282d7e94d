"""Two lines of work since they parted: two revisions, or two worktrees."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from sidecar.api.errors import SidecarError
from sidecar.fleet.conflicts.overlap_classes import Overlap, as_merged, may_overlap, overlaps
from sidecar.fleet.conflicts.references import References
from sidecar.fleet.conflicts.text_merge import TextMerges
from sidecar.fleet.work.claims import Changes, Side
from sidecar.fleet.work.model import MOST_FILES, Claim
from sidecar.history.follow import Follower
from sidecar.repo.cache import cached_property
from sidecar.repo.snapshot import Snapshot, differing_paths
from sidecar.repo.worktree import Worktree
from sidecar.syntax.ids import symbol_id
from sidecar.syntax.language.settings import language_of
from sidecar.syntax.model import FILE_KEY, ChangeKind, Outline

_MOST_FILES_PER_WORKTREE = 60

_Changed = tuple[list[str], Side | None]
"""The files that differ from a commit and, unless they are many, the changes in them."""

_Memo = WeakKeyDictionary[Snapshot, dict[str | None, tuple[list[str], dict[str, Claim] | None]]]
"""The same by commit, for as long as a snapshot is in use."""


@dataclass(eq=False)
class Diff:
    """What one side did. Its symbols are worked out once, however many others it is held against."""

    start: Snapshot
    end: Snapshot
    paths: list[str]
    side: Side | None = None
    overlaps: "WeakKeyDictionary[Diff, list[Overlap]]" = field(default_factory=WeakKeyDictionary)
    """With each diff that it has been held against, for as long as that is in use."""

    @classmethod
    def of(cls, start: Snapshot, end: Snapshot) -> "Diff":
        return cls(start, end, differing_paths(start, end))

    @cached_property
    def path_set(self) -> frozenset[str]:
        return frozenset(self.paths)

    def is_in(self, other: "Diff") -> bool:
        return self.path_set <= other.path_set and all(
            self.end.blobs.get(path) == other.end.blobs.get(path) for path in self.paths
        )


class Branches:
    def __init__(self, changes: Changes, references: References, follower: Follower) -> None:
        self._changes = changes
        self._references = references
        self._follower = follower
        self._memo: _Memo = WeakKeyDictionary()
        self._text = TextMerges()

    def compare(self, ours: Diff, theirs: Diff, most: int = MOST_FILES) -> list[Overlap]:
        """They may start at different commits. Of a larger side with over `most` files, a part is read."""
        if theirs not in ours.overlaps:
            ours.overlaps[theirs] = self._overlaps(ours, theirs, most)
        return ours.overlaps[theirs]

    def _overlaps(self, ours: Diff, theirs: Diff, most: int) -> list[Overlap]:
        if ours.is_in(theirs) or theirs.is_in(ours):
            return []
        smaller, larger = sorted((ours, theirs), key=lambda diff: len(diff.paths))
        lesser = self.side(smaller)
        if len(larger.paths) <= most:
            greater = self.side(larger)
        else:
            greater = self._bearing_on(lesser, larger.start, larger.end, larger.paths, most)
        one, other = (lesser, greater) if smaller is ours else (greater, lesser)
        may_meet = may_overlap(one, other, self._references)
        found = overlaps(*_less_shared(one, other), self._references) if may_meet else []
        found = [as_merged(overlap, ours.end.sources) for overlap in found]
        known = {
            symbol for overlap in found for claim in (*overlap.ours, *overlap.theirs) for symbol in claim.ids
        }
        shared = sorted(ours.path_set & theirs.path_set)
        stops = (held for path in shared for held in self._same_lines(ours, theirs, (one, other), path))
        lines = dict.fromkeys(held[0] for held in stops if known.isdisjoint(held))
        return found + [Overlap(symbol, "symbol", "B", [], []) for symbol in lines]

    def side(self, diff: Diff) -> Side:
        if len(diff.paths) > MOST_FILES:
            raise SidecarError(
                "TOO_LARGE",
                f"Both sides have changed more than {MOST_FILES:,} files since their merge base.",
                "Compare revisions that are nearer to each other.",
            )
        diff.side = diff.side or self._changes.side(diff.start, diff.end, diff.paths)
        return diff.side

    def _same_lines(
        self, ours: Diff, theirs: Diff, sides: tuple[Side, Side], path: str
    ) -> Iterator[list[str]]:
        """For each place in a file at which git would stop, the symbols there."""
        our_home, their_home = (side.by_id[path].symbol if path in side.by_id else path for side in sides)
        if ours.end.blobs.get(our_home) == theirs.end.blobs.get(their_home):
            return
        base, own = (ours.start, path), (ours.end, our_home)
        places = self._text.colliding_lines(base, own, (theirs.end, their_home))
        if places is None:  # added, deleted or binary
            text = ours.end.text(our_home)
            if text is None or text != theirs.end.text(their_home):
                yield [path]
            return
        if places and ours.start.blobs.get(path) != theirs.start.blobs.get(path):
            # What the base branch did between the two starts is not their doing.
            inherited = self._text.colliding_lines(base, own, (theirs.start, path)) or []
            places = [place for place in places if place not in inherited]
        if places and (outline := ours.start.outline(path)):
            yield from ([symbol_id(path, key) for key in _keys_at(outline, *place)] for place in places)

    def with_uncommitted(self, ours: Side, here: Worktree) -> Side:
        """A party's claims, and all else that is changed in its worktree."""
        assert ours.code
        changed = self._changes.side(here.head_code, ours.code, differing_paths(here.head_code, ours.code))
        claims = dict(ours.claims)
        for key, claim in changed.claims.items():
            own = claims.get(key)
            if own is None or not {*claim.changes} <= {*own.changes}:
                claims[key] = replace(claim, named=own.named, declared=own.declared) if own else claim
        return Side(claims, ours.code)

    def against_worktrees(
        self, ours: Side, here: Worktree, worktrees: Iterable[Worktree], *, thorough: bool
    ) -> Iterator[tuple[Worktree, Overlap]]:
        """Our side is `ours`, on top of the commits here that have not been merged there.

        Where both sides have changed many files, uses are found only if `thorough`. Hooks cannot wait.
        """
        since = {here.head: ours}
        for there in worktrees:
            try:
                for overlap in self._against(there, here, since, thorough) if there is not here else ():
                    yield there, overlap
            except SidecarError:  # another worktree's trouble is not the caller's
                continue

    def _against(
        self, there: Worktree, here: Worktree, since: dict[str | None, Side], thorough: bool
    ) -> list[Overlap]:
        """`since` has our side by the commit that it starts from, as far as that is known."""
        commit = self._follower.merge_base(here.head, there.head) if here.head and there.head else None
        if commit is None and (here.head or there.head):
            return []
        paths, theirs = self._changed(there, commit, there.code)
        if not paths:
            return []
        if thorough and theirs is None and len(paths) <= MOST_FILES and commit != here.head:
            is_ours_large = self._changed(here, commit, here.head_code)[1] is None
            theirs = self._changes.side(there.code_at(commit), there.code, paths) if is_ours_large else None
        ours = since.get(commit) or self._with_unmerged(here, commit, (paths, theirs), since)
        if ours.claims and theirs is None:
            theirs = self._bearing_on(
                ours, there.code_at(commit), there.code, paths, _MOST_FILES_PER_WORKTREE
            )
        if theirs is None or not may_overlap(ours, theirs, self._references):
            return []
        return overlaps(*_less_shared(ours, theirs), self._references)

    def _with_unmerged(
        self, here: Worktree, commit: str | None, other: _Changed, since: dict[str | None, Side]
    ) -> Side:
        ours = since[here.head]
        paths, whole = self._changed(here, commit, here.head_code)
        if whole:
            return since.setdefault(commit, Side(_over(whole, ours), ours.code))
        (their_paths, theirs), base = other, here.code_at(commit)
        if theirs:
            part = self._bearing_on(theirs, base, here.head_code, paths, _MOST_FILES_PER_WORKTREE)
        else:
            shared = sorted({*paths} & {*their_paths})[:_MOST_FILES_PER_WORKTREE]
            part = self._changes.side(base, here.head_code, shared)
        return Side(_over(part, ours), ours.code)

    def _changed(self, worktree: Worktree, commit: str | None, code: Snapshot) -> _Changed:
        """`code` is the worktree's own: that on disk, or that of its HEAD."""
        known = self._memo.setdefault(code, {})
        if commit not in known:
            base = worktree.code_at(commit)
            paths = differing_paths(base, code)
            is_few = len(paths) <= _MOST_FILES_PER_WORKTREE
            known[commit] = (paths, dict(self._changes.side(base, code, paths).claims) if is_few else None)
        paths, claims = known[commit]
        return paths, None if claims is None else Side(claims, code)

    def _bearing_on(self, side: Side, base: Snapshot, code: Snapshot, paths: list[str], most: int) -> Side:
        """The changes in `paths`; of very many, those in the files likeliest to meet `side`."""
        if len(paths) <= most:
            return self._changes.side(base, code, paths)
        claimed = {path for claim in side.claims.values() for path in claim.paths}
        folders = tuple(f"{claim.symbol}/" for claim in side.destructive if claim.kind == "folder")
        shared = [path for path in paths if path in claimed or path.startswith(folders)]
        moved = {posixpath.basename(path) for path in shared if path not in code.blobs}
        shared += [path for path in paths if posixpath.basename(path) in moved]
        near: list[str] = []
        if side.code:
            words = set().union(*(self._references.words(side.code, path) for path in side.by_path))
            near += [path for path in paths if path in base.blobs and _module_name(path) in words]
        if names := side.destroyed_names.keys():
            near += [path for path in paths if not self._references.words(code, path).isdisjoint(names)]
        return self._changes.side(base, code, {*shared, *near[-most:]})


def has_arrived(claim: Claim, code: Snapshot) -> bool:
    """Whether `code` already has this change, as after a squash merge or a cherry-pick."""
    if not claim.changes:
        return False
    located = code.find(claim.symbol)
    if located is None or claim.result is None:
        return located is None and claim.result is None
    here, there = located.symbol.fingerprint, claim.result
    return (here.signature, here.body, here.doc) == (there.signature, there.body, there.doc)


def _over(earlier: Side, later: Side) -> dict[str, Claim]:
    """Two stretches of work as one."""
    claims = dict(earlier.claims)
    for key, claim in later.claims.items():
        if first := claims.pop(claim.origin, None):
            claim = replace(
                claim,
                name=first.name,
                changes=tuple(dict.fromkeys((*first.changes, *claim.changes))),
                previous=first.previous or claim.previous,
                base_blob=first.base_blob,
                imports_only=first.imports_only and claim.imports_only,
                context_only=all(each.context_only for each in (first, claim) if "signature" in each.changes),
            )
        claims[key] = claim
    return claims


def _less_shared(ours: Side, theirs: Side) -> tuple[Side, Side]:
    """Both sides without what they did alike."""
    alike = {
        key: changes
        for key in ours.claims.keys() & theirs.claims.keys()
        if (changes := _done_alike(ours.claims[key], theirs.claims[key]))
    }
    if not alike:
        return ours, theirs

    def less(side: Side) -> Side:
        claims = dict(side.claims)
        for key, changes in alike.items():
            claim = claims.pop(key)
            if left := tuple(change for change in claim.changes if change not in changes):
                claims[key] = replace(claim, changes=left, named=False)
        return Side(claims, side.code)

    return less(ours), less(theirs)


def _done_alike(one: Claim, other: Claim) -> set[ChangeKind]:
    both = {*one.changes} & {*other.changes}
    if one.result is None or other.result is None:
        return both
    same: dict[ChangeKind, bool] = {
        "signature": one.result.signature == other.result.signature,
        "body": one.result.body == other.result.body,
        "doc": one.result.doc == other.result.doc,
        "renamed": one.previous == other.previous,
        "moved": one.previous == other.previous,
    }
    same["added"] = same["signature"] and same["body"]
    if same["added"] and "added" in (*one.changes, *other.changes):  # one side saw a rename in it
        return {*one.changes, *other.changes}
    return {change for change in both if same.get(change, True)}


def _keys_at(outline: Outline, start: int, end: int) -> list[str]:
    """The symbols that hold a range of lines, the file's own node last."""
    if end > start:
        keys = [outline.at_line(line).key for line in range(start + 1, min(end, start + 200) + 1)]
    else:  # lines that are put in between two symbols belong to neither
        around = (s for s in outline.symbols.values() if s.key and s.start_line <= start < s.end_line)
        keys = [symbol.key for symbol in around][-1:] or [FILE_KEY]
    return sorted(dict.fromkeys(keys), key=lambda key: not key)


def _module_name(path: str) -> str:
    folder, name = posixpath.split(path)
    stem, language = name.partition(".")[0], language_of(path)
    is_folders = language and (stem in language.modules.index or language.modules.package == "folder")
    return posixpath.basename(folder) if is_folders else stem
