"""Shared notes on branches that plain git merges."""

import re

import pytest
from msgspec.structs import replace

from sidecar.api.memory import Revision
from sidecar.api.memory_checks import Version
from sidecar.api.operation import Actor
from sidecar.memory.format.note import HistoryEntry, Link, Note, NoteAnchor
from sidecar.memory.format.parsing import parse, sides_in_conflict
from sidecar.memory.format.rendering import render
from tests.memory.support import REASON, at, file_of, get, state, store

PAY = """\
RETRIES = 3
PAUSE = 10


def charge(card, amount):
    check(card, strict=True)
    fee = amount * 2

    total = amount + fee
    audit(card)

    receipt = gateway.send(
        card,
        total,
        timeout=30,
        tries=RETRIES,
        currency="EUR",
    )
    return receipt
"""
CHARGE = "src/pay.py::charge"
CHECK = ("strict=True", "strict=False")
FEE = ("amount * 2", "amount * 3")
TOTAL = ("amount + fee", "amount + fee + tax")
RETURN = ("return receipt", "return receipt.id")
NO_AUDIT = ("    audit(card)\n", "")


@pytest.fixture
def repo(core):
    return core.repo(files={"src/pay.py": PAY})


def shared(repo, body="Charge once.", anchor=CHARGE, **more):
    note = store(repo, body, anchor, scope="shared", strict=True, **more)
    repo.commit("Share")
    return note


def branch(repo, name, note, *edits, start="trunk"):
    """A pull request, with a confirmation after each edit."""
    repo.git("checkout", "-q", "-b", name, start)
    for edit in edits:
        repo.edit("src/pay.py", *edit)
        assert state(repo, note) == "stale"
        assert repo.call("confirm_memory", id=note["id"])["memory"]["freshness"] == "fresh"
        repo.commit(name)
    repo.git("checkout", "-q", "trunk")


def squash(repo, *branches):
    for name in branches:
        repo.git("merge", "-q", "--squash", name)
        repo.commit(f"Merge {name}")
        repo.git("branch", "-q", "-D", name)


def verdict(repo, note, **more):
    now = get(repo, note, **more)
    return now["freshness"], now["suspect"]


def actions(repo, note):
    steps = repo.call("get_memory", id=note["id"])["trajectory"]
    return [step["summary"] for step in steps if step["kind"] == "revision"][1:]


def confirmation_files(repo):
    return sorted((repo.root / ".sidecar/memories").glob("*.yaml"))


@pytest.mark.parametrize(
    ("body", "anchor", "ours", "theirs"),
    [
        ("Charge once.", CHARGE, [CHECK], [RETURN]),
        ("Charge once.", CHARGE, [FEE], [TOTAL]),
        ("Charge once.", CHARGE, [CHECK, ("strict=False", "1")], [NO_AUDIT, RETURN]),
        ("Charge once.", CHARGE, [("        total,", "        round(total),")], [('"EUR"', '"USD"')]),
        ("Charge once.", CHARGE, [("(card, amount)", "(card, amount, key)")], [RETURN]),
        ("The `fee` is part of it.", CHARGE, [FEE], [TOTAL]),
        ("The `fee` is part of it.", "src/pay.py", [FEE], [TOTAL]),
        ("The `fee` is part of it.", "src", [FEE], [TOTAL]),
        ("Give up after `RETRIES`, with no `fee`.", CHARGE, [("RETRIES = 3", "RETRIES = 5")], [FEE]),
    ],
)
def test_two_green_pull_requests_leave_the_trunk_green(repo, body, anchor, ours, theirs):
    note = shared(repo, body, anchor)
    written = file_of(note).read_bytes()
    branch(repo, "ours", note, *ours)
    branch(repo, "theirs", note, *theirs)
    squash(repo, "ours", "theirs")
    assert file_of(note).read_bytes() == written
    assert actions(repo, note) == ["confirmed"] * len(ours + theirs)
    shallow = repo.clone("shallow", "--depth", "1")
    for clone in (repo, shallow):
        assert verdict(clone, note) == ("drifted", False)
        assert not clone.call("check_memories", fail_on=["stale", "suspect"])["failures"]
    repo.edit("src/pay.py", "    return receipt", "    refund(fee)\n    return receipt")
    assert verdict(repo, note) == ("stale", True)


