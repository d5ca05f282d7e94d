"""Rebuilds the text of cases from clones."""

import gzip
import json
import pickle
import subprocess
import sys
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from benchmarks.suspicion.comments import code_lines, letters, sentence
from sidecar.memory.freshness.suspicion import Edit
from sidecar.syntax.model import Statement
from sidecar.syntax.reader import Reader

Case = dict[str, Any]

FITTED_ON = ("first", "second")
CONTAINERS = {".py": ("class Scope:", ""), ".rs": ("impl Scope {", "}")}
MOST_COMMITS_FOLLOWED = 60


def load(clones: Path, name: str, cache_folder: Path | None = None) -> list[Case]:
    """Each case of a set with its `note`, its `old` and `new` code, and the `edit` between them."""
    saved = cache_folder and cache_folder / f"{name}.pickle"
    if saved and saved.exists():
        return pickle.loads(saved.read_bytes())
    lines = gzip.decompress(Path(__file__).with_name(f"{name}.jsonl.gz").read_bytes()).splitlines()
    cases = [rebuild(clones, json.loads(line)) for line in lines]
    if saved:
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_bytes(pickle.dumps(cases))
    return cases


def rebuild(clones: Path, case: Case) -> Case:
    """In `old`, the function starts at `line`, and an inline comment stood `beside` a line."""
    path, clone, built = Path(case["old_path"]), clone_of(clones, case["repo"]), dict(case)
    head, tail = CONTAINERS.get(path.suffix, ("class Scope {", "}")) if case["member"] else ("", "")
    for side in ("new", "old"):
        source = read(clone, f"{case[side + '_commit']}:{case[side + '_path']}").split("\n")
        first, last = case[side + "_span"]
        code = code_lines("\n".join(source[first - 1 : last]), path.suffix)
        built[side] = "".join(f"{line}\n" for line in (head, *code, tail) if line)
    built["note"] = sentence(source, case["note_span"])
    built["line"], built["beside"] = (
        line and sum(map(bool, [head, *code[: line - first + 1]]))
        for line in (case["old_line"], case["beside_line"])
    )
    name = case["symbol"].rpartition(".")[2]
    (was, old_name), (now, new_name) = (_statements(path.name, built[side], name) for side in ("old", "new"))
    at = built["beside"] and next((n for n, each in enumerate(was) if each.end_line >= built["beside"]), None)
    return built | {"edit": Edit(was, now, at, (old_name, new_name), holds_members=False)}


def after_edits(clones: Path, case: Case, edits: int) -> Case | None:
    """The same note against the function's later version, or None if it was not edited so often."""
    clone, path, reader = clone_of(clones, case["repo"]), case["new_path"], Reader()
    command = [
        "git",
        "-C",
        str(clone),
        "rev-list",
        "--reverse",
        "--topo-order",
        "--ancestry-path",
        "--no-merges",
    ]
    later = subprocess.run(
        [*command, f"{case['new_commit']}..HEAD", "--", path], capture_output=True, text=True
    )
    seen = set()
    for commit in [case["new_commit"], *later.stdout.split()[:MOST_COMMITS_FOLLOWED]]:
        text = read(clone, f"{commit}:{path}")
        found = [
            each for each in reader.outline(path, text).symbols.values() if each.qualified == case["symbol"]
        ]
        if len(found) != 1:
            return None
        seen.add((found[0].fingerprint.signature, found[0].fingerprint.body))
        if len(seen) == edits:
            first, last = found[0].start_line, found[0].end_line
            label = letters(case["note"]) not in letters("".join(text.split("\n")[first - 1 : last]))
            return rebuild(
                clones, case | {"new_commit": commit, "new_span": [first, last], "label": int(label)}
            )
    return None


def clone_of(clones: Path, repo: str) -> Path:
    return clones / repo.partition("/")[2]


def read(clone: Path, name: str) -> str:
    """Empty if there is no such file."""
    git = _objects(clone)
    git.stdin.write(f"{name}\n".encode())
    git.stdin.flush()
    header = git.stdout.readline().split()
    if header[-1] == b"missing":
        return ""
    return git.stdout.read(int(header[2]) + 1)[:-1].decode("utf-8", "replace").replace("\r\n", "\n")


@cache
def _objects(clone: Path) -> subprocess.Popen[bytes]:
    if not clone.exists():
        sys.exit(f"There is no clone at {clone}.")
    command = ["git", "-C", str(clone), "cat-file", "--batch"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@lru_cache(maxsize=8)
def _statements(path: str, text: str, name: str) -> tuple[tuple[Statement, ...], str]:
    reader = Reader()
    file, *symbols = reader.outline(path, text).symbols.values()
    functions = [each for each in symbols if not each.container] or [file]
    found = next((each for each in functions if each.name == name), functions[0])
    return reader.statements(path, text, found.start_line, found.end_line), found.name
