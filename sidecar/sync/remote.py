"""Fetching and pushing, with the user's own transport and credentials. This runs in the command's process."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from sidecar.api.errors import SidecarError, invalid, quoted
from sidecar.api.sync import CREDIT_REF, SYNC_FOLDER
from sidecar.repo.discovery import Place
from sidecar.repo.git.commands import Git, git_environment
from sidecar.text.secrets import redact

Consent = Literal["agreed", "trusted"]

MAX_DOWNLOAD_BYTES = 128 * 2**20
_LONGEST_NAME = 200
_ABANDONED_SECONDS = 86400
_TRANSPORT_SETTING = re.compile(r"(?:http|credential|ssh|protocol)\.|core\.(?:sshcommand|askpass|gitproxy)$")
_TRANSPORT_VARIABLE = re.compile(
    r"GIT_(?:SSH|SSL|ASKPASS|PROXY|HTTP|CURL|TRACE|TERMINAL_PROMPT|ALLOW_PROTOCOL|PROTOCOL_FROM_USER"
    r"|CONFIG_(?:COUNT|KEY|VALUE|GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH)"
)


def notes_ref(name: str) -> str:
    """Names differ by more than their case, which some servers' disks ignore."""
    escaped = re.sub(r"~|^\.|\.(?=\.|lock$|$)", _escape, quote(os.fsencode(name.strip().lower()), safe="@+"))
    if not 0 < len(escaped) <= _LONGEST_NAME:
        raise invalid(f"{quoted(name)} cannot be a name to sync as.", "Give a short one with --as NAME.")
    return f"refs/sidecar/people/{escaped}/notes"


def _escape(found: re.Match[str]) -> str:
    return f"%{ord(found[0]):02X}"


