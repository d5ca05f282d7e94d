"""The changes that contradict a note directly. Each rule gives its reason, or None."""

from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import chain, combinations, pairwise
from typing import NamedTuple

from sidecar.memory.freshness.suspicion_diff import Diff, Tokens, is_word, terms_in
from sidecar.memory.freshness.suspicion_reasons import code, what_became
from sidecar.memory.freshness.suspicion_words import Prose, numbers_in, synonyms, token_terms, whole_terms

_MOST_STATEMENTS = 200
_MOST_TOKENS = 200
_SWITCHES = frozenset(("true", "false", "on", "off", "yes", "no"))
_COMPARISONS = frozenset(("<", "<=", ">", ">=", "==", "!=", "===", "!=="))
_IMPORTS = frozenset(("import", "require"))
_NEGATIONS = frozenset(("!", "not"))


class _Replacement(NamedTuple):
    """A stretch of words that gave way to others, in a statement that is otherwise still there."""

    statement: int
    word_before: str
    old: Tokens
    new: Tokens


def name_gone(prose: Prose, diff: Diff) -> str | None:
    """The note names `compare_digest`, and the code no longer has it."""
    removed = _whole_terms(chain(diff.renamed, *diff.removed.values()))
    for name in prose.names:
        if name in removed and name not in _whole_terms(diff.new_tokens):
            return f"it speaks of `{prose.names[name]}`, which is gone"
    return None


def word_gone(prose: Prose, diff: Diff) -> str | None:
    """The note says "runs on Bun", and `bun` is now nowhere in the folder, not even as part of a name."""
    for old in diff.removed.values():
        terms = _whole_terms(old) & prose.terms.keys()
        gone = {term for term in terms if not diff.has_now(term)}
        # Of `builder: dirhtml` only the label went, if `dirhtml` is still there.
        is_label = old[1:2] == (":",) and gone <= whole_terms(old[0]) and terms - gone
        if gone and not is_label:
            return f'it speaks of "{prose.spelling(gone)}", which is gone'
    return None


def word_replaced(prose: Prose, diff: Diff) -> str | None:
    """The note says "lint with Biome", and `"lint": "biome"` becomes `"lint": "oxlint"`.

    Biome may still be mentioned elsewhere, but no statement has both words any more.
    """
    for each in _replacements(prose, diff):
        old, new = diff.removed[each.statement], diff.successor(each.statement)[0]
        if not each.word_before and old[1:2] == (":",):
            continue  # only the label of a value changed
        context = terms_in(old) & terms_in(new) & prose.terms.keys()
        for term in sorted(_whole_terms(each.old) & prose.terms.keys() - terms_in(new)):
            if context and not any(context & terms for terms in diff.terms_beside(term, diff.now)):
                return f'it speaks of "{prose.terms[term]}", and {what_became(diff, each.statement)}'
    return None


def amount_changed(prose: Prose, diff: Diff) -> str | None:
    """The note says "30 seconds", and `timeout=30` becomes `timeout=5`."""
    if not prose.amounts:
        return None
    still_said = {prose.amount(number) for new in diff.added for number in _numbers(new)}
    for index, old in diff.removed.items():
        for number in _numbers(_without_messages(old)):
            if (said := prose.amount(number)) is None or said in still_said:
                continue
            links = terms_in(old) & prose.terms.keys()
            if any(links & terms_in(each) for each in diff.now_with_number(number)):
                continue  # it is still said elsewhere
            new, loss = diff.successor(index)
            is_replaced = loss <= 0.5 and not set(_numbers(new)) <= set(_numbers(old))
            if loss <= 0.5 and not is_replaced and any(map(_is_constant, set(new) - set(old))):
                continue  # most likely the same number, given a name
            # Small numbers are everywhere, so one needs more than its digit to tie it to the note.
            is_rare = number not in ("0", "1") and number not in diff.new_tokens
            if bool(links) + is_replaced + is_rare >= 2 or (is_rare and len(number) > 1):
                return f'it says "{said}", and {what_became(diff, index)}'
    return None


