"""Notes on tests and routes, whose names are strings and may hold anything."""

import pytest

from tests.memory.support import get, store


@pytest.mark.parametrize(
    "name",
    ["a::b", "parse()", "v1.2 of a/b.ts", "issue #12", "at: 3", '\\"é\\" -> `x`', "../up", "one\\ntwo"],
)
def test_a_note_stays_on_a_test_with_an_odd_name(core, name):
    text = f'describe("s.x", () => {{\n  it("{name}", () => {{\n    check(1)\n  }})\n}})\n'
    repo = core.repo(files={"a.test.js": text})
    note = store(repo, "Holds as written.", {"target": "a.test.js:2"}, scope="shared")
    symbol = "a.test.js::s.x." + name.replace('\\"', '"')
    assert note["anchors"][0]["current"] == symbol
    repo.commit("Change", {"a.test.js": text.replace("check(1)", "check(2)")})
    now = get(repo, note)
    assert (now["freshness"], now["anchors"][0]["current"]) == ("stale", symbol)
    for target in (symbol, symbol.replace("s.x.", "")):
        assert [each["id"] for each in repo.call("get_memory_by_path", path=target)["memories"]] == [
            note["id"]
        ]


def test_a_note_on_a_function_covers_the_routes_in_it(core):
    text = 'function setUp(app) {\n  app.get("/me", (req) => req.user)\n  app.get("/up", () => 1)\n}\n'
    repo = core.repo(files={"s.js": text})
    notes = [
        store(repo, "Holds as written.", {"target": each}) for each in ("setUp", "GET /me", "s.js::GET /up")
    ]
    repo.commit("Change", {"s.js": text.replace("req.user", "req.admin")})
    assert [get(repo, each)["freshness"] for each in notes] == ["stale", "stale", "fresh"]
