"""Scores warnings against what authors did to their comments: `python -m benchmarks.suspicion CLONES`.

In process, each repository is scored by weights that were fitted without it. `--end-to-end` instead stores
each note in a scratch repository, commits the edit, and reads the note back, with the shipped weights.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.support import scratch
from benchmarks.suspicion.cases import FITTED_ON, Case, after_edits, load
from benchmarks.suspicion.fit import findings, fit
from sidecar.memory.freshness.suspicion import suspicion
from sidecar.memory.freshness.suspicion_score import THRESHOLD

PILED_UP = 5


def judge_in_process(cases: Sequence[Case], training: Sequence[Case], with_lines: bool) -> None:
    for repo in {case["repo"] for case in cases}:
        others = [case for case in training if case["repo"] != repo]
        models = {has_line: fit(others, has_line) for has_line in {False, with_lines}}
        for case in cases:
            if case["repo"] == repo:
                found = findings(case, with_lines)
                chance = models[found.has_line].chance(found.signals) if found.signals else 0
                case["warned"] = bool(found.contradiction) or chance >= THRESHOLD


def judge_end_to_end(cases: Sequence[Case], with_lines: bool) -> None:
    paths = [f"{case['id']}/{Path(case['old_path']).name}" for case in cases]
    states, agreed = Counter(), 0
    with scratch() as sandbox:
        repo = sandbox.repo("cases", {path: case["old"] for path, case in zip(paths, cases, strict=True)})
        ids = []
        for path, case in zip(paths, cases, strict=True):
            anchor = f"{path}:{(with_lines and case['beside']) or case['line']}"
            stored = repo.call(
                "store_memory", type="note", body=case["note"], anchors=[anchor], allow_similar=True
            )
            ids.append(stored["memory"]["id"])
        repo.commit("Edit", {path: case["new"] for path, case in zip(paths, cases, strict=True)})
        for note_id, case in zip(ids, cases, strict=True):
            note = repo.call("get_memory", id=note_id)["memory"]
            case["warned"] = note["suspect"] or note["freshness"] == "orphaned"
            states[note["freshness"], case["label"]] += 1
            edit = case["edit"] if with_lines else case["edit"]._replace(written_at=None)
            agreed += case["warned"] == bool(suspicion(case["note"], edit))
    print(f"The estimate alone agrees on {agreed:,} of {len(cases):,}.")
    print(f"Sentences that the authors changed and that stay fresh: {states['fresh', 1]}.\n")


def figures(cases: Sequence[Case]) -> tuple[float, float, float, float]:
    """Warnings per 100 edits, precision, recall and F1."""
    warned, changed = sum(case["warned"] for case in cases), sum(case["label"] for case in cases)
    caught = 100 * sum(case["label"] for case in cases if case["warned"])
    return (
        100 * warned / len(cases),
        caught / max(warned, 1),
        caught / max(changed, 1),
        2 * caught / max(warned + changed, 1),
    )


def report(cases: Sequence[Case]) -> None:
    by_repo, by_commit = defaultdict(list), defaultdict(list)
    for case in cases:
        by_repo[case["repo"]].append(case)
        by_commit[case["new_commit"]].append(case)
    print("| | Cases | Changed | Warnings per 100 | Precision | Recall | F1 |\n|---|---|---|---|---|---|---|")
    for name, group in (*sorted(by_repo.items()), ("All", cases)):
        shown = " | ".join(f"{each:.1f}" for each in figures(group))
        print(f"| {name} | {len(group):,} | {sum(case['label'] for case in group)} | {shown} |")
    # The cases of one commit are alike, so whole commits are resampled.
    commits, chance = list(by_commit.values()), random.Random(0)
    draws = [
        figures([case for each in chance.choices(commits, k=len(commits)) for case in each])
        for _ in range(400)
    ]
    ranges = " | ".join(
        f"{each[10]:.0f} to {each[-11]:.0f}" for each in map(sorted, zip(*draws, strict=True))
    )
    print(f"| 95% interval | | | {ranges} |\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--set", default="first", choices=(*FITTED_ON, "held-out"))
    parser.add_argument(
        "--lines", action="store_true", help="write an inline note on the line it stood beside"
    )
    parser.add_argument("--sample", type=int, help="only this many cases, always the same ones")
    parser.add_argument(
        "--piled-up", action="store_true", help=f"also judge each note after {PILED_UP} edits"
    )
    parser.add_argument("--end-to-end", action="store_true")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the rebuilt cases")
    options = parser.parse_args()
    cases = load(options.clones, options.set, options.cache)
    if options.sample:
        cases = random.Random(0).sample(cases, min(options.sample, len(cases)))
    rounds = {"one edit": cases}
    if options.piled_up:
        pairs = [(case, later) for case in cases if (later := after_edits(options.clones, case, PILED_UP))]
        rounds = {"one edit": [case for case, _ in pairs], f"{PILED_UP} edits": [later for _, later in pairs]}
    training = (
        []
        if options.end_to_end
        else [case for name in FITTED_ON for case in load(options.clones, name, options.cache)]
    )
    for name, group in rounds.items():
        print(f"After {name}:\n")
        if options.end_to_end:
            judge_end_to_end(group, options.lines)
        else:
            judge_in_process(group, training, options.lines)
        report(group)


if __name__ == "__main__":
    main()
