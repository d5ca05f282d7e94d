"""From a path to its worktree and store. Every client runs this, so it starts no git and loads little."""

from __future__ import annotations

import json
import os

from sidecar.api.errors import SidecarError, not_found, quoted


class Home:
    """The user's settings and data folders."""

    def __init__(self, override: str | None) -> None:
        self.override = os.path.abspath(os.path.expanduser(override)) if override else None

    @property
    def settings(self) -> str:
        if self.override:
            return self.override
        from platformdirs import user_config_dir

        return user_config_dir("sidecar", appauthor=False)

    @property
    def data(self) -> str:
        if self.override:
            return self.override
        from platformdirs import user_data_dir

        return user_data_dir("sidecar", appauthor=False)

    @property
    def repositories(self) -> str:
        return os.path.join(self.data, "repositories")


class Place:
    """A worktree. In a folder without git, `git_dir` is an empty repository inside the store."""

    def __init__(self, root: str, git_dir: str, common_dir: str, store: str, has_git: bool = True) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.store = store
        self.has_git = has_git


def locate(path: str, home: Home) -> Place:
    """The worktree that holds `path`, which need not exist. Outside git it is the nearest folder."""
    place = locate_known(path, home)
    return place or _plain_folder(_existing_folders(path)[0], home)


def locate_known(path: str, home: Home) -> Place | None:
    """As `locate`, but outside git only a folder in which Sidecar has been used."""
    folders = _existing_folders(path)
    for folder in folders:
        place = worktree_at(folder)
        if place:
            return place
    plain = (_plain_folder(folder, home) for folder in folders)
    return next((place for place in plain if os.path.isdir(place.store)), None)


def worktree_at(folder: str) -> Place | None:
    git_dir = os.path.join(folder, ".git")
    if os.path.isfile(git_dir):
        git_dir = os.path.join(folder, read_line(git_dir).removeprefix("gitdir:").strip())
    if not os.path.isfile(os.path.join(git_dir, "HEAD")):
        return None
    _require_own(git_dir)
    git_dir = os.path.realpath(git_dir)
    common_dir = os.path.realpath(os.path.join(git_dir, read_line(os.path.join(git_dir, "commondir"))))
    return Place(folder, git_dir, common_dir, os.path.join(common_dir, "sidecar"))


def is_project(place: Place) -> bool:
    """False for a bare repository, and for folders that hold everything: watching one is never meant."""
    if place.has_git:
        return True
    from tempfile import gettempdir

    is_bare = all(os.path.exists(os.path.join(place.root, name)) for name in ("HEAD", "objects", "refs"))
    wide = (os.path.expanduser("~"), os.path.abspath(os.sep), gettempdir())
    return not is_bare and place.root not in map(os.path.realpath, wide)


def locate_repository(repo_id: str, cwd: str, home: Home) -> Place:
    """`repo_id` is an id or a path. The id of the caller's own repository means the caller's worktree."""
    known = known_repositories(home)
    if repo_id in known:
        own = locate_known(cwd, home)
        if own and own.store == known[repo_id]["store"]:
            return own
    path = known[repo_id]["path"] if repo_id in known else os.path.join(cwd, native_path(repo_id))
    if "\0" not in path and os.path.exists(path) and (repo_id in known or _looks_like_path(repo_id)):
        return locate(path, home)
    if repo_id in known:
        raise not_found(f"The repository {quoted(repo_id)} is no longer at {path}.", "Pass its path instead.")
    own = locate(cwd, home)
    if repo_id == os.path.basename(own.root):  # it gets this id when its daemon first starts
        return own
    raise not_found(
        f"There is no repository {quoted(repo_id)}.",
        f"Pass a path, or an id from list_indexed_repositories: {', '.join(list(known)[:20]) or 'none yet'}.",
    )


def known_repositories(home: Home) -> dict[str, dict[str, str]]:
    """The `path` and `store` of each repository, by id."""
    known = {}
    for name in sorted(os.listdir(home.repositories)) if os.path.isdir(home.repositories) else ():
        try:
            entry = json.loads(read_line(os.path.join(home.repositories, name)))
            known[entry["id"]] = {"path": entry["path"], "store": entry["store"]}
        except (ValueError, KeyError, TypeError):
            continue
    return known


def native_path(raw: str) -> str:
    """A path or `file:` URI, with either kind of slash, as a path with `/`."""
    if raw[:5].lower() == "file:" and raw[5:6] in ("/", "\\"):
        from urllib.parse import unquote

        host, _, rest = raw[7:].partition("/") if raw[5:7] == "//" else ("", "", raw[6:])
        raw = unquote("/" + rest if host in ("", "localhost") else f"//{host}/{rest}")
        if os.name == "nt" and raw[2:3] == ":":
            raw = raw[1:]
    return raw.replace("\\", "/")


def read_line(path: str) -> str:
    """The first line of a small file, or nothing if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(65536).strip())
    except OSError:
        return ""


def _looks_like_path(text: str) -> bool:
    return "/" in native_path(text) or text in (".", "..") or os.path.exists(os.path.join(text, ".git"))


def _existing_folders(path: str) -> list[str]:
    folders = []
    folder = os.path.realpath(path)
    while True:
        if os.path.isdir(folder):
            folders.append(folder)
        if folder == os.path.dirname(folder):
            return folders
        folder = os.path.dirname(folder)


def _plain_folder(folder: str, home: Home) -> Place:
    from hashlib import sha256

    name = f"{os.path.basename(folder)[:40]}-{sha256(os.fsencode(folder)).hexdigest()[:12]}"
    store = os.path.join(home.data, "folders", name)
    return Place(folder, os.path.join(store, "git"), os.path.join(store, "git"), store, has_git=False)


def _require_own(git_dir: str) -> None:
    """Another user's git settings could name programs to run, and their store a false daemon."""
    if not hasattr(os, "geteuid") or os.stat(git_dir).st_uid == os.geteuid():
        return
    import subprocess

    trusted = subprocess.run(["git", "rev-parse"], cwd=os.path.dirname(git_dir), capture_output=True)
    if trusted.returncode:
        raise SidecarError(
            "UNAVAILABLE",
            f"{git_dir} belongs to another user, and git does not trust it.",
            "If you trust it, add it to git's safe.directory setting.",
        )
