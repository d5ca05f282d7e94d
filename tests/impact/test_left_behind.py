import pytest

from tests.support.agents import Conversation

BODY = "\n    total = sum(item.price for item in items)\n    return round(total * 1.2, 2)\n"
PYTHON = {
    "shop/__init__.py": "",
    "shop/prices.py": f"def gross(items, rate):{BODY}",
    "shop/cart.py": "from shop.prices import gross\n\n\ndef show(items):\n    return gross(items, rate=2)\n",
    "shop/mail.py": "from shop import prices\n\n\ndef send(items):\n    return prices.gross(items, 2)\n",
    "other/tax.py": "from taxlib import gross\n\n\ndef due(x):\n    return gross(x) + x.gross(1)\n",
}
ALL = ["shop/cart.py:1", "shop/cart.py:5", "shop/mail.py:5"]


def left(repo):
    return [f"{each['path']}:{each['line']}" for each in repo.call("get_impact")["left_behind"]]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"shop/prices.py": f"def with_tax(items, rate):{BODY}"}, ALL),
        ({"shop/prices.py": "RATE = 2\n"}, ALL),
        ({"shop/prices.py": None}, ALL),
        ({"shop/prices.py": "", "shop/sums.py": PYTHON["shop/prices.py"]}, ALL),
        ({"shop/prices.py": f"def gross(items, rate, currency):{BODY}"}, ALL[1:]),
        ({"shop/prices.py": f"def gross(items):{BODY}"}, ALL[1:]),
        ({"shop/prices.py": f"def gross(items, vat):{BODY}"}, ALL[1:2]),
        ({"shop/prices.py": f"def gross(items, *, rate):{BODY}"}, ALL[2:]),
        ({"shop/prices.py": f"def gross(items, rate, currency='EUR'):{BODY}"}, []),
        ({"shop/prices.py": f"def gross(items: dict[str, int], rate: float) -> float:{BODY}"}, []),
        ({"shop/prices.py": f"def gross(items, vat=rate):{BODY}"}, ALL[1:2]),
        ({"shop/prices.py": f"def gross(items, rate, /):{BODY}"}, ALL[1:2]),
        ({"shop/prices.py": f"def gross(items: tuple[int, ...], rate):{BODY}"}, []),
        ({"shop/prices.py": f"def gross(items, rate, key=lambda a, b: a):{BODY}"}, []),
        ({"shop/prices.py": f"def gross(*args, **options):{BODY}"}, []),
        ({"shop/prices.py": f"@with_db\ndef gross(db, items, rate):{BODY}"}, []),
        ({"shop/prices.py": f"def with_tax(items, rate):{BODY}\n\ngross = with_tax\n"}, []),
        ({"shop/prices.py": "from shop.sums import gross\n", "shop/sums.py": PYTHON["shop/prices.py"]}, []),
        ({"shop/prices.py": "from taxlib import gross\n"}, []),
        ({"shop/prices.py": None, "shop/prices/__init__.py": PYTHON["shop/prices.py"]}, []),
        ({"shop/prices.py": f'"""\ndef gross(items, rate):{BODY}'}, []),
    ],
)
def test_python(core, files, expected):
    repo = core.repo(files=PYTHON)
    repo.write(files)
    assert left(repo) == expected


@pytest.mark.parametrize(
    ("home", "text", "user", "use", "wider"),
    [
        (
            "src/prices.ts",
            "export function gross(net: number) {\n  return Math.round(net * 120) / 100\n}\n",
            "src/cart.ts",
            'import * as prices from "./prices"\nexport const total = prices.gross(2)\n',
            "net: number, rate: number",
        ),
        (
            "shop/prices.go",
            "package shop\n\nfunc gross(net int) int {\n\treturn (net*120 + 50) / 100\n}\n",
            "shop/cart.go",
            "package shop\nvar total = gross(2)\n",
            "net, rate int",
        ),
        (
            "src/prices.rs",
            "pub fn gross(net: u32) -> u32 {\n    (net * 120 + 50) / 100\n}\n",
            "src/cart.rs",
            "pub fn total() -> u32 {\n    crate::prices::gross(2)\n}\n",
            "net: u32, rate: &u32",
        ),
        (
            "shop/Prices.java",
            "package shop;\nclass Prices {\n  static int gross(int net) {\n"
            "    return (net * 120 + 50) / 100;\n  }\n}\n",
            "shop/Cart.java",
            "package shop;\nclass Cart { int total() { return Prices.gross(2); } }\n",
            "int net, Map<String, Integer> rates",
        ),
    ],
)
def test_other_languages(core, home, text, user, use, wider):
    repo = core.repo(files={home: text, user: use})
    repo.write({home: text.replace("gross", "withTax")})
    assert left(repo) == [f"{user}:2"]
    repo.write({user: use.replace("gross", "withTax")})
    assert left(repo) == []
    repo.write({home: text.replace(text.partition("(")[2].partition(")")[0], wider, 1), user: use})
    assert left(repo) == [f"{user}:2"]


def test_a_method_may_be_inherited_and_a_constructor_is_called_by_its_class(core):
    members = "    def __init__(self, a):\n        self.a = self.subtotal(a)\n\n"
    method = f"    def subtotal(self, items):{BODY.replace('    ', '        ')}"
    files = {"cart.py": f"class Cart:\n{members}{method}", "base.py": f"class Kid(Base):\n{members}{method}"}
    repo = core.repo(files=files | {"use.py": "from cart import Cart\n\nCART = Cart(1)\n"})
    repo.write({path: text.replace(method, "") for path, text in files.items()})
    assert left(repo) == ["cart.py:3"]
    repo.write(files | {"cart.py": files["cart.py"].replace("(self, a)", "(self, a, b)")})
    assert left(repo) == ["use.py:3"]


def test_a_static_import_can_take_a_methods_place(core):
    method = "  static int narrow(long x) { return (int) x; }\n"
    text = f"package a;\nclass A {{\n{method}  int go() {{ return narrow(1); }}\n}}\n"
    repo = core.repo(files={"a/A.java": text})
    repo.write({"a/A.java": text.replace(method, "")})
    assert left(repo) == ["a/A.java:3"]
    repo.edit("a/A.java", "class A", "import static b.B.narrow;\nclass A")
    assert left(repo) == []


def test_an_agent_is_told_once(core):
    agent = Conversation(core.repo(files=PYTHON), "one")
    _, after = agent.edit("shop/prices.py", "def gross", "def with_tax")
    assert f"`gross` was renamed to `with_tax`, but 3 uses were not updated: {', '.join(ALL)}" in after
    assert agent.edit("shop/mail.py", "prices.gross", "prices.with_tax") == ("", "")
    assert "behind" not in agent.edit("shop/prices.py", "1.2", "1.3")[1]
