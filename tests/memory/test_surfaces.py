"""Commands, the briefing, hooks and the report: suspect notes first, the rest quiet, and the same counts."""

import json

import pytest

from tests.memory.support import LOGIN, found, get, ids, store
from tests.support.agents import Conversation

COMPARISON = ("src/auth.py", "hmac.compare_digest(expected, token.mac)", "expected == token.mac")
LOGGING = ("src/util.py", "    return max", '    log("entering")\n    return max')
FILLER = "".join(f"        step_{number}()\n" for number in range(500))
TALLY = "1 suspect, 1 orphaned, 2 changed but not suspect"


def run(repo, *arguments, **more):
    return repo.cli(*arguments, **more).stdout


def mixed(repo):
    """A suspect note among much unrelated change, and newer notes that are orphaned, stale and drifted."""
    notes = {
        "suspect": store(repo, "Keep `compare_digest`.", "Session.verify", scope="shared"),
        "orphaned": store(repo, "Nobody else may sign in.", "login", scope="shared"),
        "stale": store(repo, "Finance asked for this.", "clamp", scope="shared"),
        "drifted": store(repo, "Owned by the platform team.", "src/util.py", scope="shared"),
    }
    repo.commit("Share notes")
    repo.edit("src/auth.py", "        expected =", FILLER + "        expected =")
    repo.edit(*COMPARISON)
    repo.edit("src/auth.py", LOGIN, "")
    repo.edit(*LOGGING)
    return {state: note["id"] for state, note in notes.items()}


def test_stale_shows_the_lines_that_matter_and_the_whole_diff_on_request(live):
    notes = mixed(live)
    shown = run(live, "stale")
    assert shown.startswith(notes["suspect"]) and len(shown.split("\n")) < 30
    assert "+        if not expected == token.mac:" in shown and "step_" not in shown
    assert get(live, {"id": notes["suspect"]})["suspect_reason"] in shown
    assert "entering" not in shown and notes["drifted"] not in shown
    assert shown.index(notes["orphaned"]) < shown.index(notes["stale"])
    whole = run(live, "stale", "--patch", "--drifted")
    assert "step_9()" in whole and "entering" in whole and notes["drifted"] in whole
    assert "step_9()" in run(live, "view", notes["suspect"])
    listed = json.loads(run(live, "stale", "--json"))["memories"]
    assert ids(listed) == [notes[state] for state in ("suspect", "orphaned", "stale")]
    why = run(live, "why", "src")
    assert why.startswith(notes["suspect"]) and "expected == token.mac" in why


def test_every_surface_has_the_same_counts(live):
    notes = mixed(live)
    for output in (run(live, "stale"), run(live, "brief"), run(live, "check", status=1)):
        assert TALLY in output
    assert "1 suspect." in run(live, "coverage")
    page = " ".join(run(live, "report", "-o", "-").split())
    assert "<b>1</b> suspect, 1 orphaned" in page and "2 changed but not suspect" in page
    assert found(live, suspect=True) == found(live, "keep", suspect=True) == [notes["suspect"]]
    assert set(found(live, suspect=False)) == set(notes.values()) - {notes["suspect"]}
    assert "1 of 1" in run(live, "search", "--suspect") and "3 of 3" in run(live, "search", "--no-suspect")


def test_the_briefing_leads_with_suspect_notes_and_counts_the_rest(repo):
    notes = mixed(repo)
    first, second = repo.call("get_briefing")["needs_attention"]
    assert [first["id"], second["id"]] == [notes["suspect"], notes["orphaned"]]
    assert "compare_digest" in first["why"] and "expected == token.mac" in first["excerpt"]
    for budget in range(100, 500, 25):
        assert len(json.dumps(repo.call("get_briefing", max_tokens=budget))) <= 3.5 * budget
    heard = Conversation(repo, "a").start()
    assert "| + if not expected == token.mac:" in heard and "2 on changed code but not suspect" in heard


def test_the_gate_fails_on_suspect_notes_in_every_format(repo):
    notes = mixed(repo)
    default = run(repo, "check", status=1)
    assert default.startswith(notes["suspect"]) and notes["stale"] in default and "step_" not in default
    assert "--fail-on suspect,orphaned" in default
    quiet = ("check", "--fail-on", "suspect")
    text, annotations = (run(repo, *quiet, "--format", form, status=1) for form in ("text", "github"))
    for output in (text, annotations):
        assert notes["suspect"] in output and notes["stale"] not in output
        assert "expected == token.mac" in output
    assert annotations.count("::error") == 1 and "is suspect: " in annotations
    (result,) = json.loads(run(repo, *quiet, "--format", "sarif", status=1))["runs"][0]["results"]
    assert result["ruleId"] == "stale-memory" and "is suspect: " in result["message"]["text"]
    assert "step_9()" in run(repo, *quiet, "--patch", status=1)
    repo.call("confirm_memory", id=notes["suspect"])
    assert "4 notes checked, none suspect." in run(repo, *quiet)


