"""How many lines of code lie in no symbol: `python -m benchmarks.coverage CHECKOUT...`.

A line of code is one that is not blank, in a statement that is no import. The files are all those in the
languages that fingerprint scheme 1 has too, Markdown aside.
"""

import subprocess
import sys
from collections import Counter
from pathlib import Path

from benchmarks.support import report
from sidecar.syntax.language.settings import Language, language_of
from sidecar.syntax.model import FINGERPRINT_VERSION, Statement
from sidecar.syntax.reader import Reader
from sidecar.text.encoding import decode

TARGET = 0.15


def is_import(statement: Statement, language: Language) -> bool:
    """`import a from "a"`, `export * from "a"`, `require "a"` and `const a = require("a")`."""
    words, keywords = statement.words, language.imports.keywords
    starts = words[0] in (*keywords, *language.imports.modifiers)
    return starts and (words[0] in keywords or any(word in keywords for word in words[-4:-1]))


def code_lines(reader: Reader, path: str, text: str, language: Language) -> set[int]:
    lines = text.split("\n")
    found: dict[bool, set[int]] = {True: set(), False: set()}
    for statement in reader.statements(path, text, 1, len(lines)):
        found[is_import(statement, language)].update(range(statement.line, statement.end_line + 1))
    return {line for line in found[False] - found[True] if lines[line - 1].strip()}


def measure(checkout: Path) -> None:
    listed = subprocess.run(
        ["git", "ls-files", "-z"], cwd=checkout, capture_output=True, text=True, check=True
    )
    reader, total = Reader(), 0
    outside: dict[int, Counter[str]] = {1: Counter(), FINGERPRINT_VERSION: Counter()}
    for path in listed.stdout.split("\0"):
        language = language_of(path, 1)
        if language is None or language.sections or not (checkout / path).is_file():
            continue
        text = decode((checkout / path).read_bytes()) or ""
        code = code_lines(reader, path, text, language)
        total += len(code)
        for scheme, counts in outside.items():
            symbols = [
                each for each in reader.in_scheme(scheme).outline(path, text).symbols.values() if each.key
            ]
            counts[path] = len(
                code.difference(*(range(each.start_line, each.end_line + 1) for each in symbols))
            )
    was, now = (counts.total() / (total or 1) for counts in outside.values())
    result = f"{now:.1%} of {total:,}; in scheme 1, {was:.1%}"
    report(f"Lines of code in no symbol, {checkout.name}", result, f"under {TARGET:.0%}", now < TARGET)
    for path, count in outside[FINGERPRINT_VERSION].most_common(5):
        print(f"    {count} in {path}", file=sys.stderr)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        measure(Path(argument).resolve())
