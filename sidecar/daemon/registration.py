"""Giving a repository its id: the folder's name, made unique (`app`, then `app-2`), and never changed."""

import json
import os
import re
from hashlib import sha256
from itertools import count
from pathlib import Path

from filelock import FileLock

from sidecar.repo.discovery import Home, Place, known_repositories, read_line
from sidecar.store.files import write_atomically


def register(place: Place, home: Home) -> str:
    common = Path(place.common_dir)
    main = common.parent if common.name == ".git" else None
    name = (
        main.name
        if main
        else _bare_name(common)
        if place.git_dir != place.common_dir
        else Path(place.root).name
    )
    name = re.sub(r"[\ud800-\udfff]", "_", name) or "repository"
    id_file = Path(place.store, "id")
    own = read_line(str(id_file))
    folder = Path(home.repositories)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder / ".lock", timeout=30):
        known = known_repositories(home)
        by_store = [repo_id for repo_id, entry in known.items() if entry["store"] == place.store]
        # If the store that the id belongs to is still there, this is a copy of it rather than a move.
        if own and (own not in known or own in by_store or not os.path.isdir(known[own]["store"])):
            repo_id = own
        else:
            names = (name if number == 1 else f"{name}-{number}" for number in count(1))
            repo_id = by_store[0] if by_store else next(free for free in names if free not in known)
        entry = {"path": str(main or place.root), "store": place.store}
        if known.get(repo_id) != entry:
            entry_file = folder / f"{sha256(repo_id.encode()).hexdigest()[:16]}.json"
            write_atomically(entry_file, json.dumps({"id": repo_id, **entry}).encode())
    if repo_id != own:
        write_atomically(id_file, f"{repo_id}\n".encode())
    return repo_id


def _bare_name(common: Path) -> str:
    return common.parent.name if common.name.startswith(".") else common.name.removesuffix(".git")
