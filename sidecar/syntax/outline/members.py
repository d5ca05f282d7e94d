"""Where a definition's members may stand, and which rules apply to them there."""

from collections.abc import Iterator

from tree_sitter import Node

from sidecar.syntax.language.grammar import Grammar
from sidecar.syntax.outline.calls import CallFinder
from sidecar.syntax.outline.definitions import Definition

Place = str
"""Definitions are symbols in a `module` or a `type`. Elsewhere only calls make symbols (see `Call.within`).

In `code`, nothing does. It is read in pieces all the same, so that an edit costs one piece.
"""


class MemberFinder:
    def __init__(self, grammar: Grammar, calls: CallFinder) -> None:
        self._grammar = grammar
        self._calls = calls

    def possible(self, definition: Definition, source: bytes) -> Iterator[tuple[Node, list[Node], Place]]:
        """Where a value or a function may have members: in a chain of routes, a store's object, a body."""
        grammar, body = self._grammar, definition.one("body")
        if (factory := definition.one("factory")) is not None:
            calls = self._calls.at(factory, source, "value")
            if calls and (calls[0].kind != "through" or self._may_hold_routes(factory, source)):
                yield factory, [factory], "value"
            waiting = [factory]
            while waiting:
                each = waiting.pop()
                if each.kind_id in grammar.objects:
                    yield each, self.children(each), "type"
                elif each.kind_id in grammar.factories:
                    waiting += each.named_children[::-1]
        elif (suite := definition.one("suite")) is not None:
            yield suite, self.children(suite), "suite"
        elif definition.kind in ("function", "method") and body and self._may_hold_routes(body, source):
            yield body, [body], definition.settings.get("holds") or "function"

    def _may_hold_routes(self, node: Node, source: bytes) -> bool:
        pattern = self._grammar.routes_in_function
        return pattern is not None and pattern.search(source, *node.byte_range) is not None

    def place_inside(self, definition: Definition, place: Place) -> Place:
        """Where a container's members stand. The functions of a Ruby module are methods."""
        if holds := definition.settings.get("holds"):
            return holds
        if definition.kind == "through":
            return "code" if "unlisted" in definition.settings else place
        is_module = definition.kind == "module" and not self._grammar.language.implicit_self
        return "module" if is_module or definition.kind == "namespace" else "type"

    def children(self, members: Node) -> list[Node]:
        """Without the list's braces, and with the comments that a grammar puts before an indented block."""
        children = [child for child in members.children if child.kind_id not in self._grammar.brackets]
        if members.child_count and members.child(0).is_named:
            before = []
            sibling = members.prev_sibling
            while sibling is not None and sibling.kind_id in self._grammar.comments:
                before.append(sibling)
                sibling = sibling.prev_sibling
            return before[::-1] + children
        return children
