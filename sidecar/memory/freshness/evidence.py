"""Evidence: the part of the anchored code that a note rests on. Formatting does not change it.

A note that says "keep the `retries` low" rests on the statements that hold `retries`:

    def fetch(url):
        log(url)                        an edit here leaves the note drifted
        return get(url, retries=3)      an edit here makes it stale

A note with a quote rests on that instead: on whole statements, on part of one (`retries=3`), or on the words
of a comment. `evidence_format.py` has a type for each.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from sidecar.memory.freshness.evidence_format import (
    NamedStatements,
    QuotedPart,
    QuotedStatements,
    QuotedWords,
    Run,
    decode,
    encode,
)
from sidecar.syntax.fingerprint.hashes import digest
from sidecar.syntax.model import WORD, Statement

MAX_NAMES = 40
_LONGEST_NAME = 200
_FENCED = re.compile(r"^[ \t]*(```|~~~)[^`\n]*$.*?(?:^[ \t]*\1|\Z)", re.M | re.S)
_BACKTICKED = re.compile(r"(?<!`)(``?)([^`]+)\1(?!`)")
_CALL = re.compile(r"([\w.:$!>-]+)\([^()]*\)")
_TOKEN = re.compile(r"\w+|\S")
_IGNORED_TOKENS = frozenset("\"'`(\\")
_CLOSER, _SEPARATOR = "\0", "\1"
_MARKS = {")": _CLOSER, ",": _SEPARATOR, ";": _SEPARATOR}
_ANY_MARK = f"[{_CLOSER}{_SEPARATOR}]"


class HashedStatement(NamedTuple):
    key: str
    """Equal for statements that differ only in formatting."""
    spelling: str
    """Its tokens, for finding a name or a quote in it. See `_spell`."""
    line: int
    end_line: int


Block = tuple[HashedStatement, ...]
"""The statements of one symbol, without those of its members."""


def short_hash(*texts: str) -> str:
    return digest(text.encode("utf-8", "replace") for text in texts)


def names_in(*texts: str | None) -> tuple[str, ...]:
    """What prose names in backticks. A call names its function, whatever the arguments."""
    names: dict[str, None] = {}
    for text in texts:
        for _, span in _BACKTICKED.findall(_FENCED.sub("", text)) if text and "`" in text else ():
            name = " ".join(span.split())
            if len(name) <= _LONGEST_NAME and WORD.search(name):
                call = _CALL.fullmatch(name)
                names[call[1] if call and WORD.search(call[1]) else name] = None
    return tuple(sorted(list(names)[:MAX_NAMES]))


def basis(quote: str | None, names: Sequence[str]) -> str:
    """A hash of a note's quote or names. If it differs from a version's, that evidence is out of date."""
    if quote:
        return short_hash("quote", *quote.split())[:6]
    return short_hash("names", *names)[:6] if names else ""


def hash_statement(statement: Statement, member: str, *, has_grammar: bool) -> HashedStatement:
    """A statement's digest hides its symbol's name, which for a `member` of the anchor has to count."""
    spelling = _spell(" ".join(statement.words))
    if not has_grammar:
        key = short_hash(spelling)
    else:
        key = statement.digest + (member if member in statement.words else "")
    return HashedStatement(key, spelling, statement.line, statement.end_line)


def _spell(code: str) -> str:
    """Tokens between spaces, without the quotes, parentheses and commas that formatters change.

    A token that ends an argument or a statement is marked, so `x=30` does not match `x=30 * 2`.
    """
    tokens: list[str] = []
    for token in _TOKEN.findall(code):
        if token in _MARKS:
            if tokens and tokens[-1][-1] > _SEPARATOR:
                tokens[-1] += _MARKS[token]
        elif token not in _IGNORED_TOKENS and token > _SEPARATOR:
            tokens.append(token.lower().replace("_", "") if token[0].isdigit() else token)
    if tokens and tokens[-1][-1] > _SEPARATOR:
        tokens[-1] += _SEPARATOR
    return "".join(f" {token}" for token in tokens)


def _tokens(spelling: str) -> list[str]:
    return [token.rstrip(_CLOSER + _SEPARATOR) for token in spelling.split(" ")[1:]]


@lru_cache(maxsize=1024)
def _pattern(code: str, ending: str = f"{_ANY_MARK}?") -> re.Pattern[str]:
    tokens = map(re.escape, _tokens(_spell(code)))
    return re.compile(" " + f"{_ANY_MARK}? ".join(tokens) + f"({ending})(?= |$)")


def named_evidence(
    names: Sequence[str], own_names: Iterable[str], blocks: Sequence[Block]
) -> NamedStatements | None:
    """None if no statement holds any of the names. The anchor's own name is no evidence."""
    own = [WORD.findall(name) for name in own_names]
    found: dict[int, dict[int, str]] = {}
    by_name = []
    for name in names:
        words = WORD.findall(name)
        keys = []
        if not any(each[-len(words) :] == words for each in own):
            first, pattern = _tokens(_spell(name))[0], _pattern(name)
            for number, block in enumerate(blocks):
                for place, statement in enumerate(block):
                    if first in statement.spelling and pattern.search(statement.spelling):
                        keys.append(statement.key)
                        found.setdefault(number, {})[place] = statement.key
        by_name.append(short_hash(*sorted(keys))[:2])
    if not found:
        return None
    # The order of statements counts, and that of members does not.
    runs = sorted(" ".join(key for _, key in sorted(statements.items())) for statements in found.values())
    return NamedStatements(short_hash(*runs), tuple(by_name))


