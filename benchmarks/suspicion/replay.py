"""Carries 30 notes through 300 commits of flask, and prints each warning for a person to read.

python -m benchmarks.suspicion.replay FLASK [--every 10]
"""

import argparse
import tomllib
from pathlib import Path

from benchmarks.support import clone, scratch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("flask", type=Path)
    parser.add_argument("--every", type=int, default=1, help="read the notes only after this many commits")
    options = parser.parse_args()
    plan = tomllib.loads(Path(__file__).with_name("flask-notes.toml").read_text("utf-8"))
    with scratch() as sandbox:
        repo = clone(sandbox, options.flask)
        commits = repo.git(
            "rev-list", "--first-parent", "--reverse", f"{plan['first']}..{plan['last']}"
        ).split()
        repo.git("reset", "-q", "--hard", plan["first"])
        for target, body in plan["notes"]:
            repo.call("store_memory", type="note", body=body, anchors=[target], allow_similar=True)
        warnings: dict[str, str | None] = {}
        for commit in commits[options.every - 1 :: options.every]:
            repo.git("reset", "-q", "--hard", commit)
            for note in repo.call("search_memory", limit=100)["memories"]:
                warning = "orphaned" if note["freshness"] == "orphaned" else note.get("suspect_reason")
                if bool(warning) != bool(warnings.get(note["id"])):
                    print(f"{commit[:8]} {note['title']}\n    {warning or 'no longer suspect'}", flush=True)
                warnings[note["id"]] = warning
        print(f"{sum(map(bool, warnings.values()))} of {len(warnings)} notes end with a warning.")


if __name__ == "__main__":
    main()
