"""Evidence: the part of the anchored code that a note rests on. Formatting does not change it.

A note that says "keep the `retries` low" rests on the statements that hold `retries`:

    def fetch(url):
        log(url)                        an edit here leaves the note drifted
        return get(url, retries=3)      an edit here makes it stale

A note with a quote rests on that instead: on whole statements, on part of one (`retries=3`), or on the words
of a comment. `evidence_format.py` has a type for each.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from sidecar.api.memory_checks import Baseline
from sidecar.memory.freshness.evidence_format import (
    Evidence,
    NamedStatements,
    QuotedPart,
    QuotedStatements,
    QuotedWords,
    Run,
)
from sidecar.syntax.fingerprint.hashes import digest
from sidecar.syntax.model import WORD, Enclosure, Statement

MAX_NAMES = 40
_LONGEST_NAME = 200
_FENCED = re.compile(r"^[ \t]*(```|~~~)[^`\n]*$.*?(?:^[ \t]*\1|\Z)", re.M | re.S)
_BACKTICKED = re.compile(r"(?<!`)(``?)([^`]+)\1(?!`)")
_CALL = re.compile(r"([\w.:$!>-]+)\([^()]*\)")
_SPELT_AS_CODE = re.compile(
    r"(?<![\w./@$-])(?:[A-Za-z_]\w*\.)*(?:\w*[^\W_]_+[^\W_]\w*|\w*[a-z][A-Z]\w*|[A-Z][A-Z\d]{2,}|\w+(?=\(\)))(?![\w/-])"
)
"""`max_tries`, `sendAll`, `DEBUG` and `flush()`, also after `settings.`."""
_IDENTIFIER = re.compile(r"[\w$@][\w$@./:-]*")
_COMMENT_MARKS = re.compile(r"^[ \t/*#;>-]+|\*+/[ \t]*$", re.M)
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
    enclosing: tuple[Enclosure, ...] = ()
    """The blocks around it, within its own symbol."""


class Block(NamedTuple):
    """The statements of one symbol, without those of its members."""

    statements: tuple[HashedStatement, ...]
    owners: tuple[str, ...] = ()
    """The names that lead from the anchor to that symbol."""
    whole_of: str = ""
    """The member whose name stands for all of these statements, as a function's does."""


def short_hash(*texts: str) -> str:
    return digest(text.encode("utf-8", "replace") for text in texts)


def backticked_in(*texts: str | None) -> tuple[str, ...]:
    """A call names its function, whatever the arguments."""
    names: dict[str, None] = {}
    for text in texts:
        for _, span in _BACKTICKED.findall(_FENCED.sub("", text)) if text and "`" in text else ():
            name = " ".join(span.split())
            if len(name) <= _LONGEST_NAME and WORD.search(name):
                call = _CALL.fullmatch(name)
                names[call[1] if call and WORD.search(call[1]) else name] = None
    return tuple(sorted(list(names)[:MAX_NAMES]))


def names_in(*texts: str | None) -> tuple[str, ...]:
    """What prose puts in backticks, or spells as only an identifier is spelt."""
    names = dict.fromkeys(backticked_in(*texts))
    plain = (_BACKTICKED.sub(" ", _FENCED.sub("", text)) for text in texts if text)
    names |= dict.fromkeys(
        name for text in plain for name in _SPELT_AS_CODE.findall(text) if len(name) <= _LONGEST_NAME
    )
    return tuple(sorted(islice(names, MAX_NAMES)))


def is_identifier(name: str) -> bool:
    """As opposed to an expression in backticks."""
    return _IDENTIFIER.fullmatch(name) is not None


def is_among(name: str, qualified: Iterable[str]) -> bool:
    """`verify` and `Session.verify` both name `Session.verify`."""
    words = WORD.findall(name)
    return any(WORD.findall(each)[-len(words) :] == words for each in qualified)


def basis(baseline: Baseline, scheme: int) -> str:
    """Hashes of a note's quote and names. If a version has others, its evidence is out of date."""
    names = baseline.backticked if scheme == 1 else baseline.names
    quoted = short_hash("quote", *baseline.quote.split())[:6] if baseline.quote else ""
    return quoted + (short_hash("names", *names)[:6] if names and not (quoted and scheme == 1) else "")


def hash_statement(
    statement: Statement, member: str, inside_line: int, *, by_spelling: bool
) -> HashedStatement:
    """A statement's digest hides its symbol's name, which for a `member` of the anchor has to count."""
    spelling = _spell(" ".join(statement.words))
    key = (
        short_hash(spelling)
        if by_spelling
        else statement.digest + (member if member in statement.words else "")
    )
    enclosing = tuple(each for each in statement.enclosing if each.line > inside_line)
    return HashedStatement(key, spelling, statement.line, statement.end_line, enclosing)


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


def _holding(name: str, blocks: Sequence[Block]) -> Iterator[tuple[int, int]]:
    """Which statements of which blocks hold a name, or make up a member of that name."""
    first, pattern = _tokens(_spell(name))[0], _pattern(name)
    for number, block in enumerate(blocks):
        is_named = first in block.whole_of and is_among(name, [block.whole_of])
        for place, statement in enumerate(block.statements):
            if is_named or (first in statement.spelling and pattern.search(statement.spelling)):
                yield number, place


def named_statements(names: Sequence[str], blocks: Sequence[Block]) -> list[tuple[Block, HashedStatement]]:
    found = (each for name in names for each in _holding(name, blocks))
    return [(blocks[number], blocks[number].statements[place]) for number, place in found]


