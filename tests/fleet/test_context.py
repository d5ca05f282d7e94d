"""Routes and tests keep agents apart, and a change of context alone is at most class B."""

import pytest

from tests.fleet.team import apart, found

FILES = {
    "s.js": 'app.get("/me", (req) => {\n  return req.user\n})\n\n'
    'app.post("/me", (req) => {\n  return save(req)\n})\n',
    "s.test.js": 'describe("me", () => {\n  it("reads", () => { read(1) })\n\n'
    '  it("saves", () => { save(2) })\n})\n',
    "a.py": "if DEBUG:\n    def dump_all(env):\n        return env\n",
    "b.py": "from a import dump_all\n\n\ndef run():\n    return 0\n",
}
GUARD = ("a.py", "if DEBUG", "if DEBUG and LOCAL")
CALL = ("b.py", "return 0", "return dump_all(1)")


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ([("s.js", "req.user", "req.id")], ("s.js", "save(req)", "put(req)"), []),
        ([("s.test.js", "read(1)", "read(3)")], ("s.test.js", "save(2)", "save(4)"), []),
        (
            [("s.js", "req.user", "req.id")],
            ("s.js", "return req.user", "return 1"),
            [("B", "symbol", "s.js::GET /me")],
        ),
        ([GUARD], ("a.py", "return env", "return [env]"), [("B", "symbol", "a.py::dump_all")]),
        ([GUARD], ("a.py", "(env)", "(env, more)"), [("B", "symbol", "a.py::dump_all")]),
        ([GUARD], CALL, [("B", "reference", "a.py::dump_all")]),
        ([GUARD, ("a.py", "(env)", "(env, more)")], CALL, [("C", "reference", "a.py::dump_all")]),
    ],
)
def test_class(sandbox, ours, theirs, expected):
    one, other = apart(sandbox.repo(files=FILES), "one", "other")
    one.record(*ours)
    assert found(other.record(theirs)) == expected


def test_a_suite_that_is_named_after_a_function_hides_no_use_of_it(sandbox):
    test = 'import { total } from "./a"\ndescribe("total", () => {\n  it("adds", () => { check() })\n})\n'
    files = {"a.js": "export function total(a) { return a }\n", "a.test.js": test}
    one, other = apart(sandbox.repo(files=files), "one", "other")
    one.record(("a.js", "(a)", "(a, b)"))
    assert found(other.record(("a.test.js", "check()", "check(total(1))"))) == [
        ("C", "reference", "a.js::total")
    ]
