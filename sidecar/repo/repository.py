"""What all worktrees of a repository share."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from sidecar.api.errors import SidecarError, not_found
from sidecar.repo.cache import Cache
from sidecar.repo.clock import Clock
from sidecar.repo.contents import Contents
from sidecar.repo.discovery import Home, Place, read_line, worktree_at
from sidecar.repo.disk.listing import exclusion
from sidecar.repo.events import Events
from sidecar.repo.git.commands import Git
from sidecar.repo.parser import IsolatedParser
from sidecar.repo.snapshot import Snapshot, Sources
from sidecar.repo.worktree import Worktree
from sidecar.store.database import Database

_TURN_SECONDS = 0.1
_NEVER_A_PROJECT = "node_modules/\n__pycache__/\n.venv/\nvenv/\n.*_cache/\n.hg/\n.svn/\n.DS_Store\n"


class Repository:
    """One lock guards everything here and in the services. A call holds it from start to end."""

    def __init__(
        self,
        place: Place,
        home: Home,
        database: Database,
        clock: Clock,
        git_environment: Mapping[str, str],
        *,
        lasting: bool = True,
    ) -> None:
        self.place = place
        self.store = Path(place.store)
        self.home = home
        self.user_settings = Path(home.settings, "config.toml")
        self.database = database
        self.clock = clock
        self.lasting = lasting
        """False in a single run without a daemon, which neither watches nor records."""
        self.id = os.path.basename(place.root)
        self.lock = threading.Condition(threading.Lock())
        self.events = Events()
        if not place.has_git:
            _make_empty_git(Path(place.git_dir))
        self.git = Git(place.common_dir, None, git_environment)
        self.contents = Contents(self.git, database)
        self.parser = IsolatedParser()
        self.sources = Sources(self.contents, self.parser)
        self.open_worktrees: dict[str, Worktree] = {}
        self._commits: Cache[tuple[str, tuple[str, ...]], Snapshot] = Cache(60_000)

    def worktree(self, root: str) -> Worktree:
        worktree = self.open_worktrees.get(root)
        place = worktree_at(root) if self.place.has_git else self.place
        if place is None or place.store != self.place.store or not os.path.isdir(root):
            raise not_found(
                f"{root} is no longer a worktree of this repository.", "Call from one that exists."
            )
        if worktree is None or not worktree.is_at(place):
            self.close_worktree(root)
            worktree = self.open_worktrees[root] = Worktree(self, place)
        return worktree

    def worktrees(self, caller: Worktree) -> list[Worktree]:
        """Every worktree that git knows, whether or not anyone has used Sidecar in it, refreshed."""
        common = self.place.common_dir
        linked = os.path.join(common, "worktrees", "")
        git_dirs = [linked + name for name in sorted(os.listdir(linked))] if os.path.isdir(linked) else []
        opened = {each.place.git_dir: each for each in self.open_worktrees.values()}
        found = [caller]
        for git_dir in (common, *git_dirs):
            known = opened.get(git_dir)
            if known is caller:
                continue
            if known and known.is_unchanged():
                found.append(known)
                continue
            if git_dir != common:
                root = os.path.join(git_dir, os.path.dirname(read_line(os.path.join(git_dir, "gitdir"))))
            elif known or os.path.basename(common) == ".git":
                root = known.place.root if known else os.path.dirname(common)
            else:
                continue
            with suppress(SidecarError):  # another worktree's trouble is not the caller's
                worktree = self.worktree(os.path.realpath(root))
                worktree.refresh(thorough=worktree.disk.watcher.name != "portable")
                found += [worktree] if worktree not in found else []
        return found

    def close_worktree(self, root: str) -> None:
        if root in self.open_worktrees:
            self.open_worktrees.pop(root).disk.watcher.close()

    def code_at(self, commit: str | None, exclude: tuple[str, ...]) -> Snapshot:
        if commit is None:
            return Snapshot(self.sources, {})
        code = self._commits.get((commit, exclude))
        if code is None:
            is_excluded = exclusion(exclude)
            blobs = {path: blob for path, blob in self.git.files(commit).items() if not is_excluded(path)}
            code = self._commits.put((commit, exclude), Snapshot(self.sources, blobs), len(blobs) + 100)
        return code

    def wait_until(self, done: Callable[[], object], seconds: float) -> bool:
        """Let other calls run until `done`. Writes so far are committed first."""
        with self.database.outside_transaction():
            return bool(self.lock.wait_for(done, max(0.0, min(seconds, 3600))))

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        """For slow work that touches nothing shared. Writes so far are committed first."""
        with self.database.outside_transaction():
            self.lock.release()
            try:
                yield
            finally:
                self.lock.acquire()

    def in_turns(self, paths: Iterable[str]) -> Iterator[str]:
        """For a read of very many files: other calls run between two of them now and then."""
        began = time.monotonic()
        for path in paths:
            if time.monotonic() - began > _TURN_SECONDS:
                with self.unlocked():
                    time.sleep(0.001)  # or this thread would have the lock back before another wakes
                began = time.monotonic()
            yield path

    def close(self) -> None:
        for root in list(self.open_worktrees):
            self.close_worktree(root)
        self.parser.worker.close()
        self.contents.objects.close()
        self.database.close()


def _make_empty_git(git_dir: Path) -> None:
    """With it, a plain folder is a worktree with no commits, and git applies its .gitignore files."""
    for folder in ("objects", "refs", "info"):
        (git_dir / folder).mkdir(parents=True, exist_ok=True)
    (git_dir / "info" / "exclude").write_text(_NEVER_A_PROJECT)
    (git_dir / "HEAD").write_text("ref: refs/heads/main\n")
