"""Repositories as they come."""

import hashlib
import shutil

import pytest

from sidecar.repo.disk import scanner
from tests.history.helpers import Reader, function
from tests.support.sandbox import Repo


@pytest.fixture
def repo(core):
    repo = core.repo(files={"a.py": function("alpha")})
    repo.commit("Double", {"a.py": function("alpha", 2)})
    repo.commit("Triple", {"a.py": function("alpha", 3)})
    return repo


def summaries(repo, target="alpha"):
    return [event["summary"] for event in repo.call("get_timeline", target=target)["events"]]


def assert_records(repo, path="a.py"):
    reader = Reader(repo)
    repo.write({path: function("alpha", 99)})
    assert reader.brief() == [("working_tree", {f"{path}::alpha": ["body"]})]


def test_no_commits_yet(core):
    repo = core.repo()
    repo.write({"a.py": function("alpha")})
    assert repo.call("get_status")["index"] == {"indexed": 0, "total": 0, "complete": True}
    assert len(repo.call("diff_symbols", base="HEAD")["nodes"]) == 2
    assert_records(repo)
    reader = Reader(repo)
    repo.commit("First")
    assert [episode["summary"] for episode in reader.read()] == summaries(repo) == ["First"]


def test_detached_head(repo):
    repo.git("checkout", "-q", "--detach", "HEAD~")
    assert (repo.call("get_status")["branch"], summaries(repo)) == (None, ["Double", "Start"])
    assert_records(repo)


def test_a_rebase_in_progress(repo):
    repo.git("checkout", "-qb", "topic", "HEAD~")
    repo.commit("Clash", {"a.py": function("alpha", 7)})
    reader = Reader(repo)
    repo.git("rebase", "trunk", check=False)
    assert "<<<<<<<" in (repo.root / "a.py").read_text()
    assert repo.call("get_status")["branch"] == "topic"
    assert "working_tree" not in {episode["source_type"] for episode in reader.read()}


def test_a_shallow_clone_and_its_deepening(repo):
    clone = repo.clone("shallow", "--depth", "1")
    assert summaries(clone) == ["Triple"]
    assert "shallow" in clone.call("get_status")["problems"][0]
    assert clone.call("get_last_changes", path="a.py")["by_key"] == {}
    clone.git("fetch", "-q", "--unshallow")
    assert summaries(clone) == ["Triple", "Double", "Start"]
    assert clone.call("get_status")["problems"] == []


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_never_fetches(repo, kind):
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone("partial", f"--filter={kind}")
    objects = clone.git("count-objects", "-v")
    clone.index()
    assert len(Reader(clone, since=0).read()) == 3
    summaries(clone)
    assert_records(clone)
    assert clone.git("count-objects", "-v") == objects


@pytest.mark.parametrize("lost", ["HEAD~2:a.py", "HEAD~2^{tree}", "HEAD~2"])
def test_a_missing_object(repo, lost):
    name = repo.git("rev-parse", lost)
    (repo.root / ".git/objects" / name[:2] / name[2:]).unlink()
    repo.index()
    assert summaries(repo)[0] == "Triple"
    assert_records(repo)


def test_a_submodule_is_a_repository_of_its_own(core, repo):
    outer = core.repo("outer", {"main.py": "A = 1\n"})
    outer.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", repo.root.as_uri(), "vendor")
    outer.commit("Add the submodule")
    reader, inner = Reader(outer), Repo(core, outer.root / "vendor")
    assert summaries(inner) == summaries(outer, f"{inner.root}/a.py::alpha") == ["Triple", "Double", "Start"]
    assert_records(inner)
    assert reader.read() == []
    assert inner.call("get_status")["repo_id"] == "vendor"


def test_a_bare_repository_with_worktrees(core, repo):
    bare = repo.clone("shop.git", "--bare")
    first, second = bare.worktree("first"), bare.worktree("second")
    assert summaries(first) == ["Triple", "Double", "Start"]
    assert_records(second)
    assert first.call("get_status")["repo_id"] == second.call("get_status")["repo_id"] == "shop"


def test_spaces_and_other_letters_in_paths(core):
    path = 'données "brutes"/日本 語.py'
    repo = core.repo("mon dépôt", {path: function("alpha")})
    assert summaries(repo, f"{path}::alpha") == ["Start"]
    assert_records(repo, path)


def test_a_folder_without_git(core):
    folder = Repo(core, core.folder / "plain")
    folder.write({"a.py": function("alpha"), "node_modules/x/i.js": "var a = 1\n"})
    assert folder.call("get_changes_since", since=0)["episodes"] == []
    assert_records(folder)
    assert sorted(path.name for path in folder.root.iterdir()) == ["a.py", "node_modules"]
    assert folder.call("get_status")["files"] == 1


def test_a_sparse_checkout_removes_nothing(repo):
    repo.commit("More", {"lib/b.py": "B = 1\n"})
    reader = Reader(repo)
    repo.git("sparse-checkout", "set", "docs")
    assert not (repo.root / "lib").exists()
    assert reader.read() == repo.call("diff_symbols", base="HEAD")["nodes"] == []


