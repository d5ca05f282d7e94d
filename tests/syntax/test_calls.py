"""Tests, routes, stores and default exports are symbols. The cases are in `calls.toml`."""

import pytest

from sidecar.syntax.ids import SymbolId
from sidecar.syntax.reader import Reader
from tests.syntax.helpers import changes, edited, load

CASES = load("calls.toml")
EDITS = [(name, *edit) for name, case in CASES.items() for edit in case["edits"]]


@pytest.mark.parametrize("name", CASES)
def test_lists_symbols(name):
    case = CASES[name]
    symbols = Reader().outline(case["file"], case["source"]).symbols
    assert [f"{each.key} {each.kind}" for each in symbols.values() if each.key] == case["symbols"]
    for symbol in symbols.values():
        own = SymbolId(case["file"], symbol.key)
        assert not symbol.broken and not own.is_numbered
        assert SymbolId.parse(str(own)) == own
        if symbol.key:
            assert symbol.parent in [each.key for each in own.parents(symbols)]
            assert symbols[symbol.parent].start_line <= symbol.start_line <= symbol.line <= symbol.end_line


@pytest.mark.parametrize("name", CASES)
def test_every_released_key_is_kept(name):
    case = CASES[name]
    released, now = (Reader(scheme=each).outline(case["file"], case["source"]).symbols for each in (1, 2))
    assert {(each.key, each.kind, each.line) for each in released.values()} <= {
        (each.key, each.kind, each.line) for each in now.values()
    }


@pytest.mark.parametrize(("name", "old", "new", "expected"), EDITS)
def test_edit(name, old, new, expected):
    path, source = CASES[name]["file"], CASES[name]["source"]
    text = edited(source, old, new)
    assert changes({path: source}, {path: text}) == sorted(expected.split("; "))
    reader = Reader()
    reader.outline(path, source)
    assert reader.outline(path, text) == Reader().outline(path, text)


def test_each_link_of_a_chain_has_its_own_lines():
    outline = Reader().outline("a.js", CASES["express"]["source"])
    keys = [outline.at_line(line).key for line in (6, 7, 8, 9, 14, 15, 16)]
    assert keys == ["GET /users"] * 2 + ["POST /users"] * 2 + ["api", "api.GET /a", "api.GET /b"]


def test_tests_of_one_name_are_numbered_and_routes_are_told_apart_by_their_receiver():
    text = 'it("a", () => 1)\nit("a", () => 2)\napp.get("/", f)\nadmin.get("/", f)\n'
    assert list(Reader().outline("a.js", text).symbols)[1:] == ["a#1", "a#2", "GET /(app)", "GET /(admin)"]


@pytest.mark.parametrize("name", CASES)
def test_a_file_that_is_cut_short_reads_as_it_does_afresh(name):
    path, source, reader = CASES[name]["file"], CASES[name]["source"], Reader()
    for end in range(0, len(source), 41):
        assert reader.outline(path, source[:end]) == Reader().outline(path, source[:end])


@pytest.mark.parametrize(
    ("name", "old", "new", "key"),
    [
        ("jest", "toBe(1.01)", "toBe(1.01, f(", "total2.rounds, and doesn't drift"),
        ("express", "res.json(req.user)", "res.json(req.", "GET /me"),
        ("rspec", "eq 1.01", "eq f(1.01,", "Cart.when empty.rounds"),
    ],
)
def test_a_half_typed_line_touches_no_other_symbol(name, old, new, key):
    path, source = CASES[name]["file"], CASES[name]["source"]
    text = edited(source, old, new)
    assert changes({path: source}, {path: text}) == [f"{key}: body"]
    assert Reader().outline(path, text).symbols[key].broken
