"""Other worktrees, and any two revisions."""

import pytest

from tests.fleet.team import BODY, GROSS, ORDERS, PRICES, SIGNATURE, Agent, apart, found, together
from tests.fleet.test_classes import CALL_GROSS, CASES, DOCUMENT, RENAME


def elsewhere(reply):
    return [
        (e["branch"], e["agent_id"], e["via"], e["symbol"], e["would_be"]) for e in reply["other_branches"]
    ]


def branch(repo, name, *edits):
    worktree = repo.worktree(name)
    for edit in edits:
        worktree.edit(*edit)
    worktree.commit()
    return worktree


@pytest.mark.parametrize("committed", [False, True])
def test_another_worktree_is_seen_with_no_set_up(repo, committed):
    other = repo.worktree("rates")
    other.edit(*SIGNATURE)
    if committed:
        other.commit()
    reply = Agent(repo, "ann").record(*CALL_GROSS)
    assert (reply["conflict_class"], reply["conflicts"]) == ("A", [])
    assert elsewhere(reply) == [("rates", None, "reference", GROSS, "C")]
    assert reply["other_branches"][0]["worktree"] == str(other.root)
    assert "rates" in reply["replan_hint"]


def test_recorded_work_on_another_branch_is_listed_once(repo):
    Agent(repo.worktree("rates"), "bob").record(SIGNATURE)
    reply = Agent(repo, "ann").check("gross")
    assert (reply["conflict_class"], elsewhere(reply)) == ("A", [("rates", "bob", "symbol", GROSS, "C")])


def test_our_unmerged_commits_count_unless_other_symbols_are_named(repo):
    branch(repo, "rounding", BODY)
    repo.edit(*SIGNATURE)
    repo.commit()
    ann = Agent(repo, "ann")
    assert (
        elsewhere(ann.check()) == elsewhere(ann.check("gross")) == [("rounding", None, "symbol", GROSS, "C")]
    )
    assert elsewhere(ann.check("refund")) == []


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_merged_work_is_no_longer_listed(repo, how):
    bob = Agent(repo.worktree("rates"), "bob")
    bob.record(SIGNATURE)
    bob.repo.commit()
    repo.git("merge", how, "rates")
    repo.commit()
    assert elsewhere(Agent(repo, "ann").record(BODY)) == []


def test_a_removed_worktree_harms_nothing(repo):
    bob = Agent(repo.worktree("rates"), "bob", "trunk")
    bob.record(SIGNATURE)
    repo.git("worktree", "remove", "--force", str(bob.repo.root))
    reply = Agent(repo, "ann").record(BODY)
    assert "+def gross(net, rate):" in reply["mediation_request"]["agents"][0]["diffs"][0]["diff"]


def test_detached_worktrees_are_not_one_branch(repo):
    ann, bob = (Agent(repo.worktree(name), name) for name in ("ann", "bob"))
    for agent in (ann, bob):
        agent.repo.git("checkout", "--detach")
    ann.record(SIGNATURE)
    assert elsewhere(bob.record(BODY)) == [("detached@ann", "ann", "symbol", GROSS, "C")]


@pytest.mark.parametrize("case", [name for name in CASES if "new call" in name or "and" in name.split()])
def test_revisions_get_the_classes_that_agents_do(repo, case):
    first, second, expected = CASES[case]
    branch(repo, "one", *first)
    branch(repo, "other", *second)
    assert found(repo.call("compare_branches", ours="one", theirs="other")) == expected


def test_the_working_tree_is_compared_with_a_fetched_branch(repo):
    clone = repo.clone("clone")
    repo.edit(*SIGNATURE)
    repo.commit()
    clone.git("fetch", "-q")
    for edit in CALL_GROSS:
        clone.edit(*edit)
    reply = clone.call("compare_branches", theirs="origin/trunk")
    assert found(reply) == [("C", "reference", GROSS)]
    assert reply["conflicts"][0]["sites"] == [f"{ORDERS}::refund"]


