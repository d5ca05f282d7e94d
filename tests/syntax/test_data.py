"""YAML, JSON and TOML: what the suite for every language does not ask."""

import pytest

from sidecar.syntax.language.settings import language_of
from sidecar.syntax.reader import Reader
from tests.syntax.helpers import changes
from tests.syntax.test_broken_code import disturbed

WEB = "kind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: %d\n"
WORKER = WEB.replace("web", "worker")


def test_documents_are_told_apart_by_kind_and_name():
    before = {"a.yaml": f"{WEB % 2}---\n{WORKER % 5}"}
    assert changes(before, {"a.yaml": f"{WEB % 5}---\n{WORKER % 2}"}) == [
        "spec.replicas(Deployment/web): body",
        "spec.replicas(Deployment/worker): body",
    ]


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("a.yaml", "a: 1\nb: 2\n", "b: 2\na: 1\n", []),
        ("a.yaml", "a:\n  b: 1\n", "a: {b: 1}\n", []),
        ("a.yaml", "a:\n", "a: ~\n", ["a: format"]),
        ("a.yaml", "a: []\n", "a: {}\n", ["a: body"]),
        ("a.yaml", "a:\n- [1]\n- 2\n", "a:\n- [1, 2]\n", ["a: body"]),
        ("a.yaml", "a: |\n  x\n", "a: |-\n  x\n", ["a: body"]),
        ("a.yaml", "a: 'it''s'\n", 'a: "it\'s"\n', ["a: format"]),
        ("a.yaml", 'a: "22:22"\n', "a: 22:22\n", ["a: body"]),
        (
            "a.yaml",
            "l:\n- name: a\n  x: 1\n- name: b\n  x: 2\n",
            "l:\n- name: b\n  x: 2\n- name: a\n  x: 1\n",
            ["l: body"],
        ),
        (
            "a.yaml",
            "- name: a\n  x: 1\n- name: a\n  x: 2\n",
            "- name: a\n  x: 2\n- name: a\n  x: 1\n",
            ["(file): body"],
        ),
        (
            "a.yaml",
            "a:\n  {{- if .On }}\n  b: 1\n  {{- end }}\n  c: 1\n",
            "a:\n  {{- if .Off }}\n  b: 1\n  {{- end }}\n  c: 1\n",
            ["a.b: body"],
        ),
        (
            "a.toml",
            "[[r]]\nx = 1\n[[r]]\nx = 2\n",
            "[[r]]\nx = 2\n[[r]]\nx = 1\n",
            ["(file): body", "r#1: ", "r#2: "],
        ),
    ],
)
def test_values_compare_by_meaning(path, before, after, expected):
    found = changes({path: before}, {path: after})
    assert found == expected or (not expected and all(each.endswith("format") for each in found))


def test_a_small_key_does_not_move_between_files():
    before = {"a.json": '{"name": "a", "scripts": {"test": "jest"}}', "b.json": '{"name": "b"}'}
    after = {"a.json": '{"name": "a"}', "b.json": '{"name": "b", "scripts": {"test": "jest"}}'}
    assert changes(before, after) == [
        "scripts.test: added",
        "scripts.test: removed",
        "scripts: added",
        "scripts: removed",
    ]


def test_each_pair_is_a_statement_without_its_comment():
    found = Reader().statements("a.yaml", '"web":\n  # old: 1\n  tag: "a b" # why\n', 1, 3)
    assert [(each.line, each.words) for each in found] == [(1, ("web", ":")), (3, ("tag", ":", "a b"))]


@pytest.mark.parametrize(
    "path", ["package-lock.json", "a/pnpm-lock.yaml", "packages.lock.json", "Cargo.lock"]
)
def test_a_lock_file_is_in_no_language(path):
    assert language_of(path) is None


def test_a_large_file_is_one_node_and_its_keys_are_not_removed():
    large = '{"a": 1, "rows": [\n' + "1234567,\n" * 30_000 + "0]}"
    outline = Reader().outline("a.json", large)
    assert (list(outline.symbols), outline.skipped) == ([""], None)
    assert changes({"a.json": '{"a": 1}'}, {"a.json": large}) == ["(file): body"]


@pytest.mark.parametrize(
    "text", ["- " * 2000 + "a\n", "".join(" " * at + "a:\n" for at in range(600))], ids=["list", "map"]
)
def test_nesting_that_would_crash_the_grammar_is_refused(text):
    assert Reader().outline("a.yaml", text).skipped == "nested too deeply"


def test_a_comment_goes_with_the_key_that_it_is_indented_under():
    text = "a:\n  b: 1\n  # c: %d\nd: 1\n"
    assert changes({"a.yaml": text % 1}, {"a.yaml": text % 2}) == ["a: doc"]


@pytest.mark.parametrize(
    ("path", "source", "typed"),
    [
        ("a.yaml", "a:\n  b: 1\n^\n  c: 2\nd:\n  e: 3\n", '  x: ["y", {z: 1}]'),
        ("a.yaml", "z: 1\na:\n^\n  b: 1\n  c: 2\nd:\n  e: 3\n", '  x: "y"'),
        (
            "a.json",
            '{\n  "a": {\n    "b": 1,\n^\n    "c": 2\n  },\n  "d": 3\n}\n',
            '    "x": ["y", {"z": 1}],',
        ),
        ("a.toml", "[a]\nb = 1\n^\nc = 2\n\n[d]\ne = 3\n", 'x = ["y", {z = 1}]'),
    ],
)
def test_a_half_typed_pair_leaves_the_other_keys_alone(path, source, typed):
    before = Reader().outline(path, source.replace("^", ""))
    for length in range(len(typed) + 1):
        after = Reader().outline(path, source.replace("^", typed[:length]))
        assert disturbed(path, before, after) <= {"", "a"}, typed[:length]
