"""How far a changed signature endangers a new use of the symbol.

before                    after                             a new use
def f(a)                  def f(a, b)                       C: may have to be written in another way
void f(int a)             @Cached void f(int a)             B: may only behave in another way
static public void f()    public static void f()            is safe
static enum E             enum E                            is safe in Java, which implies it
__init__(self, a)         __init__(self, a, b=0)            is safe if it is a call such as `Cart(1)`
"""

from collections.abc import Sequence

from sidecar.api.fleet import Severity
from sidecar.fleet.work.model import Claim
from sidecar.repo.snapshot import Snapshot, Sources
from sidecar.syntax.ids import SymbolId, path_of
from sidecar.syntax.language.settings import language_of
from sidecar.syntax.model import Located

Words = list[str]

_OPTIONAL = frozenset({"=", "?", "*", "**", "..."})
_SPREADS = ("*", "**", "...")


def constructed(symbol: str, name: str) -> SymbolId | None:
    """If the symbol is a constructor, its class."""
    owner = SymbolId.parse(symbol).owner
    language = language_of(owner.path)
    return owner if owner.key and language and name in (*language.constructors, owner.name) else None


def danger(claim: Claim, sources: Sources, calls: Sequence[list[Words]]) -> Severity | None:
    """C if a use may have to be written in another way, B if it may only behave in another.

    `calls` holds the arguments of each call among the uses.
    """
    headers = _headers(claim, sources)
    if headers is None:
        return "C"
    was, now, new = headers
    if was != now and _in_any_order(was, claim) == _in_any_order(now, claim):
        return None
    was, now = _undecorated(was), _undecorated(now)
    if _in_any_order(was, claim) == _in_any_order(now, claim):
        return "B"
    if constructed(claim.origin, claim.name):
        return None if calls and all(_still_fits(call, claim, was, now) for call in calls) else "C"
    # New bases do not change how a class is called, if it has a constructor of its own.
    outline = claim.versions(sources)[1].outline(new.path)
    members = (each for each in outline.symbols.values() if each.parent == new.symbol.key) if outline else ()
    has_constructor = any(constructed(Located(new.path, each).id, each.name) for each in members)
    return None if has_constructor and "<" not in (*was, *now) and was[:1] == now[:1] else "C"


def is_written_alike(claim: Claim, sources: Sources) -> bool:
    """Whether its signature changed in no more than annotations, and modifiers that mean nothing."""
    headers = _headers(claim, sources)
    if headers is None:
        return False
    was, now, _ = headers
    return _in_any_order(_undecorated(was), claim) == _in_any_order(_undecorated(now), claim)


def has_type_parameters(claim: Claim, sources: Sources) -> bool:
    """Or anything else in a type's header that its members may name, such as a primary constructor."""
    headers = _headers(claim, sources)
    if headers is None:
        return True
    language = language_of(path_of(claim.symbol))
    # Where a bare name can mean a member, round brackets hold parameters. Elsewhere they hold bases.
    brackets = {"<", "[", "("} if language and language.implicit_self else {"<", "["}
    return any(not brackets.isdisjoint(_undecorated(words)) for words in headers[:2])


def _headers(claim: Claim, sources: Sources) -> tuple[Words, Words, Located] | None:
    """The words of its definition before and after, and where it is now. None if they cannot be read."""
    before, after = claim.versions(sources)
    old, new = before.find(claim.origin), after.find(claim.symbol)
    if old is None or new is None:
        return None
    was, now = _header(before, old), _header(after, new)
    return (was, now, new) if claim.name in was and claim.name in now else None


def bracketed(words: Words, brackets: str = "()[]{}") -> list[Words]:
    """The parts between commas in the first round brackets."""
    parts: list[Words] = [[]]
    opening, closing, depth = {*brackets[::2]}, {*brackets[1::2]}, 1
    for word in words[words.index("(") + 1 :] if "(" in words else ():
        depth += (word in opening) - (word in closing)
        if depth == 0:
            break
        if word == "," and depth == 1:
            parts.append([])
        else:
            parts[-1].append(word)
    return [part for part in parts if part]


def _still_fits(call: list[Words], claim: Claim, was: Words, now: Words) -> bool:
    """Constructors gain options all the time. A call is safe if it passes none of what has changed."""
    language = language_of(path_of(claim.symbol))
    selves = language.selves if language else ()
    old, new = (
        [each for each in bracketed(words, "()[]{}<>") if each[0] not in selves] for words in (was, now)
    )
    if old == new or was[: was.index("(") if "(" in was else 0] != now[: now.index("(") if "(" in now else 0]:
        return False
    keywords = {argument[0] for argument in call if argument[1:2] in (["="], [":"])}
    passed = len(call) - len(keywords)
    if passed > min(len(old), len(new)) or any(argument[0] in _SPREADS for argument in call):
        return False
    for one, other in zip(old[:passed], new, strict=False):
        is_renamed = one[1:] == other[1:] and one[1:2] in ([], [":"]) and one not in new
        if one != other and not is_renamed:
            return False
    return all(each in new for each in old if each[0] in keywords) and all(
        each[0] in keywords or not _OPTIONAL.isdisjoint(each) for each in new[passed:]
    )


def _header(code: Snapshot, located: Located) -> list[str]:
    line = located.symbol.line
    statements = code.parser.statements(located.path, code.text(located.path) or "", line, line)
    return [word for statement in statements for word in statement.words]


def _in_any_order(words: Sequence[str], claim: Claim) -> tuple[list[str], Sequence[str]]:
    """Modifiers stand before the name. Their order means nothing, nor does one that the language implies."""
    language = language_of(path_of(claim.symbol))
    implied = language.implied_modifiers.get(claim.kind, ()) if language else ()
    at = words.index(claim.name) if claim.name in words else 0
    return sorted(word for word in words[:at] if word not in implied), words[at:]


def _undecorated(words: list[str]) -> list[str]:
    """Without annotations such as `@a.b(c)`."""
    kept: list[str] = []
    at = 0
    while at < len(words):
        if words[at] != "@":
            kept.append(words[at])
            at += 1
            continue
        at += 2
        while words[at : at + 1] == ["."]:
            at += 2
        depth = 0
        while at < len(words) and (depth or words[at] == "("):
            depth += (words[at] == "(") - (words[at] == ")")
            at += 1
    return kept
