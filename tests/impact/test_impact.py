import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.support.agents import Conversation

PAY = """
    def refund(order, amount):
        if amount > order.total:
            raise ValueError("too much")
        return order.gateway.refund(amount)


    def retry(job):
        for attempt in range(3):
            job.run(attempt)


    def verify(token, expected):
        return compare_digest(token, expected)


    def rounded(total):
        return round(total, 2)


    def audit(entry):
        log.write(entry)
        log.flush()
"""
NOTES = {
    "refund": "Never refund more than `order.total`.",
    "retry": "Three attempts, because the queue redelivers.",
    "verify": "Uses `compare_digest`, since == leaks timing.",
    "rounded": "The law asks for `round` here.",
    "audit": "Auditors read what `write` gets.",
}


@pytest.fixture
def pull(sandbox):
    """A branch that breaks, removes, confirms and deletes its way through five shared notes."""
    files = {"pay.py": PAY, "jobs.py": "from pay import retry\n", "AGENTS.md": "Jobs go through `retry()`.\n"}
    repo = sandbox.repo(files=files)
    ids = {
        name: repo.call("store_memory", body=body, type="constraint", anchors=[name], scope="shared")[
            "memory"
        ]["id"]
        for name, body in NOTES.items()
    }
    repo.commit("Notes")
    repo.git("checkout", "-qb", "pull")
    repo.edit("pay.py", '    if amount > order.total:\n        raise ValueError("too much")\n', "")
    repo.edit("pay.py", "def retry(job):\n    for attempt in range(3):\n        job.run(attempt)\n", "")
    repo.edit("pay.py", "compare_digest(token, expected)", "token == expected")
    repo.edit("pay.py", "round(total, 2)", "round(total, 3)")
    repo.edit("pay.py", "log.flush()", "log.sync()")
    repo.call("delete_memory", id=ids["refund"])
    repo.call("confirm_memory", id=ids["rounded"], reason="Three digits are the law now.")
    repo.commit("Simplify\n\nCo-Authored-By: Claude <noreply@anthropic.com>")
    return repo, ids


def effects(reply, ids):
    names = {note_id: name for name, note_id in ids.items()}
    return [(names.get(each["id"], each["title"]), each["effect"]) for each in reply["notes"]]


EXPECTED = [
    ("verify", "suspect"),
    ("retry", "orphaned"),
    ("refund", "deleted"),
    ("rounded", "confirmed"),
    ("audit", "drifted"),
]


def test_it_leads_with_what_needs_attention(pull):
    repo, ids = pull
    reply = repo.call("get_impact", base="trunk")
    assert effects(reply, ids) == EXPECTED
    assert [each["name"] for each in reply["dead_references"]] == ["retry"]
    assert reply["left_behind"] == [
        {"symbol": "pay.py::retry", "path": "jobs.py", "line": 1, "change": "removed"}
    ]
    assert {each["written_by"]["host"] for each in reply["nodes"]} == {"claude-code"}
    page = repo.cli("impact", "trunk").stdout
    said = (
        "token == expected",
        NOTES["refund"],
        "too much",
        "Three digits are the law",
        "AGENTS.md:1",
        "jobs.py:1",
        "by Claude",
    )
    places = [page.index(each) for each in said]
    assert places == sorted(places)
    assert "Nothing needs attention" in repo.cli("impact").stdout
    assert "no revision" in repo.cli("impact", "nowhere", status=2).stderr


def test_it_is_the_same_in_ci_and_from_another_branch(pull):
    repo, ids = pull
    repo.git("checkout", "-q", "trunk")
    repo.commit("Meanwhile", {"later.py": "X = 1\n"})
    reply = repo.call("get_impact", base="trunk", head="pull")
    assert effects(reply, ids) == EXPECTED and {each["path"] for each in reply["nodes"]} == {"pay.py"}
    assert len(reply["left_behind"]) == len(reply["dead_references"]) == 1
    repo.git("merge", "-q", "--no-ff", "pull")
    clone = repo.clone("ci", "--depth", "2")
    assert effects(json.loads(clone.cli("impact", "HEAD^", "--json").stdout), ids) == EXPECTED
    assert not (clone.root / ".git/sidecar").exists()


