"""What is in a worktree's files now, kept current from file events or by scanning."""

import os
import stat
import time
from collections.abc import Callable, Mapping
from hashlib import sha256

from sidecar.api.errors import SidecarError
from sidecar.repo.contents import Contents
from sidecar.repo.discovery import Place
from sidecar.repo.disk.listing import Listing, walk_folders
from sidecar.repo.disk.watcher import FileEvent, Watcher
from sidecar.repo.git.commands import Git
from sidecar.repo.git.head import file_signature
from sidecar.text.encoding import MAX_FILE_BYTES, decode

MAX_FILES_WITHOUT_GIT = 20_000
_LFS_POINTER = "version https://git-lfs"
_MISNAMED = "its name is not UTF-8"
_COARSEST_MTIME_NS = 2_000_000_000  # a file this young may change again and keep its time


class Disk:
    def __init__(self, place: Place, git: Git, contents: Contents, watcher: Watcher) -> None:
        self.watcher = watcher
        self.blobs: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        """Why files were passed over. They stay in `blobs`, so that nobody takes them for deleted."""
        self.by_git: set[str] = set()
        """Files whose latest write was seen to come while git held its index."""
        self._place = place
        self._git = git
        self._contents = contents
        self._signatures: dict[str, object] = {}
        self._ignored: set[str] = set()
        self._files: set[str] = set()
        self._folders: set[str] = set()
        self._scan_all = True
        self._git_locks: set[str] = set()
        self._under_lock: set[str] = set()
        self._unlinked: set[str] = set()
        self.last_git_write = 0.0
        self.git_has_stirred = False
        """Something has happened in git's own folder since the last refresh, so HEAD may have moved."""

    @property
    def has_news(self) -> bool:
        return bool(self._scan_all or self._files or self._folders)

    def doubt_everything(self) -> None:
        self._scan_all = True

    def doubt(self, paths: set[str]) -> None:
        self._files |= paths
        self._ignored -= paths

    def collect_events(self) -> bool:
        """Note what the watcher has seen, and say whether it saw anything that counts."""
        events = self.watcher.drain()
        if events is None or (events and not self.watcher.exact):
            self._scan_all = True
            self._git_locks.clear()
            return True
        return any([self._note(event) for event in events])  # noqa: C419 (every event must be noted)

    def _note(self, event: FileEvent) -> bool:
        folder, name = os.path.split(event.path)
        if folder == self._place.git_dir:
            self.git_has_stirred = True
            if name.startswith("index") and name.endswith(".lock") and event.action != "written":
                (self._git_locks.add if event.action == "created" else self._git_locks.discard)(name)
                self.by_git |= self._under_lock
                self._under_lock.clear()
            return False
        if name == ".git" or not event.path.startswith(self._place.root + os.sep):
            return False
        path = event.path[len(self._place.root) + 1 :].replace(os.sep, "/")
        if path in self._ignored and not event.is_folder:
            return False
        self._scan_all = self._scan_all or name == ".gitignore"
        (self._folders if event.is_folder else self._files).add(path)
        # git deletes and creates files. It writes into no old one, and renames only for `git mv`: an edit.
        if self._git_locks and event.action in ("created", "removed"):
            self._under_lock.add(path)
            self.last_git_write = time.time()
        elif path not in self._under_lock or event.action == "renamed":
            self._under_lock.discard(path)
            self.by_git.discard(path)
        return True

    def refresh(self, committed: Mapping[str, str], is_excluded: Callable[[str], bool]) -> set[str]:
        """Bring `blobs` up to date, and return the paths at which it changed."""
        if not self.has_news:
            return set()
        scan_all, files, folders = self._scan_all, self._files, self._folders
        self._scan_all, self._files, self._folders = False, set(), set()
        self._unlinked.clear()
        self._under_lock.clear()  # a lock that is still held is stale, or waits for a commit message
        try:
            doubted, present, sparse = self._list_all() if scan_all else self._list_some(files, folders)
            changed = set()
            for path in doubted | files:
                before = self.blobs.get(path)
                if is_excluded(path) or (path not in present and path not in sparse):
                    self._forget(path)
                else:
                    self._examine(path, committed.get(path), trust_times=path not in files)
                    if path in sparse and path in committed:
                        self.blobs.setdefault(path, committed[path])
                if self.blobs.get(path) != before:
                    changed.add(path)
        except BaseException:
            self._scan_all = True
            raise
        return changed

    def _list_all(self) -> tuple[set[str], set[str], set[str]]:
        self._ignored.clear()
        self.watcher.watch(self._place.git_dir)
        self._watch([""])
        listing = Listing(self._git, None)
        if not self._place.has_git and len(listing.present) > MAX_FILES_WITHOUT_GIT:
            raise SidecarError(
                "TOO_LARGE",
                f"{self._place.root} is no git repository, and holds over {MAX_FILES_WITHOUT_GIT:,} files.",
                "Run Sidecar in a project's folder, or list what to leave out in a .gitignore file.",
            )
        self._watch_homes(listing.present)
        self.skipped = {path: reason for path, reason in self.skipped.items() if reason != _MISNAMED}
        self.skipped |= dict.fromkeys(listing.misnamed, _MISNAMED)
        return listing.present | listing.sparse | self.blobs.keys(), listing.present, listing.sparse

    def _list_some(self, files: set[str], folders: set[str]) -> tuple[set[str], set[str], set[str]]:
        self._watch(sorted(folders))
        prefixes = tuple(f"{folder}/" for folder in folders)
        inside = {path for path in self.blobs if path.startswith(prefixes)} if prefixes else set()
        known = {path for path in files if path in self.blobs and self._exists(path)}
        unknown = {path for path in files - known if path in self.blobs or self._exists(path)}
        if not unknown and not folders:
            return files, known, set()
        listing = Listing(self._git, unknown | folders)
        self.skipped |= dict.fromkeys(listing.misnamed, _MISNAMED)
        self._ignored |= {path for path in unknown - listing.present if self._exists(path)}
        found = {path for path in listing.present if path in unknown or path.startswith(prefixes)}
        self._watch_homes(found)
        return files | inside | found, known | found, listing.sparse

    def _watch(self, tops: list[str]) -> None:
        if self.watcher.name != "scan":
            for folder in walk_folders(self._git, self._place.root, tops):
                self.watcher.watch(folder)

    def _watch_homes(self, paths: set[str]) -> None:
        """A tracked file may lie in an ignored folder."""
        for folder in {os.path.dirname(path) for path in paths}:
            self.watcher.watch(os.path.join(self._place.root, folder) if folder else self._place.root)

    def _exists(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self._place.root, path))

    def _forget(self, path: str) -> None:
        self.blobs.pop(path, None)
        self.skipped.pop(path, None)
        self._signatures.pop(path, None)

    def _examine(self, path: str, committed: str | None, *, trust_times: bool) -> None:
        signature = file_signature(os.path.join(self._place.root, path))
        if trust_times and signature and signature == self._signatures.get(path):
            return
        self._forget(path)
        data = self._read(path)
        if data is None or signature is None:
            return
        if signature[0] < time.time_ns() - _COARSEST_MTIME_NS:
            self._signatures[path] = signature
        if isinstance(data, str):
            self.skipped[path] = data
            self.blobs[path] = committed or self._contents.blob_id(b"\0")
            return
        blob = self._contents.blob_id(data)
        if committed and blob != committed and self._is_checkout_of(committed, data):
            blob = committed
        self.blobs[path] = blob
        if blob != committed or b"\0" in data:
            text = decode(data)
            if text is None:
                self.skipped[path] = "binary"
            elif blob != committed:
                self._contents.remember(blob, text)

    def _is_checkout_of(self, blob: str, data: bytes) -> bool:
        """Whether git converted the line ends, or Git LFS replaced its pointer."""
        if b"\r" in data and self._contents.blob_id(data.replace(b"\r\n", b"\n")) == blob:
            return True
        text = self._contents.text(blob) or ""
        return text.startswith(_LFS_POINTER) and f"oid sha256:{sha256(data).hexdigest()}" in text

    def text(self, path: str) -> str | None:
        if path in self.skipped:
            return None
        blob = self.blobs[path]
        text = self._contents.cached(blob)
        if text is None:
            data = self._read(path)
            if not isinstance(data, bytes) or self._contents.blob_id(data) != blob:
                return self._contents.text(blob)
            text = decode(data)
            if text is not None:
                self._contents.remember(blob, text)
        return text

    def _read(self, path: str) -> bytes | str | None:
        """A file's bytes, the reason for passing over it, or None if there is no regular file."""
        absolute = os.path.join(self._place.root, path)
        try:
            status = os.lstat(absolute)
            if not stat.S_ISREG(status.st_mode) or self._is_linked(os.path.dirname(path)):
                return None
            if status.st_size > MAX_FILE_BYTES:
                return f"larger than {MAX_FILE_BYTES // 2**20} MB"
            with open(absolute, "rb") as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            return f"cannot be read: {error.strerror}"

    def _is_linked(self, folder: str) -> bool:
        """Whether the way to a folder leads through a link, and so perhaps out of the repository."""
        if folder and folder not in self._unlinked:
            if self._is_linked(os.path.dirname(folder)) or os.path.islink(
                os.path.join(self._place.root, folder)
            ):
                return True
            self._unlinked.add(folder)
        return False
