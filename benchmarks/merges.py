"""Replay real merges with `compare_branches`, beside `git merge-tree` (git 2.38 or later).

python -m benchmarks.merges [--last N] [--show] REPOSITORY...
"""

import argparse
import re
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.support import clone, duration, report, scratch
from sidecar.api.errors import SidecarError
from sidecar.syntax.language.settings import language_of
from tests.support.sandbox import Repo

_CONTENT_CONFLICT = re.compile(r"^CONFLICT \((?:content|add/add)\): Merge conflict in (.+)$", re.MULTILINE)


def is_source(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.name != "markdown"


def changed_files(repo: Repo, base: str, tip: str) -> tuple[set[str], dict[str, str]]:
    """The paths that differ, and the new path of each file that git takes for renamed."""
    rows = [line.split("\t") for line in repo.git("diff", "--name-status", base, tip).splitlines()]
    return {row[-1] for row in rows}, {row[1]: row[2] for row in rows if len(row) == 3}


def files_of(conflicts: list[dict], renames: Sequence[dict[str, str]]) -> set[str]:
    """Sidecar names a file as the merge base has it, and git as the merge does."""
    paths = {each["symbol"].partition("::")[0] for each in conflicts}
    return paths | {side[path] for side in renames for path in paths & side.keys()}


def replay(repo: Repo, merge: str, ours: str, theirs: str, show: bool) -> Counter[str]:
    if repo.git("merge-base", ours, theirs, check=False) in (ours, theirs):
        return Counter(one_sided=1)  # nothing can collide, and counting it would flatter the rates
    began = time.perf_counter()
    try:
        reply = repo.call("compare_branches", ours=ours, theirs=theirs, limit=1000)
    except SidecarError as error:
        print(f"{merge[:10]} refused: {error.message}")
        return Counter(refused=1)
    compared = time.perf_counter()
    verdict = repo.git("merge-tree", "--write-tree", "--name-only", ours, theirs, check=False)
    times = Counter(our_time=compared - began, git_time=time.perf_counter() - compared)
    stopped_in = set(filter(is_source, _CONTENT_CONFLICT.findall(verdict)))
    is_clean, is_flagged = "\n" not in verdict, reply["conflict_class"] != "A"
    sides, renames = zip(
        *(changed_files(repo, reply["merge_base"], tip) for tip in (ours, theirs)), strict=True
    )
    in_source = [each for each in reply["conflicts"] if is_source(each["symbol"].partition("::")[0])]
    references = [each for each in reply["conflicts"] if each["via"] == "reference" and is_clean]
    by_symbol = [each for each in in_source if "adjacent lines" not in each["reason"]]
    files, files_by_symbol = (stopped_in & files_of(found, renames) for found in (in_source, by_symbol))
    if show:
        for each in reply["conflicts"] if is_clean else ():
            if each in references or each["class"] == "C":
                print(f"{merge[:10]} {each['class']} by {each['via']}: {each['reason']}")
        if missed := stopped_in - files:
            print(f"{merge[:10]} missed: git stops in {', '.join(sorted(missed))}")
    return times + Counter(
        merges=1,
        stopped=bool(stopped_in),
        caught=bool(stopped_in) and is_flagged,
        caught_in_file=bool(files),
        caught_by_symbol=bool(files_by_symbol),
        files=len(stopped_in),
        files_caught=len(files),
        files_by_symbol=len(files_by_symbol),
        same_file=bool(sides[0] & sides[1]),
        passed=bool(sides[0] & sides[1]) and not is_flagged,
        passed_wrongly=not is_flagged and not is_clean,
        clean=is_clean,
        clean_c=is_clean and reply["conflict_class"] == "C",
        references_b=sum(each["class"] == "B" for each in references),
        references_c=sum(each["class"] == "C" for each in references),
        referring=bool(references),
    )


def measure(source: Path, last: int | None, show: bool) -> None:
    with scratch() as sandbox:
        repo = clone(sandbox, source, "replay")
        merges = repo.git("rev-list", "--parents", "--min-parents=2", "--max-parents=2", "HEAD").splitlines()
        repo.git("switch", "--orphan", "nothing-to-index")
        n: Counter[str] = Counter()
        for line in merges[:last]:
            n.update(replay(repo, *line.split(), show))
    report(
        f"{source.resolve().name}: merges with commits on both sides",
        f"{n['merges']:,}; left out are {n['one_sided']:,} with one side, and {n['refused']} refused",
    )
    report(
        "Those in which git stops in source, flagged anywhere",
        f"{n['caught']} of {n['stopped']}",
        "98%",
        n["caught"] >= 0.98 * n["stopped"],
    )
    report("Flagged in a file where git stops", f"{n['caught_in_file']}; {n['caught_by_symbol']} by symbol")
    report(
        "Source files in which git stops, flagged",
        f"{n['files_caught']} of {n['files']}; {n['files_by_symbol']} by symbol",
    )
    report(
        "Flagged by a same-file rule, and class A",
        f"{n['passed']} of {n['same_file']}; git stops in {n['passed_wrongly']} class A merges",
    )
    report(
        "Reference conflicts in merges that git calls clean",
        f"{n['references_c']} C and {n['references_b']} B, in {n['referring']} of {n['clean']:,} merges",
    )
    report("Class C for any reason, in those merges", f"{n['clean_c']} of {n['clean']:,}")
    ours, git = (duration(n[key] / (n["merges"] or 1)) for key in ("our_time", "git_time"))
    report("Mean time to compare", f"{ours}; git merge-tree {git}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--last", type=int, help="only the latest so many merges")
    parser.add_argument("--show", action="store_true", help="list the misses, and what only Sidecar finds")
    arguments = parser.parse_args()
    for repository in arguments.repositories:
        measure(repository, arguments.last, arguments.show)