def setting_changed(prose: Prose, diff: Diff) -> str | None:
    """The note says "strict mode", and `strict = true` becomes `strict = false`.

    Versions move on all the time, and count only if the note says that one is pinned.
    """
    for each in _replacements(prose, diff):
        old, parts = diff.removed[each.statement], token_terms(each.word_before)
        spoken = parts & prose.terms.keys()
        if not spoken or len(parts - spoken) > 2 or not all(map(_is_value, each.old + each.new)):
            continue
        is_version = any(value.count(".") > 1 for value in each.old) or not {"@", "/", "^", "~"}.isdisjoint(
            old
        )
        after = old[old.index(each.word_before) + 1 :]
        is_assigned = not {"=", ":", ":=", "("}.isdisjoint(after[:2]) or len(old) == 2
        is_one_of_many = sum(each.word_before in other.words[:2] for other in diff.was) > 2
        if ("pinned" in prose.claims if is_version else is_assigned) and not is_one_of_many:
            return f'it speaks of "{prose.spelling(spoken)}", and {what_became(diff, each.statement)}'
    return None


def condition_flipped(prose: Prose, diff: Diff) -> str | None:
    """The note says "up to the limit", and `size > limit` becomes `size >= limit` or `not size > limit`."""
    for index in _linked(prose, diff):
        old, new = diff.removed[index], diff.successor(index)[0]
        changed = [(a, b) for a, b in zip(old, new, strict=False) if a != b]
        if len(old) == len(new) and len(changed) == 1:
            is_flipped = {*changed[0]} <= _COMPARISONS and changed[0][0][:2] != changed[0][1][:2]
        else:
            is_flipped = abs(len(old) - len(new)) == 1 and _without_negations(old) == _without_negations(new)
        is_claimed = not terms_in(old).isdisjoint(prose.claims.get("boundary", ()))
        governs_all = any(each.line == diff.was[index].line for each in diff.was[0].enclosing)
        if is_flipped and (is_claimed or governs_all or not _whole_terms(old).isdisjoint(prose.names)):
            return f'it speaks of "{prose.spelling(terms_in(old))}", and {what_became(diff, index)}'
    return None


def denial_broken(prose: Prose, diff: Diff) -> str | None:
    """The note says "no retry", and `withRetry` arrives. Or "never log the token", and a line has both."""
    for denial in prose.denials:
        meanings = synonyms(denial.term)
        terms_of = terms_in if denial.is_loose else _whole_terms
        arrivals = [new for new in diff.added if not meanings.isdisjoint(terms_of(_without_messages(new)))]
        if not arrivals:
            continue
        objects = {term for term in denial.objects if diff.had(term)}
        before = [terms for term in meanings for terms in diff.terms_beside(term, diff.was)]
        for new in arrivals:
            if together := objects & terms_in(new):
                is_news = not any(together <= terms for terms in before)
            else:
                is_news = not before and not (objects and "log" in meanings)
            if is_news:
                return f'it says "{denial.phrase}", and the code now has {code(diff.added_as[new], meanings)}'
    return None


def order_changed(prose: Prose, diff: Diff) -> str | None:
    """The note says "commit before the mail goes out", and those two statements change places."""
    is_fixed = "fixed order" in prose.claims
    kept = diff.kept_places[:_MOST_STATEMENTS] if is_fixed or "order" in prose.claims else []
    if all(a[1] < b[1] for a, b in pairwise(kept)):
        return None
    telling = _telling(prose, diff, "order")
    for (first, first_now), (second, second_now) in combinations(kept, 2):
        if first_now > second_now:
            a, b = diff.was[first], diff.was[second]
            in_a, in_b = terms_in(a.words) & telling, terms_in(b.words) & telling
            is_placed = (in_a | in_b) & prose.claims.get("position", frozenset())
            if is_fixed or is_placed or (in_a - in_b and in_b - in_a):
                return f"it speaks of an order, and {code(b)} now comes before {code(a)}"
    return None


