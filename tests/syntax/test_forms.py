import codecs

import pytest

from sidecar.syntax.reader import Reader
from sidecar.text.encoding import decode
from tests.syntax.helpers import SAMPLES, load, pairs

FORMS = load("forms.toml")


def kinds_of_change(path, before, after):
    return {change for pair in pairs({path: before}, {path: after}) for change in pair.changes}


@pytest.mark.parametrize(("path", "source", "keys"), FORMS["forms"])
def test_symbols_of(path, source, keys):
    outline = Reader().outline(path, source)
    assert list(outline.symbols)[1:] == keys.split()
    assert not outline.broken


@pytest.mark.parametrize(("path", "before", "after"), FORMS["same"])
def test_another_spelling_is_format(path, before, after):
    assert kinds_of_change(path, before, after) == {"format"}


@pytest.mark.parametrize(("path", "before", "after"), FORMS["different"])
def test_a_small_change_of_meaning_is_seen(path, before, after):
    assert kinds_of_change(path, before, after) & {"signature", "body"}


def test_a_semicolon_before_the_next_statement_does_not_lengthen_a_symbol():
    assert Reader().outline("a.js", "const a = 1\n\n;[b].map(f)\n").symbols["a"].end_line == 1


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("latin-1"),
        lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    ],
    ids=["crlf", "cr", "bom", "latin-1", "utf-16-le", "utf-16-be"],
)
def test_a_file_reads_the_same_however_it_is_saved(save):
    for sample in SAMPLES.values():
        text = sample["source"] + "Müller\n"
        assert decode(save(text)) == text


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0", codecs.BOM_UTF16_LE + b"\0\0\0\0"])
def test_binary_has_no_text(data):
    assert decode(data) is None


def test_an_empty_string_in_sql_is_no_empty_word():
    [statement] = Reader().statements("a.sql", "SELECT '', 'a';\n", 1, 1)
    assert statement.words == ("SELECT", "''", ",", "a")
