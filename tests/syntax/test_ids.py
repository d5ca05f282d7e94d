import pytest

from sidecar.syntax.ids import SymbolId, name_parts
from sidecar.syntax.reader import Reader


@pytest.mark.parametrize(
    ("key", "qualified", "owner", "name", "word"),
    [
        ("", "", "", "", ""),
        ("Session.verify", "Session.verify", "Session", "verify", "verify"),
        ("A.parse(java.util.List)#2", "A.parse", "A", "parse", "parse"),
        ("Token.from(From<(u8,(A,B))>)(method)", "Token.from", "Token", "from", "from"),
        ("Changes.v1.2", "Changes.v1.2", "Changes", "v1.2", "2"),
        ("Install (Linux).C# notes#2", "Install (Linux).C# notes", "Install (Linux)", "C# notes", "notes"),
        ("Install (Linux)", "Install (Linux)", "", "Install (Linux)", "Linux"),
        ("log::info", "log::info", "", "log::info", "info"),
    ],
)
def test_the_parts_of_an_id(key, qualified, owner, name, word):
    symbol = SymbolId("src/a.b", key)
    assert SymbolId.parse(str(symbol)) == symbol
    assert (symbol.qualified, symbol.owner.key, symbol.name, symbol.word) == (qualified, owner, name, word)
    assert symbol.is_numbered == key.endswith("#2")


def test_the_stem_is_cut_as_released_note_files_expect():
    assert [SymbolId("a", key).stem for key in ("A.b(int)#2", "C# notes", "A (b).c")] == ["A.b", "C", "A "]


@pytest.mark.parametrize(
    ("path", "text", "key", "parents"),
    [
        ("a.md", "# v1\n\n# v1.2\n", "v1.2", [""]),
        (
            "a.md",
            "# Use\n\n## Node\n\n## Node.js\n\n### Flags\n",
            "Use.Node.js.Flags",
            ["Use.Node.js", "Use", ""],
        ),
        ("a.go", "package a\n\nfunc (h *Head) Close() {}\n", "Head.Close", ["Head", ""]),
        ("a.rs", "struct T;\n\nimpl T {\n    fn new() {}\n}\n", "T.new", ["T(impl)", "T", ""]),
        ("a.py", "class A:\n    pass\n", "A.Gone.method", ["A.Gone", "A", ""]),
        ("a.py", "", "", []),
    ],
)
def test_parents(path, text, key, parents):
    symbols = Reader().outline(path, text).symbols
    assert [each.key for each in SymbolId(path, key).parents(symbols)] == parents


def test_folders():
    assert [str(each) for each in SymbolId("a/b/c.py", "f").folders()] == ["a/b/", "a/", "./"]
    assert [str(each) for each in SymbolId("a/b/").folders()] == ["a/", "./"]
    assert SymbolId("./").folders() == [] and SymbolId("./").is_folder


def test_a_typed_name_is_cut_at_every_separator():
    assert name_parts("a/b::Pipe<T>.run(int)", bare=True) == ["a", "b", "Pipe", "run"]
