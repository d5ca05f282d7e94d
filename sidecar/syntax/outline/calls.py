"""The tests, suites, routes, tasks and handlers that a statement registers by calling something.

`calls.scm` takes a statement apart into a chain of *links*, and the language's `[[calls]]` say which links
register something, and under what name:

    app.get("/me", auth, show).post("/me", save)      GET /me, and POST /me
    it.each(rows)("rounds", () => {})                 rounds
    Route::get("/me", $show)->middleware("auth")      GET /me, which takes in the link after it
    rows.forEach(row => { it(...) })                  nothing, but what the function registers counts
"""

import re
from dataclasses import dataclass, field

from tree_sitter import Node, QueryCursor

from sidecar.syntax.language.grammar import Grammar
from sidecar.syntax.language.settings import Call
from sidecar.syntax.outline.definitions import LONGEST_NAME, Definition, Stretch, text_of

_LONGEST_CHAIN = 600
_CALLEE_WORDS = 6
"""A long chain is known by its last few words."""
_LABEL_AMONG = 2
"""`TEST_CASE_METHOD(Fixture, "name")` has its name second."""
_QUOTED = re.compile(r"""(?:[A-Za-z@$]{0,2}|:)(\"{3}|["'`])(.*)\1|:(.*)""", re.S)
_ESCAPED_QUOTE = re.compile(r"""\\(["'`])""")
_FREELY_NAMED = ("suite", "test", "task")
"""Their label is only a name. A route's path or an event's name is part of the signature too."""
_WRAPPER = Call("through", "", label="none")

_Captures = dict[str, list[Node]]


@dataclass(slots=True)
class _Link:
    node: Node
    """The chain from its start to the end of this link."""
    method: Node | None = None
    arguments: list[Node] = field(default_factory=list)
    block: Node | None = None