def changed_names(
    names: Sequence[str], was: NamedStatements | None, now: NamedStatements | None
) -> list[str]:
    """The names whose statements differ."""
    unused = (short_hash()[:2],) * len(names)
    before, after = (evidence.by_name if evidence else unused for evidence in (was, now))
    return [name for name, old, new in zip(names, before, after, strict=False) if old != new]


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """The first and last line of a quote in `text`, whatever their white space."""
    wanted = "".join(quote.split())
    lines = ["".join(line.split()) for line in text.split("\n")]
    start = "".join(lines).find(wanted) if wanted else -1
    if start < 0:
        return None
    first, offset = 0, 0
    for number, line in enumerate(lines, 1):
        offset += len(line)
        if not first and offset > start:
            first = number
        if offset >= start + len(wanted):
            break
    return first, number


def quoted_lines(quote: str, blocks: Sequence[Block]) -> tuple[int, int] | None:
    """The lines of the statement that holds a quote's tokens, for when it is formatted another way."""
    if not WORD.search(quote):
        return None
    statements = (
        statement for block in blocks for statement in block if _pattern(quote).search(statement.spelling)
    )
    return next(((statement.line, statement.end_line) for statement in statements), None)


def quote_evidence(quote: str, lines: tuple[int, int], blocks: Sequence[Block], text: str) -> str:
    """The evidence of a quote that stands at `lines`, as a note stores it."""
    runs = [[s for s in block if s.line <= lines[1] and lines[0] <= s.end_line] for block in blocks]
    runs = [run for run in runs if run]
    if not runs:
        return encode(QuotedWords(_count_words(quote, text)))
    spelling = "".join(statement.spelling for run in runs for statement in run)
    tokens = _tokens(_spell(quote))
    if tokens and tokens != _tokens(spelling) and sum(_count_parts(quote, [tuple(run) for run in runs])):
        return encode(QuotedPart(*_count_parts(quote, blocks)))
    hashes = ((len(run), short_hash(*(statement.key for statement in run))) for run in runs)
    return encode(QuotedStatements(tuple(Run(*each, _count_runs(*each, blocks)) for each in hashes)))


def quote_holds(stored: str, quote: str, blocks: Sequence[Block], text: str) -> bool:
    """Whether what `quote_evidence` described is still there, no less often."""
    match decode(stored):
        case QuotedWords(count):
            return _count_words(quote, text) >= count
        case QuotedPart(ending, continued):
            now_ending, now_continued = _count_parts(quote, blocks)
            return now_ending >= ending and now_continued >= continued
        case QuotedStatements(runs):
            return all(_count_runs(run.length, run.digest, blocks) >= run.times for run in runs)
    return False


def _count_runs(length: int, hashed: str, blocks: Sequence[Block]) -> int:
    return sum(_run_hashes(block, length).count(hashed) for block in blocks if len(block) >= length > 0)


@lru_cache(maxsize=4096)
def _run_hashes(block: Block, length: int) -> list[str]:
    keys = [statement.key for statement in block]
    return [short_hash(*keys[at : at + length]) for at in range(len(keys) - length + 1)]


def _count_parts(quote: str, blocks: Sequence[Block]) -> tuple[int, int]:
    """How often a quote ends an argument or a statement, and how often more follows it."""
    pattern = _pattern(quote, _CLOSER) if quote.rstrip(",; \n").endswith(")") else _pattern(quote)
    endings = [
        end for block in blocks for end in pattern.findall("".join(statement.spelling for statement in block))
    ]
    return len(endings) - endings.count(""), endings.count("")


def _count_words(quote: str, text: str) -> int:
    words = WORD.findall(quote)
    if not words:
        return "".join(text.split()).count("".join(quote.split()))
    return " ".join(WORD.findall(text)).count(" ".join(words))
