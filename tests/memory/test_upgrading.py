"""Notes that release 0.1.0 wrote, in fingerprint scheme 1, do not notice the upgrade."""

import json
import tomllib
from pathlib import Path

import msgspec
import pytest

from sidecar.api.memory_checks import FileNotes
from sidecar.memory.freshness.buffers import BufferJudge
from sidecar.syntax.reader import Reader

RELEASED = Path(__file__).with_name("scheme-1")
PROJECT = tomllib.loads((RELEASED / "project.toml").read_text())
AS_RELEASED = json.loads((RELEASED / "verdicts.json").read_text())
"""What 0.1.0 said of each note: at first, and after the edits in `other`."""


@pytest.fixture
def repo(core):
    repo = core.repo()
    repo.commit(
        "Start", {path: text.encode() for path, text in PROJECT["files"].items()}, date="2026-01-01T00:00Z"
    )
    repo.commit(
        "Notes", {f".sidecar/memories/{file.name}": file.read_bytes() for file in RELEASED.glob("*.md")}
    )
    return repo


def notes(repo):
    return {each["title"]: each for each in repo.call("search_memory", limit=100)["memories"]}


def verdicts(repo):
    return {title: [each["anchors"][0]["current"], each["freshness"]] for title, each in notes(repo).items()}


@pytest.mark.parametrize("depth", [None, 1])
def test_notes_keep_their_place_and_freshness_and_no_file_is_rewritten(repo, depth):
    assert verdicts(repo.clone("first", "--depth=1") if depth else repo) == AS_RELEASED["at first"]
    for path, (old, new) in PROJECT["other"].items():
        repo.edit(path, old, new)
    repo.commit()
    later = repo.clone("later", "--depth=1") if depth else repo
    assert verdicts(later) == AS_RELEASED["later"]
    assert later.git("status", "--porcelain") == ""
    titles = {each["id"]: title for title, each in notes(later).items()}
    for path in PROJECT["other"]:
        feed = msgspec.convert(later.call("get_file_notes", path=path), FileNotes)
        for finding in BufferJudge(path, feed, Reader()).judge(feed.text or ""):
            assert finding.freshness == AS_RELEASED["later"][titles[finding.memory.id]][1]


NEWLY_SEEN = {
    "a named constant": ("save", "app.py", "MAX_TRIES = 3", "MAX_TRIES = 30"),
    "a named import": ("dump", "app.py", "from secrets", "from random"),
    "a condition": ("dump", "app.py", "if DEBUG", "if not DEBUG"),
    "twins": ("twin", "app.py", "if WINDOWS", "if not WINDOWS"),
    "nesting": ("save", "app.py", "            db.write", "        db.write"),
    "order": ("row", "app.py", "    key: str\n    size: int", "    size: int\n    key: str"),
    "iota": ("paid", "main.go", "\tPaid\n", "\tHeld\n\tPaid\n"),
    "an access section": ("reset", "a.hpp", "private:", "public:"),
}


@pytest.mark.parametrize(("title", "path", "old", "new"), NEWLY_SEEN.values(), ids=NEWLY_SEEN)
def test_what_only_the_new_rules_see_is_a_drift_until_the_note_is_confirmed(repo, title, path, old, new):
    note = notes(repo)[title]
    repo.edit(path, old, new)
    assert notes(repo)[title]["freshness"] == "drifted"
    repo.call("edit_memory", id=note["id"], pinned=True)
    assert notes(repo)[title]["freshness"] == "drifted"
    repo.git("checkout", "-q", path)
    repo.call("confirm_memory", id=note["id"])
    repo.edit(path, old, new)
    assert notes(repo)[title]["freshness"] == ("drifted" if title == "row" else "stale")


@pytest.mark.parametrize("depth", [None, 1])
def test_what_the_release_saw_is_still_stale(repo, depth):
    repo.edit("app.py", "retries=MAX_TRIES", "retries=MAX_TRIES * 2")
    repo.edit("deploy.yaml", "replicas: 2", "replicas: 3")
    repo.edit("main.go", "post(order, Paid)", "post(order, New)")
    repo.commit()
    now = notes(repo.clone("clone", "--depth=1") if depth else repo)
    assert [now[title]["freshness"] for title in ("save", "replicas", "send")] == ["stale"] * 3
    assert now["replicas"]["suspect"]
    assert ("not in this clone" in now["send"].get("suspect_reason", "")) == bool(depth)