class Remote:
    def __init__(self, given: str, place: Place, cwd: str, environment: Mapping[str, str]) -> None:
        """`given` is the name of one of the project's remotes, an address or a path."""
        if not given.strip() or given.startswith("-"):
            raise invalid(f"{quoted(given)} is not a remote.", "Give a remote's name, an address or a path.")
        self._git = Git(place.git_dir, place.root, git_environment(environment))
        self._folder = Path(place.store, SYNC_FOLDER)
        is_named = given in (self._git.line("remote") or "").split("\n")
        self._fetch_url = self._push_url = _absolute(
            self._git.line("ls-remote", "--get-url", "--", given) or given, place.root if is_named else cwd
        )
        if is_named and (url := self._git.line("remote", "get-url", "--push", "--", given)):
            self._push_url = _absolute(url, place.root)
        self.address = _without_password(self._push_url)
        addresses = f"{_without_password(self._fetch_url)}\n{self.address}"
        self.key = hashlib.sha256(os.fsencode(addresses)).hexdigest()[:16]
        """A remote that is pointed elsewhere is another one."""
        self._environment = self._transport_environment(environment)

    def _transport_environment(self, environment: Mapping[str, str]) -> dict[str, str]:
        """With the project's own settings for transport, which a scratch repository would not see."""
        kept = {k: v for k, v in environment.items() if k[:4] != "GIT_" or _TRANSPORT_VARIABLE.match(k)}
        fields = os.fsdecode(self._git.run("config", "--list", "--show-scope", "-z")).split("\0")
        count = int(kept["GIT_CONFIG_COUNT"]) if kept.get("GIT_CONFIG_COUNT", "").isdecimal() else 0
        for scope, setting in zip(fields[::2], fields[1::2], strict=False):
            key, has_value, value = setting.partition("\n")
            if scope in ("local", "worktree") and _TRANSPORT_SETTING.match(key):
                kept[f"GIT_CONFIG_KEY_{count}"] = key
                kept[f"GIT_CONFIG_VALUE_{count}"] = value if has_value else "true"
                count += 1
        return kept | {"GIT_CONFIG_COUNT": str(count), "PATH": self._git.environment["PATH"]}

    def user_email(self) -> str | None:
        return self._git.line("config", "user.email")

    def consent(self) -> Consent | None:
        """What the user has said of this remote, in this clone."""
        try:
            return "trusted" if (self._folder / self.key).read_text() == "trusted" else "agreed"
        except FileNotFoundError:
            return None

    def remember(self, consent: Consent) -> None:
        if consent != self.consent():
            (self._folder / self.key).write_text(consent)

    @contextmanager
    def fetched(self, ref: str) -> Iterator[Path]:
        """A scratch repository with the latest commit of `ref` and of the credit, if the remote has them."""
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        for left in self._folder.glob("scratch-*"):  # by a sync that was killed
            with suppress(OSError):
                if left.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    shutil.rmtree(left)
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self._folder) as folder:
            scratch = Path(folder)
            self._run(
                scratch, "init", "--bare", "--template=", f"--object-format={self._git.object_format()}"
            )
            # Patterns, because a ref that is named in full must exist.
            wanted = [f"+{each}*:{each}*" for each in (ref, CREDIT_REF)]
            self._run(scratch, "fetch", "--depth=1", "--no-tags", "--", self._fetch_url, *wanted)
            yield scratch

    def tips(self, scratch: Path) -> bytes:
        return Git(str(scratch), None, self._git.environment).run("for-each-ref")

    def push(self, scratch: Path, refs: list[str]) -> None:
        """All of them or none, and only on top of what was fetched."""
        options = ("--atomic", "--no-verify", "--no-signed", "--recurse-submodules=no")
        self._run(scratch, "push", *options, "--", self._push_url, *refs)

    def _run(self, scratch: Path, command: str, *arguments: str) -> None:
        settings = (
            "gc.auto=0",
            "maintenance.auto=false",
            "fetch.unpackLimit=1",
            f"core.hooksPath={scratch}/none",
        )
        options = [word for setting in settings for word in ("-c", setting)]
        done = subprocess.run(
            ["git", f"--git-dir={scratch}", *options, command, "--quiet", *arguments],
            cwd=scratch,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            preexec_fn=_download_limit() if command == "fetch" else None,
            check=False,
        )
        sizes = [pack.stat().st_size for pack in scratch.glob("objects/pack/*")] if command == "fetch" else []
        if max(sizes, default=0) >= MAX_DOWNLOAD_BYTES:
            message = f"{self.address} sent more than {MAX_DOWNLOAD_BYTES // 2**20} MB."
            raise SidecarError("TOO_LARGE", message, "Delete its refs under refs/sidecar/, and sync again.")
        # A shallow fetch that matches no ref ends with 1. One that cannot reach the remote ends with 128.
        if done.returncode and (command, done.returncode, sizes) != ("fetch", 1, []):
            lines = done.stderr.decode(errors="replace").split("\n")
            reason = " ".join(" ".join(line for line in lines if not line.startswith("hint:")).split())
            raise SidecarError(
                "UNAVAILABLE",
                f"git {command} failed: {redact(_without_password(reason))[:1000]}",
                "No note has changed. Check the remote and your access to it, and sync again.",
            )


def _download_limit() -> Callable[[], None] | None:
    """git has no limit for a fetch, but it writes what arrives to one file, and the system can limit that."""
    if sys.platform == "win32":
        return None
    import resource

    limits = (MAX_DOWNLOAD_BYTES, *resource.getrlimit(resource.RLIMIT_FSIZE))
    most = min(each for each in limits if each != resource.RLIM_INFINITY)
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))


def _absolute(url: str, folder: str) -> str:
    """As for git, it is a path unless it has a colon before its first slash."""
    is_path = os.path.isabs(url) or ":" not in url.partition("/")[0]
    return os.path.realpath(os.path.join(folder, os.path.expanduser(url))) if is_path else url


def _without_password(text: str) -> str:
    """A token may stand in place of the user, and changes while the remote stays the same."""
    return re.sub(r"(?<=://)[^/@\s]*@", "", text)
