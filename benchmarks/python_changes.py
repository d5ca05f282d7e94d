"""Replays a repository's Python history with `ast` as the judge of what changed, and times the replay.

    python -m benchmarks.python_changes REPOSITORY

A function, class or variable has changed if its syntax tree differs, docstrings and members aside. Sidecar
should miss none, and under 0.5% of its alarms should be false. A whole-file hash is the baseline.
"""

import argparse
import ast
import subprocess
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

import tree_sitter
import tree_sitter_python

from sidecar.syntax.match.matcher import match
from sidecar.syntax.reader import Reader
from sidecar.text.encoding import decode

Edit = tuple[str, str, str]
"""A path, its text before a commit, and its text after."""

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def edits(repository: str) -> list[Edit]:
    """Newest first, as the indexer reads them."""
    git = ["git", "-C", repository]
    log = [*git, "log", "--raw", "--no-abbrev", "--no-renames", "--format=", "--diff-filter=M", "--", "*.py"]
    rows = [line.split(None, 5) for line in subprocess.check_output(log, text=True).splitlines() if line]
    blobs = list({blob for row in rows for blob in row[2:4]})
    batch = subprocess.check_output([*git, "cat-file", "--batch"], input="\n".join(blobs).encode())
    texts, at = {}, 0
    for blob in blobs:
        start = batch.index(b"\n", at) + 1
        at = start + int(batch[at:start].split()[2]) + 1
        texts[blob] = decode(batch[start : at - 1]) or ""
    return [(row[5], texts[row[2]], texts[row[3]]) for row in rows]


def without_docstrings(tree: ast.AST) -> None:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.kind = None  # u"a" is "a"
        for field in ("body", "orelse", "finalbody"):
            if isinstance(statements := getattr(node, field, None), list):
                statements[:] = [each for each in statements if not is_docstring(each)]


def is_docstring(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
    )


def name_of(node: ast.stmt) -> str | None:
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        return node.name
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    return (
        target.id if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(target, ast.Name) else None
    )


def definitions(statements: list[ast.stmt], prefix: str) -> Iterator[tuple[str, str]]:
    """Takes the definitions out of a list of statements."""
    for node in list(statements):
        if name := name_of(node):
            statements.remove(node)
            if isinstance(node, ast.ClassDef):
                yield from definitions(node.body, f"{prefix}{name}.")
            yield prefix + name, ast.dump(node)
        elif isinstance(node, ast.If | ast.Try | ast.With):
            for part in (node, *getattr(node, "handlers", ())):
                for field in ("body", "orelse", "finalbody"):
                    yield from definitions(getattr(part, field, []), prefix)


@lru_cache(maxsize=256)
def meanings(text: str) -> dict[str, str] | None:
    """By name, for the names that are defined once. None if this Python cannot read the text."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return None
    without_docstrings(tree)
    found = list(definitions(tree.body, ""))
    counts = Counter(name for name, _ in found)
    return {name: meaning for name, meaning in found if counts[name] == 1}


def judge(history: list[Edit]) -> None:
    reader, counts = Reader(), Counter[str]()
    for path, before, after in history:
        new, old = meanings(after), meanings(before)
        if old is None or new is None:
            counts["unreadable"] += 1
            continue
        now = reader.outline(path, after)
        pairs = match({path: reader.outline(path, before)}, {path: now})
        reported = {
            located.symbol.qualified
            for pair in pairs
            for located in (pair.old, pair.new)
            if located and set(pair.changes) - {"format", "doc"}
        }
        for name in old.keys() & new.keys():
            verdict = {(True, True): "right", (True, False): "missed", (False, True): "false"}.get(
                (old[name] != new[name], name in reported), "quiet"
            )
            counts[verdict] += 1
            if verdict in ("missed", "false"):
                print(f"  {verdict}: {path}::{name}")
    changed, same = counts["right"] + counts["missed"], counts["false"] + counts["quiet"]
    print(f"{len(history) - counts['unreadable']} edits ({counts['unreadable']} more that `ast` cannot read)")
    print(f"{changed} symbols changed, {same} did not")
    share = counts["false"] / (counts["right"] + counts["false"])
    print(f"Sidecar: {counts['missed']} missed, {counts['false']} false ({share:.2%} of its alarms)")
    print(f"whole-file hash: 0 missed, {same} false ({same / (same + changed):.2%} of its alarms)")


def time_replay(history: list[Edit]) -> None:
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
    sources = [text.encode() for text in {text for edit in history for text in edit[1:]}]
    start = time.process_time()
    for source in sources:
        parser.parse(source)
    parsing = time.process_time() - start
    reader = Reader()
    start = time.process_time()
    for path, before, after in history:
        now = reader.outline(path, after)
        match({path: reader.outline(path, before)}, {path: now})
    replay = time.process_time() - start
    print(
        f"outlining and matching: {replay:.1f} s of CPU, {replay / parsing:.2f}x parsing each distinct text"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository")
    parser.add_argument("--only", choices=("accuracy", "speed"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # old code has escapes that `ast` warns of
    history = edits(options.repository)
    if options.only != "accuracy":
        time_replay(history)
    if options.only != "speed":
        judge(history)


if __name__ == "__main__":
    main()
