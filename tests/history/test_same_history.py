"""History says what the repository holds now, and admits what it cannot know."""

import pytest

from tests.history.helpers import Reader, function, nodes_of
from tests.memory.support import at, store

EVERYTHING = ["Triple", "Double", "Start"]
CHANGELOG = "# v1\n\nThe first.\n\n## Fixes\n\nSome.\n\n# v1.2\n\nThe second.\n"
V1, FIXES, V1_2 = (f"CHANGES.md::{key}" for key in ("v1", "v1.Fixes", "v1.2"))


@pytest.fixture
def repo(core):
    repo = core.repo(files={"src/a.py": function("alpha"), "CHANGES.md": CHANGELOG})
    repo.commit("Double", {"src/a.py": function("alpha", 2)})
    repo.commit("Triple", {"src/a.py": function("alpha", 3)})
    return repo


def evolution(repo, target):
    return repo.call("get_evolution", {"from": 0}, target=target)


@pytest.mark.parametrize("daemon", ["up", "down"])
@pytest.mark.parametrize("target", ["src/a.py::alpha", "src/a.py", "src"])
def test_lifting_an_exclusion_gives_the_whole_timeline(core, repo, target, daemon):
    core.settings('[history]\nexclude = ["a.py"]')
    repo.index()
    if daemon == "down":
        repo.stop()
    core.settings("")
    at_once = repo.call("get_timeline", target=target)
    assert at_once["total"] == 3 or not at_once["complete"]
    repo.index()
    timeline = repo.call("get_timeline", target=target)
    assert ([event["summary"] for event in timeline["events"]], timeline["complete"]) == (EVERYTHING, True)
    assert [episode["summary"] for episode in evolution(repo, target)["episodes"]] == EVERYTHING


def partial_clone(repo, kind):
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone("partial", f"--filter={kind}")
    clone.call("get_index_progress", wait_seconds=120)
    return clone


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
@pytest.mark.parametrize("target", ["src/a.py::alpha", "src/a.py"])
def test_a_timeline_that_lacks_objects_is_incomplete(repo, kind, target):
    clone = partial_clone(repo, kind)
    for _ in range(2):
        timeline = clone.call("get_timeline", target=target)
        assert timeline["total"] == 3 or not timeline["complete"], timeline
        clone.stop()
    assert not clone.call("get_timeline", target="src/a.py::alpha")["complete"]


def test_an_evolution_that_lacks_objects_is_incomplete(repo):
    assert not evolution(partial_clone(repo, "blob:none"), "src/a.py::alpha")["complete"]


def test_a_timeline_is_whole_once_the_objects_have_come(repo):
    clone = partial_clone(repo, "blob:none")
    clone.git("log", "-p")
    clone.call("reindex")
    clone.index()
    timeline = clone.call("get_timeline", target="alpha")
    assert ([event["summary"] for event in timeline["events"]], timeline["complete"]) == (EVERYTHING, True)


def test_a_heading_with_a_dot_shares_no_notes_with_its_sibling(repo):
    first, fixes, second = (store(repo, f"About {each}.", each)["id"] for each in (V1, FIXES, V1_2))
    assert (at(repo, V1), at(repo, FIXES), at(repo, V1_2)) == ([first, fixes], [fixes, first], [second])


def test_a_heading_with_a_dot_is_not_listed_inside_its_sibling(repo):
    assert [each["symbol"] for each in repo.call("list_symbols", path=V1)["symbols"]] == [V1, FIXES]


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("asked", ["get_changes_since", "get_evolution", "diff_symbols"])
@pytest.mark.parametrize("change", ["edited", "removed"])
def test_a_change_to_a_heading_with_a_dot_is_none_to_its_sibling(repo, change, asked, committed):
    since, base = Reader(repo).since, repo.git("rev-parse", "HEAD")
    repo.edit("CHANGES.md", "The second." if change == "edited" else "\n# v1.2\n\nThe second.\n", "")
    if committed:
        repo.commit("Shorten")

    def changed():
        repo.index()
        if asked == "diff_symbols":
            return set(nodes_of(repo.call(asked, base=base, target=V1)))
        if asked == "get_evolution":
            episodes = [each for each in evolution(repo, V1)["episodes"] if each["summary"] != "Start"]
        else:
            episodes = Reader(repo, since).read(target=V1)
        return {symbol for episode in episodes for symbol in nodes_of(episode) or [episode["id"]]}

    assert changed() == set()
    repo.edit("CHANGES.md", "Some.", "Many.")
    assert FIXES in changed()


@pytest.mark.parametrize("config", ["--local", "--global"])
def test_a_changed_user_name_counts_at_once(repo, config):
    reader = Reader(repo)
    for value, name in enumerate(("Tester", "Ada", "Bob"), 4):
        if name != "Tester":
            repo.git("config", config, "user.name", name)
        assert store(repo, f"A note from {name}.", "alpha", allow_similar=True)["author"]["name"] == name
        repo.write({"src/a.py": function("alpha", value)})
        repo.call("record_save", paths=["src/a.py"])
        assert [episode["actor"]["name"] for episode in reader.read()] == [name]
