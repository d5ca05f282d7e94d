"""Shared notes that a sparse checkout leaves out are read from git."""

import pytest

from sidecar.api.errors import SidecarError
from tests.memory.support import REASON, at, file_of, get, store, where

LOGIN = "src/auth.py::login"


@pytest.fixture
def note(repo):
    note = store(repo, "Keep it so.", LOGIN, scope="shared")
    repo.commit("Share")
    return note


@pytest.fixture
def sparse(repo, note):
    clone = repo.clone("sparse")
    clone.git("sparse-checkout", "set", "src")
    assert not (clone.root / ".sidecar").exists()
    return clone


def test_the_daemon_reads_and_judges_them(sparse, note):
    assert at(sparse, LOGIN) == [note["id"]]
    assert get(sparse, note)["scope"] == "shared"
    sparse.edit("src/auth.py", "return None", "return False")
    assert where(sparse, note) == (LOGIN, "stale")


def test_check_judges_them(sparse):
    assert "1 note checked" in sparse.cli("check").stdout
    sparse.edit("src/auth.py", "return None", "return False")
    assert "Keep it so." in sparse.cli("check", status=1).stdout
    sparse.cli("check", "--base", "HEAD", status=1)


def test_they_stay_while_the_checkout_narrows_and_widens(repo, note):
    clone = repo.clone("clone")
    for change in (["disable"], ["set", "src"], ["add", ".sidecar"], ["set", "src"], ["disable"]):
        clone.git("sparse-checkout", *change)
        assert at(clone, LOGIN) == [note["id"]], change


def test_they_come_and_go_with_commits(repo, sparse, note):
    at(sparse, LOGIN)
    later = store(repo, "Ask the directory last of all.", LOGIN, scope="shared")
    repo.call("delete_memory", id=note["id"])
    repo.commit("Replace")
    sparse.git("pull", "-q")
    assert at(sparse, LOGIN) == [later["id"]]
    sparse.git("checkout", "-q", "HEAD~")
    assert at(sparse, LOGIN) == [note["id"]]


@pytest.mark.parametrize(
    ("operation", "params"),
    [
        ("edit_memory", {"body": "Other words."}),
        ("edit_memory", {"scope": "local"}),
        ("confirm_memory", {}),
        ("close_memory", {"status": "archived", "reason": REASON}),
        ("delete_memory", {}),
    ],
)
def test_changing_one_is_refused_with_the_cause_and_loses_nothing(sparse, note, operation, params):
    sparse.edit("src/auth.py", "return None", "return False")
    sparse.commit()
    before = get(sparse, note)
    with pytest.raises(SidecarError) as caught:
        sparse.call(operation, params, id=note["id"])
    assert caught.value.to_json()["category"] == "fixable"
    assert "sparse" in f"{caught.value.message} {caught.value.hint}".replace(str(sparse.root), "")
    assert get(sparse, note) == before
    assert sparse.git("status", "--porcelain") == ""
    sparse.git("sparse-checkout", "add", ".sidecar")
    sparse.call(operation, params, id=note["id"])


def test_a_note_whose_file_was_deleted_is_not_read_from_git(repo, note):
    clone = repo.clone("clone")
    clone.git("sparse-checkout", "set", "src", ".sidecar")
    file_of(get(clone, note)).unlink()
    assert at(clone, LOGIN) == []
    assert "0 notes checked" in clone.cli("check").stdout
