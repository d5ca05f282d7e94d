"""Each case is a note, an edit and the verdict: on disk, in a caller's buffer and in an editor's judge."""

import msgspec
import pytest

from sidecar.api.memory_checks import FileNotes
from sidecar.memory.freshness.buffers import BufferJudge
from sidecar.syntax.reader import Reader
from tests.memory.support import AUTH, FILES, LOGIN, get, state, store

VERIFY, CLASS, FILE = "src/auth.py::Session.verify", "src/auth.py::Session", "src/auth.py"
PLAIN, NAMED = "Keep it so.", "Use `compare_digest`, and never `eval()`, in `verify`."
CHECK = "if not hmac.compare_digest(expected, token.mac):"
RETURN = "        return token.user\n"


def quote(target, text):
    return {"target": target, "quote": text}


CASES = {
    "body": (VERIFY, PLAIN, "level=2", "level=3", "stale"),
    "signature": (VERIFY, NAMED, "(self, token)", "(self, token, strict)", "stale"),
    "decorator": (VERIFY, NAMED, "    def verify", "    @cached\n    def verify", "stale"),
    "another function": (VERIFY, PLAIN, "sha256", "sha512", "fresh"),
    "docstring": (VERIFY, PLAIN, "Check a token", "Check the token", "fresh"),
    "layout": (VERIFY, NAMED, '("bad token")', "(\n'bad token',\n)", "fresh"),
    "rename": (VERIFY, NAMED, "def verify", "def check", "fresh"),
    "rename of the class": (VERIFY, NAMED, "class Session", "class Visit", "fresh"),
    "rename and edit": (VERIFY, PLAIN, "def verify(self, token)", "def check(self, token, now)", "stale"),
    "evidence intact": (VERIFY, NAMED, "level=2", "level=3", "drifted"),
    "under the evidence": (VERIFY, NAMED, "bad token", "no", "drifted"),
    "evidence changed": (VERIFY, NAMED, "if not hmac", "if hmac", "stale"),
    "evidence gone": (VERIFY, NAMED, CHECK, "if expected != token.mac:", "stale"),
    "new evidence": (VERIFY, NAMED, RETURN, "        eval(token.x)\n" + RETURN, "stale"),
    "own name only": (VERIFY, "`Session.verify` and `verify()` matter.", "level=2", "level=3", "stale"),
    "name in no statement": (VERIFY, "Not `pickle`.", "level=2", "level=3", "stale"),
    "part of a word": (VERIFY, "`expect` `sign`", "expected, token.mac", "expected, token.sum", "drifted"),
    "quote intact": (quote(VERIFY, CHECK), PLAIN, "level=2", "level=3", "drifted"),
    "quote outranks names": (quote(VERIFY, RETURN), NAMED, "if not hmac", "if hmac", "drifted"),
    "quote changed": (quote(VERIFY, CHECK), PLAIN, "token.mac", "token.sum", "stale"),
    "quote extended": (quote(VERIFY, RETURN), PLAIN, RETURN, "        return token.user or 1\n", "stale"),
    "quote in other quotes": (quote(VERIFY, "raise Denied('bad token')"), PLAIN, "l=2", "l=3", "drifted"),
    "part intact": (quote(VERIFY, "timeout=30"), PLAIN, "level=2", "level=3", "drifted"),
    "part changed": (quote(VERIFY, "timeout=30"), PLAIN, "timeout=30", "timeout=300", "stale"),
    "part extended": (quote(VERIFY, "timeout=30"), PLAIN, "timeout=30", "timeout=30 * 2", "stale"),
    "entry intact": (quote("LIMITS", '"attempts": 3,'), PLAIN, '"seconds": 30', '"seconds": 9', "drifted"),
    "entry changed": (quote("LIMITS", '"attempts": 3,'), PLAIN, '"attempts": 3', '"attempts": 9', "stale"),
    "comment intact": (
        quote("login", "# The directory is slow"),
        PLAIN,
        "return None",
        "raise No",
        "drifted",
    ),
    "comment changed": (quote("login", "# The directory is slow"), PLAIN, "is slow", "is quick", "stale"),
    "value": ("LIMITS", PLAIN, '"seconds": 30', '"seconds": 9', "stale"),
    "method of a class": (CLASS, PLAIN, "level=2", "level=3", "drifted"),
    "new member": (CLASS, PLAIN, "ttl = 60", "ttl = 60\n    size = 1", "drifted"),
    "renamed member": (CLASS, PLAIN, "def verify", "def check", "fresh"),
    "bases": (CLASS, PLAIN, "class Session", "class Session(Base)", "stale"),
    "evidence in a method": (CLASS, NAMED, "if not hmac", "if hmac", "stale"),
    "beside a class": (CLASS, PLAIN, "return None", "return 0", "fresh"),
    "inside a file": (FILE, PLAIN, "level=2", "level=3", "drifted"),
    "comment in a file": (FILE, PLAIN, "is slow", "is quick", "fresh"),
    "first evidence in a file": (FILE, "Never `pickle`.", "import hmac", "import hmac, pickle", "stale"),
    "quote in a file": (quote(FILE, "ttl = 60"), PLAIN, "ttl = 60", "ttl = 61", "stale"),
    "beside a quote in a file": (quote(FILE, "ttl = 60"), PLAIN, "level=2", "level=3", "drifted"),
    "removed": ("login", PLAIN, LOGIN, "", "orphaned"),
    "half typed": (VERIFY, PLAIN, "level=2", "level=((2", "unknown"),
    "half typed elsewhere": ("login", PLAIN, "level=2", "level=((2", "fresh"),
    "no grammar": ("deploy.yaml", PLAIN, "north", "south", "drifted"),
    "line intact": (quote("deploy.yaml", "timeout: 30"), PLAIN, "north", "south", "drifted"),
    "line changed": (quote("deploy.yaml", "timeout: 30"), PLAIN, "30", "300", "stale"),
    "line commented out": (quote("deploy.yaml", "timeout: 30"), PLAIN, "timeout", "# timeout", "stale"),
    "name in a line": ("deploy.yaml", "Two `replicas`.", "2", "3", "stale"),
    "section": ("README.md::Install", PLAIN, "restart", "reboot", "stale"),
    "section rewrapped": ("README.md::Install", PLAIN, " Then", "\nThen", "fresh"),
    "next section": ("README.md::Install", PLAIN, "Call it", "Run it", "fresh"),
    "heading renamed": ("README.md::Install", PLAIN, "## Install", "## Installing", "fresh"),
}


