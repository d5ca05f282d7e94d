import json
import os
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.editors.programs import CHECKOUT, PATIENCE_SECONDS, eventually, missing, program
from tests.editors.project import RATIONALE, SAFE, TITLE, UNSAFE, Project
from tests.editors.workbench import Workbench, code_server
from tests.support.sandbox import SIDECAR, Sandbox

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="module")
def extensions(tmp_path_factory):
    """A folder with the packaged extension installed, as a user installs it."""
    vsix = CHECKOUT / "dist/sidecar.vsix"
    if not vsix.exists():
        missing(vsix.name)
    scratch = Sandbox(tmp_path_factory.mktemp("vsix"))
    command, env = code_server(scratch.folder, scratch.folder / "extensions", scratch.env)
    subprocess.run([*command, "--install-extension", vsix], env=env, check=True)
    return scratch.folder / "extensions"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-gpu"])


@pytest.fixture
def code(sandbox, extensions, browser, request):
    page = browser.new_page(viewport={"width": 1180, "height": 720}, device_scale_factor=1.5)
    page.set_default_timeout(PATIENCE_SECONDS * 1000)
    workbench = Workbench(sandbox, extensions, page)
    yield workbench
    try:
        workbench.picture(f"end-of-{request.node.name}")
        page.context.close()
    finally:
        workbench.close()


def make_unsafe(code):
    code.select_line(SAFE)
    code.page.keyboard.insert_text(f"return {UNSAFE}")
    expect(code.warnings).to_have_count(1)


def test_a_note_shows_goes_stale_and_is_confirmed(code, project):
    code.start(project.root, "auth.py")
    expect(code.hover("def verify_token", "verify_token", TITLE)).to_contain_text(RATIONALE)
    code.picture("hover")
    code.leave()
    expect(code.warnings).to_have_count(0)

    make_unsafe(code)
    code.undo_until(SAFE)
    expect(code.warnings).to_have_count(0)

    make_unsafe(code)
    expect(code.status).to_have_attribute("aria-label", re.compile("1 suspect"))
    code.hover("def verify_token", "verify_token", "may be stale")
    code.leave()
    code.lens("What changed").click()
    diff = code.page.locator(".monaco-diff-editor")
    expect(diff.locator(".editor.original")).to_contain_text(SAFE)
    expect(diff.locator(".editor.modified")).to_contain_text(UNSAFE)
    code.picture("diff")

    code.page.get_by_role("button", name="The Note Is Still True").click()
    expect(diff).to_be_hidden()
    expect(code.line(UNSAFE)).to_be_visible()
    expect(code.warnings).to_have_count(0)
    code.command("File: Save All Files")
    eventually(project.saved_unsafe_and_fresh)


def test_a_note_is_added_from_a_selection_and_found_again(code, project):
    body = "Stay with `monotonic`: [clocks](command:workbench.action.quit) jump $(bug)"
    code.start(project.root, "auth.py")
    expect(code.lens(TITLE)).to_be_visible()
    box = code.page.get_by_placeholder("Why is this code as it is?")
    for _ in range(2):
        expect(box).to_be_hidden()
        code.select_line("> SESSION_SECONDS")
        code.page.keyboard.press("Shift+Alt+N")
        box.fill(body)
        box.press("Enter")
        expect(code.status).to_have_attribute("aria-label", re.compile("2 notes in this file"))
    # The second is a copy: it is refused, and what was typed stays.
    expect(code.page.locator(".quick-input-message")).to_contain_text("says the same")
    expect(box).to_have_value(body)
    code.picture("add")
    code.leave()
    [note] = project.notes_on("Session.expired")
    assert note["body"] == body
    assert "> SESSION_SECONDS" in note["anchors"][0]["quote"]
    hover = code.hover("def expired", "expired", "(command:workbench.action.quit)")
    expect(hover.locator("a[data-href^='command:workbench']")).to_have_count(0)

    code.command("Sidecar: Search Notes")
    code.page.get_by_placeholder("Search notes").fill("timing attack")
    expect(code.page.locator(".quick-input-list .monaco-list-row").first).to_contain_text(TITLE)
    code.picture("search")
    code.pick(TITLE)
    expect(code.page.locator(".statusbar")).to_contain_text("Ln 15,")

    code.line("SESSION_SECONDS = 900").click()
    code.page.keyboard.press("Shift+Alt+N")
    box.press("Enter")
    expect(code.line("type: note")).to_be_visible()
    code.page.keyboard.insert_text("The audit allows no more.")
    expect(code.line("The audit allows no more.")).to_be_visible()
    code.command("File: Save All Files")
    [note] = eventually(lambda: project.notes_on("SESSION_SECONDS"))
    assert note["body"].strip() == "The audit allows no more."


