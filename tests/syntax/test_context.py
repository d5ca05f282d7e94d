"""Context is part of a signature, and order part of a body. The cases are in `context.toml`."""

import pytest

from sidecar.syntax.reader import Reader
from tests.syntax.helpers import changes, edited, load, pairs

CASES = load("context.toml")
EDIT = ("path", "source", "old", "new", "expected")


@pytest.mark.parametrize(EDIT, CASES["context"] + CASES["no_context"] + CASES["order"])
def test_edit(path, source, old, new, expected):
    assert changes({path: source}, {path: edited(source, old, new)}) == sorted(
        filter(None, expected.split("; "))
    )


@pytest.mark.parametrize(EDIT, CASES["context"])
def test_context_can_be_taken_out_of_the_signature(path, source, old, new, expected):
    for pair in pairs({path: source}, {path: edited(source, old, new)}):
        assert pair.old.symbol.fingerprint.own_signature == pair.new.symbol.fingerprint.own_signature


@pytest.mark.parametrize(EDIT, CASES["context"] + CASES["order"])
def test_the_released_scheme_has_neither(path, source, old, new, expected):
    symbols = Reader(scheme=1).outline(path, source).symbols.values()
    assert not any(each.fingerprint.context or each.fingerprint.order for each in symbols)


@pytest.mark.parametrize(("path", "source"), CASES["twins"])
def test_twins_that_swap_their_values_stay_in_their_branches(path, source):
    before, after = (source.replace("ONE", one).replace("TWO", two) for one, two in ("12", "21"))
    found = pairs({path: before}, {path: after})
    assert [(pair.old.id == pair.new.id, pair.changes) for pair in found] == [(True, ("body",))] * 2
    assert len({pair.old.symbol.fingerprint.signature for pair in found}) == 2


def test_the_last_twin_stays_last_when_a_branch_with_its_value_is_put_before_it():
    source = "if A:\n    X = 1\nelse:\n    X = 2\n"
    found = pairs({"a.py": source}, {"a.py": edited(source, "else", "elif B:\n    X = 2\nelse")})
    assert [(pair.old.id, pair.new.id) for pair in found if pair.old and pair.old.symbol.key] == [
        ("a.py::X#2", "a.py::X#3")
    ]


def test_a_symbol_is_followed_to_a_file_with_other_directives():
    code = 'func Slug(a string) string { return strings.Join(strings.Fields(a), "-") }\n'
    before = {"a.go": "package a\n\n" + code, "b.go": "//go:build linux\n\npackage a\n"}
    after = {"a.go": "package a\n", "b.go": before["b.go"] + "\n" + code}
    assert changes(before, after) == ["Slug: moved signature"]


def test_a_twin_that_only_this_scheme_sees_leaves_the_released_key_alone():
    text = "<?php\nif (A) {\n  function f() {}\n} else {\n  function f() {}\n}\n"
    assert list(Reader().outline("a.php", text).symbols) == ["", "f", "f#2"]
