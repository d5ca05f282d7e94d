"""The estimate alone, on the kinds of change in `estimates.toml`."""

import tomllib
from pathlib import Path

import pytest

from sidecar.memory.freshness.anchored_code import ParsedFile
from sidecar.memory.freshness.suspicion import Edit, linked_words, suspicion
from sidecar.syntax.model import FILE_KEY
from sidecar.syntax.reader import Reader

CASES = tomllib.loads(Path(__file__).with_name("estimates.toml").read_text("utf-8"))


def statements(path, text):
    file = ParsedFile(path, text, Reader())
    return file.anchored(file.outline.symbols[FILE_KEY]).statements()


@pytest.mark.parametrize("name", CASES)
def test_a_change_is_judged_by_what_the_note_says(name):
    case = CASES[name]
    path, old = case.get("path", "a.py"), case["code"] + "\n"
    new = old
    for before, after in case["edits"]:
        assert before in new
        new = new.replace(before, after)
    was = statements(path, old)
    line = next((index for index, each in enumerate(was) if each.line == case.get("line")), None)
    is_file = "symbol" not in case
    own_names = () if is_file else (case["symbol"],)
    edit = Edit(was, statements(path, new), line, own_names, is_file, case.get("quote_holds", False))

    assert suspicion(case["note"], edit) == case.get("reason")


def test_linked_words_put_names_and_numbers_before_parts_of_names():
    code = "def fetch(url):\n    key = idempotency_key(url)\n    return send_all(url, key, timeout=300)\n"
    note = "Fetch waits five minutes in `send_all`, for idempotency."

    assert linked_words(note, statements("a.py", code), ("fetch",)) == ["send_all", "300", "idempotency_key"]


def test_prose_that_shares_no_word_has_no_hold():
    assert (
        linked_words("Agreed with the mobile team.", statements("a.py", "def f():\n    return 1\n"), ()) == []
    )