def test_pull_requests_that_start_from_a_merge_stay_green(repo):
    note = shared(repo)
    for name, edit in {"a": CHECK, "b": RETURN, "c": NO_AUDIT}.items():
        branch(repo, name, note, edit)
    squash(repo, "a", "b")
    branch(repo, "d", note, FEE)
    branch(repo, "e", note, ("timeout=30", "timeout=60"))
    for name in "dce":
        squash(repo, name)
        assert verdict(repo, note) == ("fresh" if name == "d" else "drifted", False)


@pytest.mark.parametrize(
    "edit", [("    check(card, strict=False)\n", ""), ("def charge", "@cached\ndef charge")]
)
def test_a_further_change_to_merged_code_is_stale(repo, edit):
    note = shared(repo)
    branch(repo, "ours", note, CHECK)
    branch(repo, "theirs", note, RETURN)
    squash(repo, "ours", "theirs")
    repo.edit("src/pay.py", *edit)
    assert state(repo, note) == "stale"


def test_undoing_the_first_of_two_changes_in_a_row_is_no_merge(repo):
    note = shared(repo)
    branch(repo, "ours", note, CHECK, RETURN)
    squash(repo, "ours")
    repo.edit("src/pay.py", *CHECK[::-1])
    assert state(repo, note) == "stale"


def test_an_edit_takes_the_confirmations_in_and_merges_with_another(repo):
    note = shared(repo)
    branch(repo, "first", note, CHECK)
    squash(repo, "first")
    branch(repo, "theirs", note, RETURN)
    repo.call("edit_memory", id=note["id"], body="Charge only once.")
    assert (confirmation_files(repo), state(repo, note)) == ([], "fresh")
    repo.commit("Edit")
    squash(repo, "theirs")
    assert (get(repo, note)["body"], state(repo, note)) == ("Charge only once.", "fresh")
    assert actions(repo, note) == ["confirmed", "confirmed", "edited body, title"]


def test_confirmations_go_with_a_note_that_is_unshared_or_deleted(repo):
    note = shared(repo)
    branch(repo, "ours", note, CHECK)
    branch(repo, "theirs", note, RETURN)
    squash(repo, "ours")
    repo.call("edit_memory", id=note["id"], scope="local")
    assert (list((repo.root / ".sidecar/memories").iterdir()), state(repo, note)) == ([], "fresh")
    repo.call("delete_memory", id=note["id"])
    repo.git("checkout", "--", ".")
    repo.call("delete_memory", id=note["id"])
    assert confirmation_files(repo) == []
    repo.commit("Delete")
    squash(repo, "theirs")
    report = repo.call("check_memories")
    assert (report["checked"], report["problems"]) == (0, [])


def test_check_counts_a_note_whose_confirmation_a_change_removes(repo):
    note = shared(repo)
    branch(repo, "ours", note, CHECK)
    squash(repo, "ours")
    assert repo.call("check_memories", base="HEAD")["checked"] == 0
    confirmation_files(repo)[0].unlink()
    assert len(repo.call("check_memories", base="HEAD")["failures"]) == 1


def test_a_sparse_checkout_has_the_confirmations(repo):
    note = shared(repo)
    branch(repo, "ours", note, CHECK)
    squash(repo, "ours")
    sparse = repo.clone("sparse")
    sparse.git("sparse-checkout", "set", "src")
    assert state(sparse, note) == "fresh"


def test_a_hand_written_note_is_confirmed_without_a_change_to_its_file(repo):
    text = f"---\nid: once\nanchors: [{CHARGE!r}]\n---\nCharge once.\n"
    repo.commit("Write", {".sidecar/memories/once.md": text})
    note = {"id": "once"}
    branch(repo, "ours", note, CHECK)
    branch(repo, "theirs", note, RETURN)
    squash(repo, "ours", "theirs")
    assert verdict(repo, note) == ("drifted", False)
    assert (repo.root / ".sidecar/memories/once.md").read_text() == text