def test_the_panel_reviews_drafts_and_decides_collisions(code, project):
    code.start(project.root, "auth.py")
    code.show_panel()
    expect(code.row(TITLE)).to_be_visible()
    expect(code.row("Sign and verify session tokens")).to_be_visible()

    good = project.propose("Sessions use the monotonic clock", "NTP steps logged users out.", "expired")
    bad = project.propose("Cache every signature", "Hashing showed up in a profile.", "sign")
    expect(code.status).to_have_attribute("aria-label", re.compile("2 notes to review"))
    code.press_on_row("monotonic", "Approve")
    expect(code.row("Inbox", "1 to review")).to_be_visible()
    expect(code.status).to_have_attribute("aria-label", re.compile("2 notes in this file"))
    code.press_on_row("Cache every", "Reject")
    expect(code.row("Inbox", "no drafts")).to_be_visible()
    assert [project.memory(note)["status"] for note in (good, bad)] == ["active", "rejected"]

    project.repo.edit("auth.py", SAFE, UNSAFE)
    expect(code.row("verify_token", "body · auth.py")).to_be_visible()
    expect(code.warnings).to_have_count(1)
    expect(code.row("Suspect notes", "1 suspect")).to_be_visible()
    code.press_on_row(TITLE, "Still True")
    expect(code.row("Suspect notes", "none")).to_be_visible()
    assert project.saved_unsafe_and_fresh()
    project.repo.edit("auth.py", "    expected =", '    print("entering")\n    expected =')
    expect(code.row("1 changed but not suspect")).to_be_visible()
    expect(code.warnings).to_have_count(0)

    escalation = project.collide()
    expect(code.row("codex")).to_contain_text("Reject empty secrets")
    code.row("Collision on sign").click()
    choice = code.page.locator(".notification-toast").get_by_role("button", name="codex")
    expect(choice).to_be_visible()
    code.picture("fleet")
    choice.click()
    eventually(
        lambda: project.repo.call("fleet_get_escalation", escalation_id=escalation)["winner"] == "codex"
    )

    code.command("Sidecar: Open the Repository Report")
    report = code.page.frame_locator("iframe.webview").frame_locator("#active-frame")
    expect(report.locator("#notes")).to_contain_text(TITLE)
    expect(report.locator("html")).to_have_css("color-scheme", "dark")


def test_the_panel_follows_the_active_file_among_folders(code, project, sandbox):
    other = sandbox.repo("tools", {"build.py": "def build():\n    return 1\n"})
    link = sandbox.folder / "linked"
    link.symlink_to(project.root)
    workspace = sandbox.folder / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": str(other.root)}, {"path": str(link)}]}))
    other.call("store_memory", type="risk", body="Builds race", anchors=["build"])
    project.repo.call("store_memory", type="risk", body="Tokens never expire", anchors=["verify_token"])
    code.start(other.root, "build.py", workspace=workspace)
    code.show_panel()
    expect(code.row("Builds race")).to_be_visible()

    code.command("Go to File...")
    code.page.locator(".quick-input-box input").fill("auth.py")
    code.pick("auth.py")
    expect(code.row("Builds race")).to_be_hidden()
    code.row(TITLE).click()
    expect(code.page.locator(".statusbar")).to_contain_text("Ln 15,")
    expect(code.tab("auth.py")).to_have_count(1)

    code.lens("2 notes").click()
    code.pick("Tokens never expire")
    expect(code.line("type: risk")).to_be_visible()
    expect(code.row(TITLE)).to_be_visible()
    code.press_on_row("SESSION_SECONDS", "Show History")
    expect(code.line("Sign and verify session tokens")).to_be_visible()
    code.picture("history")


