"""`sidecar sync` itself, with real daemons."""

import json
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.memory.support import store
from tests.sync.support import Team, notes


@pytest.fixture
def team(sandbox):
    return Team(sandbox)


def test_it_asks_once_remembers_trust_and_touches_no_branch(team):
    a, b = team.a, team.b
    store(a, "Ask the directory last.", "login")
    refs = a.git("for-each-ref"), team.hub.git("for-each-ref", "refs/heads")
    for answer in ("", "n\n"):
        assert "can read your local notes" in a.cli("sync", "origin", stdin=answer, status=1).stderr
    assert team.hub.git("for-each-ref", "refs/sidecar") == ""
    assert "Sent 1 note." in a.cli("sync", "origin", stdin="y\n").stdout
    assert "Sent nothing." in a.cli("sync", "origin").stdout
    assert (a.git("for-each-ref"), team.hub.git("for-each-ref", "refs/heads")) == refs

    b.git("config", "user.email", "sandbox@example.com")
    b.cli("sync", "../../hub.git", "--yes", cwd="src")
    assert notes(b) == []
    owner = ("sync", str(team.hub.root), "--as", "Tester@example.com")
    assert "sidecar inbox" in b.cli(*owner).stdout
    assert notes(b) == [("Ask the directory last.", "draft")]
    assert "cannot trust" in b.cli(*owner, "--trust", env={"SIDECAR_AGENT": "bot"}, status=1).stderr
    b.cli(*owner, "--trust")
    assert json.loads(b.cli(*owner, "--json").stdout)["trusted"]
    assert notes(b) == notes(a)
    assert not json.loads(b.cli(*owner, "--no-trust", "--json").stdout)["trusted"]


def test_a_remote_that_is_missing_or_refuses_gives_gits_reason_and_changes_nothing(team):
    store(team.a, "Ask the directory last.")
    team.a.cli("sync", "origin", "--yes")
    store(team.b, "Tokens are compared in constant time.")
    assert "not appear to be a git repository" in team.b.cli("sync", "nowhere", "-y", status=1).stderr
    assert "is not a remote" in team.b.cli("sync", "-y", "--", "--help", status=1).stderr
    team.hub.write({"hooks/pre-receive": "#!/bin/sh\necho closed for the night >&2\nexit 1\n"})
    (team.hub.root / "hooks/pre-receive").chmod(0o755)
    before = notes(team.b), team.hub.git("for-each-ref")
    assert "closed for the night" in team.b.cli("sync", "origin", "-y", status=1).stderr
    assert (notes(team.b), team.hub.git("for-each-ref")) == before


def test_it_uses_the_projects_transport_settings_and_prints_no_password(team):
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.headers["X-Job"])
            self.send_error(403)

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        Thread(target=server.serve_forever).start()
        try:
            team.a.git("remote", "add", "web", f"http://ann:hunter2@127.0.0.1:{server.server_port}/hub.git")
            team.a.git("config", "http.extraHeader", "X-Job: 7")
            said = team.a.cli("sync", "web", stdin="y\n", env={"no_proxy": "127.0.0.1"}, status=1).stderr
        finally:
            server.shutdown()
    assert set(asked) == {"7"}
    assert "403" in said
    assert "hunter2" not in said


def test_clones_that_sync_at_once_lose_nothing(team):
    clones = [team.a, team.b, team.hub.clone("c")]
    for clone in clones:
        store(clone, f"Written in {clone.root.name}.")
    with ThreadPoolExecutor() as pool:
        for _ in range(2):
            list(pool.map(lambda clone: clone.cli("sync", "origin", "--yes", "--trust"), clones))
    assert [notes(each) for each in clones] == [[(f"Written in {name}.", "active") for name in "abc"]] * 3
