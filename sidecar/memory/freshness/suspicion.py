"""Whether a change probably made a note's words untrue.

    prose -> suspicion_words.Prose -+-> suspicion_rules: a direct contradiction, such as a number that changed
    Edit  -> suspicion_diff.Diff   -+-> suspicion_score: otherwise, how much of its subject was rewritten

A class, file or folder is judged by the rules alone, since the volume of change in one says little.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sidecar.memory.freshness import suspicion_rules as rules
from sidecar.memory.freshness import suspicion_score as score
from sidecar.memory.freshness.suspicion_diff import Diff, is_logging, terms_in
from sidecar.memory.freshness.suspicion_reasons import code, what_became
from sidecar.memory.freshness.suspicion_words import Prose, numbers_in, read_prose, token_terms, whole_term
from sidecar.syntax.model import Statement
from sidecar.text.terms import words_of

_EVERYWHERE = (rules.name_gone, rules.amount_changed, rules.denial_broken, rules.setting_changed)
_OF_ORDER = (rules.order_changed, rules.items_reordered)
_IN_CONTAINERS = (*_EVERYWHERE, rules.word_replaced, rules.word_gone, rules.condition_flipped, *_OF_ORDER)
_IN_FUNCTIONS = (
    *_EVERYWHERE,
    rules.word_gone,
    rules.condition_flipped,
    *_OF_ORDER,
    rules.block_changed,
)


class Edit(NamedTuple):
    """What happened to the code under an anchor, which is known to have changed."""

    was: Sequence[Statement]
    now: Sequence[Statement]
    """In order, headers of definitions and blocks included. A folder's run through its files."""
    written_at: int | None
    """The index in `was` of the statement at which the note was written."""
    own_names: tuple[str, ...]
    """What the anchored symbol was and is called."""
    holds_members: bool
    """It is a class, file or folder."""
    quote_holds: bool = False
    """The note rests on a quote that is intact, so only something that it denies, or an order, can fail."""


class Findings(NamedTuple):
    contradiction: str | None
    signals: score.Signals | None = None
    """None if the score has no say."""
    has_line: bool = False
    rewrite: str = ""
    """The reason to give if the score is high."""


def suspicion(prose: str, edit: Edit) -> str | None:
    """One sentence without its full stop, such as "it speaks of `compare_digest`, which is gone"."""
    found = examine(prose, edit)
    if found.contradiction or found.signals is None:
        return found.contradiction
    model = score.WITH_LINE if found.has_line else score.WITHOUT_LINE
    return found.rewrite if model.chance(found.signals) >= score.THRESHOLD else None


def examine(text: str, edit: Edit) -> Findings:
    """All that does not depend on the fitted weights."""
    prose = read_prose(text)
    line = None if edit.holds_members else _line_inside(edit)
    with_logging = prose.speaks_of_logging or (line is not None and is_logging(edit.was[line].words))
    diff = Diff(edit.was, edit.now, with_logging, edit.own_names)
    if not edit.was:
        return Findings(None)
    if edit.quote_holds:
        return Findings(rules.denial_broken(prose, diff) or rules.order_changed(prose, diff))
    tried = list(_IN_CONTAINERS if edit.holds_members else _IN_FUNCTIONS)
    if line is not None and line not in diff.removed and terms_in(edit.was[line].words) & prose.terms.keys():
        # It is plainly about a line that still stands, so a common word that goes elsewhere is chance.
        tried.remove(rules.word_gone)
    contradiction = next(filter(None, (rule(prose, diff) for rule in tried)), None)
    if edit.holds_members or not (diff.removed or diff.added):
        return Findings(contradiction)
    signals = score.measure(prose, diff, line)
    return Findings(contradiction, signals, line is not None, _describe_rewrite(prose, diff, line))


def linked_words(prose: str, statements: Sequence[Statement], own_names: tuple[str, ...]) -> list[str]:
    """The words of this code that the prose is taken to speak of, the most telling first."""
    read, own = read_prose(prose), terms_in(own_names)
    ranks: dict[str, tuple[bool, bool, int]] = {}
    for token, count in Counter(token for each in statements for token in each.words).items():
        for number in numbers_in(token) if read.amounts and not token.isalpha() else ():
            if number in read.amounts:
                ranks[number] = (False, True, count)
        if not token_terms(token).isdisjoint(read.terms):
            for word in words_of(token):
                if word not in own_names and (shared := token_terms(word) & read.terms.keys()):
                    is_vague = whole_term(word) not in read.terms or shared <= own
                    ranks[word] = (is_vague, whole_term(word) not in read.names, count)
    return sorted(ranks, key=ranks.__getitem__)


def _line_inside(edit: Edit) -> int | None:
    """A note written on a function's header is about all of it."""
    names = set(edit.own_names)
    header = next((index for index, each in enumerate(edit.was[:4]) if names & set(each.words)), -1)
    return edit.written_at if edit.written_at is not None and edit.written_at > header else None


def _describe_rewrite(prose: Prose, diff: Diff, line: int | None) -> str:
    if line is not None and line in diff.removed:
        return f"the line that it was written on changed: {what_became(diff, line)}"
    links = score.link_strengths(prose, [each.words for each in diff.was])
    index = max(diff.removed, key=lambda each: links[each] * (diff.loss(each) + 0.1), default=None)
    if index is not None and links[index]:
        word = prose.spelling(terms_in(diff.was[index].words))
        return f'it speaks of "{word}", and {what_became(diff, index)}'
    for new in diff.added:
        if not terms_in(new).isdisjoint(prose.terms):
            return f'it speaks of "{prose.spelling(terms_in(new))}", and {code(diff.added_as[new])} is new'
    counts = f"{len(diff.removed)} of its {len(diff.was)} statements changed or went"
    return f"its code was largely rewritten: {counts if diff.removed else 'it more than doubled'}"