def items_reordered(prose: Prose, diff: Diff) -> str | None:
    """The note says "`Session` must come before `Auth`", and those two change places in one list."""
    claimed = prose.claims.get("order", frozenset()) & prose.names.keys()
    for index in _linked(prose, diff) if claimed else ():
        old, new = (
            list(dict.fromkeys(term for token in side for term in sorted(whole_terms(token) & claimed)))
            for side in (diff.removed[index], diff.successor(index)[0])
        )
        if old != new and set(old) == set(new):
            first, second = next((a, b) for a, b in zip(new, old, strict=True) if a != b)
            return (
                f"it speaks of an order, and `{prose.names[first]}` now comes before `{prose.names[second]}`"
            )
    return None


def block_changed(prose: Prose, diff: Diff) -> str | None:
    """The note says "under the lock", and the statement that it speaks of leaves `with lock:`.

    Or it says "always" or "outside", and that statement is put into a new block.
    """
    if prose.claims.keys().isdisjoint(("inside", "outside", "always")):
        return None
    for index, index_now in diff.kept_places[:_MOST_STATEMENTS]:
        old, new = diff.was[index], diff.now[index_now]
        if len(old.enclosing) == len(new.enclosing):
            continue
        has_left = len(old.enclosing) > len(new.enclosing)
        inner, outer, side = (old, new, diff.was) if has_left else (new, old, diff.now)
        shared = {each.digest for each in outer.enclosing}
        block = next((each for each in inner.enclosing[::-1] if each.digest not in shared), None)
        header = next((each for each in side if block and each.digest == block.digest), None)
        if header is None:
            continue
        is_conditional = "if" in header.words[:2] and not any(
            each.kind.startswith("if") for each in old.enclosing
        )
        kinds = ("inside",) if has_left else ("outside", "always") if is_conditional else ("outside",)
        if any(terms_in(old.words) & _telling(prose, diff, kind) for kind in kinds):
            verb = "no longer" if has_left else "now"
            return f"{code(old)}, which it speaks of, is {verb} inside {code(header)}"
    return None


def _telling(prose: Prose, diff: Diff, kind: str) -> set[str]:
    """The terms of a claim that single out a statement: names, and words that only one statement has."""
    claimed = prose.claims.get(kind, frozenset())
    uses = (each.words for each in diff.was if _IMPORTS.isdisjoint(each.words))
    spread = Counter(term for words in uses for term in terms_in(words) & claimed)
    return {term for term in spread if spread[term] == 1 or term in prose.names}


def _linked(prose: Prose, diff: Diff) -> list[int]:
    linked = [index for index, old in diff.removed.items() if not terms_in(old).isdisjoint(prose.terms)]
    return linked[:_MOST_STATEMENTS]


def _replacements(prose: Prose, diff: Diff) -> Iterator[_Replacement]:
    for index in _linked(prose, diff):
        new, loss = diff.successor(index)
        if loss < 0.7:
            a, b = (tuple(filter(is_word, each[:_MOST_TOKENS])) for each in (diff.removed[index], new))
            for kind, start, end, new_start, new_end in SequenceMatcher(None, a, b, False).get_opcodes():
                if kind == "replace":
                    yield _Replacement(
                        index, a[start - 1] if start else "", a[start:end], b[new_start:new_end]
                    )


def _is_value(token: str) -> bool:
    return token[0].isdigit() or token.lower() in _SWITCHES


def _without_messages(tokens: Tokens) -> Tokens:
    """A string of many words is for people, unless it is in capitals like SQL."""
    return tuple(each for each in tokens if each.count(" ") < 3 or each.lstrip("\"' ")[:4].isupper())


def _is_constant(token: str) -> bool:
    return (
        len(token) > 2
        and token[0].isupper()
        and token.isidentifier()
        and token.lower() not in ("none", "null")
    )


def _without_negations(tokens: Tokens) -> list[str]:
    return [token for token in tokens if token not in _NEGATIONS]


def _numbers(tokens: Tokens) -> Iterator[str]:
    """A product is one number: `5 * 60` is 300."""
    factor = 1
    for token, after, second in zip(tokens, (*tokens[1:], ""), (*tokens[2:], "", ""), strict=False):
        if token.isdecimal() and len(token) < 20 and factor < 10**20:
            factor *= int(token)
            if after != "*" or not second.isdecimal():
                yield str(factor)
                factor = 1
        else:
            yield from numbers_in(token)


def _whole_terms(tokens: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(whole_terms, tokens))
