import pytest

from sidecar.syntax.language.settings import languages
from sidecar.syntax.reader import Reader
from sidecar.syntax.references.resolution import Candidate, resolve
from tests.syntax.helpers import load

CASES = load("references.toml")["case"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_what_a_use_means(case):
    [(path, marked)] = case["uses"].items()
    files, reader = case.get("files", {}) | {path: marked.replace("^", "")}, Reader()
    before = marked[: marked.index("^")].split("\n")

    def uses_of(path):
        return reader.uses(path, files[path]) if path in files else None

    outline, uses = reader.outline(path, files[path]), uses_of(path)
    verdicts = {
        f"{home}::{key}": resolve(
            path, outline, uses, use, Candidate(home, key, each.name, each.kind), uses_of
        )
        for use in uses.references
        if (use.line, use.column + len(use.name)) == (len(before), len(before[-1]))
        for home, text in files.items()
        for key, each in reader.outline(home, text).symbols.items()
    }
    assert {symbol: verdict for symbol, verdict in verdicts.items() if verdict != "no"} == case["means"]


def test_every_language_of_code_has_a_case():
    assert {case["name"].partition(":")[0] for case in CASES} == {
        name for name, each in languages().items() if not each.sections and not each.data.pairs
    }


def test_a_use_has_its_column_in_code_points_and_its_symbol():
    [use] = Reader().uses("a.py", "def run():\n    return '😀' + slug()\n").references
    assert (use.name, use.line, use.column, use.within) == ("slug", 2, 17, "run")