def test_identical_changes_do_not_conflict(repo):
    branch(repo, "one", SIGNATURE, *CALL_GROSS)
    branch(repo, "other", SIGNATURE, (PRICES, "percent / 100", "percent * 0.01"))
    branch(repo, "more", SIGNATURE, BODY)
    assert found(repo.call("compare_branches", ours="one", theirs="other")) == []
    assert found(repo.call("compare_branches", ours="more", theirs="other")) == []


def test_lines_at_which_git_would_stop_are_class_b(repo):
    branch(repo, "one", (PRICES, "import math\n", "import math\nimport os\n"))
    branch(repo, "other", (PRICES, "import math\n", "import math\nimport re\n"))
    assert found(repo.call("compare_branches", ours="one", theirs="other")) == [("B", "symbol", PRICES)]


def test_bad_revisions_are_refused(repo):
    repo.refused("NOT_FOUND", "compare_branches", theirs="nowhere")
    repo.refused("INVALID_PARAMS", "compare_branches", theirs="--all")
    repo.git("checkout", "--orphan", "alone")
    repo.commit("Afresh")
    assert "no commit in common" in repo.refused("INVALID_PARAMS", "compare_branches", theirs="trunk").message


def test_two_methods_added_at_one_spot_are_class_b(repo):
    def method(name):
        return (PRICES, "    def get(", f"    def {name}(self):\n        pass\n\n    def get(")

    branch(repo, "one", method("clear"), (PRICES, "import math", "import os\nimport math"))
    branch(repo, "other", method("merge"))
    assert found(repo.call("compare_branches", ours="one", theirs="other")) == [
        ("B", "symbol", f"{PRICES}::Basket")
    ]


def test_branches_that_have_merged_each_other_conflict_only_in_what_came_after(repo):
    one, other = (
        branch(repo, "one", SIGNATURE),
        branch(repo, "other", (ORDERS, "refund(order", "refund(order, n")),
    )
    tip = one.git("rev-parse", "HEAD")
    one.git("merge", "other")
    other.git("merge", tip)
    one.edit(PRICES, "net, rate", "net, rate, cap")
    one.edit(ORDERS, "order, n", "order, n, why")
    assert found(one.call("compare_branches", theirs="other")) == []
    other.edit(PRICES, "percent / 100", "percent * 0.01")
    other.commit()
    assert found(one.call("compare_branches", theirs="other")) == []


def test_each_call_sees_what_has_just_happened_in_other_worktrees(repo):
    ann = Agent(repo, "ann")
    other = repo.worktree("rates")
    assert elsewhere(ann.check("gross")) == []
    other.edit(*SIGNATURE)
    assert elsewhere(ann.check("gross")) == [("rates", None, "symbol", GROSS, "C")]
    other.git("checkout", "-b", "taxes")
    repo.tick()
    assert elsewhere(ann.check("gross")) == [("taxes", None, "symbol", GROSS, "C")]
    repo.git("worktree", "move", str(other.root), str(other.root.with_name("moved")))
    assert ann.check("gross")["other_branches"][0]["worktree"].endswith("moved")
    repo.git("worktree", "remove", "--force", "moved")
    assert elsewhere(ann.check("gross")) == []


@pytest.mark.parametrize("their_agent", [None, "bob"])
def test_an_agents_edit_counts_for_whoever_asks_about_its_worktree(repo, their_agent):
    other = repo.worktree("rates")
    other.edit(*SIGNATURE)
    if their_agent:
        Agent(other, their_agent).record()
    Agent(repo, "ann").record(*CALL_GROSS)
    expected = [("rates", their_agent, "reference", GROSS, "C")]
    assert elsewhere(repo.call("check_conflicts")) == elsewhere(Agent(repo, "cy").check()) == expected


def test_a_person_hears_of_the_collisions_of_the_agents_in_their_worktree(repo):
    ann, bob = together(repo, "ann", "bob")
    ann.record(SIGNATURE)
    bob.record(*CALL_GROSS)
    assert found(repo.call("check_conflicts")) == [("C", "reference", GROSS)]
    assert found(Agent(repo, "cy").check()) == []


