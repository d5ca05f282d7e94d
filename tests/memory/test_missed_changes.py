"""Small edits at weak spots, end to end: the change is seen, and warned of only if it touches the note."""

import tomllib
from pathlib import Path

import msgspec
import pytest

from sidecar.api.memory_checks import FileNotes
from sidecar.memory.freshness.buffers import BufferJudge
from sidecar.syntax.reader import Reader
from tests.memory.support import get, store

FILES = ("missed-changes.toml", "more-missed-changes.toml", "named-code.toml", "suspect.toml")
CASES = [case for name in FILES for case in tomllib.loads(Path(__file__).with_name(name).read_text())["case"]]


def replace_files(repo, before, after):
    repo.commit("Change", dict.fromkeys(before) | {path: text.encode() for path, text in after.items()})


def in_the_editor(repo, case, path):
    """What the editor says of the new text while it is unsaved."""
    notes = msgspec.convert(repo.call("get_file_notes", path=path), FileNotes)
    [finding] = BufferJudge(path, notes, Reader()).judge(case["after"][path])
    return finding.freshness, finding.suspicion


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(core, case):
    before, after = case["before"], case["after"]
    repo = core.repo(files={path: text.encode() for path, text in before.items()})
    if "theirs" in case:
        repo.git("checkout", "-qb", "theirs")
        replace_files(repo, before, case["theirs"])
        repo.git("checkout", "-q", "trunk")
    typed = None
    if given := case.get("note"):
        anchor = {"target": given["target"], "quote": given.get("quote")}
        note = store(repo, given["body"], anchor, scope="shared")
        assert (note["freshness"], note["suspect"]) == ("fresh", False)
        path = note["anchors"][0]["target"].partition("::")[0]
        changed = [each for each in {*before, *after} if before.get(each) != after.get(each)]
        if changed == [path] and not case.get("needs_saving"):
            typed = in_the_editor(repo, case, path)
    replace_files(repo, before, after)
    if given:
        now = get(repo, note)
        assert now["freshness"] in case.get("freshness", ["stale", "drifted"])
        assert now["anchors"][0]["current"] == case.get("current", now["anchors"][0]["current"])
        assert now["suspect"] == case.get("suspect", now["suspect"])
        assert bool(now.get("suspect_reason")) == now["suspect"]
        assert typed in (None, ("unknown", None), (now["freshness"], now.get("suspect_reason")))
        report = repo.call("check_memories", base="HEAD^", fail_on=["stale", "drifted", "orphaned"])
        assert len(report["failures"]) == (now["freshness"] != "fresh")
    if "expect" in case:
        nodes = repo.call("diff_symbols", base="HEAD^", head="HEAD")["nodes"]
        changed = [each for each in nodes if each["kind"] != "file" and each["changes"] != ["format"]]
        assert sorted(f"{each['name']}: {', '.join(each['changes'])}" for each in changed) == sorted(
            case["expect"]
        )
    if "class" in case:
        assert repo.call("compare_branches", theirs="theirs")["conflict_class"] in case["class"]


def test_a_constant_is_followed_when_only_its_re_export_changes(core):
    files = {
        "use.py": "from pkg import LIMIT_MAX\n\ndef run():\n    return LIMIT_MAX\n",
        "pkg/__init__.py": "from .low import LIMIT_MAX\n",
        "pkg/low.py": "LIMIT_MAX = 3\n",
        "pkg/high.py": "LIMIT_MAX = 99\n",
    }
    repo = core.repo(files=files)
    note = store(repo, "Safe while `LIMIT_MAX` is small.", "use.py::run")
    assert get(repo, note)["freshness"] == "fresh"
    repo.write({"pkg/__init__.py": "from .high import LIMIT_MAX\n"})
    assert get(repo, note)["suspect"]


def test_a_constant_that_moves_is_found_once_its_new_file_is_saved(core):
    code = "\ndef run():\n    return MAX_TRIES\n"
    repo = core.repo(files={"a.py": f"MAX_TRIES = 3\n{code}"})
    note = store(repo, "Safe while `MAX_TRIES` is small.", "a.py::run")
    repo.write({"a.py": f"from limits import MAX_TRIES\n{code}"})
    assert get(repo, note)["suspect"]
    repo.write({"limits.py": "MAX_TRIES = 3\n"})
    assert get(repo, note)["freshness"] == "fresh"


def test_a_number_of_very_many_parts_is_no_trouble(core):
    code = f'def wait():\n    return pause("{"1." * 1500}1", 30)\n'
    repo = core.repo(files={"a.py": code})
    note = store(repo, "Waits 30 seconds.", "a.py::wait")
    repo.write({"a.py": code.replace("30", "5")})
    assert get(repo, note)["suspect"]


def test_a_negated_condition_is_named_and_shown(core):
    code = "if PROD:\n    COOKIE_SECURE = True\nelse:\n    COOKIE_SECURE = False\n"
    repo = core.repo(files={"a.py": code})
    note = store(repo, "Cookies are secure in prod.", "a.py:2")
    repo.write({"a.py": code.replace("if PROD", "if not PROD")})
    now = get(repo, note)
    assert now["anchors"][0]["reasons"] == ["the condition around it changed"]
    assert now["suspect_reason"].endswith("`if PROD:` is now `if not PROD:`")
    assert "-if PROD:\n+if not PROD:\n" in repo.call("get_memory", id=note["id"])["diffs"][0]["excerpt"]


def test_a_field_is_not_called_a_constant(core):
    code = "struct Conn {\n    retries: u8,\n}\n"
    repo = core.repo(files={"a.rs": code})
    note = store(repo, "`retries` is one byte on the wire.", "a.rs::Conn")
    repo.write({"a.rs": code.replace("u8", "u16")})
    assert get(repo, note)["suspect_reason"] == "`retries` changed, and the note names it"
