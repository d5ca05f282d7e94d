"""One checkout: its HEAD, its files and its settings."""

import getpass
import os
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sidecar.api.settings import Settings
from sidecar.repo.discovery import Place, read_line
from sidecar.repo.disk.listing import exclusion
from sidecar.repo.disk.scanner import Disk
from sidecar.repo.disk.watcher import Watcher, make_watcher
from sidecar.repo.git.commands import Git
from sidecar.repo.git.head import Head, file_signature
from sidecar.repo.settings import SettingsFiles
from sidecar.repo.snapshot import Snapshot, compare
from sidecar.syntax.model import Pair

if TYPE_CHECKING:
    from sidecar.repo.repository import Repository

_GIT_PATIENCE_SECONDS = 1.0
_LONGEST_CHECKOUT_SECONDS = 15


class Worktree:
    def __init__(self, repository: "Repository", place: Place) -> None:
        self.repository = repository
        self.place = place
        self.root = Path(place.root)
        self.git = Git(place.git_dir, place.root, repository.git.environment)
        self.key = _lasting_key(place)
        """Names this worktree in stored data. It survives a move, and is never used again."""
        self.settings_files = SettingsFiles(repository.user_settings, self.root, self.is_tracked)
        self.settings: Settings = self.settings_files.current()
        """As of the last refresh."""
        watcher = make_watcher(self.settings.daemon.watcher, place.root) if repository.lasting else Watcher()
        self.disk = Disk(place, self.git, repository.contents, watcher)
        self.code = Snapshot(repository.sources, self.disk.blobs, self.disk.text)
        """The files on disk, as of the last refresh."""
        self.head_code = Snapshot(repository.sources, {})
        self.version = 0
        """Grows whenever HEAD, the branch or a file changes."""
        self.unrecorded: set[str] = set()
        """The paths that have changed since history last looked."""
        self._head = Head(place, self.git)
        self._files_of: tuple[str | None, tuple[str, ...]] | None = None
        self._uncommitted: tuple[int, list[Pair]] = (-1, [])

    @property
    def head(self) -> str | None:
        return self._head.commit

    @property
    def branch(self) -> str | None:
        return self._head.branch

    def head_stamp(self) -> object:
        """Differs once HEAD has moved, even if it has come back to the same commit."""
        return self.head, file_signature(os.path.join(self.place.git_dir, "logs", "HEAD"))

    @cached_property
    def person(self) -> str:
        try:
            return self.git.line("config", "user.name") or getpass.getuser()
        except (KeyError, OSError):
            return "unknown"

    def exists(self) -> bool:
        return os.path.isdir(self.place.root) and os.path.isfile(os.path.join(self.place.git_dir, "HEAD"))

    def is_at(self, place: Place) -> bool:
        """False once this worktree has been removed and another made in its place."""
        return place.git_dir == self.place.git_dir and _lasting_key(place) == self.key

    def is_tracked(self, path: str) -> bool:
        return bool(self.git.run("ls-files", "--cached", "--", f":(literal,icase){path}"))

    def is_excluded(self, path: str) -> bool:
        return exclusion(self.settings.history.exclude)(path)

    def code_at(self, commit: str | None) -> Snapshot:
        """A commit's files. None is the empty tree."""
        if commit == self.head:
            return self.head_code
        return self.repository.code_at(commit, self.settings.history.exclude)

    def uncommitted(self) -> list[Pair]:
        """How the files on disk differ from HEAD."""
        if self._uncommitted[0] != self.version:
            self._uncommitted = (self.version, compare(self.head_code, self.code))
        return self._uncommitted[1]

    def has_news(self) -> bool:
        return self.disk.has_news or self._head.has_moved()

    def is_unchanged(self) -> bool:
        """Whether the watcher vouches that a refresh would find nothing. It takes one system call."""
        self.disk.collect_events()
        return self.disk.watcher.exact and not (self.disk.has_news or self.disk.git_has_stirred)

    def git_is_writing(self) -> bool:
        lock = file_signature(os.path.join(self.place.git_dir, "index.lock"))
        if lock is None:
            return False
        return abs(time.time() - max(lock[0] / 1e9, self.disk.last_git_write)) < _GIT_PATIENCE_SECONDS

    def refresh(self, *, thorough: bool = True) -> None:
        """Catch up with the disk. When `thorough`, every earlier write is seen, whatever the watcher."""
        self.settings = self.settings_files.current()
        self.disk.collect_events()
        if thorough and not self.disk.watcher.exact:
            self.disk.doubt_everything()
        give_up = time.monotonic() + _LONGEST_CHECKOUT_SECONDS
        # Half a checkout is nobody's edit.
        while self.disk.has_news and self.git_is_writing() and time.monotonic() < give_up:
            time.sleep(0.01)
            self.disk.collect_events()
        self.disk.collect_events()
        before = (self.head, self.branch)
        self.disk.git_has_stirred = False
        self._head.refresh()
        changed = self._load_head_files()
        changed |= self.disk.refresh(self.head_code.blobs, exclusion(self.settings.history.exclude))
        if changed or before != (self.head, self.branch) or not self.version:
            self.unrecorded |= changed
            self.version += 1
            self.repository.events.publish("code", worktree=self.place.root, paths=sorted(changed)[:1000])

    def _load_head_files(self) -> set[str]:
        wanted = (self.head, self.settings.history.exclude)
        if wanted == self._files_of:
            return set()
        files = self.repository.code_at(*wanted)
        changed = {path for path, _ in files.blobs.items() ^ self.head_code.blobs.items()}
        if self._files_of is None or wanted[1] != self._files_of[1]:
            self.disk.doubt_everything()
        self.disk.doubt(changed)
        self.head_code, self._files_of = files, wanted
        return changed


def _lasting_key(place: Place) -> str:
    if place.git_dir == place.common_dir:
        return "main"
    marker = Path(place.git_dir, "sidecar-id")
    if not read_line(str(marker)):
        marker.write_text(os.urandom(8).hex() + "\n")
    return read_line(str(marker))
