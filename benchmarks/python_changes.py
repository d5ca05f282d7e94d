"""Replays a repository's Python history with `ast` as the judge of what changed, and times the replay.

    python -m benchmarks.python_changes REPOSITORY

A function, class or variable has changed if its syntax tree differs, docstrings and members aside. It has
also changed with the conditions around it, any definition of the same name, a statement that amends its
value, the order of a record's fields, and the file's `#!` line. The file's own code is one more symbol.
Sidecar should miss none, and under 0.5% of its alarms should be false. A whole-file hash is the baseline.
"""

import argparse
import ast
import re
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
MUTATORS = {"append", "extend", "insert", "update", "add", "remove", "pop", "clear", "setdefault", "sort"}
RECORD = re.compile(r"dataclass|attrs?\.|Enum|Flag|NamedTuple|Struct")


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


def names_of(node: ast.stmt) -> list[str]:
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        return [node.name]
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return []
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    targets = target.elts if isinstance(target, ast.Tuple) else [target]
    return [each.id for each in targets if isinstance(each, ast.Name)]


def branches(node: ast.stmt) -> Iterator[tuple[str, list[ast.stmt]]]:
    """The blocks of a compound statement, each with what decides whether it runs."""
    if isinstance(node, ast.If):
        yield f"if {ast.dump(node.test)}", node.body
        yield f"unless {ast.dump(node.test)}", node.orelse
    elif isinstance(node, ast.With):
        yield f"with {[ast.dump(each) for each in node.items]}", node.body
    elif isinstance(node, ast.Try):
        caught = [ast.dump(each.type) if each.type else "" for each in node.handlers]
        yield "try", node.body
        yield from ((f"except {caught[: at + 1]}", each.body) for at, each in enumerate(node.handlers))
        yield f"else {caught}", node.orelse
        yield "finally", node.finalbody


def amended(node: ast.stmt) -> str | None:
    """The variable that `A += b`, `A[b] = c`, `A.b = c` or `A.append(b)` changes."""
    target: ast.expr | None = None
    if isinstance(node, ast.AugAssign):
        target = node.target
    elif isinstance(node, ast.Assign | ast.Delete):
        target = node.targets[0]
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        target = node.value.func if getattr(node.value.func, "attr", "") in MUTATORS else None
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    return target.id if isinstance(target, ast.Name) else None


def is_record(node: ast.ClassDef) -> bool:
    """Whether its fields are numbered or passed by position."""
    return any(RECORD.search(ast.unparse(each)) for each in (*node.decorator_list, *node.bases))


class Meanings:
    """What a file defines. A name that is defined several times has all its definitions, in order."""

    def __init__(self, tree: ast.Module, shebang: list[str]) -> None:
        self._shebang = shebang
        self.by_name: dict[str, list[object]] = {}
        self.fields: dict[str, list[str]] = {}
        self._variables: set[str] = set()
        self._take(tree.body, "", ())
        self.by_name[""] = [ast.dump(tree)]

    def _take(self, statements: list[ast.stmt], prefix: str, conditions: tuple[str, ...]) -> None:
        """Moves the definitions out of the statements, which leaves their container's own code."""
        for node in list(statements):
            for name in (names := names_of(node)):
                if isinstance(node, ast.ClassDef):
                    fields = (each for each in node.body if is_record(node) and not hasattr(each, "name"))
                    self.fields[prefix + name] = [field for each in fields for field in names_of(each)]
                    self._take(node.body, f"{prefix}{name}.", ())
                elif not isinstance(node, FUNCTIONS):
                    self._variables.add(prefix + name)
                self.by_name.setdefault(prefix + name, []).append((conditions, ast.dump(node)))
            if names:
                statements.remove(node)
            elif (variable := f"{prefix}{amended(node)}") in self._variables:
                self.by_name[variable].append((conditions, ast.dump(node)))
            for condition, block in branches(node):
                self._take(block, prefix, (*conditions, condition))

    def differs(self, other: "Meanings", name: str) -> bool:
        ours, theirs = self.fields.get(name, []), other.fields.get(name, [])
        is_reordered = [each for each in ours if each in theirs] != [each for each in theirs if each in ours]
        return is_reordered or self._shebang != other._shebang or self.by_name[name] != other.by_name[name]


@lru_cache(maxsize=256)
def meanings(text: str) -> Meanings | None:
    """None if this Python cannot read the text."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return None
    without_docstrings(tree)
    return Meanings(tree, text.partition("\n")[0][2:].split() if text.startswith("#!") else [])


def judge(history: list[Edit]) -> None:
    reader, counts = Reader(), Counter[str]()
    for number, (path, before, after) in enumerate(history):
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
        for name in old.by_name.keys() & new.by_name.keys():
            verdict = {(True, True): "right", (True, False): "missed", (False, True): "false"}.get(
                (old.differs(new, name), name in reported), "quiet"
            )
            counts[verdict] += 1
            if verdict in ("missed", "false"):
                print(f"  {verdict}: {path}::{name} (edit {number})")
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