def test_a_person_hears_of_an_agents_collision_under_a_shared_label(repo):
    ann, bob = apart(repo, "ann", "bob")
    ann.record(SIGNATURE)
    bob.record(*CALL_GROSS)
    reply = bob.repo.call("check_conflicts", branch="release")
    assert ("C", "reference", GROSS) in found(reply)


def test_a_branch_that_builds_on_committed_live_work_does_not_collide_with_it(repo):
    ann = Agent(repo.worktree("rates"), "ann")
    ann.record(SIGNATURE)
    ann.repo.commit()
    Agent(repo.worktree("refunds", "rates"), "bob").record(*CALL_GROSS)
    assert elsewhere(ann.check()) == []


SUITE = """\
package shop;

@Suite({
    A.class,
    B.class,
    C.class,
    D.class
})
public class All {
    public static @interface Slow {}

    static void run() {}

    void first() {}
}
"""
ALL, DROP_A = "shop/All.java", ("shop/All.java", "    A.class,\n", "")
MERGED = {
    "a comment and a signature": ([DOCUMENT], [SIGNATURE], ["B"]),
    "a comment and a rename": ([DOCUMENT], [RENAME], ["B"]),
    "annotations on both sides": ([DROP_A], [(ALL, "D.class", "E.class")], ["B"]),
    "an annotation and a member": ([DROP_A], [(ALL, "first() {}", "first() { int a; }")], ["B"]),
    "an annotation and a base": ([DROP_A], [(ALL, "class All", "class All extends Base")], ["C"]),
    "a base and a member": ([(PRICES, "Basket:", "Basket(list):")], [(PRICES, "[index]", "[-index]")], ["B"]),
    "a type parameter and a member": (
        [(ALL, "class All", "class All<T>")],
        [(ALL, "first() {}", "first() { int a; }")],
        ["C"],
    ),
    "an implied modifier": (
        [(ALL, "public static @interface", "public @interface")],
        [(ALL, "    void first", "    @Slow void first")],
        [],
    ),
    "a modifier that counts": (
        [(ALL, "static void run", "void run")],
        [(ALL, "first() {}", "first() { All.run(); }")],
        ["C"],
    ),
    "a section removed and edited": (
        [("README.md", "## Use\n\nRun it.\n", "")],
        [("README.md", "Run it.", "Run it twice.")],
        ["B"],
    ),
}


@pytest.mark.parametrize("case", MERGED)
def test_finished_edits_that_break_no_code_are_not_class_c(repo, case):
    first, second, expected = MERGED[case]
    repo.commit("More", {ALL: SUITE, "README.md": "# Shop\n\nA shop.\n\n## Use\n\nRun it.\n"})
    branch(repo, "one", *first)
    branch(repo, "other", *second)
    for ours, theirs in (("one", "other"), ("other", "one")):
        reply = repo.call("compare_branches", ours=ours, theirs=theirs)
        assert [each["class"] for each in reply["conflicts"]] == expected


def test_an_edit_follows_a_moved_file_that_is_not_code(repo):
    repo.commit("Notice", {"NOTICE": "".join(f"Line {number}\n" for number in range(20))})
    branch(repo, "one", ("NOTICE", "Line 3", "Line three"))
    other = repo.worktree("other")
    other.git("mv", "NOTICE", "shop/NOTICE")
    assert found(other.call("compare_branches", theirs="one")) == [("B", "symbol", "NOTICE")]


@pytest.mark.parametrize("ours_is_the_use", [True, False])
@pytest.mark.parametrize("their_files", [0, 70])
def test_a_long_branch_hears_of_a_collision_by_reference(repo, ours_is_the_use, their_files):
    other = repo.worktree("other")
    other.write({f"shop/piece{n}.py": f"WIDTH = {n}\n" for n in range(their_files)})
    user, changer = (repo, other) if ours_is_the_use else (other, repo)
    changer.edit(*SIGNATURE)
    for edit in CALL_GROSS:
        user.edit(*edit)
    repo.commit("Much work", {f"shop/part{n}.py": f"SIZE = {n}\n" for n in range(70)})
    found = repo.call("check_conflicts")["other_branches"]
    assert [(each["symbol"], each["would_be"]) for each in found] == [(GROSS, "C")]
