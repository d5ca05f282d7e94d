"""Makes a set from a history: `python -m benchmarks.suspicion.mine CLONES OWNER/NAME`."""

import hashlib
import json
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.suspicion.cases import Case, clone_of, read
from benchmarks.suspicion.comments import LEXERS, code_lines, comments, letters, sentence
from sidecar.syntax.model import Symbol
from sidecar.syntax.reader import Reader

CASES, CASES_A_COMMIT, SENTENCES_AN_EDIT = 800, 12, 2
EXPLAINS = re.compile(
    r"\b(because|since|so|otherwise|must|should|never|always|only|avoids?|ensures?|make sure|needs?|"
    r"needed|instead|unless|in case|prevents?|workaround|cannot|can't|don't|doesn't|due to|safe|"
    r"requires?|default)\b",
    re.I,
)
SENTENCE = re.compile(
    r"[A-Za-z`].*?(?:[.!?](?=\s|\"\"\")|(?=\n[\s#/*]*(?:\n|[@:]\w)|\s*(?:\*/|\"\"\")?\Z))", re.S
)


def sentences(source: list[str], symbol: Symbol, suffix: str) -> Iterator[list[int]]:
    """The span of each sentence in a symbol's comments. Comments on adjacent lines are one."""
    text = "\n".join(source[symbol.start_line - 1 : symbol.end_line])
    blocks: list[list[int]] = []
    for start, end in comments(text, suffix):
        if blocks and re.fullmatch(r"\n[ \t]*", text[blocks[-1][1] : start]):
            blocks[-1][1] = end
        else:
            blocks.append([start, end])
    for start, end in blocks:
        for found in SENTENCE.finditer(text, start, end):
            yield [
                number
                for at in found.span()
                for number in (symbol.start_line + text.count("\n", 0, at), at - text.rfind("\n", 0, at) - 1)
            ]


def cases_in(clone: Path, commit: str, parent: str, path: str, chance: random.Random) -> Iterator[Case]:
    suffix, reader = Path(path).suffix, Reader()
    old_text, new_text = (read(clone, f"{each}:{path}") for each in (parent, commit))
    before, after = (reader.outline(path, text).symbols for text in (old_text, new_text))
    source, new_source, new_letters = old_text.split("\n"), new_text.split("\n"), letters(new_text)
    for key, old in before.items():
        new = after.get(key)
        if not new or old.kind not in ("function", "method") or old.broken or new.broken:
            continue
        if old.tokens == new.tokens:
            continue
        kept = letters("".join(new_source[new.start_line - 1 : new.end_line]))
        code = code_lines("\n".join(source[old.start_line - 1 : old.end_line]), suffix)
        code_at = [number for number, line in enumerate(code, old.start_line) if line]
        notes = [(span, sentence(source, span)) for span in sentences(source, old, suffix)]
        notes = [(span, note) for span, note in notes if len(note.split()) >= 6 and EXPLAINS.search(note)]
        for span, note in chance.sample(notes, min(len(notes), SENTENCES_AN_EDIT)):
            label = letters(note) not in kept
            if label and letters(note) in new_letters:
                continue  # it moved to another function, and may hold there
            is_doc = span[0] < old.line or (suffix == ".py" and "#" not in source[span[0] - 1][: span[1]])
            yield {
                "id": hashlib.sha256(f"{commit}{path}{span}".encode()).hexdigest()[:10],
                "old_commit": parent,
                "new_commit": commit,
                "old_path": path,
                "new_path": path,
                "symbol": old.qualified,
                "old_line": old.line,
                "note_span": span,
                "old_span": [old.start_line, old.end_line],
                "new_span": [new.start_line, new.end_line],
                "member": bool(old.parent) and suffix != ".go",
                "place": "doc" if is_doc else "inline",
                "beside_line": None if is_doc else next((n for n in code_at if n >= span[0]), None),
                "label": int(label),
            }


def mine(clone: Path) -> Iterator[Case]:
    command = [
        "git",
        "-C",
        str(clone),
        "log",
        "--no-merges",
        "--diff-filter=M",
        "--name-only",
        "--format=%x00%H %P",
    ]
    commits = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\0")[1:]
    chance = random.Random(0)
    chance.shuffle(commits)
    for entry in commits:
        commit, parent, *paths = entry.split()
        paths = [path for path in paths if Path(path).suffix in LEXERS and not re.search("test|vendor", path)]
        found = (case for path in paths for case in cases_in(clone, commit, parent, path, chance))
        yield from islice(found, CASES_A_COMMIT)


def main(clones: str, repo: str) -> None:
    for case in islice(mine(clone_of(Path(clones), repo)), CASES):
        print(json.dumps({"repo": repo, **case}, separators=(",", ":")))


if __name__ == "__main__":
    main(*sys.argv[1:])
