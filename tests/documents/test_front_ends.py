import json

from tests.documents.conftest import BILLING, CODE
from tests.support.agents import Conversation
from tests.support.lsp import Editor

RULES = "# Rules\n\n🔑 Never cache `verify_token` ![x](https://example.com/x.png) <b>\x1b[2J\n"


def test_the_first_run_why_search_and_brief_show_what_is_written(sandbox):
    repo = sandbox.repo(files=CODE | {"AGENTS.md": RULES + "\nPay with `charge_card`.\n"})
    for tries in "45":
        repo.edit("src/auth.py", "return user if", f"assert {tries}\n    return user if")
        repo.commit(f"Check {tries}\n\nTokens were forged.")
    assert repo.cli("init").stdout.endswith("Next: sidecar why src/auth.py::verify_token\n")
    repo.commit("Drop cards", {"src/billing/cards.py": None})
    found = repo.cli("init").stdout
    assert "Documents: 1 instruction file." in found and "AGENTS.md:5: `charge_card` was removed" in found
    assert "changes  src/auth.py::verify_token" in found and found.endswith("Next: sidecar docs\n")
    repo.cli("note", "verify_token", "It compares in constant time.")
    why = repo.cli("why", "verify_token").stdout
    assert why.index("constant time") < why.index("AGENTS.md:3") < why.index("Tokens were forged.")
    assert "\x1b" not in why
    reply = json.loads(repo.cli("why", "verify_token", "--json").stdout)
    assert (len(reply["memories"]), len(reply["passages"]), len(reply["commits"])) == (1, 1, 3)
    assert "AGENTS.md:3" in repo.cli("search", "caching").stdout
    assert "Documents: 1 instruction file." in repo.cli("brief").stdout


def test_a_hook_shows_two_passages_once_and_none_that_its_host_has_loaded(project):
    many = "".join(f"- Rule {number} on `verify_token` holds.\n" for number in range(4))
    repo = project({"CLAUDE.md": "@shared.md\n\nOwn `verify_token` rule.\n", "AGENTS.md": many})
    repo.write({"shared.md": "Imported `verify_token` rule.\n"})
    agent = Conversation(repo, "one")
    before, _ = agent.edit("src/auth.py", 'partition(".")', 'partition(":")')
    assert [line for line in before.split("\n") if line.startswith("-")] == [
        f"- [instructions AGENTS.md:{number + 1}] Rule {number} on `verify_token` holds."
        for number in range(2)
    ]
    assert agent.edit("src/auth.py", 'partition(":")', 'partition(";")') == ("", "")
    repo.write({"CLAUDE.md": None})
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert (
        Conversation(repo, "two").edit("src/auth.py", 'partition(";")', 'partition("!")')[0].count("Rule")
        == 0
    )


def test_an_agent_is_told_once_of_what_its_own_edit_killed(project):
    repo = project({"CLAUDE.md": "Call `verify_token`, `run()` and `src/billing/cards.py`.\n"})
    repo.edit("src/auth.py", "def run(", "def start(")
    agent = Conversation(repo, "one")
    move = {"tool_name": "Bash", "tool_input": {"command": "mv src/billing/cards.py src/pay.py"}}
    _, after = agent.use(move, lambda: repo.write({"src/billing/cards.py": None, "src/pay.py": BILLING}))
    assert "CLAUDE.md:1: `src/billing/cards.py` was moved to `src/pay.py`" in after and "`run`" not in after
    _, after = agent.edit("src/auth.py", "verify_token", "check_token")
    assert "`verify_token` was renamed to `check_token`" in after and "cards.py" not in after
    assert "verify_token" not in agent.edit("src/auth.py", "class Session", "class Login")[1]


def test_hover_shows_a_passage_as_text_with_a_link_to_its_line(sandbox):
    repo = sandbox.repo(files=CODE | {"AGENTS.md": RULES})
    with Editor(repo.root, repo.env) as editor:
        editor.open("src/auth.py")
        shown = editor.wait_for_hover("src/auth.py", "verify_token", "Never cache")
        assert f"[`AGENTS.md:3`]({editor.uri('AGENTS.md')}#L3) · Rules" in shown
        assert "![x](" not in shown and " <b>" not in shown and "\x1b" not in shown
        assert "Never cache" not in (editor.hover("src/auth.py", "Session") or "")
        repo.write({"AGENTS.md": "Always cache `verify_token`.\n"})
        editor.wait_for_hover("src/auth.py", "verify_token", "Always cache")


def test_a_person_is_told_at_the_save_and_gets_a_quick_fix(sandbox):
    repo = sandbox.repo(files=CODE | {"AGENTS.md": RULES, "README.md": "Pay with `charge_card`.\n"})
    repo.write({"src/billing/cards.py": None})
    with Editor(repo.root, repo.env) as editor:
        editor.open("src/auth.py")
        editor.wait_for_codes("README.md", "dead-reference")
        editor.change("src/auth.py", "verify_token", "check_token")
        editor.save("src/auth.py")
        assert editor.wait("window/showMessage")["message"] == (
            "Sidecar: AGENTS.md:3 is out of date: "
            "`verify_token` was renamed to `check_token` (not committed)."
        )
        [warning] = editor.wait_for_codes("AGENTS.md", "dead-reference")
        editor.open("AGENTS.md")
        assert (warning["severity"], warning["range"]) == (2, editor.range("AGENTS.md", "verify_token"))
        editor.change("AGENTS.md", "# Rules", "# Rules\n")
        [moved] = editor.diagnostics("AGENTS.md")
        assert moved["range"] == editor.range("AGENTS.md", "verify_token")
        asked = {"range": moved["range"], "context": {"diagnostics": [moved], "triggerKind": 2}}
        fix, ignore = editor.request("textDocument/codeAction", editor.document("AGENTS.md") | asked)
        assert fix["edit"]["changes"] == {
            editor.uri("AGENTS.md"): [{"range": moved["range"], "newText": "check_token"}]
        }
        assert "sidecar: ignore" in json.dumps(ignore["edit"])
        editor.change("AGENTS.md", "verify_token", "check_token")
        assert editor.diagnostics("AGENTS.md") == []
        repo.write({"src/billing/cards.py": BILLING})
        editor.wait_for_codes("README.md")