def test_verdicts(repo):
    wrong = {}
    for name, (anchor, body, old, new, expected) in CASES.items():
        note = store(repo, body, anchor)
        path = note["anchors"][0]["target"].partition("::")[0]
        assert old in FILES[path] and note["freshness"] == "fresh"
        text = FILES[path].replace(old, new)
        judge = BufferJudge(
            path, msgspec.convert(repo.call("get_file_notes", path=path), FileNotes), Reader()
        )
        verdicts = [judge.judge(each)[0].freshness for each in (FILES[path], text, FILES[path], text)]
        verdicts.append(state(repo, note, buffers={path: text}))
        for each in (text, FILES[path]):
            repo.write({path: each.encode()})
            verdicts.append(state(repo, note))
        if verdicts != ["fresh", expected, "fresh", expected, expected, expected, "fresh"]:
            wrong[name] = verdicts
        repo.call("delete_memory", id=note["id"])
    assert not wrong


def test_a_stale_note_says_what_changed_who_changed_it_and_when(repo):
    note = store(repo, NAMED, VERIFY)
    repo.edit(FILE, CHECK, "if expected != token.mac:")
    repo.git(
        "commit", "-qam", "Simplify", "--author=Other <other@example.com>", "--date=2020-01-02T03:04:05Z"
    )
    changed = repo.git("rev-parse", "HEAD")
    repo.commit("Later", {FILE: (repo.root / FILE).read_text().replace("sha256", "sha512")})
    for _ in ("while history may be unindexed", "and after"):
        reply = repo.call("get_memory", id=note["id"])
        anchor, diff = reply["memory"]["anchors"][0], reply["diffs"][0]
        assert anchor["reasons"] == ["body changed where it uses `compare_digest`"]
        assert (anchor["changed_by"]["name"], anchor["changed_in"]) == ("Other", changed)
        assert anchor["changed_at"].startswith("2020-01-02T03:04:05")
        assert CHECK in diff["was"] and CHECK not in diff["now"]
        assert f"-        {CHECK}\n+        if expected != token.mac:" in diff["diff"]
        repo.index()
    steps = repo.call("get_memory", id=note["id"])["trajectory"]
    assert {"created", "Simplify"} <= {step["summary"] for step in steps}


def test_the_diff_survives_when_the_code_was_never_committed(repo):
    note = store(repo, PLAIN, VERIFY, buffers={FILE: AUTH.replace("level=2", "level=7")})
    repo.stop()
    assert "level=7" in repo.call("get_memory", id=note["id"])["diffs"][0]["was"]


def test_confirming_sticks_and_every_seen_version_is_fresh(repo):
    note = store(repo, PLAIN, VERIFY)
    repo.edit(FILE, "level=2", "level=3")
    assert repo.call("confirm_memory", id=note["id"])["memory"]["freshness"] == "fresh"
    repo.stop()
    assert state(repo, note) == "fresh"
    repo.edit(FILE, "level=3", "level=4")
    assert "level=3" in repo.call("get_memory", id=note["id"])["diffs"][0]["was"]
    repo.edit(FILE, "level=4", "level=2")
    assert state(repo, note) == "fresh"