def test_private_notes_stay_out_and_a_notes_own_change_outranks_its_codes(pull):
    repo, ids = pull
    repo.call("store_memory", body="Private: `sync` is slow.", type="note", anchors=["audit"])
    repo.edit("pay.py", "log.sync()", "pass")
    repo.call("edit_memory", id=ids["audit"], body="Auditors read all of it.")
    repo.call("close_memory", id=ids["retry"], status="archived", reason="The queue retries by itself now.")
    repo.call("store_memory", body="Refunds are unlimited.", type="note", anchors=["refund"], scope="shared")
    reply = repo.call("get_impact")
    assert effects(reply, ids) == [
        ("retry", "closed"),
        ("audit", "edited"),
        ("Refunds are unlimited.", "added"),
    ]
    assert reply["notes"][1]["was"] == NOTES["audit"] and "Private" not in json.dumps(reply)
    assert ("Private: `sync` is slow.", "stale") in effects(repo.call("get_impact", all=True), ids)


def test_one_writers_afternoon(sandbox):
    repo = sandbox.repo(files={"pay.py": PAY})
    repo.call("store_memory", body=NOTES["verify"], type="constraint", anchors=["verify"], scope="shared")
    base = repo.commit("Note")
    agent = Conversation(repo, "one")
    agent.edit("pay.py", "range(3)", "range(5)")
    repo.edit("pay.py", "compare_digest(token, expected)", "token == expected")
    repo.commit("Both")
    repo.edit("pay.py", "range(5)", "range( 5 )")
    repo.commit("Reformat")
    agent.edit("pay.py", "total, 2", "total, 3")

    def written_by(who):
        reply = repo.call("get_impact", base=base, written_by=who)
        return [each["name"] for each in reply["nodes"]], len(reply["notes"])

    assert written_by("claude-code") == (["retry", "rounded"], 0)
    assert written_by("person") == (["verify"], 1)


def test_markdown_fits_a_comment_and_users_text_stays_text(sandbox):
    hostile = "@octocat #12 <img src=x> [a](https://example.com) ```\n```\n::error::no\n</details> ##[error]"
    code = "".join(f"def f{number}():\n    return {number}\n\n\n" for number in range(10))
    repo = sandbox.repo(files={"a`<b>.py": code})
    repo.call("store_memory", body=hostile, type="note", anchors=["f1"], scope="shared")
    repo.commit("Note")
    repo.write({"a`<b>.py": None} | {f"{'long_' * 30}{number}.txt": f"{number}\n" for number in range(500)})
    page = repo.cli("impact", "--format", "markdown").stdout
    assert 20_000 < len(page) < 65_536 and "more: `sidecar impact` lists them all" in page
    assert not re.search(r"(?m)^\s*::|##\[", page)
    html = MarkdownIt().render(page)
    outside = re.sub(r"(?s)<code.*?</code>", "", html)
    assert "@octocat" in html and not re.search(r"octocat|#12|<img|<b>|<a |example\.com", outside)


def test_a_moved_file_and_a_name_on_many_lines_take_one_line_each(sandbox):
    repo = sandbox.repo(files={"pay.py": PAY, "AGENTS.md": "- `pay.py`\n- `pay.py`\n"})
    repo.write({"pay.py": None, "shop/pay.py": PAY.replace("range(3)", "range(4)")})
    assert repo.cli("impact").stdout.split("\n")[2:] == [
        "Dead references",
        "  pay.py was moved to shop/pay.py (not committed): AGENTS.md:1, AGENTS.md:2",
        "",
        "Changes, by file",
        "  shop/pay.py moved from pay.py",
        "    │ retry: moved, body, was pay.py::retry",
        "",
    ]
