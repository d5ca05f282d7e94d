"""The changes that contradict a note directly. Each rule gives its reason, or None."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import chain

from sidecar.memory.freshness.suspicion_diff import Diff, Tokens, is_word, terms_in
from sidecar.memory.freshness.suspicion_words import Prose, numbers_in, synonyms, token_terms, whole_terms
from sidecar.text.wording import shorten

_MOST_STATEMENTS = 200
_LONGEST_STATEMENT = 200
_SWITCHES = frozenset(("true", "false", "on", "off", "yes", "no"))


def denial_broken(prose: Prose, diff: Diff) -> str | None:
    """ "There is no retry", and `withRetry` arrives. Or "never logs the token", and one new statement has both."""
    for denial in prose.denials:
        first, *others = denial
        meanings = synonyms(first)
        for new in diff.added:
            terms = terms_in(new)
            if meanings.isdisjoint(terms):
                continue
            objects = {term for term in others if term in diff.old_terms}
            together = objects & terms
            if together:
                old = (terms_in(each.words) for each in diff.was)
                is_new = not any(meanings & each and together <= each for each in old)
            else:
                is_new = meanings.isdisjoint(diff.old_terms) and not (objects and "log" in meanings)
            if is_new:
                arrived = next(token for token in new if meanings & token_terms(token))
                return f'it denies "{denial[first]}", and the code now has {code((arrived,))}'
    return None


def name_gone(prose: Prose, diff: Diff) -> str | None:
    """The note names `compare_digest`, and the code no longer has it."""
    removed = _whole_terms(chain.from_iterable(diff.was[index].words for index in diff.removed))
    lost = [name for name in prose.names if name in removed or name in _whole_terms(diff.renamed)]
    if lost:
        present = _whole_terms(diff.new_tokens)
        for name in lost:
            if name not in present:
                return f"it speaks of `{prose.names[name]}`, which is gone"
    return None


def amount_changed(prose: Prose, diff: Diff) -> str | None:
    """ "Waits 30 seconds", and `timeout=30` becomes `timeout=5`."""
    if not prose.amounts:
        return None
    arrived = {number for new in diff.added for number in _numbers(new)}
    for index, old in diff.removed.items():
        for number in _numbers(old):
            said = _said(prose, number)
            if not said or any(_said(prose, each) == said for each in arrived):
                continue
            new = diff.successor(index)[0]
            is_linked = not terms_in(old).isdisjoint(prose.terms)
            is_replaced = diff.loss(index) <= 0.5 and set(_numbers(new)) - set(_numbers(old))
            if said in ("0", "1"):
                is_telling = is_linked and is_replaced
            else:
                is_telling = (
                    is_linked
                    or (is_replaced and number not in diff.new_tokens)
                    or (len(number) > 1
                    and number not in diff.new_tokens)
                )
            if is_telling:
                return f'it says "{said}", and {what_became(diff, index)}'
    return None


def word_replaced(prose: Prose, diff: Diff) -> str | None:
    """ "We lint with Biome", and `"lint": "biome check"` becomes `"lint": "oxlint"`."""
    for index, before, out, put in _replacements(prose, diff):
        lost = _whole_terms(out) & prose.terms.keys() - terms_in(chain.from_iterable(diff.added))
        context = (terms_in(diff.removed[index]) & terms_in(diff.successor(index)[0])) & prose.terms.keys()
        for term in sorted(lost):
            holders = (terms for each in diff.now if term in (terms := terms_in(each.words)))
            if term not in diff.new_terms or (context and not any(context & each for each in holders)):
                return f'it speaks of "{prose.terms[term]}", and {what_became(diff, index)}'
    return None


def setting_changed(prose: Prose, diff: Diff) -> str | None:
    """ "Strict mode is on", and `strict = true` becomes `strict = false`. A version may move on unremarked."""
    for index, before, out, put in _replacements(prose, diff):
        if before and all(map(_is_value, out + put)) and not any(each.count(".") for each in out):
            parts = token_terms(before)
            spoken = sorted(parts & prose.terms.keys())
            if spoken and (2 * len(spoken) >= len(parts) - 1):
                return f'it speaks of "{prose.terms[spoken[0]]}", and {what_became(diff, index)}'
    return None


def word_gone(prose: Prose, diff: Diff) -> str | None:
    """ "The API runs on Bun", and `bun` is now nowhere in the folder."""
    lost = _whole_terms(chain.from_iterable(diff.removed.values())) & prose.terms.keys()
    for term in sorted(lost):
        if term not in diff.new_terms:
            return f'it speaks of "{prose.terms[term]}", which is gone'
    return None


def what_became(diff: Diff, index: int) -> str:
    """Such as "`timeout = 30` is now `timeout = 5`". Of a long statement, only the part that differs."""
    old, (new, loss) = diff.removed[index], diff.successor(index)
    if not new or loss > 0.7:
        return f"{code(old)} is gone"
    same = next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    start = same - 4 if same > 10 else 0
    return f"{code(old[start:])} is now {code(new[start:])}"


def code(tokens: Tokens) -> str:
    text = " ".join(tokens[:40]).replace("`", "'")
    text = re.sub(r'" ([^"]*?) "', r'"\1"', text)
    text = re.sub(r" ?(\.|::|/|@) ?| ([,;:)\]])|(?<=\w) ([(\[])|(?<=[(\[!]) ", r"\1\2\3", text)
    return f"`{shorten(text.rstrip(',;'), 60)}`"


def _replacements(prose: Prose, diff: Diff) -> Iterator[tuple[int, str, Tokens, Tokens]]:
    """For each stretch replaced in a statement that the note speaks of: the word before it, and old and new words."""
    linked = [index for index, old in diff.removed.items() if not terms_in(old).isdisjoint(prose.terms)]
    for index in linked[:_MOST_STATEMENTS]:
        new, loss = diff.successor(index)
        if loss < 0.7:
            a, b = (tuple(filter(is_word, each[:_LONGEST_STATEMENT])) for each in (diff.removed[index], new))
            for kind, start, end, new_start, new_end in SequenceMatcher(None, a, b, False).get_opcodes():
                if kind == "replace":
                    yield index, a[start - 1] if start else "", a[start:end], b[new_start:new_end]


def _is_value(token: str) -> bool:
    return token[0].isdigit() or token.lower() in _SWITCHES


def _said(prose: Prose, number: str) -> str | None:
    """How the note spells this number. "Node 18" covers `18.2.0`."""
    if number.count(".") and number not in prose.amounts:
        shorter = number.rpartition(".")[0]
        return _said(prose, shorter) if shorter != "0" else None
    return prose.amounts.get(number)


def _numbers(tokens: Tokens) -> Iterator[str]:
    """With each product, so that `5 * 60` is also 300."""
    product = 1
    for before, token in zip(("", *tokens), tokens, strict=False):
        yield from numbers_in(token)
        if token.isdecimal() and len(token) < 20:
            product = product * int(token) if before == "*" and product < 10**20 else int(token)
            yield str(product)
        elif token != "*":
            product = 1


def _whole_terms(tokens: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(whole_terms, tokens))
