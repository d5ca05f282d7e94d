"""Rebuilds the text of cases from clones."""

import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

Case = dict[str, Any]


@cache
def _objects(clone: Path) -> subprocess.Popen[bytes]:
    if not clone.exists():
        sys.exit(f"There is no clone at {clone}.")
    command = ["git", "-C", str(clone), "cat-file", "--batch"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def read(clone: Path, name: str) -> str:
    git = _objects(clone)
    git.stdin.write(f"{name}\n".encode())
    git.stdin.flush()
    header = git.stdout.readline().split()
    if header[-1] == b"missing":
        sys.exit(f"The clone at {clone} lacks {name}.")
    return git.stdout.read(int(header[2]) + 1)[:-1].decode("utf-8", "replace").replace("\r\n", "\n")