class CallFinder:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._cursor = None
        if grammar.calls is not None:
            self._cursor = QueryCursor(grammar.calls)
            self._cursor.set_max_start_depth(0)
        self._rules = [(re.compile(each.callee), each) for each in grammar.language.calls]

    def at(self, node: Node, source: bytes, place: str, block: Node | None = None) -> list[Definition]:
        """`block` is one that the grammar puts after the call, and not in it."""
        links = self._links(node) if self._cursor and node.is_named else []
        if not links:
            return []
        links[-1].block = links[-1].block or block
        words = [text_of(link.method, source).lstrip("$") if link.method else "" for link in links]
        found: list[tuple[int, Definition]] = []
        for index, link in enumerate(links):
            if link.arguments or link.block:
                callee = ".".join(words[max(index + 1 - _CALLEE_WORDS, 0) : index + 1])
                for pattern, rule in self._rules:
                    fits = place in rule.within and pattern.fullmatch(callee)
                    if fits and (definition := self._definition(rule, links, words, index, source, place)):
                        found.append((index, definition))
                        break
        if not found:
            wrapper = self._definition(_WRAPPER, links, words, len(links) - 1, source, place)
            return [wrapper] if wrapper and "members" in wrapper.captures else []
        found = [each for each in found if each[1].kind != "through"] or found[-1:]
        starts = [index for index, _ in found]
        for (index, definition), following in zip(found, [*starts[1:], None], strict=True):
            if definition.kind != "through":
                definition.stretch = Stretch(
                    shared=links[starts[0] - 1].node if starts[0] else None,
                    after=links[index - 1].node if index else None,
                    until=links[following - 1].node if following else None,
                    first=links[index].method if index > starts[0] or (index and place == "value") else None,
                )
        return [definition for _, definition in found]

    def _definition(
        self, rule: Call, links: list[_Link], words: list[str], index: int, source: bytes, place: str
    ) -> Definition | None:
        link, method = links[index], words[index]
        if rule.label_key:
            link, method = self._spread(rule, link, source)
        function = self._function(link)
        if rule.needs == "function" and function is None:
            return None
        if rule.needs == "arguments" and function is None and len(link.arguments) < 2:
            return None
        named = link
        if rule.label_from:
            if rule.label_from not in words[:index]:
                return None
            named = links[words.index(rule.label_from)]
        node, label, is_exact = self._label(rule, named, source)
        if rule.label != "none" and not (label and re.match(rule.label_start, label)):
            return None
        name = rule.name.format(label=label, method=method, METHOD=method.upper().removeprefix(rule.strip))
        definition = Definition(rule.kind, node or link.method, {"secondary": "yes"}, label=name.strip())
        if node is not None and is_exact and rule.kind in _FREELY_NAMED:
            definition.captures["label"] = [node]
        if rule.kind in ("route", "handler"):  # tells `app.get("/")` from `admin.get("/")`
            definition.role = words[0] if rule.kind == "route" else method
        body = function.get("body") if function else None
        if body:
            definition.captures["body"] = body[:1]
            if rule.holds or rule.kind == "through":
                definition.captures["members"] = body[:1]
                definition.settings["holds"] = _inner_place(rule, place)
        if rule.kind == "through":
            definition.settings["only"] = "with members"
        return definition

    def _spread(self, rule: Call, link: _Link, source: bytes) -> tuple[_Link, str]:
        """As if `route({method: "GET", url: "/a", handler})` were `GET("/a", handler)`."""
        options = link.arguments[0].named_children if link.arguments else []
        label, others, method = [], [], ""
        for option in options:
            captures = self._captures(option)
            key = text_of(captures["option"][0], source).strip("\"'") if "option" in captures else ""
            value = captures.get("value", [option])[0]
            if key and key == rule.method_key:
                method = ",".join(re.findall(r"[\w*]+", text_of(value, source)))
            elif re.fullmatch(rule.label_key, key):
                label.append(value)
            else:
                others.append(value)
        return _Link(link.node, link.method, label + others if label else []), method

    def _label(self, rule: Call, link: _Link, source: bytes) -> tuple[Node | None, str, bool]:
        """The literal, the label, and whether the label keeps all that the literal says."""
        for argument in link.arguments[:_LABEL_AMONG] if rule.label != "none" else ():
            node, captures = self._unwrapped(argument)
            # The key names `task purge: :environment`, but not `define(version: 3)`.
            if "key" in captures and argument == link.arguments[0] and rule.kind != "handler":
                node, captures = self._unwrapped(captures["key"][0])
            if "literal" in captures:
                text = text_of(node, source)
                if quoted := _QUOTED.fullmatch(text):
                    text = _ESCAPED_QUOTE.sub(r"\1", quoted[2] or quoted[3] or "")
                label = _one_line(text)
                return node, label, label == text
        if rule.label == "any" and link.arguments and "function" not in self._unwrapped(link.arguments[0])[1]:
            # Only its words, since a formatter may rewrap or requote the rest.
            return (
                None,
                _one_line(" ".join(re.findall(r"[\w$.:]+", text_of(link.arguments[0], source)))),
                False,
            )
        return None, "", False

    def _function(self, link: _Link) -> _Captures | None:
        """Its block, or else the last function among its arguments."""
        if link.block is not None:
            captures = self._unwrapped(link.block)[1]
            return captures if "function" in captures else {"body": [link.block]}
        found = (self._unwrapped(argument)[1] for argument in reversed(link.arguments))
        return next((captures for captures in found if "function" in captures), None)

    def _links(self, statement: Node) -> list[_Link]:
        node, captures = self._unwrapped(statement)
        if not {"arguments", "argument", "block"} & captures.keys():
            return []
        steps = [(node, captures)]
        while "receiver" in captures and len(steps) < _LONGEST_CHAIN:
            node = captures["receiver"][0]
            steps.append((node, captures := self._captures(node)))
        links: list[_Link] = []
        for node, captures in reversed(steps):
            if "method" in captures or not links:
                links.append(_Link(node, captures["method"][0] if "method" in captures else None))
            link = links[-1]
            link.node = node
            # In `it.each(rows)("name", f)`, the last list is the one that counts.
            if "arguments" in captures:
                link.arguments = [
                    each for each in captures["arguments"][0].named_children if not each.is_extra
                ]
            link.arguments = captures.get("argument", link.arguments)
            link.block = captures["block"][0] if "block" in captures else link.block
        return links

    def _unwrapped(self, node: Node) -> tuple[Node, _Captures]:
        captures = self._captures(node)
        while "inner" in captures:
            node = captures["inner"][0]
            captures = self._captures(node)
        return node, captures

    def _captures(self, node: Node) -> _Captures:
        assert self._cursor
        found: _Captures = {}
        for _, captures in self._cursor.matches(node):
            found = captures | found
        return found


def _inner_place(rule: Call, place: str) -> str:
    """What is inside a function stays so, however deep: only routes are looked for there."""
    if place == "function" or (place == "value" and rule.kind == "through"):
        return "function"
    return rule.holds or ("group" if place == "group" else "suite")


def _one_line(text: str) -> str:
    return " ".join(text.split())[:LONGEST_NAME].rstrip()
