"""Changes one token of code at seeded places in real files. Each edit should be more than `format`.

    python -m benchmarks.token_edits FOLDER... [--edits 300] [--seed 0] [--language NAME...]

The tokens come from a plain regular expression. The grammar only says which of them lie in comments, which
are left alone. A word gets another letter, a number another digit, and an operator becomes another.
An edit is *missed* if no symbol, nor the file, has a change besides `format` and `doc`. It is *misplaced* if
the innermost symbol at its line has none, though another has, and *unknown* if something is left open there.
"""

import argparse
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from sidecar.syntax.fingerprint.tokens import layout_rules
from sidecar.syntax.language.grammar import COMMENT, load
from sidecar.syntax.language.lexer import Lexer
from sidecar.syntax.language.settings import language_of, languages
from sidecar.syntax.match.matcher import match
from sidecar.syntax.model import Outline
from sidecar.syntax.parse.trees import parse_exactly
from sidecar.syntax.reader import Reader
from sidecar.text.encoding import decode

OPERATORS = {
    b"==": b"!=",
    b"!=": b"==",
    b"<=": b">=",
    b">=": b"<=",
    b"&&": b"||",
    b"||": b"&&",
    b"+=": b"-=",
    b" + ": b" - ",
    b" - ": b" + ",
    b" * ": b" / ",
    b" < ": b" > ",
    b" > ": b" < ",
    b" | ": b" & ",
    b"!": b"",
}
TOKEN = re.compile(rb"\w+|(?!(?<=\s) [-+*|])(?:%b)" % b"|".join(map(re.escape, OPERATORS)))
"""A mark that starts a line may be no operator: a list's bullet or the first `|` of a union."""
EDITS_PER_FILE = 10
LARGEST_FILE = 40_000


def places(name: str, source: bytes) -> list[re.Match[bytes]]:
    """The tokens outside comments."""
    language, code = languages()[name], bytearray(source)
    if language.module:
        grammar = load(name)
        root = parse_exactly(grammar, source).root_node
        rules, stack = layout_rules(grammar, root), [root]
        while stack:
            node = stack.pop()
            if node.kind_id in grammar.comments or rules.get(node.id) == COMMENT:
                code[node.start_byte : node.end_byte] = b"\0" * (node.end_byte - node.start_byte)
            else:
                stack += node.children
    if not language.module or root.has_error:  # no tree shows all the comments
        kept = bytearray(re.sub(rb"\S", b"\0", code))
        for start, end in Lexer(language.lexing).spans(source):
            kept[start:end] = code[start:end]
        code = kept
    return list(TOKEN.finditer(bytes(code)))


def other(token: bytes) -> bytes:
    if token in OPERATORS:
        return OPERATORS[token]
    return token[:-1] + b"%d" % ((int(token[-1:]) + 1) % 10) if token.isdigit() else token + b"q"


def verdict(path: str, old: Outline, new: Outline, line: int) -> str:
    pairs = [each for each in match({path: old}, {path: new}) if set(each.changes) - {"format", "doc"}]
    if (new.broken and not old.broken) or any(first <= line <= last for first, last in old.broken):
        return "unknown"
    if not pairs:
        return "missed"
    there = [each for each in old.symbols.values() if each.start_line <= line <= each.end_line]
    innermost = old.at_line(line)
    # Other symbols may share its first or last line.
    owners = there if line in (innermost.start_line, innermost.line, innermost.end_line) else [innermost]
    keys = {each.old.symbol.key for each in pairs if each.old}
    is_placed = any(each.key in keys for each in owners) or not all(each.old and each.new for each in pairs)
    return "reported" if is_placed else "misplaced"


def edit_file(language: str, file: Path, chance: random.Random) -> Iterator[tuple[str, str]]:
    """Each edit's verdict, and where it was."""
    reader, text = Reader(), decode(file.read_bytes()) or ""
    source, old = text.encode(), reader.outline(file.name, text)
    found = [] if old.skipped else places(language, source)
    for token in chance.sample(found, min(EDITS_PER_FILE, len(found))):
        edited = source[: token.start()] + other(token[0]) + source[token.end() :]
        line = source.count(b"\n", 0, token.start()) + 1
        new = reader.outline(file.name, edited.decode(errors="replace"))
        shown = text.split("\n")[line - 1].strip()[:80]
        yield verdict(file.name, old, new, line), f"{file}:{line}: {token[0].decode()} in {shown}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--edits", type=int, default=300, help="for each language")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--language", nargs="+")
    options = parser.parse_args()
    files = defaultdict(list)
    for file in sorted(each for folder in options.folders for each in folder.rglob("*")):
        language = None if ".git" in file.parts else language_of(file.name)
        if language and file.is_file() and file.stat().st_size <= LARGEST_FILE:
            files[language.name].append(file)
    total = Counter[str]()
    for name in options.language or sorted(files):
        chance, counts = random.Random(options.seed), Counter[str]()
        for file in chance.sample(files[name], len(files[name])):
            if counts.total() >= options.edits:
                break
            for result, where in edit_file(name, file, chance):
                counts[result] += 1
                if result != "reported":
                    print(f"  {result}: {where}")
        print(f"{name}: {counts.total()} edits, {dict(counts)}", flush=True)
        total += counts
    print(f"all: {total.total()} edits, {dict(total)}")
    return bool(total["missed"])


if __name__ == "__main__":
    sys.exit(main())
