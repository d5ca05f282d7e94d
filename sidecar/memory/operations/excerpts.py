"""The few lines of a diff that bear on a note.

For "Keep `compare_digest`", in a function where a log line was added too:

    +    log("verifying")
         expected = sign(user)                          expected = sign(user)
    -    return compare_digest(token, expected)    ->  -return compare_digest(token, expected)
    +    return token == expected                      +return token == expected
                                                       … 1 more changed line
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from sidecar.memory.freshness.evidence import names_in
from sidecar.syntax.model import WORD
from sidecar.text.terms import forms_of, telling_words, terms_of
from sidecar.text.wording import counted

_MOST_CHANGED_LINES = 8
_WHOLE_RUN = 4
"""A run of so few changed lines is shown whole. Of a longer one, a line and what replaced it."""
_LEAST_LIKENESS = 0.4
_LONGEST_LINE = 200
_SPOKEN = re.compile(r'"([^"]+)"')
"""A reason puts code in backticks, and the note's own words in quotation marks."""
_COMMENT = re.compile(r"\s*(#[\s:]|//|/\*|\*\s)")
_SHORTEST_QUOTED_LINE = 4
"""`}` or `end` in a quote would match all over the diff."""


FILE_MARK = "= "
"""Starts a line that names the file of the lines below, in a diff of several files."""


def excerpt(diff: str, reason: str | None, quote: str | None, prose: str) -> str:
    """`reason` says why the note is suspect. The result is a diff too, with a line of context."""
    lines = diff.split("\n")
    runs = [
        list(run)
        for is_change, run in groupby(range(len(lines)), lambda at: _is_change(lines[at]))
        if is_change
    ]
    run_of = {at: run for run in runs for at in run}
    changed = {at: lines[at][1 : 10 * _LONGEST_LINE] for at in run_of}
    telling = (
        _naming(changed, reason) + _quoted(changed, quote)
        or _sharing_words(changed, " ".join(_SPOKEN.findall(reason or "")))
        or _sharing_words(changed, prose)
    )
    # Comments and documentation repeat a name more often than the code that matters does.
    in_code = [at for at in telling if not _COMMENT.match(changed[at])]
    chosen: set[int] = set()
    for at in in_code or telling or changed:
        run = run_of[at]
        wanted = chosen.union(run if len(run) <= _WHOLE_RUN else _statement(lines, run, at))
        if len(wanted) > _MOST_CHANGED_LINES:
            break
        chosen = wanted
    around = (near for at in chosen for near in (at - 1, at + 1) if 0 <= near < len(lines))
    context = {at for at in around if lines[at].startswith(" ") and lines[at].strip()}
    rest = len(changed) - len(chosen)
    shown = _joined(lines, sorted(chosen | context))
    return "\n".join([*shown, f"… {counted(rest, 'more changed line')}"] if rest else shown)


def _is_change(line: str) -> bool:
    return line.startswith(("+", "-"))


def _naming(changed: dict[int, str], reason: str | None) -> list[int]:
    """The lines that hold what the reason puts in backticks, those with the most of it first."""
    names = [set(WORD.findall(name.casefold())) for name in names_in(reason)]
    words = {at: set(WORD.findall(line.casefold())) for at, line in changed.items()} if names else {}
    return _best_first({at: sum(name <= held for name in names) for at, held in words.items()})


def _quoted(changed: dict[int, str], quote: str | None) -> list[int]:
    parts = [part for line in (quote or "").split("\n") if len(part := _bare(line)) >= _SHORTEST_QUOTED_LINE]
    return [at for at, line in changed.items() if parts and any(part in _bare(line) for part in parts)]


def _bare(line: str) -> str:
    return re.sub(r"\s", "", line)


def _sharing_words(changed: dict[int, str], prose: str) -> list[int]:
    """A word counts for less the more lines hold it, and lines far behind the best are left out."""
    wanted = {form for word in telling_words(prose) for form in forms_of(word)}
    if not wanted:
        return []
    shared = {at: wanted.intersection(terms_of(line)) for at, line in changed.items()}
    holders = Counter(term for terms in shared.values() for term in terms)
    scores = {at: sum(1 / holders[term] for term in sorted(terms)) for at, terms in shared.items()}
    best = max(scores.values(), default=0)
    return _best_first({at: score for at, score in scores.items() if 2 * score >= best})


def _best_first(scores: dict[int, float]) -> list[int]:
    return sorted((at for at in scores if scores[at]), key=lambda at: -scores[at])


def _statement(lines: list[str], run: list[int], at: int) -> Iterator[int]:
    """A line, what replaced it or what it replaced, and the start of the block or call that it opens."""
    yield at
    yield from _counterpart(lines, run, at)
    if (
        lines[at].rstrip().endswith((":", "(", "{", "["))
        and at < run[-1]
        and lines[at + 1][0] == lines[at][0]
    ):
        yield at + 1


def _counterpart(lines: list[str], run: list[int], at: int) -> list[int]:
    """The line on the other side of the change that is most like this one, if any is."""
    words = set(WORD.findall(lines[at]))

    def likeness(other: int) -> float:
        theirs = set(WORD.findall(lines[other]))
        return len(words & theirs) / (len(words | theirs) or 1)

    scores = {other: likeness(other) for other in run if lines[other][0] != lines[at][0]}
    return [other for other in _best_first(scores)[:1] if scores[other] >= _LEAST_LIKENESS]


def _joined(lines: list[str], shown: list[int]) -> list[str]:
    result: list[str] = []
    for last, at in pairwise([-1, *shown]):
        if files := [line for line in lines[last + 1 : at] if line.startswith(FILE_MARK)]:
            result.append(files[-1])
        elif result and at != last + 1:
            result.append("@@")
        result.append(lines[at] if len(lines[at]) <= _LONGEST_LINE else lines[at][:_LONGEST_LINE] + "…")
    return result
