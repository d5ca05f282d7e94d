"""Notes follow their code, and know when it has not arrived."""

import pytest

from tests.memory.support import AUTH, LOGIN, at, get, state, store, where

FILE, BODY = "src/auth.py", "Keep it so."


def move_login(repo, text=LOGIN, path="src/entry.py"):
    repo.edit(FILE, LOGIN, "")
    repo.write({path: text})


@pytest.mark.parametrize("daemon", ["up", "down"])
@pytest.mark.parametrize("committed", [False, True])
def test_a_note_follows_a_move_a_rename_and_an_edit(repo, daemon, committed):
    note = store(repo, BODY, "login")

    def settle():
        if committed:
            repo.commit()
        if daemon == "down":
            repo.stop()

    settle()
    move_login(repo)
    settle()
    assert at(repo, "src/entry.py") == [note["id"]] and at(repo, FILE) == []
    assert where(repo, note) == ("src/entry.py::login", "fresh")
    repo.edit("src/entry.py", "def login", "def enter")
    settle()
    assert at(repo, "enter") == at(repo, "login") == [note["id"]]
    repo.edit("src/entry.py", "return None", "return False")
    settle()
    assert where(repo, note) == ("src/entry.py::enter", "stale")
    assert get(repo, note)["anchors"][0]["target"] == "src/auth.py::login"


def test_files_and_folders_are_followed(repo):
    notes = [store(repo, BODY, target) for target in ("Session.verify", FILE, "src")]
    repo.git("mv", "src", "lib")
    expected = [("lib/auth.py::Session.verify", "fresh"), ("lib/auth.py", "fresh"), ("lib", "fresh")]
    assert [where(repo, note) for note in notes] == expected
    repo.commit()
    repo.stop()
    assert [where(repo, note) for note in notes] == expected
    matches = repo.call("get_memory_by_path", path="lib/auth.py")["memories"]
    assert [each["match"] for each in matches] == ["exact", "inside", "container"]


def test_a_cut_in_one_save_and_a_paste_in_another(repo):
    note = store(repo, BODY, "login")
    repo.edit(FILE, LOGIN, "")
    assert where(repo, note) == (None, "orphaned")
    repo.write({"src/entry.py": LOGIN.replace("login", "enter")})
    assert at(repo, "src/entry.py") == [note["id"]]


def test_a_move_between_unsaved_buffers(repo):
    note = store(repo, BODY, "login")
    buffers = {FILE: AUTH.replace(LOGIN, ""), "src/entry.py": LOGIN}
    assert at(repo, "src/entry.py", buffers=buffers) == [note["id"]]
    assert where(repo, note) == ("src/auth.py::login", "fresh")


def test_deleting_a_file_loses_no_note(repo):
    note = store(repo, BODY, "login")
    move_login(repo)
    repo.commit()
    repo.commit("Drop", {"src/entry.py": None, FILE: None})
    repo.stop()
    repo.index()
    assert at(repo, FILE) == at(repo, "src/entry.py") == at(repo, "src/auth.py::login") == [note["id"]]
    assert (get(repo, note)["status"], state(repo, note)) == ("active", "orphaned")
    repo.refused("INVALID_PARAMS", "confirm_memory", id=note["id"])
    repo.git("revert", "--no-edit", "HEAD")
    assert where(repo, note) == ("src/entry.py::login", "fresh")


def test_a_twin_does_not_inherit_a_note(repo):
    repo.commit("Twin", {"src/other.py": LOGIN.replace("login", "sign_in")})
    note = store(repo, BODY, "login")
    repo.edit(FILE, LOGIN, "")
    assert state(repo, note) == "orphaned"


def test_a_name_that_is_used_again_does_not_take_the_note(repo):
    note = store(repo, BODY, "login")
    repo.edit(FILE, "def login", "def enter")
    repo.commit()
    repo.commit(
        "Again", {FILE: (repo.root / FILE).read_text() + "\n\ndef login():\n    return show_form()\n"}
    )
    repo.stop()
    repo.index()
    assert where(repo, note) == ("src/auth.py::enter", "fresh")


def test_namesakes_keep_their_notes_when_renumbered(repo):
    one, two = "def f():\n    return first(1)\n\n\n", "def f():\n    return second(2, [3])\n\n\n"
    repo.commit("Two", {"a.py": one + two})
    note = store(repo, BODY, "a.py:6")
    repo.write({"a.py": "def f():\n    pass\n\n\n" + one + two})
    assert where(repo, note) == ("a.py::f#3", "fresh")


def test_notes_are_found_around_code_that_is_not_yet_made(repo):
    folder, root, kind = store(repo, BODY, "src"), store(repo, BODY, "."), store(repo, BODY, "Session")
    assert at(repo, "src/new/thing.py") == [folder["id"], root["id"]]
    assert at(repo, "src/auth.py::Session.close") == [kind["id"], folder["id"], root["id"]]
    assert at(repo, "srcs/a.py") == [root["id"]]
    repo.refused("NOT_FOUND", "get_memory_by_path", path="logn")


