"""How right and how quick `sidecar docs` is: `python -m benchmarks.dead_references CLONES`.

`dead-references.jsonl` names nine repositories, each at one commit, and the references in their agents'
instructions that are dead or fine. The labels are model-labelled. CLONES is a folder with a clone of each,
named like the repository. Lines are scored, and an alarm on a line with no label counts as false.
"""

import json
import sys
from pathlib import Path

from benchmarks.support import clone, leave_out_missing_files, report, report_ratio, scratch, seconds
from sidecar.api.settings import DocsSettings
from sidecar.documents.kinds import classifier


def main(clones: str, *only: str) -> None:
    right = false = missed = 0
    for line in Path(__file__).with_name("dead-references.jsonl").read_text().splitlines():
        case = json.loads(line)
        name = case["repo"].partition("/")[2]
        if only and name not in only:
            continue
        alarms = {(each["doc"], each["line"]): each for each in check(Path(clones, name), case["commit"])}
        labelled = {
            label: {(each["doc"], each["line"]) for each in case["references"] if each["label"] == label}
            for label in ("dead", "unsure")
        }
        found = {place for place in alarms if place[0] in case["docs"]} - (
            labelled["unsure"] - labelled["dead"]
        )
        for place in sorted(found - labelled["dead"]):
            print(f"false: {name} {place[0]}:{place[1]} {alarms[place]['name']}", file=sys.stderr)
        for doc, number in sorted(labelled["dead"] - found):
            print(f"missed: {name} {doc}:{number}", file=sys.stderr)
        right += len(found & labelled["dead"])
        false += len(found - labelled["dead"])
        missed += len(labelled["dead"] - found)
    for measure, wrong, target in (("precision", false, 0.95), ("recall", missed, 0.9)):
        share = right / max(right + wrong, 1)
        report(
            f"Dead references, {measure}",
            f"{right} of {right + wrong}: {share:.1%}",
            f"{target:.0%}",
            share >= target,
        )


def check(source: Path, commit: str) -> list[dict]:
    """In a fresh clone, with no daemon running yet."""
    with scratch() as sandbox:
        repo = clone(sandbox, source)
        leave_out_missing_files(repo, commit)
        repo.git("checkout", "-q", "--detach", commit)
        documents = list(filter(classifier(DocsSettings()), repo.git("ls-files", "-z").split("\0")))
        blame = seconds(lambda: [repo.git("blame", "--", path, check=False) for path in documents])
        replies = []
        ours = seconds(lambda: replies.append(repo.cli("docs", "--json", status=None).stdout))
        commits = int(repo.git("rev-list", "--count", "HEAD"))
        measure = f"`sidecar docs` in {source.name}: {commits:,} commits, {len(documents)} documents"
        report_ratio(measure, ours, "`git blame`", blame, 10)
        return json.loads(replies[0])["references"]


if __name__ == "__main__":
    main(*sys.argv[1:])
