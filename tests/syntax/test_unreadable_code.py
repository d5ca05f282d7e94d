"""Code that leaves nothing open, but that its grammar cannot read, is compared token by token."""

import re

import pytest

from sidecar.syntax.reader import Reader
from tests.syntax.helpers import changes, edited, load

CASES = {case["path"]: case for case in load("unreadable.toml")["case"]}
EDIT = re.compile(r"«(.*?)\|(.*?)»([\w.]*):(\w+) ?")


def before(path):
    return EDIT.sub(r"\1", CASES[path]["source"])


@pytest.mark.parametrize("path", CASES)
def test_it_hides_no_symbol_and_nothing_is_unknown(path):
    outline = Reader().outline(path, before(path))
    assert list(outline.symbols)[1:] == CASES[path]["keys"].split()
    assert outline.unreadable
    assert not (outline.broken or outline.unread or any(each.broken for each in outline.symbols.values()))


@pytest.mark.parametrize("path", CASES)
def test_an_edit_changes_its_own_symbol_and_no_other(path):
    source = CASES[path]["source"]
    for edit in EDIT.finditer(source):
        after = EDIT.sub(r"\1", source[: edit.start()] + edit[2] + source[edit.end() :])
        found = [each for each in changes({path: before(path)}, {path: after}) if "format" not in each]
        assert found == [f"{edit[3] or '(file)'}: {edit[4]}"], edit[0]


@pytest.mark.parametrize("path", CASES)
def test_it_reads_the_same_after_another_version(path):
    reader, text = Reader(), before(path)
    reader.outline(path, EDIT.sub(r"\2", CASES[path]["source"]))
    assert reader.outline(path, text) == Reader().outline(path, text)


def test_formatting_and_renaming_are_still_told_from_a_change():
    source = 'function f() {\n  return g<typeof import("a")>().h(f, [1]);\n}\n'
    formatted = "function f() {\n    return g<typeof import('a')>().h(\n        f,\n        [1],\n    )\n}\n"
    assert changes({"a.ts": source}, {"a.ts": formatted}) == ["f: format"]
    assert changes({"a.ts": source}, {"a.ts": re.sub(r"\bf\b", "h", source)}) == ["h: renamed"]


def test_a_masked_token_is_in_its_statement():
    def statement(text):
        [found] = Reader().statements("a.go", text, 3, 3)
        return found

    source = "package a\nfunc F() {\n\tp = new(limit + spare)\n}\n"
    assert {"limit", "spare", "new"} <= set(statement(source).words)
    for word in ("limit", "spare", "+"):
        assert statement(edited(source, word, "-" if word == "+" else "b")).digest != statement(source).digest


def test_a_bracket_left_open_elsewhere_leaves_it_as_it_was():
    path, source = "guard.kt", before("guard.kt")
    typed = Reader().outline(path, edited(source, "fun g() = 1", "fun g() {\n        h(1,\n    }"))
    assert typed.symbols["A.g"].broken
    assert typed.symbols["A.f"] == Reader().outline(path, source).symbols["A.f"]


@pytest.mark.parametrize("line", ["x = ", "if a", "a b c", "x = a."])
def test_a_half_typed_line_with_nothing_open_is_named(line):
    outline = Reader().outline("a.py", f"def f():\n    g()\n    {line}\n\n\ndef h():\n    pass\n")
    assert (list(outline.symbols), outline.unreadable, outline.broken) == (["", "f", "h"], ((3, 3),), ())
    assert outline.symbols["f"].end_line == 3


def test_a_rewritten_line_keeps_its_columns():
    reader, source = Reader(), "@Inject @Named private fun f() {}\n"
    assert reader.outline("a.kt", source).symbols["f"].column == source.index("f()")
    assert {each.name: each.column for each in reader.uses("a.kt", source).references}["Named"] == 9
