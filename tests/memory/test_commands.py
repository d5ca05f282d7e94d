"""The real commands."""

import json
import os
import pty
import subprocess
from pathlib import Path

from tests.memory.support import LOGIN, REASON, file_of, get, propose, store
from tests.support.sandbox import SIDECAR


def run(repo, *arguments, **more):
    return repo.cli(*arguments, **more).stdout


def editor(repo, script):
    path = repo.sandbox.folder / f"editor-{len(script)}"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return {"VISUAL": str(path)}


def test_the_life_of_a_note(live):
    text = "Ask `directory` last. \x1b[31m[red]"
    note = json.loads(
        run(live, "note", "auth.py::login", text, "-t", "Risk", "-r", "Slow.", "--json", cwd="src")
    )
    short = note["memory"]["id"][:5]
    shown = run(live, "why", "src")
    assert (
        shown.count("Ask `directory` last") == 1
        and "[red]" in shown
        and "Why: Slow." in shown
        and "\x1b" not in shown
    )
    live.edit("src/auth.py", "directory.find", "cache.get")
    assert "+    user = cache.get(name)" in run(live, "stale")
    assert "Needs attention" in run(live, "brief") and "1 stale" in run(live, "coverage")
    run(live, "confirm", short, "-m", "Only the name.")
    assert "No note is stale" in run(live, "stale") and "Only the name." in run(live, "view", short)
    other = json.loads(run(live, "note", "-", "--json", stdin="From a pipe.\n"))["memory"]
    run(live, "unlink", run(live, "link", short, other["id"], "-t", "evolves").split()[1])
    for command in (("pin",), ("share",), ("close", "-m", REASON), ("reopen",), ("edit", "--title", "Order")):
        run(live, *command, short)
    assert "Order [risk, pinned, shared]" in run(live, "search", "directory")
    run(live, "delete", short)
    assert "There is no note" in live.cli("view", short, status=1).stderr


def test_writing_in_an_editor_loses_no_text(live):
    typing = editor(live, 'printf "# Order\\r\\nAsk last.\\r\\n## Rationale\\r\\nSlow." >> "$1"')
    note = json.loads(run(live, "note", "login", "--json", env=typing))["memory"]
    assert (note["title"], note["body"], note["rationale"]) == ("Order", "# Order\nAsk last.", "Slow.")
    refusal = live.cli("note", "login", env=typing | {"TMPDIR": str(live.sandbox.folder)}, status=1).stderr
    assert "Ask last." in Path(refusal.split("Your text is in ")[1].strip().rstrip(".")).read_text()
    run(live, "edit", note["id"], env=editor(live, 'sed -i.old s/Slow/Quick/ "$1"; rm "$1.old"'))
    assert get(live, note)["rationale"] == "Quick."
    for command in ("note", "why"):
        assert "src/auth.py::login" in live.cli(command, "src/auth.py::logn", env=typing, status=1).stderr
    both = json.loads(run(live, "note", "login", "deploy.yaml", "--json", env=typing))["memory"]
    assert len(both["anchors"]) == 2
    assert "empty" in live.cli("note", "login", env=editor(live, "true"), status=1).stderr


def test_the_inbox_asks_in_a_terminal_and_lists_elsewhere(live):
    drafts = [propose(live, body) for body in ("First.", "Second.", "Third.")]
    assert "3 drafts" in run(live, "inbox")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"a\nr\nNot so.\ns\n")
    subprocess.run(
        [SIDECAR, "inbox"], cwd=live.root, env=live.env, stdin=terminal, stdout=terminal, check=True
    )
    os.close(keyboard)
    os.close(terminal)
    assert [get(live, draft)["status"] for draft in drafts] == ["active", "rejected", "draft"]
    live.cli("approve", drafts[2]["id"], env={"SIDECAR_AGENT": "bot"}, status=1)
    assert "Rejected" in run(live, "reject", drafts[2]["id"])


def test_the_gate_in_a_fresh_shallow_clone(repo):
    repo.commit("Odd name", {"a,b%.py": "def odd():\n    return 1\n"})
    note = store(repo, "100% {so}\n::warning::x", "odd", scope="shared")
    store(repo, "Gone soon.", "login", scope="shared")
    repo.edit("src/auth.py", LOGIN, "")
    repo.commit()
    passing = repo.clone("passing", "--depth=1")
    assert "2 notes checked, none stale.\n1 note orphaned" in run(passing, "check")
    run(passing, "check", "--fail-on", "stale,orphaned", status=1)
    repo.commit("Break", {"a,b%.py": "def odd():\n    return 2\n"})
    clone = repo.clone("clone", "--depth=1")
    assert not any(line.strip().startswith("::") for line in run(clone, "check", status=1).split("\n"))
    annotation, *rest = run(clone, "check", "--format", "github", status=1, cwd="src").split("\n")
    assert annotation.startswith("::error file=a%2Cb%25.py,line=1,") and "100%25 {so}%0A" in annotation
    assert not any(line.startswith("::") for line in rest)
    (result,) = json.loads(run(clone, "check", "--format", "sarif", status=1))["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%2Cb%25.py"
    assert note["id"] in result["message"]["text"]
    assert "fetch" in clone.cli("check", "--base", "HEAD~1", status=2).stderr
    assert not (clone.root / ".git/sidecar").exists() and clone.git("status", "--porcelain") == ""


def test_no_note_gives_commands_to_a_workflow(repo):
    text = '---\nauthor: "::warning::x"\nanchors: [login]\n---\nSee ##[error]y'
    repo.commit("Note", {".sidecar/memories/a.md": text})
    repo.edit("src/auth.py", "return None", "return False")
    output = repo.cli("check", status=1, env={"GITHUB_ACTIONS": "true"}).stdout
    first, _, rest = output.partition("\n")
    shielded, resumed, after = rest.partition(f"\n::{first.removeprefix('::stop-commands::')}::\n")
    assert resumed and "::warning::x" in shielded and "##[" not in after


def test_the_gate_counts_what_a_change_affects(repo):
    old, new = (store(repo, "Keep it.", target, scope="shared") for target in ("Session.sign", "login"))
    private = store(repo, "Mine.", "Session.verify")
    repo.commit()
    repo.edit("src/auth.py", "sha256", "sha512")
    base = repo.commit()

    def failing(*options, status=1):
        report = json.loads(run(repo, "check", "--json", *options, status=status))
        return {failure["memory"]["id"] for failure in report["failures"]}

    repo.edit("src/auth.py", "level=2", "level=3")
    assert failing("--base", base, status=0) == set()
    assert failing("--base", base, "--all") == {private["id"]}
    repo.edit("src/auth.py", "def login(name", "def enter(who")
    assert failing("--base", base) == {new["id"]} and failing() == {old["id"], new["id"]}
    repo.call("confirm_memory", id=new["id"])
    assert failing("--base", base, status=0) == set()
    file_of(new).write_text("<<<<<<< HEAD\n")
    assert ":1: The file has an unresolved merge conflict" in run(repo, "check", "--base", base, status=2)
