"""Clones of one bare repository, and syncing them."""

from sidecar.sync.remote import Remote, notes_ref
from tests.memory.support import FILES
from tests.support.sandbox import Repo

NAME = "tester@example.com"


class Team:
    def __init__(self, sandbox):
        self.hub = sandbox.repo("start", FILES).clone("hub.git", "--bare")
        self.a, self.b = self.hub.clone("a"), self.hub.clone("b")

    def everything_on_the_remote(self):
        return self.hub.git("log", "-p", "--glob=refs/sidecar/*")

    def tamper(self, ref, files):
        """Adds files to a ref, as anyone with git can."""
        other = Repo(self.hub.sandbox, self.hub.root.with_name("other"))
        if not other.root.exists():
            self.hub.clone("other")
        other.git("fetch", "-q", "origin", ref)
        other.git("checkout", "-q", "FETCH_HEAD")
        other.commit("Tamper", files)
        other.git("push", "-q", "origin", f"HEAD:{ref}")


def sync(repo, *, trusted=True, name=NAME, given="origin", stop=None):
    """The steps of the command. `stop` is "before the push" or "after the push", or runs after it."""
    remote = Remote(given, repo.place, str(repo.root), repo.env)
    with remote.fetched(notes_ref(name)) as scratch:
        step = {
            "scratch": scratch.name,
            "remote": remote.key,
            "notes_ref": notes_ref(name),
            "trusted": trusted,
        }
        sent = repo.call("prepare_sync", step)
        if sent["refs"] and stop != "before the push":
            remote.push(scratch, sent["refs"])
        if callable(stop):
            stop()
        return sent, None if isinstance(stop, str) else repo.call("finish_sync", step)


def notes(repo):
    found = repo.call("search_memory", status="all", full=True, limit=1000)["memories"]
    return sorted((each["body"], each["status"]) for each in found)


def draft(repo):
    (found,) = repo.call("search_memory", status="draft")["memories"]
    return found["id"]
