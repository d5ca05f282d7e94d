"""Whether `get_branch_conflicts` grows with the number of branches, and not with the number of pairs.

python -m benchmarks.branches REPOSITORY
"""

import argparse
import statistics
from functools import partial
from pathlib import Path

from benchmarks.fleet import add_parameter, functions
from benchmarks.support import clone, report_ratio, scratch, seconds
from tests.support.sandbox import Repo

FEW, MANY = 10, 40


def make_branches(repo: Repo, base: str) -> list[str]:
    """Each changes three signatures, every fifth one that the branch before it changed too.

    The base moves on after every other branch, so that they start at different commits.
    """
    symbols = functions(repo, 4 * MANY)
    names = [f"branch-{number}" for number in range(MANY)]
    for number, name in enumerate(names):
        repo.git("switch", "-qc", name, base)
        for symbol in symbols[4 * number : 4 * number + 3]:
            add_parameter(repo, symbol)
        if number % 5 == 4:
            for _ in range(2):
                add_parameter(repo, symbols[4 * (number - 1)])
        repo.commit(name)
        repo.git("switch", "-q", base)
        if number % 2:
            add_parameter(repo, symbols[4 * number + 3])
            repo.commit("Move on")
    return names


def measure(source: Path) -> None:
    with scratch() as sandbox:
        repo = clone(sandbox, source)
        repo.git("checkout", "-q", "--orphan", "base")  # so that no long history is indexed meanwhile
        repo.commit("Start")
        names = make_branches(repo, "base")
        repo.index()

        def compare(count: int) -> None:
            reply = repo.call("get_branch_conflicts", branches=[*names[:count], "base"], base="base")
            assert len(reply["merge_order"]) == count
            assert sum(pair["conflict_class"] == "C" for pair in reply["pairs"]) >= count // 5

        def first_call(count: int) -> float:
            repo.stop()
            repo.index()
            return seconds(partial(compare, count))

        # In turns, so that the machine's moods touch both alike.
        cold = [(first_call(FEW), first_call(MANY)) for _ in range(3)]
        warm = [(seconds(partial(compare, FEW)), seconds(partial(compare, MANY))) for _ in range(15)]
        for state, rounds in (("a daemon's first call", cold), ("later calls", warm)):
            few, many = map(statistics.median, zip(*rounds, strict=True))
            report_ratio(f"`get_branch_conflicts`, {MANY} branches, {state}", many, f"{FEW} branches", few, 5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    measure(parser.parse_args().repository)
