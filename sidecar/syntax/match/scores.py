"""Whether two symbols are alike enough to be one, and how rivals rank. A score of 0 forbids the pair."""

from collections.abc import Callable
from typing import NamedTuple

from sidecar.syntax.match.similarity import similarity
from sidecar.syntax.model import Located, Symbol

# The least similarity of one symbol's two versions. The less else they share, the more alike they must be.
_SAME_NAME_ELSEWHERE = 0.5
_NEW_NAME_IN_PLACE = 0.6
_NEW_NAME_ELSEWHERE = 0.75

# The same for a file or container, with all that it holds.
_WHOLE_WITH_SAME_NAME = 0.4
_WHOLE_WITH_NEW_NAME = 0.5
_WHOLE_WITH_ALL_NAMES_NEW = 0.7
_FEW_MEMBERS = 2
"""With more members, keeping their names makes up for changes to their code."""

# Small symbols are alike by chance, as `return self.x` and `return self.y` are. See `_is_same_small_symbol`.
SMALL_TOKENS = 20
_STUB_TOKENS = 6
_SMALL_WITH_SAME_NAME = 0.8
_SMALL_WITH_SIMILAR_NAME = 0.75
_SIMILAR_NAMES = 0.6
_RELATED_NAMES = 0.5

# Added to the similarity of rivals that all reach their floor. They only rank, so the code counts most:
# if `load` has two equal copies, `load_all` wins over `fetch`, and after that the one in the same class.
_NAME_WEIGHT = 0.2
_SAME_PARENT_WEIGHT = 0.1
_SAME_NEIGHBOUR_WEIGHT = 0.05
_ID_WEIGHT = 0.02
_WHOLE_ID_WEIGHT = 0.1
_CONDITION_WEIGHT = 0.02

_FAMILIES = {
    **dict.fromkeys(("function", "method"), "callable"),
    **dict.fromkeys(("variable", "constant", "field", "property"), "value"),
    **dict.fromkeys(("class", "struct", "interface", "enum", "trait", "type", "union", "object"), "type"),
    "group": "route",  # `resources :users` is one or the other, as it has a block or not
}


class Whole(NamedTuple):
    """A file or container, with all that it holds."""

    located: Located
    members: list[Symbol]
    tokens: str


def whole_score(old: Whole, new: Whole) -> float:
    was, now = old.located.symbol, new.located.symbol
    same_name = was.name == now.name
    if _family(was) != _family(now) or not (same_name or old.tokens or new.tokens):
        return 0
    old_names, new_names = ({member.name for member in each.members} for each in (old, new))
    shared = 2 * len(old_names & new_names) / (len(old_names) + len(new_names) or 1)
    alike = similarity(old.tokens, new.tokens)
    if len(old_names) > _FEW_MEMBERS:
        alike = max(alike, (alike + shared) / 2)
    renamed = _WHOLE_WITH_NEW_NAME if shared or not old_names else _WHOLE_WITH_ALL_NAMES_NEW
    floor = _WHOLE_WITH_SAME_NAME if same_name else renamed
    bonus = _NAME_WEIGHT * same_name + _WHOLE_ID_WEIGHT * similarity(old.located.id, new.located.id)
    return alike + bonus if alike >= floor else 0


def symbol_score(old: Located, new: Located, in_place: bool, has_same_neighbour: Callable[[], bool]) -> float:
    """`in_place` says that they have the same parent."""
    was, now = old.symbol, new.symbol
    same_name = was.name == now.name
    if _family(was) != _family(now) and not (same_name and may_replace(was, now)):
        return 0
    floor = _SAME_NAME_ELSEWHERE if same_name else _NEW_NAME_IN_PLACE if in_place else _NEW_NAME_ELSEWHERE
    alike = similarity(was.tokens, now.tokens, floor)
    if not alike:
        return 0
    names = similarity(was.name.lower(), now.name.lower())
    same_neighbour = in_place and has_same_neighbour()
    is_small = min(len(was.tokens), len(now.tokens)) < SMALL_TOKENS
    if is_small and not _is_same_small_symbol(was, now, alike, names, in_place, same_neighbour):
        return 0
    return (
        alike
        + _NAME_WEIGHT * names
        + _SAME_PARENT_WEIGHT * in_place
        + _SAME_NEIGHBOUR_WEIGHT * same_neighbour
        + _ID_WEIGHT * similarity(old.id, new.id)
    )


def _family(symbol: Symbol) -> str:
    return _FAMILIES.get(symbol.kind, symbol.kind)


def may_replace(old: Symbol, new: Symbol) -> bool:
    """Namesakes are one symbol even if a value became a function, but a type is not its `impl`."""
    return (old.kind == "impl") == (new.kind == "impl")


def is_plain_namesake(old: Symbol, new: Symbol) -> bool:
    """An overload that shares little but the name waits, in case its code went on under another."""
    overloaded = old.key != old.qualified or new.key != new.qualified
    doubtful = overloaded and old.parameters != new.parameters
    return may_replace(old, new) and not (
        doubtful and similarity(old.tokens, new.tokens) < _NEW_NAME_IN_PLACE
    )


def _is_same_small_symbol(
    was: Symbol, now: Symbol, alike: float, names: float, in_place: bool, same_neighbour: bool
) -> bool:
    """Similar code is not enough: `TIMEOUT = 30` may become `TIMEOUT_SECONDS = 30`, but not `PORT = 30`.

    The exception is a symbol that takes the other's very place. `alike` and `names` are similarities.
    """
    same_body = was.fingerprint.body == now.fingerprint.body
    if was.name == now.name:
        return same_body or alike >= _SMALL_WITH_SAME_NAME
    if not in_place:
        return same_body and alike == 1 and names >= _SIMILAR_NAMES and len(was.tokens) >= SMALL_TOKENS / 2
    if same_body:
        is_real_function = _family(was) == "callable" and len(was.tokens) > _STUB_TOKENS
        return same_neighbour or names >= _RELATED_NAMES or is_real_function
    return alike >= _SMALL_WITH_SIMILAR_NAME and names >= _SIMILAR_NAMES


def namesake_score(was: Symbol, now: Symbol) -> float:
    """Ranks by kind, role, condition, parameter types and then code. Never 0, which would forbid the pair.

    So when the branches of `if WINDOWS: SHELL = True / else: SHELL = False` swap values, each twin stays put.
    """
    same_branch = bool(was.condition) and was.condition == now.condition
    same = (_family(was) == _family(now), was.role == now.role, same_branch, was.parameters == now.parameters)
    score = 0.01 + similarity(was.tokens, now.tokens) + 8 * same[0] + 4 * same[1] + 2 * same[2] + same[3]
    if was.condition and now.condition:
        score += _CONDITION_WEIGHT * similarity(was.condition, now.condition)
    return score
