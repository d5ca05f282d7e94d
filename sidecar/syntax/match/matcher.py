"""The one function that says which symbol in one version is which in another.

The surest evidence goes first, and each step sees only what the earlier ones left: the same name in the
same place, then files and containers that went somewhere else as a whole, then single symbols by likeness.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import TypeVar

from sidecar.syntax.match.similarity import candidates, sharing, similarity
from sidecar.syntax.model import FILE_KEY, ChangeKind, Fingerprint, Located, Outline, Pair, Symbol

_SAME_NAME_ELSEWHERE = 0.5
_NEW_NAME_IN_PLACE = 0.6
_NEW_NAME_ELSEWHERE = 0.75
_SAME_WHOLE = 0.5
_SMALL = 20
"""With fewer tokens, unrelated symbols are alike by chance."""

_FAMILIES = {
    **dict.fromkeys(("function", "method"), "callable"),
    **dict.fromkeys(("variable", "constant", "field", "property"), "value"),
    **dict.fromkeys(("class", "struct", "interface", "enum", "trait", "type", "union", "object"), "type"),
}

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")
_Id = tuple[str, str]
_Scored = tuple[float, Located, Located]


def changes_between(old: Fingerprint, new: Fingerprint) -> tuple[ChangeKind, ...]:
    changes: tuple[ChangeKind, ...] = ()
    if old.signature != new.signature:
        changes += ("signature",)
    if old.body != new.body:
        changes += ("body",)
    if old.doc != new.doc:
        changes += ("doc",)
    return changes or (("format",) if old.layout != new.layout else ())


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

    def spot(self, located: Located) -> tuple[str, str]:
        """The names of its neighbours."""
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
        self._set_aside_unchanged()
        if self.old.free and self.new.free:
            self._pair_namesakes(self.old.free.values(), self.new.free.values(), _place, _is_plain_namesake)
            self._set_aside_unknown()
        for step in (self._pair_files, self._pair_containers, self._pair_the_rest, self._pair_overloads):
            if self.old.free and self.new.free:
                step()
        self._set_aside_unknown()
        found = [
            Pair(old, new, changes)
            for old, new in self.pairs
            if (changes := self._changes(old, new)) or _id(old) != _id(new)
        ]
        found += [Pair(old, None, ("removed",)) for old in self.old.free.values()]
        found += [Pair(None, new, ("added",)) for new in self.new.free.values()]
        return sorted(found, key=_reading_order)

    def _set_aside_unchanged(self) -> None:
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

    def _set_aside_unknown(self) -> None:
        """A symbol that may be in code that does not parse has neither come nor gone."""
        for side, other in ((self.old, self.new), (self.new, self.old)):
            doubtful = {path: each for path, each in other.outlines.items() if each.unread or each.skipped}
            if not doubtful:
                continue
            unknown = {
                (path, located.symbol.name)
                for (path, key), located in side.free.items()
                if key and path in doubtful and doubtful[path].may_hide(located.symbol.name)
            }
            # Its namesake, which the error put under the wrong parent, is no news either.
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
            if self.old.is_free(old) and self.new.is_free(new):
                self._pair(old, new)
                if with_members:
                    self._pair_members(old, new)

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
            if len(old_names) > 2:
                alike = max(alike, (alike + shared) / 2)
            floor = _SAME_WHOLE - 0.1 if same_name else _SAME_WHOLE if shared or not old_names else 0.7
            bonus = 0.2 * same_name + 0.1 * similarity(old.id, new.id)
            return (alike + bonus if alike >= floor else 0), old, new

        # Identical ones come first, which leaves little to compare when a whole folder moves.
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
                for home, left in _grouped(olds, lambda each: self._now(_parent(each))).items():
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
        in_place = self._now(_parent(old)) == _parent(new)
        floor = _SAME_NAME_ELSEWHERE if same_name else _NEW_NAME_IN_PLACE if in_place else _NEW_NAME_ELSEWHERE
        alike = similarity(was.tokens, now.tokens, floor)
        if not alike:
            return 0
        names = similarity(was.name.lower(), now.name.lower())
        same_spot = in_place and self._same_spot(old, new)
        if min(len(was.tokens), len(now.tokens)) < _SMALL:
            same_body = was.fingerprint.body == now.fingerprint.body
            if same_name:
                enough = same_body or alike >= 0.8
            elif not in_place:
                enough = same_body and alike == 1 and names >= 0.6 and len(was.tokens) >= _SMALL / 2
            elif same_body:
                enough = same_spot or names >= 0.5 or (_family(was) == "callable" and len(was.tokens) > 6)
            else:
                enough = alike >= 0.75 and names >= 0.6
            if not enough:
                return 0
        return alike + 0.2 * names + 0.1 * in_place + 0.05 * same_spot + 0.02 * similarity(old.id, new.id)

    def _same_spot(self, old: Located, new: Located) -> bool:
        """Whether they follow or precede the same neighbour."""
        spots = zip(self.old.spot(old), self.new.spot(new), strict=True)
        return any(left == right for left, right in spots)

    def _now(self, old: _Id) -> _Id | None:
        return None if old in self.old.free else self.partners.get(old, old)

    def _changes(self, old: Located, new: Located) -> tuple[ChangeKind, ...]:
        was, now = old.symbol, new.symbol
        changes = changes_between(was.fingerprint, now.fingerprint)
        if was.broken != now.broken and "signature" in changes:
            changes = ("body",)  # where the signature ends is a guess in half-typed code
        identity: tuple[ChangeKind, ...] = ()
        if was.name != now.name and was.key != FILE_KEY:
            identity += ("renamed",)
        if (
            old.path != new.path
            or _scope(was) != _scope(now)
            or (was.role != now.role and was.key != FILE_KEY and self._now(_parent(old)) != _parent(new))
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
    return symbol.qualified.removesuffix(symbol.name)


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


def _namesake_score(was: Symbol, now: Symbol) -> float:
    same = (_family(was) == _family(now), was.role == now.role, was.parameters == now.parameters)
    return 0.01 + similarity(was.tokens, now.tokens) + 4 * same[0] + 2 * same[1] + same[2]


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