def test_a_confirmed_quote_rests_on_the_lines_that_replaced_it(repo):
    note = store(repo, PLAIN, quote("deploy.yaml", "timeout: 30"))
    repo.edit("deploy.yaml", "30", "60")
    assert get(repo, note)["anchors"][0]["line"] == 2
    repo.call("confirm_memory", id=note["id"])
    repo.edit("deploy.yaml", "north", "south")
    assert state(repo, note) == "drifted"
    repo.edit("deploy.yaml", "60", "90")
    assert state(repo, note) == "stale"


def test_editing_the_words_changes_the_evidence_and_confirms_nothing(repo):
    note = store(repo, PLAIN, VERIFY)
    repo.edit(FILE, "level=2", "level=3")
    for body, expected in ((NAMED, "drifted"), ("Mind `level`.", "stale")):
        assert repo.call("edit_memory", id=note["id"], body=body)["memory"]["freshness"] == expected
    edited = repo.call("edit_memory", id=note["id"], anchors=[VERIFY, "login"])["memory"]
    assert [anchor["freshness"] for anchor in edited["anchors"]] == ["stale", "fresh"]
    assert edited["freshness"] == "stale"


def test_folders(repo):
    plain, named = store(repo, PLAIN, "src"), store(repo, "Never `pickle` here.", "src/")
    repo.edit(FILE, '"bad token"', "'bad token'")
    repo.edit("deploy.yaml", "north", "south")
    assert (state(repo, plain), state(repo, named)) == ("fresh", "fresh")
    repo.edit(FILE, "level=2", "level=3")
    assert (state(repo, plain), state(repo, named)) == ("drifted", "drifted")
    assert "Session.verify: body" in repo.call("get_memory", id=plain["id"])["diffs"][0]["diff"]
    repo.write({"src/new.py": "import pickle\n"})
    assert (state(repo, plain), state(repo, named)) == ("drifted", "stale")


def test_binary_and_excluded_files(repo):
    repo.write({"logo.png": b"\0one", ".env": "KEY=1\n"})
    logo, secret = store(repo, PLAIN, "logo.png"), store(repo, PLAIN, ".env")
    assert (logo["freshness"], secret["freshness"]) == ("fresh", "unknown")
    repo.write({"logo.png": b"\0two"})
    assert state(repo, logo) == "drifted"
    repo.refused("INVALID_PARAMS", "store_memory", type="note", body="x", anchors=[quote(".env", "KEY=1")])


@pytest.mark.parametrize(
    ("anchor", "code"),
    [
        (quote(VERIFY, "return token.owner"), "INVALID_PARAMS"),
        (quote(VERIFY, "user = directory.find(name)"), "INVALID_PARAMS"),
        (quote("src", "import hmac"), "INVALID_PARAMS"),
        ("verfy", "NOT_FOUND"),
        ("../outside.py", "INVALID_PARAMS"),
    ],
)
def test_a_bad_anchor_stores_nothing(repo, anchor, code):
    repo.refused(code, "store_memory", type="note", body=PLAIN, anchors=["login", anchor])
    assert repo.call("search_memory", status="all")["total"] == 0


def test_hashes_of_another_release_are_taken_again_or_unknown(repo):
    from tests.memory.support import file_of

    note = store(repo, NAMED, VERIFY, scope="shared")
    file_of(note).write_text(file_of(note).read_text().replace('hashes: "2/', 'hashes: "99/0'))
    repo.edit(FILE, "level=2", "level=3")
    assert state(repo, note) == "drifted"
    repo.commit()
    assert state(repo.clone("shallow", "--depth=1"), note) == "unknown"


@pytest.mark.parametrize(
    ("body", "anchor", "said"),
    [
        (NAMED, VERIFY, "It rests on `compare_digest`"),
        (PLAIN, quote(VERIFY, "timeout=30"), "It rests on the quote `timeout=30`."),
        (PLAIN, f"{FILE}:17", "It rests on the statement at line 17."),
        ("Mind `LIMITS.get` and `ttl`.", VERIFY, "Its words have no hold on the code"),
        ("`hmac` signs it.", f"{CLASS}.sign", "It rests on the import `hmac`"),
        (PLAIN, None, "It has no hold on the code."),
    ],
)
def test_the_reply_says_what_a_note_rests_on(repo, body, anchor, said):
    reply = repo.call("store_memory", type="note", body=body, anchors=[anchor] if anchor else [])
    assert reply["rests_on"].startswith(said)
