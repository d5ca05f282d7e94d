"""Headless Neovim with the plugin, driven over its own RPC. ty runs beside Sidecar as the main server."""

from contextlib import suppress

import pynvim
import pytest

from tests.editors.programs import CONFIG, eventually, program
from tests.editors.project import DEFINITION_LINE, RATIONALE, RETURN_LINE, SAFE, TITLE, UNSAFE

INIT = f"""
vim.opt.runtimepath:append([[{CONFIG / "neovim"}]])
vim.lsp.codelens.enable()
vim.lsp.config.ty = {{ cmd = {{ 'ty', 'server' }}, filetypes = {{ 'python' }}, root_dir = vim.fn.getcwd() }}
vim.lsp.enable('ty')

-- A person reads messages and answers menus. Here they are kept, and answered from a list.
said, answers = {{}}, {{}}
vim.notify = function(text) table.insert(said, text) end
vim.ui.select = function(items, options, on_choice)
  local wanted = table.remove(answers, 1)
  on_choice(vim.iter(items):find(function(item)
    return (options.format_item or tostring)(item):find(wanted, 1, true)
  end))
end
"""


class Neovim:
    def __init__(self, nvim):
        self.nvim = nvim
        self.lua = nvim.exec_lua

    def until(self, condition):
        return eventually(condition, lambda: f"{self.said()}\n{self.nvim.command_output('messages')}")

    def said(self):
        return "\n".join(self.lua("return said"))

    def answer(self, *choices):
        self.lua("answers = {...}", *choices)

    def go(self, line, column=4):
        self.nvim.current.window.cursor = (line, column)

    def hover(self):
        self.nvim.input("K")
        window = self.until(
            lambda: next((w for w in self.nvim.windows if w.api.get_config()["relative"]), None)
        )
        text = "\n".join(window.buffer[:])
        window.api.close(True)
        return text

    def diagnostics(self, source):
        return [found for found in self.lua("return vim.diagnostic.get(0)") if found["source"] == source]

    def listed(self, command):
        """The quickfix list that a command fills, as `file:line text`."""
        self.nvim.funcs.setqflist([], "f")
        self.nvim.command(command)
        items = self.until(self.nvim.funcs.getqflist)
        self.nvim.command("cclose")
        return [f"{self.nvim.funcs.bufname(item['bufnr'])}:{item['lnum']} {item['text']}" for item in items]


@pytest.fixture
def editor(project, sandbox):
    init = sandbox.folder / "init.lua"
    init.write_text(INIT)
    variables = [f"{name}={value}" for name, value in sandbox.env.items()]
    command = [program("nvim"), "--embed", "--headless", "-n", "-u", str(init), "--cmd", f"cd {project.root}"]
    nvim = pynvim.attach("child", argv=["env", "-i", *variables, *command])
    editor = Neovim(nvim)
    nvim.command("edit auth.py")
    editor.until(lambda: editor.lua("return #vim.lsp.get_clients({ bufnr = 0 })") == 2)
    yield editor
    with suppress(EOFError):
        nvim.quit()
    nvim.close()


def test_a_note_shows_goes_stale_and_is_confirmed_beside_a_main_server(editor, project):
    nvim, lines = editor.nvim, editor.nvim.current.buffer
    editor.go(DEFINITION_LINE)
    hover = editor.until(lambda: RATIONALE in (text := editor.hover()) and text)
    assert TITLE in hover
    assert "-> bool" in hover, "the main server's hover is still there"
    editor.until(lambda: TITLE in editor.lua("return vim.inspect(vim.lsp.codelens.get())"))

    lines[RETURN_LINE - 1] = f"    return {UNSAFE}"
    [warning] = editor.until(lambda: editor.diagnostics("sidecar"))
    assert (warning["code"], warning["lnum"] + 1, warning["col"]) == ("stale-memory", DEFINITION_LINE, 4)
    assert TITLE in warning["message"]
    assert SAFE in (project.root / "auth.py").read_text(), "nothing is saved yet"
    nvim.command("undo")
    editor.until(lambda: not editor.diagnostics("sidecar"))

    nvim.command("redo")
    lines.append("print(undefined_name)")
    editor.until(lambda: editor.diagnostics("sidecar") and editor.diagnostics("ty"))
    [stale] = editor.listed("Sidecar stale")
    assert stale.startswith(f"auth.py:{DEFINITION_LINE} [suspect] {TITLE}")
    editor.go(DEFINITION_LINE)
    editor.answer("Still true")
    nvim.input("gra")
    editor.until(lambda: not editor.diagnostics("sidecar"))
    nvim.command("write")
    editor.until(project.saved_unsafe_and_fresh)
    assert any("verify_token: body" in line for line in editor.listed("Sidecar changes 1h"))

    editor.go(DEFINITION_LINE + 1, 16)
    editor.lua("vim.lsp.buf.definition()")
    editor.until(lambda: nvim.current.line.startswith("def sign("))


def test_notes_are_added_listed_and_reviewed(editor, project):
    nvim = editor.nvim
    nvim.command("11Sidecar note The mobile app | only has `sha256`")
    editor.until(lambda: "noted on auth.py::sign" in editor.said())
    [note] = project.notes_on("sign")
    assert note["body"] == "The mobile app | only has `sha256`"
    assert "hashlib.sha256" in note["anchors"][0]["quote"]
    assert sorted(editor.listed("Sidecar")) == [f"auth.py:10 {note['title']}", f"auth.py:15 {TITLE}"]
    assert editor.listed("Sidecar search timing attack")[0] == f"auth.py:15 {TITLE}"

    draft = project.propose("Use the monotonic clock", "NTP steps logged users out.", "expired")
    editor.answer("NTP steps", "Approve")
    nvim.command("Sidecar inbox")
    editor.until(lambda: project.memory(draft)["status"] == "active")

    editor.go(7, 0)
    nvim.command("Sidecar note")
    editor.until(lambda: nvim.current.buffer.name.endswith(".md"))
    nvim.current.line = "The audit allows 15 minutes."
    nvim.command("write")
    [note] = editor.until(lambda: project.notes_on("SESSION_SECONDS"))
    assert note["body"].strip() == "The audit allows 15 minutes."


def test_history_the_fleet_and_mistakes(editor, project):
    nvim = editor.nvim
    escalation = project.collide()
    nvim.command("Sidecar conflicts sign")
    editor.until(lambda: "class C" in editor.said() or "class B" in editor.said())
    editor.answer("auth.py::sign", "codex")
    nvim.command("Sidecar fleet")
    editor.until(
        lambda: project.repo.call("fleet_get_escalation", escalation_id=escalation)["winner"] == "codex"
    )
    assert "codex (Reject empty secrets): sign" in editor.said()

    nvim.command("Sidecar changes 03/04/2026")
    editor.until(lambda: "ambiguous" in editor.said() and "ISO 8601" in editor.said())
    nvim.command("Sidecar nonsense")
    assert 'no command "nonsense". Try changes, conflicts' in editor.said()
    assert nvim.funcs.getcompletion("Sidecar s", "cmdline") == ["search", "stale"]

    editor.go(DEFINITION_LINE)
    nvim.command("Sidecar history")
    editor.until(lambda: "Sign and verify session tokens" in "\n".join(nvim.current.buffer[:]))
    nvim.command("checkhealth sidecar")
    editor.until(lambda: f"running for {project.root}" in "\n".join(nvim.current.buffer[:]))
