"""`follow` through the shapes that merges give to history."""

import pytest

from tests.memory.answers import agreed, from_daemon, past_ids
from tests.memory.support import store
from tests.memory.test_same_answer import CHECK, OTHER

FILLER = "".join(f"LIMIT_{number} = {number}\n" for number in range(8)) + "\n\n"


@pytest.fixture
def project(core):
    return core.repo(files={"a.py": OTHER + FILLER + CHECK, "README.md": "# Project\n"})


def merge(repo, *arguments):
    repo.git("merge", "-q", "--no-edit", "--no-ff", *arguments)


def edit(repo, old, new, path="a.py"):
    repo.edit(path, old, new)
    return repo.commit(new)


def test_two_branches_that_merge_each_other(project):
    note = store(project, "Keep it so.", "check")
    project.git("branch", "topic")
    for number, (old, new) in enumerate((("check", "verify"), ("verify", "validate")), 1):
        ours = edit(project, f"return {number}", f"return {number + 1}")
        project.git("checkout", "-q", "topic")
        theirs = edit(project, f"def {old}", f"def {new}")
        merge(project, ours)
        project.git("checkout", "-q", "trunk")
        merge(project, theirs)
        from_daemon(project)
    merge(project, "topic")
    assert agreed(project, note) == ("a.py::validate", "fresh")
    assert "a.py::check" in past_ids(project, "a.py::validate")


def test_one_side_renames_the_file_and_the_other_the_symbol(project):
    note = store(project, "Keep it so.", "check")
    project.git("checkout", "-qb", "topic")
    edit(project, "def check", "def verify")
    edit(project, "bad token", "forged")
    project.git("checkout", "-q", "trunk")
    project.git("mv", "a.py", "b.py")
    project.commit("Move")
    from_daemon(project)
    merge(project, "topic")
    assert agreed(project, note) == ("b.py::verify", "stale")


@pytest.mark.parametrize("discarded", ["def verify", "def other_check(form): return form\n\n\nclass Kept"])
def test_a_merge_that_discards_its_branch(project, discarded):
    note = store(project, "Keep it so.", "check")
    project.git("checkout", "-qb", "topic")
    edit(project, "def check", discarded)
    project.git("checkout", "-q", "trunk")
    merge(project, "-s", "ours", "topic")
    edit(project, "def check", "def validate")
    assert agreed(project, note) == ("a.py::validate", "fresh")


def test_a_note_from_a_branch_whose_symbol_trunk_moved_and_then_renamed(project):
    project.git("checkout", "-qb", "topic")
    edit(project, "return 1", "return 2")
    note = store(project, "Keep it so.", "check", scope="shared")
    project.commit("Share")
    project.git("checkout", "-q", "trunk")
    project.commit("Move", {"a.py": OTHER + FILLER, "b.py": CHECK})
    edit(project, "def check", "def verify", "b.py")
    merge(project, "topic")
    assert agreed(project, note) == ("b.py::verify", "fresh")


def test_a_branch_that_took_in_a_rename_from_trunk_and_renamed_again(project):
    note = store(project, "Keep it so.", "check")
    project.git("branch", "topic")
    edit(project, "def check", "def verify")
    project.git("checkout", "-q", "topic")
    edit(project, "def other", "def another")
    merge(project, "trunk")
    edit(project, "def verify", "def validate")
    project.git("checkout", "-q", "trunk")
    project.commit("Elsewhere", {"README.md": "# Changed\n"})
    merge(project, "topic")
    assert agreed(project, note) == ("a.py::validate", "fresh")


def test_a_branch_that_cherry_picked_a_rename_and_then_rewrote_it(project):
    note = store(project, "Keep it so.", "check")
    project.git("branch", "topic")
    picked = edit(project, "def check", "def verify")
    project.git("checkout", "-q", "topic")
    edit(project, "return 1", "return 2")
    project.git("cherry-pick", picked)
    edit(project, "def verify", "def validate")
    project.commit("Rewrite", {"a.py": OTHER + FILLER + "def validate(form):\n    return form.blanks()\n"})
    project.git("checkout", "-q", "trunk")
    merge(project, "-X", "theirs", "topic")
    assert agreed(project, note) == ("a.py::validate", "stale")
