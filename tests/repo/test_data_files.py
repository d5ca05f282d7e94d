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


def test_a_pattern_for_a_folder_marks_no_file_in_it(core):
    paths = ("deploy/a.yml", "vendor/a.yml", "k8s/x/a.yml", "k8s/a.yml", "all/x/a.yml", "x/b.gen.yml")
    patterns = ("deploy", "vendor/", "k8s/*", "all/**", "*.gen.yml")
    attributes = "".join(f"{pattern} linguist-generated\n" for pattern in patterns)
    repo = core.repo(files={".gitattributes": attributes} | dict.fromkeys(paths, DEPLOY))
    by_git = [repo.git("check-attr", "linguist-generated", path).endswith(": set") for path in paths]
    assert [not listed(repo, path) for path in paths] == by_git == [False] * 3 + [True] * 3


def test_a_note_on_a_key_says_so_when_its_file_becomes_generated(core):
    repo = core.repo(files={"gen/a.yaml": DEPLOY})
    note = store(repo, "The licence allows two.", "gen/a.yaml::web.replicas")
    repo.write({".gitattributes": ATTRIBUTES, "gen/a.yaml": DEPLOY.replace("2", "3")})
    assert get(repo, note)["freshness"] == "unknown"
    assert "generated" in str(get(repo, note)["anchors"][0]["reasons"])