@pytest.mark.parametrize("arrival", ["merge", "squash", "rebase"])
@pytest.mark.parametrize("written", ["before the commit", "after it"])
def test_a_note_is_elsewhere_until_its_change_arrives(repo, arrival, written):
    repo.git("checkout", "-qb", "topic")
    repo.edit(FILE, "return None", "return False")
    if written == "after it":
        repo.commit()
    note, untouched = store(repo, BODY, "login"), store(repo, BODY, "Session.sign")
    repo.commit()
    repo.git("checkout", "-q", "trunk")
    assert state(repo, note) == "elsewhere"
    repo.edit(FILE, "sha256", "sha512")
    repo.commit()
    assert (state(repo, note), state(repo, untouched)) == ("elsewhere", "stale")
    if arrival == "rebase":
        repo.git("rebase", "-q", "trunk", "topic")
        repo.git("checkout", "-q", "trunk")
    repo.git("merge", "-q", "--no-edit", *(["--squash"] if arrival == "squash" else []), "topic")
    repo.commit()
    assert state(repo, note) == "fresh"
    repo.edit(FILE, "return False", "return 0")
    assert state(repo, note) == "stale"
    repo.commit()
    repo.stop()
    assert state(repo, note) == "stale"


def test_new_code_in_another_worktree_is_elsewhere(repo):
    other = repo.worktree("other")
    other.write({"src/entry.py": "def enter():\n    return 1\n"})
    other.edit(FILE, "return None", "return False")
    notes = [store(other, BODY, "enter"), store(other, BODY, "login")]
    assert [state(repo, note) for note in notes] == ["elsewhere", "elsewhere"]
    repo.edit(FILE, "return None", "return 0")
    repo.commit()
    assert state(repo, notes[1]) == "elsewhere"


def test_uncommitted_work_that_is_carried_to_a_new_branch_has_arrived(repo):
    repo.edit(FILE, "return None", "return False")
    note = store(repo, BODY, "login")
    repo.git("checkout", "-qb", "topic")
    repo.edit(FILE, "return False", "return 0")
    assert state(repo, note) == "stale"


def test_a_shallow_clone_judges_and_follows_by_the_note_file_alone(repo):
    targets = ("login", "Session.verify", "Session.sign", "src/util.py", "LIMITS")
    notes = [store(repo, "Mind `level`.", target, scope="shared") for target in targets]
    repo.commit()
    move_login(repo, LOGIN.replace("login", "enter"))
    repo.edit(FILE, "bad token", "no")
    repo.edit(FILE, "sha256", "sha512")
    repo.edit(FILE, AUTH[AUTH.index("LIMITS") : AUTH.index("class")], "")
    repo.git("mv", "src/util.py", "src/numbers.py")
    repo.commit()
    clone = repo.clone("clone", "--depth=1")
    assert [where(clone, note) for note in notes] == [
        ("src/entry.py::enter", "fresh"),
        ("src/auth.py::Session.verify", "drifted"),
        ("src/auth.py::Session.sign", "stale"),
        ("src/numbers.py", "fresh"),
        (None, "orphaned"),
    ]


def test_a_shallow_clone_follows_a_class_that_moved_and_changed(repo):
    note = store(repo, BODY, "Session.sign", scope="shared")
    moved = AUTH[AUTH.index("class") : AUTH.index("def login")]
    repo.commit("Move", {FILE: AUTH.replace(moved, ""), "src/session.py": moved.replace("sha256", "sha512")})
    assert where(repo.clone("clone", "--depth=1"), note) == ("src/session.py::Session.sign", "stale")


def test_code_that_moved_twice_and_is_deleted_is_found_where_it_was_last(repo):
    note = store(repo, BODY, "login")
    repo.edit(FILE, "def login", "def enter")
    repo.commit()
    repo.git("mv", FILE, "src/entry.py")
    repo.commit()
    repo.index()
    assert where(repo, note) == ("src/entry.py::enter", "fresh")
    repo.git("rm", "-q", "src/entry.py")
    assert where(repo, note) == (None, "orphaned")
    assert at(repo, "src/entry.py") == at(repo, "src/entry.py::enter") == at(repo, FILE) == [note["id"]]


def test_a_folder_without_git(core):
    repo = core.repo(files={FILE: AUTH})
    (repo.root / ".git").rename(core.folder / "set-aside")
    note = store(repo, BODY, "login")
    repo.edit(FILE, "def login(name", "def enter(who")
    assert where(repo, note) == ("src/auth.py::enter", "stale")
    assert "def login" in repo.call("get_memory", id=note["id"])["diffs"][0]["was"]


def test_asking_by_an_old_name_says_what_it_is_now(repo):
    store(repo, BODY, "login")
    repo.edit(FILE, "def login", "def enter")
    assert repo.call("get_memory_by_path", path="login")["notice"] == f"{FILE}::login is now {FILE}::enter."


def test_a_shallow_clone_does_not_claim_to_know_that_code_is_gone(repo):
    note = store(repo, BODY, "login", scope="shared")
    repo.commit("Rewrite", {FILE: AUTH.replace("def login(name", "def enter(who")})
    [anchor] = get(repo.clone("clone", "--depth=1"), note)["anchors"]
    assert anchor["freshness"] == "orphaned" and "this clone lacks" in anchor["reasons"][0]
