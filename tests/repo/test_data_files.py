"""Keys among the names of code, and files that `.gitattributes` keeps whole."""

from tests.memory.support import get, store

DEPLOY = "web:\n  replicas: 2\n  verify: true\n"
ATTRIBUTES = "gen/** linguist-generated\ngen/own.yaml -linguist-generated\n"


def listed(repo, path):
    return [each["symbol"] for each in repo.call("list_symbols", path=path)["symbols"]]


def target(repo, name):
    return store(repo, "Why.", name)["anchors"][0]["target"]


def test_code_comes_before_a_key_of_its_name(core):
    repo = core.repo(files={"deploy.yaml": DEPLOY, "a.py": "def verify():\n    pass\n"})
    assert target(repo, "verify") == "a.py::verify"
    assert target(repo, "web.verify") == "deploy.yaml::web.verify"
    assert target(repo, "replicas") == "deploy.yaml::web.replicas"


def test_a_generated_file_is_one_node_in_listings_history_and_notes(core):
    paths = ("gen/a.yaml", "gen/own.yaml", "lib/b.yaml")
    attributes = {".gitattributes": ATTRIBUTES, "lib/.gitattributes": "*.yaml linguist-vendored=true\n"}
    repo = core.repo(files=attributes | dict.fromkeys(paths, DEPLOY))
    assert [bool(listed(repo, path)) for path in paths] == [False, True, False]
    note = store(repo, "The licence allows two.", {"target": "gen/a.yaml", "quote": "replicas: 2"})
    commit = repo.commit("Scale", dict.fromkeys(paths, DEPLOY.replace("2", "3")))
    repo.index()
    nodes = repo.call("get_episode", id=commit)["nodes"]
    assert sorted(each["symbol"] for each in nodes) == [
        "gen/a.yaml",
        "gen/own.yaml::web.replicas",
        "lib/b.yaml",
    ]
    assert get(repo, note)["freshness"] == "stale"
    assert "a.yaml" not in str(repo.call("get_status"))


def test_a_change_of_the_attributes_applies_at_once(core):
    repo = core.repo(files={"gen/a.yaml": DEPLOY})
    assert listed(repo, "gen/a.yaml")
    repo.write({".gitattributes": ATTRIBUTES})
    assert not listed(repo, "gen/a.yaml")