def test_a_file_that_git_lfs_has_filled_in_is_unchanged(repo):
    data = b"name,price\nnail,3\n"
    oid = hashlib.sha256(data).hexdigest()
    repo.commit(
        "Prices", {"prices.csv": f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 18\n"}
    )
    repo.write({"prices.csv": data})
    assert repo.call("diff_symbols", base="HEAD")["nodes"] == []
    repo.edit("prices.csv", "3", "4")
    assert [node["changes"] for node in repo.call("diff_symbols", base="HEAD")["nodes"]] == [["body"]]


def test_a_folder_that_becomes_a_link_is_not_followed(core, repo):
    repo.commit("More", {"lib/b.py": "B = 1\n"})
    reader = Reader(repo)
    (repo.root / "lib").rename(core.folder / "outside")
    (core.folder / "outside/b.py").write_text("SECRET = 1\n")
    (repo.root / "lib").symlink_to(core.folder / "outside")
    assert reader.brief() == [("working_tree", {"lib/b.py": ["removed"], "lib/b.py::B": ["removed"]})]


def test_authors_go_by_the_mailmap(repo):
    repo.commit("Map names", {".mailmap": "Proper Name <tester@example.com>\n"})
    assert repo.call("get_episode", id="HEAD~")["actor"]["name"] == "Proper Name"


def test_sha256(core):
    repo = Repo(core, core.folder / "modern")
    repo.root.mkdir()
    repo.git("init", "-q", "--object-format=sha256")
    repo.commit("Start", {"a.py": function("alpha")})
    assert summaries(repo) == ["Start"]
    assert_records(repo)


def test_git_settings_change_nothing_and_run_nothing(core, repo):
    program = f"touch {core.folder}/ran; cat"
    repo.commit("Attributes", {".gitattributes": "*.py diff=odd\n", "é.py": "E = 1\n"})
    expected = Reader(repo.clone("plain"), since=0).brief()
    clone = repo.clone("tasteful", "-c", "core.autocrlf=true")
    assert b"\r\n" in (clone.root / "a.py").read_bytes()
    settings = dict.fromkeys(("core.pager", "diff.external", "core.fsmonitor", "diff.odd.textconv"), program)
    settings |= {
        "color.ui": "always",
        "core.quotePath": "true",
        "diff.renames": "copies",
        "log.date": "human",
    }
    settings |= {"diff.noprefix": "true", "format.pretty": "oneline", "i18n.logOutputEncoding": "UTF-16"}
    for name, value in settings.items():
        clone.git("config", name, value)
    assert Reader(clone, since=0).brief() == expected
    assert summaries(clone) == ["Triple", "Double", "Start"]
    assert_records(clone)
    assert not (core.folder / "ran").exists()


def test_a_removed_worktree_is_forgotten_and_its_successor_starts_afresh(core, repo):
    second = repo.worktree("second")
    assert_records(second)
    shutil.rmtree(second.root)
    repo.git("worktree", "prune")
    repo.tick()
    assert_records(repo)
    repo.git("branch", "-D", "second")
    assert {episode["source_type"] for episode in Reader(repo.worktree("second"), since=0).read()} == {
        "git_commit"
    }


@pytest.mark.parametrize("daemon_runs", [True, False])
def test_deepened_history_reaches_every_worktree_once(repo, daemon_runs):
    clone = repo.clone("shallow", "--depth", "1")
    worktrees = [clone, clone.worktree("other")]
    assert [len(Reader(each, since=0).read()) for each in worktrees] == [1, 1]
    if not daemon_runs:
        clone.call("reindex")  # so that the commit at the cut is still waiting for the index
        clone.stop()
    clone.git("fetch", "-q", "--unshallow")
    for each in worktrees:
        assert sorted(e["summary"] for e in Reader(each, since=0).read()) == ["Double", "Start", "Triple"]
    assert clone.call("get_evolution", {"from": 0})["totals"]["episode_count"] == 3


def test_a_git_that_fails_for_a_while_moves_no_head(repo):
    reader, config = Reader(repo), (repo.root / ".git/config").read_bytes()
    repo.commit("Quadruple", {"a.py": function("alpha", 4)})
    repo.write({".git/config": config + b"[half"})
    repo.refused("UNAVAILABLE", "get_status")
    repo.write({".git/config": config})
    assert reader.brief() == [("git_commit", {"a.py::alpha": ["body"]})]


def test_indexing_that_resumes_before_any_call_leaves_out_what_is_excluded(core, repo):
    core.settings('[history]\nexclude = ["a.py"]')
    repo.index()
    repo.call("reindex")
    repo.stop()
    repo.tick()
    resumed = core.core(repo.place)
    with resumed.repository.lock:
        assert resumed.repository.lock.wait_until(lambda: not resumed.is_busy(), 60)
    assert [episode["touched_files"] for episode in Reader(repo, since=0).read()] == [[], [], []]


def test_a_worktree_that_cannot_be_read_is_not_tried_at_every_tick(core, monkeypatch):
    folder = Repo(core, core.folder / "downloads")
    folder.write({"a.txt": "a", "b.txt": "b"})
    monkeypatch.setattr(scanner, "MAX_FILES_WITHOUT_GIT", 1)
    folder.refused("TOO_LARGE", "get_status")
    listings, listing = [], scanner.Listing
    monkeypatch.setattr(scanner, "Listing", lambda *arguments: listings.append(1) or listing(*arguments))
    for _ in range(20):
        folder.tick()
    assert len(listings) == 1
