"""A client that outlives its project's folder never takes the folder above for the project."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sidecar.api.errors import SidecarError
from sidecar.daemon.client import Client
from tests.daemon.helpers import FILES
from tests.support.agents import Conversation, mcp
from tests.support.lsp import Editor, LspError
from tests.support.sandbox import Repo

GONE = "moved or deleted"
DRAFT = {"type": "decision", "body": "Callers rely on the value 1."}


def nested(sandbox, *, parent_has_git=True, has_git=True):
    """A project and the folder above it, which holds something else too."""
    parent = sandbox.repo("code") if parent_has_git else Repo(sandbox, sandbox.folder / "code")
    parent.write({"sibling/private.py": "def private():\n    pass\n"})
    project = sandbox.repo("code/app") if has_git else Repo(sandbox, parent.root / "app")
    project.write(FILES)
    return parent, project


def rename(project):
    return project.root.rename(project.root.with_name("renamed"))


def has_store(repo):
    return Path(repo.place.store).exists()


@pytest.mark.parametrize(("parent_has_git", "has_git"), [(True, True), (False, True), (False, False)])
def test_an_mcp_server_says_that_its_project_has_moved(sandbox, parent_has_git, has_git):
    parent, project = nested(sandbox, parent_has_git=parent_has_git, has_git=has_git)
    with mcp(project) as used, mcp(project) as unused:
        assert used.call("list_symbols", path="a.py")["total"] == 1
        moved = rename(project)
        for server in (used, unused):
            for tool, arguments in (
                ("propose_candidate", DRAFT),
                ("list_symbols", {"path": "sibling/private.py"}),
                ("list_symbols", {"path": str(project.root / "a.py")}),
                ("list_symbols", {"path": "a.py", "repo_id": "."}),
                ("list_indexed_repositories", {}),
            ):
                with pytest.raises(SidecarError, match=GONE):
                    server.call(tool, arguments)
        assert not project.root.exists()
        assert used.call("list_symbols", path="a.py", repo_id=str(moved))["total"] == 1
        assert str(moved) in json.dumps(used.call("list_indexed_repositories"))
        moved.rename(project.root)
        assert used.call("list_symbols", path="a.py")["total"] == 1
    assert not has_store(parent)


@pytest.mark.parametrize("parent_has_git", [True, False])
def test_a_folder_made_at_the_old_path_is_not_the_project(sandbox, parent_has_git):
    parent, project = nested(sandbox, parent_has_git=parent_has_git)
    client = Client([str(project.root)], project.env)
    client.call("get_status")
    rename(project)
    project.write(FILES)  # as an agent does that still uses the old paths
    for params in ({}, {"repo_id": "."}, {"repo_id": "app"}):
        with pytest.raises(SidecarError, match=f"{GONE}|no longer at"):
            client.call("get_status", params)
    client.close()
    assert not has_store(parent) and not has_store(project)


def test_a_deleted_folder_inside_the_project_changes_nothing(sandbox):
    repo = sandbox.repo(files=FILES | {"build/b.py": ""})
    with mcp(repo, cwd=repo.root / "build") as server:
        shutil.rmtree(repo.root / "build")
        assert server.call("list_symbols", path=str(repo.root / "a.py"))["total"] == 1
        assert server.call("get_timeline", target="alpha")["total"] == 1


def test_a_plain_folder_may_become_part_of_a_repository(sandbox):
    parent, project = nested(sandbox, parent_has_git=False, has_git=False)
    client = Client([str(project.root)], project.env)
    assert client.call("get_status")["worktree"] == str(project.root)
    parent.git("init", "-q")
    assert client.call("get_status")["worktree"] == str(parent.root)
    client.close()


def test_an_editor_does_not_adopt_the_repository_above(sandbox):
    parent, project = nested(sandbox)
    with Editor(project.root, project.env) as editor:
        assert editor.request("sidecar/listSymbols", path="a.py")["total"] == 1
        rename(project)
        editor.open("new.py", "x = 1")
        editor.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [], "removed": []}})
        with pytest.raises(LspError, match=GONE):
            editor.request("sidecar/listSymbols", path="sibling/private.py")
    assert not has_store(parent) and not project.root.exists()


def test_a_hook_whose_folder_has_gone_does_nothing(sandbox):
    parent, project = nested(sandbox)
    host = Conversation(project, "a")
    rename(project)
    for event in (host.event("SessionStart"), host.event("PreToolUse", **host.edit_tool("a.py", "1", "2"))):
        done = parent.cli("hook", stdin=json.dumps(event), env={"SIDECAR_DEBUG": "1"})
        assert done.stdout == "" and GONE in done.stderr
    assert not has_store(parent)


def test_a_hook_in_a_deleted_folder_falls_back_on_the_hosts_project(sandbox):
    repo = sandbox.repo(files=FILES)
    repo.call("store_memory", DRAFT, pinned=True)
    host = Conversation(repo, "a", env={"CLAUDE_PROJECT_DIR": str(repo.root)})
    assert DRAFT["body"] in host.send("SessionStart", cwd=str(repo.root / "build"))


@pytest.mark.parametrize("has_git", [True, False])
def test_no_daemon_starts_for_a_project_that_has_just_gone(sandbox, has_git):
    parent, project = nested(sandbox, parent_has_git=has_git, has_git=has_git)
    place = project.place
    shutil.rmtree(project.root)
    with pytest.raises(SidecarError, match=GONE):
        Client([], project.env).call("get_status", place=place)
    # The folder may also go between the client's look and the daemon's.
    command = [sys.executable, "-m", "sidecar.daemon", place.root, str(sandbox.sidecar_home)]
    done = subprocess.run(command, env=project.env, capture_output=True, text=True)
    assert GONE in json.loads(done.stdout)["error"]["message"]
    assert not has_store(parent) and not project.root.exists()
