"""The one function that says which symbol in one version is which in another.

The surest evidence goes first, and each step sees only the symbols that the earlier ones left *free*.

    step                                    before             after
    1. the same name in the same place      a.py::check        a.py::check
    2. whole files, then whole containers   a.py::Cart         b.py::Basket       most of the code is the same
       and their members, by name           a.py::Cart.add     b.py::Basket.add   however much it changed
    3. single symbols, by their tokens      a.py::check        a.py::validate
    4. overloads that are left              A.java::put(int)   A.java::put(Key)

What is still free was removed or added. Similarity runs from 0 to 1: see `similarity.py`.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import TypeVar

from sidecar.syntax.fingerprint.hashes import order_digest
from sidecar.syntax.fingerprint.literals import same_emphasis
from sidecar.syntax.match.similarity import candidates, sharing, similarity
from sidecar.syntax.model import FILE_KEY, ChangeKind, Fingerprint, Located, Outline, Pair, Symbol, mixed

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
_SMALL_TOKENS = 20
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

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")
_Id = tuple[str, str]
_Scored = tuple[float, Located, Located]


def changes_between(old: Fingerprint, new: Fingerprint) -> tuple[ChangeKind, ...]:
    changes: tuple[ChangeKind, ...] = ()
    if old.signature != new.signature:
        changes += ("signature",)
    if old.body != new.body and (_unordered_body(old) != _unordered_body(new) or _is_reordered(old, new)):
        changes += ("body",)
    if old.doc != new.doc:
        changes += ("doc",)
    return changes or (("format",) if old.layout != new.layout else ())


def _unordered_body(fingerprint: Fingerprint) -> str:
    return mixed(fingerprint.body, order_digest(fingerprint.order))


def _is_reordered(old: Fingerprint, new: Fingerprint) -> bool:
    """A field that comes, goes or is renamed is that field's change. Only `a b` to `b a` is the struct's."""
    common = {*old.order} & {*new.order}
    was, now = ([each for each in dict.fromkeys(order) if each in common] for order in (old.order, new.order))
    return was != now


def match(before: Mapping[str, Outline], after: Mapping[str, Outline]) -> list[Pair]:
    """The symbols that changed or have another id, given the outlines of the files that differ, by path."""
    return _Matcher(before, after).run()


class _Side:
    """One version, and its symbols that have no partner yet."""

    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        self.outlines = outlines
        self.free: dict[_Id, Located] = {}
        self._members: dict[str, dict[str | None, list[Symbol]]] = {}

    def is_free(self, located: Located) -> bool:
        return _id(located) in self.free

    def members(self, path: str, key: str | None) -> list[Symbol]:
        if path not in self._members:
            self._members[path] = _grouped(self.outlines[path].symbols.values(), lambda each: each.parent)
        return self._members[path].get(key, [])

    def free_members(self, parent: Located) -> list[Located]:
        ids = ((parent.path, member.key) for member in self.members(*_id(parent)))
        return [self.free[each] for each in ids if each in self.free]

    def neighbours(self, located: Located) -> tuple[str, str]:
        """The names of the symbols before and after it."""
        siblings = self.members(*_parent(located))
        at = bisect_left(siblings, _position(located.symbol), key=_position)
        return siblings[at - 1].name if at else "", siblings[at + 1].name if at + 1 < len(siblings) else ""

    def inside(self, parent: Located) -> list[Symbol]:
        """It and all that it holds, in order."""
        found, stack = [], [parent.symbol]
        while stack:
            found.append(symbol := stack.pop())
            if symbol.container:
                stack += self.members(parent.path, symbol.key)[::-1]
        return found


class _Matcher:
    def __init__(self, before: Mapping[str, Outline], after: Mapping[str, Outline]) -> None:
        self.old, self.new = _Side(before), _Side(after)
        self.partners: dict[_Id, _Id] = {}
        """Old to new. What is neither here nor free kept its id."""
        self.pairs: list[tuple[Located, Located]] = []

    def run(self) -> list[Pair]:
        self._exclude_unchanged()
        if self.old.free and self.new.free:
            self._pair_namesakes(self.old.free.values(), self.new.free.values(), _place, _is_plain_namesake)
            self._exclude_unknown()
        for step in (self._pair_files, self._pair_containers, self._pair_the_rest, self._pair_overloads):
            if self.old.free and self.new.free:
                step()
        self._exclude_unknown()
        found = [
            Pair(old, new, changes)
            for old, new in self.pairs
            if (changes := self._changes(old, new)) or _id(old) != _id(new)
        ]
        found += [Pair(old, None, ("removed",)) for old in self.old.free.values()]
        found += [Pair(None, new, ("added",)) for new in self.new.free.values()]
        return sorted(found, key=_reading_order)

    def _exclude_unchanged(self) -> None:
        for path, outline in self.old.outlines.items():
            others = self.new.outlines[path].symbols if path in self.new.outlines else {}
            unchanged = set()
            for key, symbol in outline.symbols.items():
                other = others.get(key)
                if (
                    other is not None
                    and other.fingerprint == symbol.fingerprint
                    and other.role == symbol.role
                ):
                    unchanged.add(key)
                else:
                    self.old.free[path, key] = Located(path, symbol)
            if len(unchanged) < len(others):
                self.new.free.update(
                    ((path, key), Located(path, each)) for key, each in others.items() if key not in unchanged
                )
        for path, outline in self.new.outlines.items():
            if path not in self.old.outlines:
                self.new.free.update(
                    ((path, key), Located(path, each)) for key, each in outline.symbols.items()
                )

    def _exclude_unknown(self) -> None:
        """A symbol that may be in code that does not parse is neither added nor removed."""
        for side, other in ((self.old, self.new), (self.new, self.old)):
            doubtful = {
                path: each
                for path, each in other.outlines.items()
                if each.unread or each.skipped or each.whole
            }
            if not doubtful:
                continue
            unknown = {
                (path, located.symbol.name)
                for (path, key), located in side.free.items()
                if key and path in doubtful and doubtful[path].may_hide(located.symbol.name)
            }
            # Its namesake, which the error put under the wrong parent, is not reported either.
            for each in (side, other):
                each.free = {
                    at: found for at, found in each.free.items() if (at[0], found.symbol.name) not in unknown
                }

    def _pair(self, old: Located, new: Located) -> None:
        del self.old.free[_id(old)], self.new.free[_id(new)]
        self.partners[_id(old)] = _id(new)
        self.pairs.append((old, new))

    def _pair_best(self, scored: Iterable[_Scored], *, with_members: bool = False) -> None:
        for _, old, new in sorted((each for each in scored if each[0] > 0), key=lambda each: -each[0]):
            if self.old.is_free(old) and self.new.is_free(new) and not self._is_unrelated_key(old, new):
                self._pair(old, new)
                if with_members:
                    self._pair_members(old, new)

    def _is_unrelated_key(self, old: Located, new: Located) -> bool:
        """Many files say `private: true`. A key changes files only under its name, and with much in it."""
        if old.symbol.kind != "key" or self._new_id((old.path, FILE_KEY)) == (new.path, FILE_KEY):
            return False
        size = sum(len(each.tokens) for each in self.old.inside(old))
        return old.path != new.path and (old.symbol.name != new.symbol.name or size < _SMALL_TOKENS)

    def _pair_members(self, old: Located, new: Located) -> None:
        waiting = [(old, new)]
        while waiting:
            old, new = waiting.pop()
            done = len(self.pairs)
            olds, news = self.old.free_members(old), self.new.free_members(new)
            if olds and news:
                self._pair_namesakes(olds, news, lambda each: each.symbol.name, _may_replace)
                waiting += self.pairs[done:]

    def _pair_namesakes(
        self,
        olds: Iterable[Located],
        news: Iterable[Located],
        name: Callable[[Located], Hashable],
        accepts: Callable[[Symbol, Symbol], bool],
    ) -> None:
        for old_group, new_group in _shared_groups(olds, news, name):
            if len(old_group) == len(new_group) == 1:
                if accepts(old_group[0].symbol, new_group[0].symbol):
                    self._pair(old_group[0], new_group[0])
                continue
            for olds_alike, news_alike in _shared_groups(old_group, new_group, _content):
                for old, new in zip(olds_alike, news_alike, strict=False):
                    self._pair(old, new)
            old_group, new_group = (
                [*filter(self.old.is_free, old_group)],
                [*filter(self.new.is_free, new_group)],
            )
            self._pair_best(
                (_namesake_score(old.symbol, new.symbol), old, new)
                for old, new in _likely(old_group, new_group)
                if accepts(old.symbol, new.symbol)
            )

    def _pair_overloads(self) -> None:
        self._pair_namesakes(self.old.free.values(), self.new.free.values(), _place, _may_replace)

    def _pair_files(self) -> None:
        olds, news = (
            [each for each in side.free.values() if not each.symbol.key] for side in (self.old, self.new)
        )
        self._pair_wholes(olds, news)

    def _pair_containers(self) -> None:
        olds, news = (
            [each for each in side.free.values() if each.symbol.key and side.members(*_id(each))]
            for side in (self.old, self.new)
        )
        self._pair_wholes(*([each for each in group if each.symbol.container] for group in (olds, news)))

    def _pair_wholes(self, olds: list[Located], news: list[Located]) -> None:
        """Pairs files or containers by all that they hold, and then their members by name."""
        if not olds or not news:
            return
        inside = {
            id(each): side.inside(each)
            for side, group in ((self.old, olds), (self.new, news))
            for each in group
        }
        tokens = {key: "".join(symbol.tokens for symbol in symbols) for key, symbols in inside.items()}

        def content(folders: int, each: Located) -> Hashable:
            bodies = tuple(symbol.fingerprint.body for symbol in inside[id(each)])
            return bodies, tokens[id(each)], each.symbol.name, *each.path.split("/")[-1 - folders : -1]

        def score(old: Located, new: Located) -> _Scored:
            old_tokens, new_tokens = tokens[id(old)], tokens[id(new)]
            same_name = old.symbol.name == new.symbol.name
            if _family(old.symbol) != _family(new.symbol) or not (same_name or old_tokens or new_tokens):
                return 0, old, new
            old_names, new_names = ({member.name for member in inside[id(each)][1:]} for each in (old, new))
            shared = 2 * len(old_names & new_names) / (len(old_names) + len(new_names) or 1)
            alike = similarity(old_tokens, new_tokens)
            if len(old_names) > _FEW_MEMBERS:
                alike = max(alike, (alike + shared) / 2)
            renamed = _WHOLE_WITH_NEW_NAME if shared or not old_names else _WHOLE_WITH_ALL_NAMES_NEW
            floor = _WHOLE_WITH_SAME_NAME if same_name else renamed
            bonus = _NAME_WEIGHT * same_name + _WHOLE_ID_WEIGHT * similarity(old.id, new.id)
            return (alike + bonus if alike >= floor else 0), old, new

        # Identical ones come first, which leaves little to compare when a whole folder moves. Among many
        # empty `__init__.py`, those that share the names of two folders go before those that share one.
        for folders in (2, 1, 0):
            for left, right in _shared_groups(olds, news, partial(content, folders)):
                self._pair_best(((1, *each) for each in zip(left, right, strict=False)), with_members=True)
            olds, news = [*filter(self.old.is_free, olds)], [*filter(self.new.is_free, news)]
        if olds and news:
            likely = {*candidates([tokens[id(each)] for each in olds], [tokens[id(each)] for each in news])}
            likely.update(sharing(*(([each.symbol.name] for each in group) for group in (olds, news))))
            self._pair_best(
                (score(olds[left], news[right]) for left, right in sorted(likely)), with_members=True
            )

    def _pair_the_rest(self) -> None:
        for _ in range(2):  # a second round, for the members of what the first one paired
            olds, news = (
                [each for each in side.free.values() if each.symbol.key] for side in (self.old, self.new)
            )
            likely = list(_likely(olds, news))
            if len(likely) < len(olds) * len(news):
                for left, right in _shared_groups(olds, news, lambda each: each.symbol.name):
                    likely += _likely(left, right)
                homes: dict[_Id | None, list[Located]] = _grouped(news, _parent)
                for home, left in _grouped(olds, lambda each: self._new_id(_parent(each))).items():
                    likely += _likely(left, homes.get(home, []))
            done = len(self.pairs)
            self._pair_best(((self._score(*each), *each) for each in likely), with_members=True)
            if not any(self.old.free_members(old) for old, _ in self.pairs[done:]):
                break

    def _score(self, old: Located, new: Located) -> float:
        was, now = old.symbol, new.symbol
        same_name = was.name == now.name
        if _family(was) != _family(now) and not (same_name and _may_replace(was, now)):
            return 0
        in_place = self._new_id(_parent(old)) == _parent(new)
        floor = _SAME_NAME_ELSEWHERE if same_name else _NEW_NAME_IN_PLACE if in_place else _NEW_NAME_ELSEWHERE
        alike = similarity(was.tokens, now.tokens, floor)
        if not alike:
            return 0
        names = similarity(was.name.lower(), now.name.lower())
        same_neighbour = in_place and self._same_neighbour(old, new)
        is_small = min(len(was.tokens), len(now.tokens)) < _SMALL_TOKENS
        if is_small and not _is_same_small_symbol(was, now, alike, names, in_place, same_neighbour):
            return 0
        return (
            alike
            + _NAME_WEIGHT * names
            + _SAME_PARENT_WEIGHT * in_place
            + _SAME_NEIGHBOUR_WEIGHT * same_neighbour
            + _ID_WEIGHT * similarity(old.id, new.id)
        )

    def _same_neighbour(self, old: Located, new: Located) -> bool:
        """Whether they follow or precede the same neighbour."""
        sides = zip(self.old.neighbours(old), self.new.neighbours(new), strict=True)
        return any(left == right for left, right in sides)

    def _new_id(self, old: _Id) -> _Id | None:
        """The new id of an old symbol, or None while it has no partner."""
        return None if old in self.old.free else self.partners.get(old, old)

    def _changes(self, old: Located, new: Located) -> tuple[ChangeKind, ...]:
        was, now = old.symbol, new.symbol
        changes = changes_between(was.fingerprint, now.fingerprint)
        if was.broken != now.broken and "signature" in changes:
            changes = ("body",)  # where the signature ends is a guess in half-typed code
        identity: tuple[ChangeKind, ...] = ()
        if _spelt(was, was.name) != _spelt(now, now.name) and was.key != FILE_KEY:
            identity += ("renamed",)
        if (
            old.path != new.path
            or _scope(was) != _scope(now)
            or (was.role != now.role and was.key != FILE_KEY and self._new_id(_parent(old)) != _parent(new))
        ):
            identity += ("moved",)
        return identity + tuple(each for each in changes if each != "format") if identity else changes


def _id(located: Located) -> _Id:
    return located.path, located.symbol.key


def _parent(located: Located) -> _Id:
    return located.path, located.symbol.parent or FILE_KEY


def _place(located: Located) -> _Id:
    return located.path, located.symbol.qualified


def _position(symbol: Symbol) -> tuple[int, int]:
    return symbol.line, symbol.column


def _scope(symbol: Symbol) -> str:
    return _spelt(symbol, symbol.qualified.removesuffix(symbol.name))


def _spelt(symbol: Symbol, name: str) -> str:
    """A formatter turns the heading `*a*` into `_a_`."""
    return same_emphasis(name.encode()).decode() if symbol.kind == "section" else name


def _content(located: Located) -> Hashable:
    symbol = located.symbol
    return symbol.fingerprint.signature, symbol.fingerprint.body, symbol.role


def _family(symbol: Symbol) -> str:
    return _FAMILIES.get(symbol.kind, symbol.kind)


def _may_replace(old: Symbol, new: Symbol) -> bool:
    """Namesakes are one symbol even if a value became a function, but a type is not its `impl`."""
    return (old.kind == "impl") == (new.kind == "impl")


def _is_plain_namesake(old: Symbol, new: Symbol) -> bool:
    """An overload that shares little but the name waits, in case its code went on under another."""
    overloaded = old.key != old.qualified or new.key != new.qualified
    doubtful = overloaded and old.parameters != new.parameters
    return _may_replace(old, new) and not (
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
        return same_body and alike == 1 and names >= _SIMILAR_NAMES and len(was.tokens) >= _SMALL_TOKENS / 2
    if same_body:
        is_real_function = _family(was) == "callable" and len(was.tokens) > _STUB_TOKENS
        return same_neighbour or names >= _RELATED_NAMES or is_real_function
    return alike >= _SMALL_WITH_SIMILAR_NAME and names >= _SIMILAR_NAMES


def _namesake_score(was: Symbol, now: Symbol) -> float:
    """Ranks by kind, role, condition, parameter types and then code. Never 0, which would forbid the pair.

    So when the branches of `if WINDOWS: SHELL = True / else: SHELL = False` swap values, each twin stays put.
    """
    same_branch = bool(was.condition) and was.condition == now.condition
    same = (_family(was) == _family(now), was.role == now.role, same_branch, was.parameters == now.parameters)
    score = 0.01 + similarity(was.tokens, now.tokens) + 8 * same[0] + 4 * same[1] + 2 * same[2] + same[3]
    if was.condition and now.condition:
        score += _CONDITION_WEIGHT * similarity(was.condition, now.condition)
    return score


def _likely(olds: list[Located], news: list[Located]) -> Iterator[tuple[Located, Located]]:
    indexes = candidates([each.symbol.tokens for each in olds], [each.symbol.tokens for each in news])
    return ((olds[left], news[right]) for left, right in indexes)


def _grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _shared_groups(
    olds: Iterable[Located], news: Iterable[Located], key: Callable[[Located], Hashable]
) -> list[tuple[list[Located], list[Located]]]:
    new_groups = _grouped(news, key)
    return [(group, new_groups[each]) for each, group in _grouped(olds, key).items() if each in new_groups]


def _reading_order(pair: Pair) -> tuple[str, int, bool]:
    located = pair.new or pair.old
    assert located is not None
    return located.path, located.symbol.line if located.symbol.key else 0, pair.new is not None