def named_evidence(
    names: Sequence[str], counted: Sequence[str], blocks: Sequence[Block]
) -> NamedStatements | None:
    """None if no statement holds any of those names that are `counted`."""
    found: dict[int, dict[int, str]] = {}
    by_name = []
    for name in names:
        keys = []
        for number, place in _holding(name, blocks) if name in counted else ():
            keys.append(key := blocks[number].statements[place].key)
            found.setdefault(number, {})[place] = key
        by_name.append(short_hash(*sorted(keys))[:2])
    if not found:
        return None
    # The order of statements counts here, and that of members in `named_members`.
    runs = sorted(" ".join(key for _, key in sorted(statements.items())) for statements in found.values())
    return NamedStatements(short_hash(*runs), tuple(by_name))


def named_members(names: Sequence[str], members: Sequence[str]) -> str:
    """A hash of the members that a note names, in order. `me` may have to come before `one`."""
    ends = {words[-1] for name in names if (words := WORD.findall(name))}
    likely = (each for each in members if ends and any(end in each for end in ends))
    named = [name for each in likely for name in names if is_among(name, [each])]
    return short_hash(*named)[:6] if named else ""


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
    return next(((each.line, each.end_line) for _, each in _with_part(quote, blocks)), None)


def first_quoted(quote: str, statements: Sequence[Statement]) -> int | None:
    """The index of the statement in which a quote begins."""
    line = quote.strip().partition("\n")[0]
    spellings = (_spell(" ".join(each.words)) for each in statements) if WORD.search(line) else ()
    return next((at for at, each in enumerate(spellings) if _pattern(line).search(each)), None)


def _with_part(quote: str, blocks: Sequence[Block]) -> Iterator[tuple[Block, HashedStatement]]:
    for block in blocks if WORD.search(quote) else ():
        yield from ((block, each) for each in block.statements if _pattern(quote).search(each.spelling))


def quote_evidence(
    quote: str, lines: tuple[int, int], blocks: Sequence[Block], text: str, scheme: int
) -> Evidence:
    """The evidence of a quote that stands at `lines`."""
    runs = [
        tuple(s for s in block.statements if s.line <= lines[1] and lines[0] <= s.end_line)
        for block in blocks
    ]
    runs = [run for run in runs if run]
    if not runs:
        return QuotedWords(_count_words(quote, text, scheme))
    spelling = "".join(statement.spelling for run in runs for statement in run)
    tokens = _tokens(_spell(quote))
    if tokens and tokens != _tokens(spelling) and sum(_count_parts(quote, list(map(Block, runs)))):
        return QuotedPart(*_count_parts(quote, blocks))
    hashes = ((len(run), short_hash(*(statement.key for statement in run))) for run in runs)
    return QuotedStatements(tuple(Run(*each, len(_run_starts(*each, blocks))) for each in hashes))


def quote_holds(
    evidence: Evidence | None, quote: str, blocks: Sequence[Block], text: str, scheme: int
) -> bool:
    """Whether what `quote_evidence` described is still there, no less often and in the same order."""
    match evidence:
        case QuotedWords(count):
            return _count_words(quote, text, scheme) >= count
        case QuotedPart(ending, continued):
            now_ending, now_continued = _count_parts(quote, blocks)
            return now_ending >= ending and now_continued >= continued
        case QuotedStatements(runs):
            reached = 0
            for run in runs:
                numbers = [number for number, _ in _run_starts(run.length, run.digest, blocks)]
                later = [number for number in numbers if number >= reached or scheme == 1]
                if len(numbers) < run.times or not later:
                    return False
                reached = later[0]
            return True
    return False


def quoted_statements(
    evidence: Evidence | None, quote: str, blocks: Sequence[Block]
) -> list[tuple[Block, HashedStatement]]:
    """Wherever it stands."""
    if isinstance(evidence, QuotedStatements):
        return [
            (blocks[number], each)
            for run in evidence.runs
            for number, at in _run_starts(run.length, run.digest, blocks)
            for each in blocks[number].statements[at : at + run.length]
        ]
    # The rest of its statement may change, so that must not be part of its place.
    found = _with_part(quote, blocks) if isinstance(evidence, QuotedPart) else ()
    return [(block, each._replace(key="")) for block, each in found]


def _run_starts(length: int, hashed: str, blocks: Sequence[Block]) -> list[tuple[int, int]]:
    """The number of the block, and the place in it."""
    return [
        (number, at)
        for number, block in enumerate(blocks)
        if len(block.statements) >= length > 0
        for at, each in enumerate(_run_hashes(tuple(each.key for each in block.statements), length))
        if each == hashed
    ]


@lru_cache(maxsize=4096)
def _run_hashes(keys: tuple[str, ...], length: int) -> list[str]:
    return [short_hash(*keys[at : at + length]) for at in range(len(keys) - length + 1)]


def _count_parts(quote: str, blocks: Sequence[Block]) -> tuple[int, int]:
    """How often a quote ends an argument or a statement, and how often more follows it."""
    pattern = _pattern(quote, _CLOSER) if quote.rstrip(",; \n").endswith(")") else _pattern(quote)
    spellings = ("".join(statement.spelling for statement in block.statements) for block in blocks)
    endings = [end for spelling in spellings for end in pattern.findall(spelling)]
    return len(endings) - endings.count(""), endings.count("")


def _count_words(quote: str, text: str, scheme: int) -> int:
    """However a comment is wrapped. Its punctuation counts: `go:build !debug` is not `go:build debug`."""
    if not WORD.search(quote):
        return "".join(text.split()).count("".join(quote.split()))
    if scheme == 1:
        return " ".join(WORD.findall(text)).count(" ".join(WORD.findall(quote)))
    whole, part = (" ".join(_TOKEN.findall(_COMMENT_MARKS.sub("", each))) for each in (text, quote))
    return whole.count(part)