def test_a_missing_command_is_explained_and_then_found(code, project, sandbox):
    folders = sandbox.env["PATH"].split(os.pathsep)
    sandbox.env["PATH"] = os.pathsep.join(one for one in folders if not shutil.which("sidecar", path=one))
    code.start(project.root, "auth.py")
    code.page.locator(".activitybar").get_by_role("tab", name="Sidecar").click()
    expect(code.page.locator(".sidebar")).to_contain_text("pipx install .")
    code.picture("missing")
    (sandbox.home / ".local/bin").mkdir(parents=True)
    (sandbox.home / ".local/bin/sidecar").symlink_to(SIDECAR)
    code.page.locator(".sidebar").get_by_role("button", name="Try Again").click()
    expect(code.lens(TITLE)).to_be_visible()


def test_nothing_runs_until_the_workspace_is_trusted(code, sandbox):
    repo = sandbox.repo(files={"a.py": "def f():\n    pass\n"})
    code.start(repo.root, "a.py", {"security.workspace.trust.startupPrompt": "never"}, trusted=False)
    expect(code.page.locator(".statusbar")).to_contain_text("Restricted Mode")
    code.command("Workspaces: Manage Workspace Trust")
    trust = code.page.locator(".workspace-trust-editor").get_by_role("button", name=re.compile("^Trust"))
    expect(trust.first).to_be_visible()
    expect(code.page.locator(".activitybar").get_by_role("tab", name="Sidecar")).to_have_count(0)
    assert not (repo.root / ".git/sidecar").exists()
    trust.first.click()
    expect(code.status).to_be_visible()


def test_the_picture_in_the_readme(code, sandbox):
    """docs/images/editor.png is .editors/screenshots/readme.png, in fewer colours."""
    sandbox.repo("other").git("config", "--global", "user.name", "you")
    project = Project(sandbox)
    code.page.set_viewport_size({"width": 1180, "height": 660})
    project.repo.call(
        "store_memory",
        type="decision",
        title="Sessions last 15 minutes",
        body="The payment provider's audit allows no more.",
        anchors=["SESSION_SECONDS"],
    )
    project.propose("Use the monotonic clock", "NTP steps logged users out.", "expired")
    task = {"touched": ["log_in"], "intent": "feat", "assignment": "Rate-limit logins"}
    project.repo.call("fleet_declare_intent", task, agent="codex")
    project.repo.edit("login.py", "Session(user) if", "Session(user.lower()) if")
    project.repo.commit("Ignore the case of user names")
    bare = {"window.commandCenter": False, "breadcrumbs.enabled": False, "window.title": "${rootName}"}
    code.start(
        project.root,
        "auth.py",
        bare
        | {
            "editor.fontSize": 13,
            "editor.lineHeight": 19,
            "editor.scrollbar.vertical": "hidden",
            "editor.renderLineHighlight": "none",
        },
    )
    code.show_panel()
    edge = code.page.locator(".part.sidebar").bounding_box()
    code.page.mouse.move(edge["x"] + edge["width"], 400)
    code.page.mouse.down()
    code.page.mouse.move(432, 400, steps=4)
    code.page.mouse.up()
    make_unsafe(code)
    expect(code.row("Suspect notes", "1 suspect")).to_be_visible()
    expect(code.lens("Still true")).to_be_visible()
    hover = code.hover("def verify_token", "verify_token", "Quick Fix...")
    expect(hover).to_contain_text(RATIONALE)
    code.picture("readme")
