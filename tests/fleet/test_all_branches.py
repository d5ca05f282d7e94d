"""Every open branch against every other, and one change against them all."""

import pytest

from sidecar.fleet.service import Fleet
from sidecar.repo.call import Call, Caller
from tests.fleet.team import BODY, FILES, GROSS, ORDERS, OTHER_BODY, PRICES, SIGNATURE
from tests.fleet.test_classes import CALL_GROSS

REFUND = (ORDERS, "-order.total", "0 - order.total")
DISCOUNT_BODY = (PRICES, "percent / 100", "percent * 0.01")


def branch(repo, name, *edits, start="trunk", date=None):
    """A branch that is checked out nowhere."""
    repo.git("switch", "-qc", name, start)
    add(repo, name, *edits, date=date)


def add(repo, name, *edits, date=None):
    repo.git("switch", "-q", name)
    for edit in edits:
        repo.edit(*edit)
    repo.commit(name, date=date)
    repo.git("switch", "-q", "trunk")


def pairs(repo, **params):
    reply = repo.call("get_branch_conflicts", **params)
    return [(each["ours"], each["theirs"], each["conflict_class"]) for each in reply["pairs"]]


def order(repo, **params):
    return repo.call("get_branch_conflicts", **params)["merge_order"]


def against(repo, base, head=None):
    core = repo.sandbox.core(repo.place)
    [fleet] = [service for service in core._services if isinstance(service, Fleet)]
    with core.repository.lock:
        monitor = core.monitors.at(str(repo.root))
        call = Call(monitor, monitor.snapshot(), Caller(worktree=str(repo.root), cwd=str(repo.root)))
        found = fleet.other_branches(call, repo.git("rev-parse", base), head and repo.git("rev-parse", head))
    return [(each.branch, each.symbol, each.would_be) for each in found]


def test_worktrees_and_local_and_fetched_branches_are_compared(repo):
    clone = repo.clone("clone")
    branch(repo, "rates", SIGNATURE)
    clone.git("fetch", "-q")
    branch(clone, "rounding", BODY)
    branch(clone, "notes", (ORDERS, "order.total, 5", "order.total, 6"))
    refunds = clone.worktree("refunds")
    for edit in CALL_GROSS:
        refunds.edit(*edit)
    reply = clone.call("get_branch_conflicts")
    assert pairs(clone) == [("origin/rates", "refunds", "C"), ("origin/rates", "rounding", "C")]
    assert [(each["symbol"], each["via"]) for each in reply["pairs"][0]["conflicts"]] == [
        (GROSS, "reference")
    ]
    assert (reply["base"], reply["merge_order"]) == (
        "trunk",
        ["notes", "refunds", "rounding", "origin/rates"],
    )
    notes, user, _, changer = reply["branches"]
    assert notes["reason"] == "It collides with nothing."
    assert (user["worktree"], user["uncommitted"]) == (str(refunds.root), True)
    assert "Before origin/rates" in user["reason"]
    assert "After refunds" in changer["reason"]
    assert GROSS in changer["reason"]
    first = clone.call("get_branch_conflicts", limit=1)
    assert pairs(clone, cursor=first["next_cursor"]) == [("origin/rates", "rounding", "C")]


def test_stacked_branches_collide_only_in_what_came_after_they_parted(repo):
    branch(repo, "lower", SIGNATURE)
    branch(repo, "a-upper", (PRICES, "net, rate", "net, rate, cap"), BODY, start="lower")
    branch(repo, "b-upper", REFUND, start="lower")
    assert (pairs(repo), order(repo)) == ([], ["lower", "a-upper", "b-upper"])
    add(repo, "lower", OTHER_BODY)
    assert pairs(repo) == [("a-upper", "lower", "C")]


@pytest.mark.parametrize("state", ["same", "ahead", "behind", "amended", "diverged"])
def test_a_branch_does_not_collide_with_its_remote_copy(repo, state):
    branch(repo, "rates", SIGNATURE)
    clone = repo.clone("clone")
    clone.git("switch", "-q", "rates")
    if state in ("ahead", "amended", "diverged"):
        clone.edit(PRICES, "net, rate", "net, percent")
        clone.git("commit", "-qam", "Rename", *["--amend"] * (state == "amended"))
    if state in ("behind", "diverged"):
        add(repo, "rates", BODY)
        clone.git("fetch", "-q")
    expected = {"behind": ["origin/rates"], "diverged": ["origin/rates", "rates"]}.get(state, ["rates"])
    assert (pairs(clone), order(clone)) == ([], expected)
    assert against(clone, "trunk") == []


def test_a_branch_that_tracks_the_base_is_no_copy_of_it(repo):
    clone = repo.clone("clone")
    branch(clone, "rounding", BODY, start="origin/trunk")
    add(repo, "trunk", SIGNATURE)
    clone.git("fetch", "-q")
    assert pairs(clone) == [("rounding", "origin/trunk", "C")]


