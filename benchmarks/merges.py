"""Replay real merges with `compare_branches`, beside `git merge-tree` (git 2.38 or later).

python -m benchmarks.merges [--last N] [--show] REPOSITORY...
"""

import argparse
import re
import time
from collections import Counter
from pathlib import Path

from benchmarks.support import clone, duration, report, scratch
from sidecar.api.errors import SidecarError
from sidecar.syntax.language.settings import language_of
from tests.support.sandbox import Repo

_CONTENT_CONFLICT = re.compile(r"^CONFLICT \((?:content|add/add)\): Merge conflict in (.+)$", re.MULTILINE)


def is_source(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.name != "markdown"


def replay(repo: Repo, merge: str, ours: str, theirs: str, show: bool) -> Counter[str]:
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
    sides = [
        set(repo.git("diff", "--name-only", reply["merge_base"], tip).splitlines()) for tip in (ours, theirs)
    ]
    in_source = [each for each in reply["conflicts"] if is_source(each["symbol"].partition("::")[0])]
    references = [each for each in reply["conflicts"] if each["via"] == "reference" and is_clean]
    if show:
        for each in reply["conflicts"] if is_clean else ():
            if each in references or each["class"] == "C":
                print(f"{merge[:10]} {each['class']} by {each['via']}: {each['reason']}")
        if stopped_in and not in_source:
            print(f"{merge[:10]} missed: git stops in {', '.join(sorted(stopped_in))}")
    return times + Counter(
        merges=1,
        stopped=bool(stopped_in),
        caught=bool(stopped_in) and is_flagged,
        caught_in_source=bool(stopped_in and in_source),
        caught_by_symbols=bool(stopped_in)
        and any("adjacent lines" not in each["reason"] for each in in_source),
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
    name = f"{source.resolve().name}, {n['merges']:,} merges ({n['refused']} refused)"
    report(
        f"{name}: those with a git conflict in source that are B or C",
        f"{n['caught']} of {n['stopped']}; {n['caught_in_source']} by a conflict in source, "
        f"{n['caught_by_symbols']} without comparing lines",
        "98%",
        n["caught"] >= 0.98 * n["stopped"],
    )
    report(
        "Flagged by a same-file rule, and class A",
        f"{n['passed']} of {n['same_file']}; git stops in {n['passed_wrongly']} class A merges",
    )
    report(
        "Reference conflicts in merges that git calls clean",
        f"{n['references_c']} C and {n['references_b']} B, in {n['referring']} of {n['clean']:,} merges",
    )
    report("Class C for any reason, in those merges", str(n["clean_c"]))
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