def test_an_agents_confirmation_is_a_file_too_and_holds_no_secret(repo):
    note = shared(repo)
    repo.edit("src/pay.py", *CHECK)
    repo.refused("INVALID_PARAMS", "confirm_memory", id=note["id"], reason="ghp_" + "a1B2" * 9)
    now = repo.call("confirm_memory", id=note["id"], reason=REASON, agent="bot")["memory"]
    assert (now["freshness"], len(now["confirmations"]), len(confirmation_files(repo))) == ("stale", 1, 1)


def test_a_confirmation_as_people_save_it_reads_the_same_and_a_damaged_one_is_reported(repo):
    note = shared(repo)
    branch(repo, "ours", note, CHECK)
    squash(repo, "ours")
    (path,) = confirmation_files(repo)
    text = path.read_text()
    for data in (text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16")):
        path.write_bytes(data)
        assert state(repo, note) == "fresh"
    path.write_text("format: 1\n")
    assert state(repo, note) == "stale"
    assert [each["file"] for each in repo.call("check_memories")["problems"]] == [str(path)]


def confirmed_in_its_file(note, day):
    """As 0.1.0 confirmed."""
    anchors = (
        replace(each, versions=(*each.versions, Version(symbol=each.target, scheme=1, body=f"{day}{at}")))
        for at, each in enumerate(note.anchors)
    )
    entry = HistoryEntry(Revision(f"2026-01-0{day}T00:00:00.000000Z", Actor("person", "Ann"), "confirmed"))
    return replace(note, anchors=tuple(anchors), history=(*note.history, entry))


@pytest.mark.parametrize("anchors", [0, 1, 2])
@pytest.mark.parametrize("links", [(), (Link("related", "other"),)])
@pytest.mark.parametrize("earlier", [0, 1, 4])
def test_a_conflict_that_was_settled_by_keeping_both_sides_is_read(repo, anchors, links, earlier):
    targets = [f"a.py::f{n}" for n in range(anchors)]
    first = tuple(NoteAnchor(each, None, (Version(symbol=each, scheme=1, body="aa"),)) for each in targets)
    base = Note(id="note", body="Text.", anchors=first, links=links)
    for day in range(1, earlier + 1):
        base = confirmed_in_its_file(base, day)
    ours, theirs = confirmed_in_its_file(base, 7), confirmed_in_its_file(base, 8)
    repo.write({"base": render(base), "ours": render(ours), "theirs": render(theirs)})
    merged = repo.git("merge-file", "-p", "ours", "base", "theirs", check=False)
    assert parse(re.sub(r"(?m)^[<=>]{7}.*\n", "", merged)).note == confirmed_in_its_file(ours, 8)


def test_why_speaks_of_a_note_whose_file_is_in_conflict(sandbox):
    repo = sandbox.repo(files={"src/pay.py": PAY, "other.py": "x = 1\n"})
    note = shared(repo)
    for name in ("ours", "theirs"):
        repo.git("checkout", "-q", "-b", name, "trunk")
        repo.call("edit_memory", id=note["id"], body=f"Charge once, say {name}.")
        repo.commit(name)
    repo.git("-c", "merge.conflictStyle=diff3", "merge", "ours", check=False)
    for target in (CHARGE, "src/pay.py", "src", "."):
        said = repo.cli("why", target).stdout
        assert f'{note["id"]}, "Charge once, say theirs.", has a merge conflict' in said
        assert note["file"] in said
        assert "no note" not in said
    assert "conflict" not in repo.cli("why", "other.py").stdout
    repo.git("checkout", "--ours", ".")
    assert at(repo, CHARGE) == [note["id"]]
    assert "conflict" not in repo.cli("why", CHARGE).stdout


def test_a_large_file_that_only_resembles_a_merge_is_refused_and_does_not_hang():
    assert parse("---\nid: [\nanchors:\n" + "  - target: x\n" * 60_000 + "---\nText.").note is None
    assert sides_in_conflict("<<<<<<< a\n||||||| b\n=======\n" * 20_000, "note.md") == []
