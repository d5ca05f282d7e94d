"""Search, relevance, the briefing and coverage."""

import json

import pytest

from sidecar.memory.search import embedding
from tests.memory.support import FILES, found, ids, propose, store


def test_keywords_understand_identifiers_and_word_forms(repo):
    snake, camel = (
        store(repo, "Call `refresh_token` once."),
        store(repo, "The HTTPServer uses maxRetryCount."),
    )
    other = store(repo, "A token is cached; 缓存失效 is naïve.", "login", rationale="Retrying is costly.")
    assert found(repo, "refreshToken") == found(repo, "REFRESH") == found(repo, "refre") == [snake["id"]]
    assert found(repo, "max_retry_count") == found(repo, "http server") == [camel["id"]]
    assert found(repo, "refresh tokens") == ids([snake, other])
    assert found(repo, "caching") == found(repo, "缓存") == found(repo, "naive") == [other["id"]]
    assert found(repo, "login") == found(repo, "why is it costly") == [other["id"]]
    reply = repo.call("search_memory", text="zebra")
    assert (reply["mode"], reply["total"]) == ("keyword", 0) and "sidecar model" in reply["notice"]


def test_a_query_is_text(repo):
    note = store(repo, "Do NOT retry, AND keep NEAR.")
    for text in ('"retry', "retry*", "NOT retry", "title:retry", "retry) OR (", "NEAR(a b)", "-retry\0 ^ _"):
        assert found(repo, text) == [note["id"]]
    assert found(repo, "*") == found(repo, "'; --") == found(repo, "___") == []


def test_filters_come_before_the_cut_and_pages_cover_everything(repo):
    for number in range(30):
        store(repo, f"Cache cache cache {number}.", allow_similar=True)
    risk = store(
        repo,
        "Far down the list, in a long note that says cache just once. " + "And more. " * 40,
        "login",
        type="risk",
    )
    assert found(repo, "cache", type="risk", limit=1) == [risk["id"]]
    repo.edit("src/auth.py", "return None", "return False")
    (row,) = repo.call("search_memory", text="cache", freshness="stale", limit=1)["memories"]
    assert len(row["preview"]) <= 200 and row["truncated"] and row["link_count"] == 0
    first = repo.call("search_memory", text="cache")
    assert (
        first["total"]
        == len({*ids(first["memories"]), *found(repo, "cache", cursor=first["next_cursor"])})
        == 31
    )


@pytest.mark.skipif(not embedding.has_libraries(), reason="needs the semantic extra")
def test_the_real_model_finds_a_note_by_meaning(live):
    wanted = store(live, "Passwords are hashed with bcrypt before they reach the database.")
    store(live, "The sidebar collapses on narrow screens.")
    exact = store(live, "Invoices are rounded by `round_half_even`.")
    question = "how do we protect user credentials"
    assert found(live, question) == [] and not (live.sandbox.sidecar_home / "models").exists()
    live.cli("model")
    reply = live.call("search_memory", text=question)
    assert (reply["mode"], ids(reply["memories"])) == ("hybrid", [wanted["id"]])
    assert found(live, "roundHalfEven")[0] == exact["id"] and found(live, question, type="risk") == []
    live.call("edit_memory", id=wanted["id"], body="The logo is blue.")
    live.call("reindex")
    assert found(live, question) == [] and found(live, "brand colour")[0] == wanted["id"]
    assert ids(live.call("get_relevant_memory", task="brand colour")["memories"])[0] == wanted["id"]
    live.stop()
    next(live.sandbox.sidecar_home.rglob("*.onnx")).write_bytes(b"damaged")
    reply = live.call("search_memory", text="logo")
    assert (reply["mode"], ids(reply["memories"])) == ("keyword", [wanted["id"]]) and "failed" in reply[
        "notice"
    ]


