"""From what has happened in one worktree to episodes."""

import os
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from sidecar.api.operation import Actor
from sidecar.api.times import MINUTE
from sidecar.history.record.git_writes import GitWrites
from sidecar.history.record.saves import UNKNOWN, Saves, pairs_in
from sidecar.history.store.arrivals import Arrivals
from sidecar.history.store.episodes import EpisodeStore
from sidecar.repo.git.commands import FileChange, GitError
from sidecar.repo.git.head import file_signature
from sidecar.repo.snapshot import Snapshot, differing_paths
from sidecar.repo.worktree import Worktree
from sidecar.syntax.model import Pair

SaveListener = Callable[[Worktree, Actor, list[Pair]], None]

_CLAIM_LASTS = 2 * MINUTE  # an agent's edit may wait that long for the user's permission
_KEPT_AT_ONCE = 50
_EDITOR_REPORTS_WITHIN = MINUTE // 6  # an older write is another program's, which the editor only reloaded


class _Write(NamedTuple):
    file: FileChange
    actor: Actor
    time: int


class Recorder:
    def __init__(self, store: EpisodeStore, worktree: Worktree, listeners: list[SaveListener]) -> None:
        self.worktree = worktree
        self.arrivals = Arrivals(store, worktree)
        self.saves = Saves(store, self.arrivals)
        self._repository = store.repository
        self._listeners = listeners
        self._git_writes = GitWrites(worktree)
        self._claims: dict[str, tuple[Actor, int]] = {}
        self._latest: dict[str, _Write] = {}
        self._base = self._code_at(self.arrivals.head)
        worktree.unrecorded |= {*self.arrivals.overlay, *differing_paths(self._base, worktree.code)}
        self._is_first = True

    def claim(self, paths: list[str], actor: Actor) -> None:
        """The next write of these files is this actor's."""
        now = self._repository.clock.now()
        self._claims = {path: claim for path, claim in self._claims.items() if claim[1] > now}
        self._claims |= dict.fromkeys(paths, (actor, now + _CLAIM_LASTS))

    def forget_writes(self, paths: list[str]) -> None:
        for path in paths:
            self._latest.pop(path, None)

    def credit(self, paths: list[str], actor: Actor) -> list[Pair]:
        """The latest write of these files, made this actor's if it was nobody's."""
        now = self._repository.clock.now()
        for path in paths:
            self._claims.pop(path, None)
        writes = [self._latest.pop(path) for path in paths if path in self._latest]
        lasts = _CLAIM_LASTS if actor.kind == "agent" else _EDITOR_REPORTS_WITHIN
        writes = [write for write in writes if write.actor in (actor, UNKNOWN) and now - write.time < lasts]
        late = [write.file for write in writes if write.actor != actor]
        if moved := [file for file in late if self.saves.take_back(file)]:
            self.saves.add(actor, moved, now, now)
        self._tell(actor, late)
        return pairs_in(self._repository.sources, [write.file for write in writes])

    def has_news(self) -> bool:
        worktree, arrivals = self.worktree, self.arrivals
        moved = (worktree.head, worktree.branch) != (arrivals.head, arrivals.branch)
        return self._is_first or moved or bool(worktree.unrecorded)

    def record(self) -> None:
        worktree, arrivals = self.worktree, self.arrivals
        now = self._repository.clock.now()
        old_base, new_base = self._base, worktree.head_code
        moved = differing_paths(old_base, new_base) if old_base is not new_base else []
        paths = sorted({*worktree.unrecorded, *moved})
        written = self._written(paths, old_base, set(moved))
        self._keep_texts(paths, now)
        by_git = self._git_writes.among(written)
        by_git -= {path for path in by_git if self._actor(path, now) != UNKNOWN}
        self._record_git(old_base, moved, [file for file in written if file[0] in by_git], now)
        if worktree.place.has_git or not (arrivals.is_new and self._is_first):  # else there is no "before"
            self._record_saves([file for file in written if file[0] not in by_git], now)
        arrivals.set_files(
            {path: None if worktree.is_excluded(path) else worktree.code.blobs.get(path) for path in paths},
            {path: new_base.blobs.get(path) for path in paths},
        )
        self._base, self._is_first = new_base, False
        worktree.unrecorded.clear()

    def _written(self, paths: list[str], old_base: Snapshot, moved: set[str]) -> list[FileChange]:
        """The changes to files that a move of HEAD does not account for."""
        worktree, overlay = self.worktree, self.arrivals.overlay
        written = []
        for path in paths:
            was = overlay[path] if path in overlay else old_base.blobs.get(path)
            now, committed = worktree.code.blobs.get(path), worktree.head_code.blobs.get(path)
            if was == now or worktree.is_excluded(path) or (now is None and self._is_only_ignored(path)):
                continue
            if path in moved or (was and path in overlay and self._repository.contents.text(was) is None):
                was = committed
            if was != now:
                written.append((path, was, now))
        return written

    def _is_only_ignored(self, path: str) -> bool:
        absolute = os.path.join(self.worktree.place.root, path)
        return os.path.isfile(absolute) and os.path.realpath(absolute) == os.path.normpath(absolute)

    def _keep_texts(self, paths: list[str], now: int) -> None:
        code, committed, overlay = self.worktree.code, self.worktree.head_code.blobs, self.arrivals.overlay
        new = [
            path
            for path in paths
            if code.blobs.get(path) not in (None, committed.get(path), overlay.get(path))
        ]
        for start in range(0, len(new), _KEPT_AT_ONCE):
            texts = ((path, code.blobs[path], code.text(path)) for path in new[start : start + _KEPT_AT_ONCE])
            self._repository.contents.keep(
                ((path, blob, text) for path, blob, text in texts if text is not None), now
            )

    def _record_git(self, old_base: Snapshot, moved: list[str], written: list[FileChange], now: int) -> None:
        worktree, arrivals = self.worktree, self.arrivals
        was_at, was_on = arrivals.head, arrivals.branch
        if was_at != worktree.head:
            self.saves.seal()
        is_explained = arrivals.move_head(worktree.head, worktree.branch)
        files = (
            {}
            if is_explained
            else {p: (p, old_base.blobs.get(p), worktree.head_code.blobs.get(p)) for p in moved}
        )
        for path, old, new in written:
            if path in files or path not in moved:
                files[path] = (path, files[path][1] if path in files else old, new)
        if not files:
            return
        if is_explained:
            summary = "git changed uncommitted files (a stash, restore, reset or merge)"
        elif was_on != worktree.branch:
            summary = (
                f"Switched from {was_on or _short(was_at)} to {worktree.branch or _short(worktree.head)}"
            )
        else:
            summary = f"Moved {was_on or 'HEAD'} from {_short(was_at)} to {_short(worktree.head)}"
        self.saves.add_head_move(list(files.values()), summary, worktree.head, now)

    def _record_saves(self, written: list[FileChange], now: int) -> None:
        self._latest = {
            path: write for path, write in self._latest.items() if now - write.time < _CLAIM_LASTS
        }
        by_actor: dict[Actor, list[FileChange]] = defaultdict(list)
        for file in written:
            actor = self._actor(file[0], now)
            by_actor[actor].append(file)
            self._latest[file[0]] = _Write(file, actor, now)
        for actor, files in by_actor.items():
            signatures = (
                file_signature(os.path.join(self.worktree.place.root, path)) for path, _, _ in files
            )
            changed_at = max(signature[1] // 1000 if signature else now for signature in signatures)
            # The kernel's file times are coarse, so they serve only for writes that are found late.
            self.saves.add(actor, files, changed_at if now - changed_at > MINUTE // 30 else now, now)
            self._tell(actor, files)

    def _actor(self, path: str, now: int) -> Actor:
        actor, until = self._claims.get(path, (UNKNOWN, now))
        return actor if until > now else UNKNOWN

    def _tell(self, actor: Actor, files: list[FileChange]) -> None:
        if actor != UNKNOWN and files and self._listeners:
            pairs = pairs_in(self._repository.sources, files)
            for listener in self._listeners:
                listener(self.worktree, actor, pairs)

    def _code_at(self, commit: str | None) -> Snapshot:
        try:
            return self.worktree.code_at(commit)
        except GitError:  # it was rewritten and collected while no daemon ran
            return self.worktree.head_code


def _short(commit: str | None) -> str:
    return commit[:8] if commit else "no commit"