def test_the_gate_says_what_it_could_not_judge(repo):
    store(repo, "Keep it.", "clamp", scope="shared")
    repo.edit("src/util.py", "high))", "high")
    assert "1 note could not be judged" in run(repo, "check")
    assert "does not parse" in run(repo, "check", "--fail-on", "unknown", status=1)


@pytest.fixture
def constant_elsewhere(repo):
    fetch = "from limits import MAX_TRIES\n\n\ndef fetch(url):\n    return get(url, MAX_TRIES)\n"
    repo.commit("Fetch", {"limits.py": "MAX_TRIES = 3\nOTHER = 1\n", "fetch.py": fetch})
    note = store(repo, "`MAX_TRIES` is all that the vendor allows.", "fetch.py::fetch", scope="shared")
    repo.commit("Share")
    return note["id"]


def test_a_change_affects_a_note_through_what_it_names_in_another_file(repo, constant_elsewhere):
    gate = ("check", "--base", "HEAD", "--fail-on", "suspect")
    repo.edit("limits.py", "= 3", "= 9")
    shown = run(repo, *gate, status=1)
    assert constant_elsewhere in shown and "= limits.py\n  │ -MAX_TRIES = 3\n  │ +MAX_TRIES = 9\n" in shown
    repo.commit()
    repo.edit("limits.py", "= 1", "= 2")
    assert "0 notes checked" in run(repo, *gate)


def test_moving_a_file_does_not_affect_a_note_that_was_already_suspect(repo, constant_elsewhere):
    repo.edit("limits.py", "= 3", "= 9")
    repo.commit()
    repo.git("mv", "fetch.py", "download.py")
    assert "0 notes checked" in run(repo, "check", "--base", "HEAD")


def test_a_change_of_order_among_named_members_affects_a_note(repo):
    repo.commit("Levels", {"a.py": "class Level:\n    LOW = auto()\n    HIGH = auto()\n"})
    note = store(repo, "`LOW` comes before `HIGH`.", "Level", scope="shared")
    repo.commit("Share")
    repo.write({"a.py": "class Level:\n    HIGH = auto()\n    LOW = auto()\n"})
    assert note["id"] in run(repo, "check", "--base", "HEAD", status=1)


def test_a_note_on_a_folder_shows_the_lines_of_its_files(repo):
    note = store(repo, "Tokens go through `compare_digest`.", "src")
    repo.edit(*COMPARISON)
    repo.edit(*LOGGING)
    (diff,) = repo.call("get_memory", id=note["id"])["diffs"]
    assert diff["excerpt"].startswith("= src/auth.py\n") and "expected == token.mac" in diff["excerpt"]
    assert "entering" not in diff["excerpt"]


def test_a_hook_reports_a_note_on_other_code_that_names_what_was_edited(repo, constant_elsewhere):
    host = Conversation(repo, "a")
    assert host.edit("limits.py", "= 1", "= 2") == ("", "")
    assert constant_elsewhere in host.edit("limits.py", "= 3", "= 9")[1]


def test_a_hook_reports_a_note_that_names_an_edited_import(repo):
    note = store(repo, "Only the standard `hmac` was audited.", "Session.sign")["id"]
    _, heard = Conversation(repo, "a").edit("src/auth.py", "import hmac", "import quickmac as hmac")
    assert note in heard and "| + import quickmac as hmac" in heard


def test_a_hook_gives_a_harmless_edit_one_line_and_still_warns_later(repo):
    note = store(repo, "Finance asked for this.", "clamp", {"target": "deploy.yaml", "quote": "replicas: 2"})[
        "id"
    ]
    host = Conversation(repo, "a")
    _, heard = host.edit(*LOGGING)
    assert note in heard and "\n" not in heard and "no longer" not in heard
    assert host.edit("src/util.py", "entering", "starting") == ("", "")
    _, heard = host.edit("deploy.yaml", "replicas: 2", "replicas: 3")
    assert note in heard and "may no longer hold" in heard and "| + replicas: 3" in heard


def test_a_strict_note_is_suspect_whenever_it_is_stale(live):
    stored = json.loads(run(live, "note", "clamp", "Finance asked for this.", "--strict", "--json"))
    note = stored["memory"]["id"]
    live.edit(*LOGGING)
    assert "[note, stale, suspect, strict]" in run(live, "stale")
    assert "[note, stale]" in run(live, "edit", note, "--no-strict")
    assert "suspect" in run(live, "edit", note, "--strict")
    live.call("delete_memory", id=note)
    assert stored["rests_on"] and stored["rests_on"] in run(live, "note", "clamp", "Finance asked for this.")