def test_relevant_notes_are_ranked_and_say_why(repo):
    for number in range(3):
        repo.edit("src/auth.py", "level=", f"level={number}+")
        repo.edit("src/util.py", "return ", f"return {number}+")
        repo.commit()
    repo.index()
    store(repo, "Unrelated.", "login")
    propose(repo, "Only a draft.", "Session.verify")
    expected = [
        (store(repo, "A rule.", "Session.verify", type="constraint"), "on src/auth.py::Session.verify"),
        (store(repo, "A remark.", "Session.verify", type="note"), "on src/auth.py::Session.verify"),
        (store(repo, "The class.", "Session"), "which contains"),
        (store(repo, "Clocks drift.", "deploy.yaml"), "matches the task"),
        (store(repo, "A partner.", "clamp"), "changed with"),
        (store(repo, "Always.", pinned=True, type="note"), "pinned"),
    ]
    reply = repo.call("get_relevant_memory", targets=["Session.verify"], task="allow for clock skew")
    assert ids(reply["memories"]) == [note["id"] for note, _ in expected] and reply["omitted"] == 0
    assert all(why in memory["why"] for memory, (_, why) in zip(reply["memories"], expected, strict=True))
    intent = repo.call("fleet_declare_intent", touched=["Session.verify"], intent="fix", agent="bot")
    by_intent = repo.call("get_relevant_memory", intent_id=intent["intent_id"], agent="bot")
    assert ids(by_intent["memories"])[0] == expected[0][0]["id"]


def test_replies_keep_to_their_budget(repo):
    for number in range(12):
        store(repo, f"Rule {number}. " + f"w{number} " * 2000, "login", pinned=number < 6, type="task")
    for tokens in (100, 400, 1500, 4000):
        relevant = repo.call("get_relevant_memory", targets=["login"], max_tokens=tokens)
        briefing = repo.call("get_briefing", max_tokens=tokens)
        assert len(json.dumps(relevant)) <= 4 * tokens >= len(json.dumps(briefing))
        assert len(relevant["memories"]) + relevant["omitted"] == 12
        assert tokens < 400 or (relevant["memories"] and briefing["pinned"])


def test_the_briefing_is_short_on_a_repeat(repo):
    pin, task = store(repo, "Always.", pinned=True), store(repo, "Do it.", type="task")
    stale, recent = store(repo, "Why.", {"target": "login", "quote": "return None"}), store(repo, "New.")
    propose(repo, "Perhaps.")
    repo.edit("src/auth.py", "return None", "return False")
    full = repo.call("get_briefing", session_id="s")
    sections = [full["pinned"], full["open_tasks"], full["needs_attention"], full["recent"]["memories"]]
    assert [ids(section) for section in sections] == [[note["id"]] for note in (pin, task, stale, recent)]
    assert full["stats"] == {
        "documents": {"instructions": 0, "decision": 0, "guide": 1},
        "active": 4,
        "drafts": 1,
        "suspect": 1,
        "changed": 0,
        "stale": 1,
        "orphaned": 0,
        "unreadable": 0,
    }
    repo.stop()
    short = repo.call("get_briefing", session_id="s")
    assert short == full | {"short": True, "open_tasks": [], "needs_attention": [], "recent": None}
    assert not any(
        repo.call("get_briefing", **more)["short"] for more in ({}, {"session_id": "s", "force": True})
    )


def test_coverage(repo):
    for number in range(3):
        repo.commit("Again", {path: FILES[path].replace("return ", f"return {number}+") for path in FILES})
    store(repo, "Why.", "login")
    store(repo, "Why.", "deploy.yaml")
    repo.edit("src/auth.py", "directory.find", "directory.get")
    reply = repo.call("get_memory_coverage", target="src")
    assert (reply["total"], reply["by_freshness"]["stale"], reply["by_freshness"]["fresh"]) == (1, 1, 0)
    uncovered = [row["symbol"] for row in reply["uncovered"]]
    assert "src/util.py::clamp" in uncovered and "src/auth.py::login" not in uncovered
