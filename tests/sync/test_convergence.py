"""Any order of edits and syncs, whole or cut short, ends with the same notes in every clone."""

import random

import pytest

from tests.memory.support import REASON, propose, store
from tests.sync.support import sync


def listed(repo):
    found = repo.call("search_memory", status="all", full=True, limit=1000)["memories"]
    return sorted(found, key=lambda each: each["body"])


@pytest.mark.parametrize("seed", range(4))
def test_clones_converge_and_lose_no_words(team, seed):
    chance, clones = random.Random(seed), [team.a, team.b, team.hub.clone("c")]
    wanted = set()
    """Words that somebody wrote, and that nobody who saw them has replaced."""
    for step in range(45):
        clone, words = chance.choice(clones), f"Words {step:02}."
        own = listed(clone)
        action = chance.choice(["sync"] * 5 + ["edit"] * 4 + ["other"] * 2 if own else ["sync", "new"])
        note = chance.choice(own) if own else None
        if action == "sync":
            sync(clone, stop=chance.choice([None] * 4 + ["before the push", "after the push"]))
        elif action == "new":
            chance.choice([store, propose])(clone, words, allow_similar=True)
            wanted.add(words)
        elif action == "edit" and note["status"] == "active":
            clone.call("edit_memory", id=note["id"], body=words)
            wanted = wanted - {note["body"]} | {words}
        elif note["status"] == "draft":
            clone.call("review_memory", id=note["id"], decision=chance.choice(["approve", "reject"]))
            wanted -= {each["body"] for each in listed(clone) if each["status"] in ("superseded", "rejected")}
        elif note["status"] == "active" and chance.random() < 0.5:
            clone.call("close_memory", id=note["id"], status="archived", reason=REASON)
        else:
            clone.call("delete_memory", id=note["id"])
            wanted.discard(note["body"])
    for clone in chance.sample(clones, 3) + chance.sample(clones, 3):
        sync(clone)
    first, *others = ([(each["id"], each["body"], each["status"]) for each in listed(c)] for c in clones)
    assert others == [first, first]
    assert wanted <= {body for _, body, _ in first}
    assert not any(sync(clone)[0]["refs"] for clone in clones)
