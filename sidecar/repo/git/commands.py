"""The `git` program, run so that it takes no locks, starts no other program and ignores users' taste."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress

from sidecar.api.errors import SidecarError, invalid, not_found, quoted
from sidecar.text.encoding import MAX_FILE_BYTES

FileChange = tuple[str, str | None, str | None]
"""A path with its old and new blob. None means that there is no regular file."""

_OPTIONS = (
    "core.fsmonitor=false",
    "core.untrackedCache=false",
    "core.deltaBaseCacheLimit=32m",
    "protocol.allow=never",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
    "color.ui=false",
    "diff.orderFile=/dev/null",
    "gc.auto=0",
    "mailmap.blob=HEAD:.mailmap",  # history is read with no work tree
)
_KEPT_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_RAW_DIFF = ("diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--no-ext-diff")


def git_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """Without what a git hook exports: `GIT_DIR` and its like would point at the wrong repository."""
    kept = {k: v for k, v in environment.items() if not k.startswith("GIT_") or k in _KEPT_VARIABLES}
    # git starts in the worktree, where a relative folder would be the repository's own.
    folders = filter(os.path.isabs, environment.get("PATH", os.defpath).split(os.pathsep))
    return kept | {
        "PATH": os.pathsep.join(folders) or os.defpath,
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_ALLOW_PROTOCOL": "none",  # what stops a partial clone from fetching before git 2.44
        "GIT_NO_REPLACE_OBJECTS": "1",
    }


class GitError(SidecarError):
    def __init__(self, command: str, complaint: str) -> None:
        super().__init__(
            "UNAVAILABLE", f"git {command} failed: {complaint}", "Check that `git status` works."
        )


class Git:
    def __init__(self, git_dir: str, root: str | None, environment: Mapping[str, str]) -> None:
        self.git_dir = git_dir
        self.environment = dict(environment)
        self._folder = root or git_dir
        self._command = ["git", "--no-pager", f"--git-dir={git_dir}"]
        self._command += [f"--work-tree={root}"] if root else []
        self._command += [word for option in _OPTIONS for word in ("-c", option)]

    def run(self, *arguments: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        """Users' revisions go through `commit` first, and their paths after `--`."""
        process = self.start(*arguments, stderr=subprocess.PIPE)
        output, complaint = process.communicate(stdin)
        if process.returncode not in ok:
            raise GitError(arguments[0], complaint.decode(errors="replace").strip()[:500])
        return output

    def line(self, *arguments: str) -> str | None:
        """The output of a query, or None if git has no answer."""
        return self.run(*arguments, ok=(0, 1, 128)).decode(errors="replace").strip() or None

    def start(self, *arguments: str, stderr: int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
        try:
            return subprocess.Popen(
                [*self._command, *arguments],
                cwd=self._folder,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
        except OSError as error:
            raise SidecarError("UNAVAILABLE", f"git cannot be run: {error}", "Install git.") from None

    def find_commit(self, revision: str) -> str | None:
        if not revision or revision.startswith("-") or "\0" in revision or len(revision) > 1000:
            raise invalid(f"{quoted(revision)} is not a revision.", "Name a branch, tag or commit.")
        found = self.line("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return found if found and found.isalnum() else None

    def commit(self, revision: str) -> str:
        found = self.find_commit(revision)
        if found is None:
            raise not_found(
                f"There is no revision {quoted(revision)}.",
                "Name a branch, tag or commit. In a shallow clone, fetch it first.",
            )
        return found

    def merge_base(self, first: str, second: str) -> str | None:
        return self.line("merge-base", first, second)

    def files(self, commit: str) -> dict[str, str]:
        """The blob of each regular file in a commit."""
        blobs = {}
        for entry in self.run("ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0"):
            details, _, name = entry.partition(b"\t")
            if details.startswith(b"100") and (path := decode_path(name)):
                blobs[path] = details.rpartition(b" ")[2].decode()
        return blobs

    def parent_differences(self, commits: list[tuple[str, str | None]]) -> list[list[FileChange]]:
        """For each commit and one parent (None for a first commit), the files that differ."""
        lines = "".join(f"{commit} {parent}\n" if parent else f"{commit}\n" for commit, parent in commits)
        return list(
            _read_raw_diffs(self.run(*_RAW_DIFF, "--stdin", "--root", "--always", stdin=lines.encode()))
        )


class Objects:
    """Reads objects through one long-lived `git cat-file`."""

    def __init__(self, git: Git, mode: str = "--batch") -> None:
        self._git = git
        self._mode = mode
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, blob: str) -> bytes | None:
        """None if the object is missing or larger than a file may be."""
        header = self._ask(blob)
        if header is None:
            return None
        assert self._process and self._process.stdout
        size = int(header[2])
        data = self._process.stdout.read(size + 1) if size <= MAX_FILE_BYTES else b""
        if len(data) <= size:  # restarting git beats reading a huge object
            self.close()
            return None
        return data[:-1]

    def find(self, commit: str, path: str) -> str | None:
        """A file's blob in a commit. It needs the mode `--batch-check`."""
        header = None if "\n" in path else self._ask(f"{commit}:{path}")
        return header[0].decode() if header else None

    def _ask(self, name: str) -> list[bytes] | None:
        if self._process is None or self._process.poll() is not None:
            self.close()
            self._process = self._git.start("cat-file", self._mode)
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):
            self._process.stdin.write(os.fsencode(name) + b"\n")
            self._process.stdin.flush()
        header = self._process.stdout.readline().split()
        if not header:  # git dies on an object that a partial clone lacks
            self.close()
        return header if len(header) == 3 and header[2].isdigit() else None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            with suppress(OSError, ValueError):
                self._process.communicate()
            self._process = None


def decode_path(name: bytes) -> str | None:
    """None for a name that is not UTF-8, which neither JSON nor DuckDB can hold."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return None


def _read_raw_diffs(output: bytes) -> Iterator[list[FileChange]]:
    fields = iter(output.split(b"\0")[:-1])
    changes: list[FileChange] | None = None
    for field in fields:
        if changes is None or not field.startswith(b":"):
            if changes is not None:
                yield changes
            changes = []
            continue
        old_mode, new_mode, old, new, _ = field[1:].decode().split()
        path = decode_path(next(fields))
        before = old if old_mode.startswith("100") else None
        after = new if new_mode.startswith("100") else None
        if path and before != after:
            changes.append((path, before, after))
    if changes is not None:
        yield changes
