"""How often a real commit is said to leave uses behind: `python -m benchmarks.left_behind CLONE [COMMITS]`.

Commits that were merged nearly always build, so each alarm is printed to be read, and counts as false. To see
what is found, each commit that renames a symbol is then replayed with only the symbol's own file changed.
"""

import sys
from collections import ChainMap

from benchmarks.support import clone, report, scratch
from sidecar.impact.left_behind import left_behind
from sidecar.repo.compare import compare
from sidecar.repo.snapshot import Snapshot, differing_paths


def main(source: str, count: str = "500") -> None:
    with scratch() as sandbox:
        repo = clone(sandbox, source)
        commits = repo.git("rev-list", "--no-merges", "--min-parents=1", f"-{count}", "--parents", "HEAD")
        repository = sandbox.core(repo.place).repository
        alarmed = renames = found = 0
        for commit, parent in (steps := [line.split() for line in commits.splitlines()]):
            with repository.lock:
                before, after = (repository.code_at(each, ()) for each in (parent, commit))
                pairs = compare(before, after)
                if uses := left_behind(repository.names, before, after, pairs):
                    alarmed += 1
                    print(commit[:10], len(uses), uses[0], file=sys.stderr)
                for pair in filter(lambda pair: is_used_elsewhere(pair, before, after), pairs):
                    own = {pair.old.path: after.blobs[pair.old.path]}
                    half_done = Snapshot(repository.sources, ChainMap(own, before.blobs))
                    renames += 1
                    found += bool(left_behind(repository.names, before, half_done, [pair]))
        share = f"{alarmed} of {len(steps):,}"
        report(
            f"Commits of {repo.root.name} that leave a use behind",
            share,
            "1 in 100",
            100 * alarmed <= len(steps),
        )
        report("Renames whose uses in other files are found, had those been left", f"{found} of {renames}")


def is_used_elsewhere(pair, before: Snapshot, after: Snapshot) -> bool:
    """It is renamed in place, and another file has its new name for its old in the same commit."""
    if "renamed" not in pair.changes or not pair.old.symbol.key or pair.old.path != pair.new.path:
        return False
    for path in set(differing_paths(before, after)) - {pair.old.path}:
        was, now = ({each.name for each in code.uses(path).references} for code in (before, after))
        if pair.old.symbol.name in was - now and pair.new.symbol.name in now - was:
            return True
    return False


if __name__ == "__main__":
    main(*sys.argv[1:])