def test_what_the_base_did_is_blamed_on_no_later_branch(repo):
    branch(repo, "old", BODY, (PRICES, "import math\n", "import math\nimport os\n"))
    add(repo, "trunk", SIGNATURE, (PRICES, "import math\n", "import math\nimport re\n"))
    branch(repo, "new", DISCOUNT_BODY)
    branch(repo, "young", (PRICES, "self.lines = []", "self.lines = list()"))
    assert (pairs(repo), order(repo)) == ([("old", "trunk", "C")], ["new", "young", "old"])
    assert pairs(repo, branches=["old", "new"]) == []
    assert pairs(repo, branches=["old", "trunk"]) == [("old", "trunk", "C")]


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_a_merged_branch_is_left_out_even_once_its_code_has_changed_again(repo, how):
    branch(repo, "rates", SIGNATURE)
    add(repo, "trunk", DISCOUNT_BODY)
    repo.git("merge", how, "rates")
    repo.commit()
    add(repo, "trunk", (PRICES, "net, rate", "net, percent"))
    branch(repo, "rounding", BODY)
    assert (pairs(repo), order(repo)) == ([], ["rounding"])


def test_old_branches_count_only_when_asked_for(repo):
    branch(repo, "rates", SIGNATURE, date="2020-01-01T00:00:00Z")
    branch(repo, "rounding", BODY)
    assert pairs(repo) == []
    assert pairs(repo, since="2019-01-01") == pairs(repo, branches=["rounding", "rates"]) != []


def test_uncommitted_work_on_the_base_branch_counts(repo):
    branch(repo, "rounding", BODY)
    repo.edit(*SIGNATURE)
    assert pairs(repo) == [("rounding", "trunk", "C")]


def test_a_base_with_an_unusual_name(repo):
    branch(repo, "rates", SIGNATURE)
    branch(repo, "rounding", BODY)
    repo.git("branch", "-m", "trunk", "live")
    assert repo.call("get_branch_conflicts")["base"] == "live"
    assert pairs(repo) == pairs(repo, base="live") == [("rates", "rounding", "C")]


def test_branches_that_each_break_the_other_still_get_an_order(repo):
    branch(repo, "one", SIGNATURE, DISCOUNT_BODY)
    branch(repo, "other", BODY, (PRICES, "price, percent)", "price, percent, cap)"))
    assert order(repo) == ["one", "other"]


def test_what_cannot_be_compared_is_named(repo):
    repo.git("switch", "-q", "--orphan", "pages")
    repo.commit("Pages", {"index.html": "<p>"})
    repo.git("switch", "-q", "trunk")
    assert [each["branch"] for each in repo.call("get_branch_conflicts")["skipped"]] == ["pages"]
    error = repo.refused("INVALID_PARAMS", "get_branch_conflicts", branches=["pages"])
    assert "no commit in common" in error.message
    repo.refused("NOT_FOUND", "get_branch_conflicts", branches=["nowhere"])
    repo.refused("INVALID_PARAMS", "get_branch_conflicts", base="--all")


def test_a_clone_too_shallow_to_compare_gives_no_all_clear(repo):
    branch(repo, "rates", SIGNATURE)
    clone = repo.clone("clone", "--depth", "1", "--no-single-branch")
    assert "too shallow" in clone.refused("INVALID_PARAMS", "get_branch_conflicts").message


def test_a_repository_with_no_commit_has_no_pairs(core):
    assert core.repo("empty").call("get_branch_conflicts")["base"] is None


def test_one_change_is_held_against_the_other_branches(repo):
    branch(repo, "rounding", BODY)
    branch(repo, "rates", SIGNATURE)
    branch(repo, "stacked", OTHER_BODY, start="rates")
    assert against(repo, "trunk", "rates") == [("rounding", GROSS, "C")]
    repo.git("switch", "-q", "rates")
    assert against(repo, "HEAD") == []
    repo.edit(*BODY)
    assert against(repo, "HEAD") == [("stacked", GROSS, "B")]


@pytest.mark.parametrize("committed", [True, False])
def test_work_on_the_local_base_is_held_against_the_fetched_one(repo, committed):
    clone = repo.clone("clone")
    add(repo, "trunk", SIGNATURE)
    clone.git("fetch", "-q")
    for edit in CALL_GROSS:
        clone.edit(*edit)
    if committed:
        clone.commit("Call it")
    assert pairs(clone) == [("trunk", "origin/trunk", "C")]


def test_uncommitted_work_is_held_against_what_was_pushed_to_its_branch(repo):
    branch(repo, "rates", DISCOUNT_BODY)
    clone = repo.clone("clone")
    clone.git("switch", "-q", "rates")
    add(repo, "rates", SIGNATURE)
    clone.git("fetch", "-q")
    for edit in CALL_GROSS:
        clone.edit(*edit)
    assert pairs(clone) == [("origin/rates", "rates", "C")]


def test_a_clone_too_shallow_to_compare_still_gets_its_report(sandbox, tmp_path):
    repo = sandbox.repo(files=FILES)
    branch(repo, "rates", SIGNATURE)
    clone = repo.clone("clone", "--depth", "1", "--no-single-branch")
    clone.cli("report", "--no-open", "--output", str(tmp_path / "page.html"))
    assert "Skipped all branches. This clone is too shallow" in (tmp_path / "page.html").read_text()
