"""Which files and folders of a worktree count, by git's ignore rules and the setting `history.exclude`."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache

from sidecar.api.errors import invalid
from sidecar.repo.git.commands import Git, decode_path
from sidecar.store.locks import in_turns

NOTES_FOLDER = ".sidecar/memories"
_MAX_PATHSPECS = 100


def exclusion(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Whether a path is never recorded. Shared notes are not code, so they are not either."""
    return matcher((*patterns, f"/{NOTES_FOLDER}/"), "history.exclude")


@lru_cache(maxsize=256)
def matcher(patterns: tuple[str, ...], setting: str) -> Callable[[str], bool]:
    """Whether a path matches patterns as in .gitignore, in any letter case."""
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines([pattern.lower() for pattern in patterns], backend="simple")
    except (ValueError, re.error) as error:
        raise invalid(f"Setting {setting}: {error}", "Use patterns as in .gitignore.") from None
    return lru_cache(maxsize=50_000)(lambda path: bool(spec.match_file(path.lower())))


class Listing:
    def __init__(self, git: Git, paths: Collection[str] | None) -> None:
        """Lists `paths`, which may be folders, or else everything."""
        self.present: set[str] = set()
        self.sparse: set[str] = set()
        """Files that a sparse checkout leaves out. They have not been deleted."""
        self.misnamed: set[str] = set()
        specs = [f":(literal){path}" for path in paths] if paths and len(paths) <= _MAX_PATHSPECS else []
        output = git.run("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard", "--", *specs)
        for entry in in_turns(output.split(b"\0")[:-1]):
            path = decode_path(entry[2:])
            if path is None:
                self.misnamed.add(entry[2:].decode(errors="replace"))
            elif not path.endswith("/"):
                (self.sparse if entry.startswith(b"S") else self.present).add(path)


def walk_folders(git: Git, root: str, tops: list[str]) -> Iterator[str]:
    """The folders at and below `tops` that git does not ignore. Each is yielded before it is read."""
    level = tops
    while level:
        # With a slash after it, `data/*` would match the folder itself.
        skipped = git.ignored(filter(None, level))
        below: list[str] = []
        for folder in level:
            absolute = os.path.join(root, folder) if folder else root
            if folder in skipped or (folder and os.path.lexists(os.path.join(absolute, ".git"))):
                continue
            yield absolute
            try:
                with os.scandir(absolute) as entries:
                    names = [e.name for e in entries if e.is_dir(follow_symlinks=False) and e.name != ".git"]
            except OSError:
                continue
            below += [f"{folder}/{name}" if folder else name for name in names]
        level = below
