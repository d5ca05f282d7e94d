"""Code that is half typed, and files that would crash or stall a grammar."""

import re
import subprocess
import sys

import pytest

from sidecar.syntax.match.matcher import match
from sidecar.syntax.parse import error_recovery, trees
from sidecar.syntax.reader import Reader
from tests.syntax.helpers import SAMPLES, edited

CODE = [name for name, sample in SAMPLES.items() if re.search(" (function|method)", sample["symbols"])]


def disturbed(path, before, after):
    """The keys of symbols that seem gone, or changed in meaning though they parse."""

    def parses(symbol):
        lines = after.unreadable
        return not (symbol.broken or any(a <= symbol.end_line and symbol.start_line <= b for a, b in lines))

    return {
        pair.old.symbol.key
        for pair in match({path: before}, {path: after})
        if pair.old and set(pair.changes) - {"doc", "format"} and (not pair.new or parses(pair.new.symbol))
    }


@pytest.mark.parametrize("language", CODE)
@pytest.mark.parametrize("typed", ["x = f(a, [b", 'x = "text', "if (a) { b"])
def test_typing_in_a_function_leaves_the_others_alone(language, typed):
    sample, reader = SAMPLES[language], Reader()
    path, lines = sample["file"], sample["source"].split("\n")
    before = reader.outline(path, sample["source"])
    functions = (each for each in before.symbols.values() if each.kind in ("function", "method"))
    function = next(each for each in functions if each.end_line > each.line)
    below = lines[function.line]
    indent = below[: len(below) - len(below.lstrip())]
    for length in range(1, len(typed) + 1):
        text = "\n".join([*lines[: function.line], indent + typed[:length], *lines[function.line :]])
        assert disturbed(path, before, reader.outline(path, text)) <= {function.key}, typed[:length]
    assert reader.outline(path, sample["source"]) == before


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("python", "def slug", 'def fresh():\n    """\ndef slug'),
        ("python", "def slug", "def fresh(\ndef slug"),
        ("java", "tick(1)", "tick(1"),
        ("c", "return", "/*\n  return"),
        ("markdown", "\n## ", "\n```\n\n## "),
    ],
)
def test_something_left_open_changes_nothing(language, old, new):
    path, source = SAMPLES[language]["file"], SAMPLES[language]["source"]
    after = Reader().outline(path, edited(source, old, new))
    assert after.broken
    assert disturbed(path, Reader().outline(path, source), after) == set()


@pytest.mark.parametrize(
    ("path", "source", "typed"),
    [
        (
            "A.java",
            "class A {\n  ^\n\n  /** Doc */\n  void b() { g(); }\n}\n",
            "private static int fresh(int a) {",
        ),
        ("a.c", "^\n\nstatic size_t b(int x) {\n  g(x);\n}\n", "struct node *fresh(int a) {"),
        ("a.cpp", "class A {\n  ^\n\n  bool b(int x);\n};\n", "void fresh(int a) const {"),
        ("a.ts", "^\n\nfunction b(x) {\n  g(x);\n}\n", "export const fresh = async (a) => {"),
        ("a.rs", "^\n\nfn b(x: u8) {\n  g(x);\n}\n", "pub async fn fresh(a: u8) {"),
    ],
)
def test_typing_a_definition_leaves_the_next_one_alone(path, source, typed):
    reader = Reader()
    before = reader.outline(path, source.replace("^", ""))
    for length in range(1, len(typed) + 1):
        after = reader.outline(path, source.replace("^", typed[:length]))
        assert disturbed(path, before, after) <= {"", "A"}, typed[:length]


def test_a_half_typed_line_costs_no_parse_of_the_whole_file(monkeypatch):
    functions = [f'def f{n}(a):\n    """Doc.\n\n    More.\n    """\n    return a + {n}\n' for n in range(50)]
    source, reader, sizes = "\n".join(functions), Reader(), []
    reader.outline("a.py", source)
    reader.outline("a.py", source.replace("a + 20", "a + g("))
    monkeypatch.setattr(
        error_recovery, "parse", lambda grammar, text: sizes.append(len(text)) or trees.parse(grammar, text)
    )
    typed = reader.outline("a.py", source.replace("a + 20", 'a + g({"b": [1], "c": ('))
    assert typed.broken == ((146, 146),)
    assert max(sizes) < 2 * len(functions[20])


def test_an_error_in_an_anonymous_class_is_its_function_s_too():
    anonymous = "new R() {\n      void run() {\n        tick(1\n      }\n    }"
    source = f"class A {{\n  void start() {{\n    go({anonymous});\n  }}\n}}\n"
    symbols = Reader().outline("A.java", source).symbols
    assert [key for key, each in symbols.items() if each.broken] == ["A.start", "A.start.run"]


def test_nothing_is_removed_from_cpp_while_a_bracket_is_unmatched():
    source = "class A {\n  int a() { return 1; }\n  int b() const {\n    return 2;\n  }\n  int c;\n};\n"
    after = Reader().outline("a.cc", source.replace("int b() const {", "int v"))
    assert all(map(after.may_hide, ("A", "a", "c")))
    assert not after.may_hide("b")


def test_a_symbol_that_is_deleted_beside_an_error_is_removed():
    source = "def a():\n    return 1\n\ndef b():\n    return 2\n"
    after = Reader().outline("a.py", "def a():\n    return (1\n")
    assert disturbed("a.py", Reader().outline("a.py", source), after) == {"b"}


HARD = {
    "indents": ("a.py", "".join(" " * depth + "if x:\n" for depth in range(600)), "more than 200 depths"),
    "tabs": ("a.py", "".join("\t" * depth + "if x:\n" for depth in range(600)), "more than 200 depths"),
    "large": ("a.py", "x = 1\n" * 400_000, "larger than 2 MB"),
    "minified": ("a.js", "f();" * 10_000, "minified"),
    "stall": ("a.ts", "/*\n" * 50_000, "parsing took more than"),
    "terms": ("a.py", "x = (" + "a +\n" * 2000 + "a)\n", "None"),
    "brackets": ("a.js", "x = " + "[\n" * 5000 + "]\n" * 5000, "None"),
    "classes": ("A.java", "class A {\n" * 2000 + "}\n" * 2000, "None"),
    "quotes": ("a.md", "> " * 2000 + "a\n", "None"),
    "another language": ("a.kt", "<a>\n" * 2000, ""),
    "comments": ("a.py", "def f():\n    a\n" + "    # note\n" * 5000 + "    b\n", ""),
}
READ_ALL = """
import sys
from sidecar.syntax.reader import Reader
reader, path, text = Reader(), sys.argv[1], sys.stdin.read()
reader.statements(path, text, 1, 10), reader.uses(path, text)
print(reader.outline(path, text).skipped)
"""


@pytest.mark.parametrize(("path", "text", "reason"), HARD.values(), ids=HARD)
def test_a_hard_file_is_read_or_refused_with_a_reason(path, text, reason):
    done = subprocess.run([sys.executable, "-c", READ_ALL, path], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(reason)


def test_the_symbols_of_a_refused_file_are_unknown():
    before, after = (Reader().outline("a.py", text) for text in ("def f(): pass\n", HARD["indents"][1]))
    assert disturbed("a.py", before, after) <= {""}
