"""One suite for every language. An edit in `languages/*.toml` is [old text, new text, expected changes]."""

from pathlib import Path

import pytest

from sidecar.syntax.language.settings import language_of, languages
from sidecar.syntax.reader import Reader
from sidecar.text.encoding import decode
from tests.syntax.helpers import SAMPLES, changes, edited, load, pairs

REQUIRED = {"add", "remove", "rename", "signature", "body", "doc", "format", "attribute"}
EDITS = [(language, name) for language, sample in SAMPLES.items() for name in sample["edits"]]
each_language = pytest.mark.parametrize("language", languages())


@each_language
def test_lists_symbols(language):
    sample = SAMPLES[language]
    outline = Reader().outline(sample["file"], sample["source"])
    symbols = list(outline.symbols.values())[1:]
    assert outline.language == language
    assert ", ".join(f"{each.key} {each.kind}" for each in symbols) == " ".join(sample["symbols"].split())
    assert REQUIRED - set(sample["edits"]) == set(sample.get("without", ()))
    lines = sample["source"].split("\n")
    for symbol in symbols:
        assert not symbol.broken
        assert symbol.start_line <= symbol.line <= symbol.end_line
        if symbol.name not in ("default", "Companion"):
            assert lines[symbol.line - 1][symbol.column :].startswith(symbol.name)


@pytest.mark.parametrize(("language", "name"), EDITS)
def test_edit(language, name):
    sample = SAMPLES[language]
    path, source = sample["file"], sample["source"]
    old, new, expected = sample["edits"][name]
    assert changes({path: source}, {path: edited(source, old, new)}) == sorted(expected.split("; "))


@each_language
def test_symbol_moves_to_another_file(language):
    sample = SAMPLES[language]
    path, source, key = sample["file"], sample["source"], sample["move"]
    symbols = Reader().outline(path, source).symbols
    lines, span = source.split("\n"), slice(symbols[key].start_line - 1, symbols[key].end_line)
    prelude, moved = sample.get("prelude", ""), "\n".join(lines[span]) + "\n"
    del lines[span]
    postlude = sample.get("postlude", "")
    found = changes(
        {path: source, f"b/{path}": prelude + postlude},
        {path: "\n".join(lines), f"b/{path}": prelude + moved + postlude},
    )
    assert found == sorted(f"{each}: moved" for each in symbols if f"{each}.".startswith(f"{key}."))


@each_language
def test_file_moves(language):
    sample = SAMPLES[language]
    found = pairs({sample["file"]: sample["source"]}, {"other_" + sample["file"]: sample["source"]})
    assert len(found) == len(Reader().outline(sample["file"], sample["source"]).symbols)
    assert all(pair.changes == ("moved",) and pair.old.symbol.key == pair.new.symbol.key for pair in found)


@each_language
def test_incremental_reading_equals_fresh_reading(language):
    sample = SAMPLES[language]
    reader, path = Reader(), sample["file"]
    for old, new, _ in sample["edits"].values():
        text = edited(sample["source"], old, new)
        assert reader.outline(path, text) == Reader().outline(path, text)


@each_language
def test_formatting_changes_no_statement_and_a_new_body_does(language):
    sample = SAMPLES[language]

    def digests(text):
        found = Reader().statements(sample["file"], text, 1, 1000)
        return {(each.digest, len(each.enclosing)) for each in found}

    for name, (old, new, expected) in sample["edits"].items():
        same = digests(edited(sample["source"], old, new)) == digests(sample["source"])
        if expected.endswith(("format", "doc")) and name != "sorted_imports":
            assert same, name
        elif expected.endswith(("body", "signature")) and name not in ("enum", "variable"):
            assert not same, name


@pytest.mark.parametrize("case", load("reported.toml")["case"], ids=lambda case: case["name"])
def test_reported_case(case):
    encoding = case.get("encoding", "utf-8")
    sides = (
        {path: decode(text.encode(encoding)) for path, text in case[side].items()}
        for side in ("before", "after")
    )
    found = [
        f"{symbol.name}: {' '.join(pair.changes)}"
        for pair in pairs(*sides)
        for symbol in [(pair.new or pair.old).symbol]
        if case.get("untouched") or (symbol.key and pair.changes != ("format",))
    ]
    assert sorted(found) == sorted(case["expect"])


@pytest.mark.parametrize(
    ("path", "language"),
    [
        ("a/B.PY", "python"),
        ("x.d.ts", "typescript"),
        ("a/Rakefile", "ruby"),
        ("a/Dockerfile.dev", "dockerfile"),
        ("Containerfile", "dockerfile"),
        ("dockerfile_test.go", "go"),
        ("Dockerfile.dockerignore", None),
        ("a.py/b", None),
        ("py", None),
        ("", None),
    ],
)
def test_language_of(path, language):
    assert getattr(language_of(path), "name", None) == language


def test_every_extension_and_file_name_leads_to_its_language():
    for scheme in (1, 2):
        for language in languages(scheme).values():
            names = [f"a{each}" for each in language.extensions]
            names += [each for each in language.filenames if "*" not in each]
            assert {language_of(each, scheme).name for each in names} == {language.name}
    assert set(languages()) == {path.stem for path in Path(__file__).with_name("languages").glob("*.toml")}


def test_only_an_underlined_line_that_stands_apart_is_a_title():
    text = "One\n===\nTwo\n---\n\nA sentence\nthat ends\n====\n\n----\n\n"
    text += "  Quoted\n  ======\n\n=== ===\na   b\n=== ===\n"
    assert list(Reader().outline("a.rst", text).symbols) == ["", "One", "One.Two"]
