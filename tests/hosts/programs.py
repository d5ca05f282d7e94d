"""The five hosts, from `install.sh`, each with a scratch home, a dummy key and the scripted model."""

import json
import os
import platform
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.hosts.model import Step
from tests.support.sandbox import SIDECAR

INSTALLED = Path(__file__).parents[2] / ".hosts"
_PLATFORM = "linux-" + {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
_RUN_SECONDS = 240


class Program:
    """A subclass gives the host's settings, its command line, and the steps that use its tools."""

    name: str

    def __init__(self, repo, model):
        self.repo, self.model, self.home = repo, model, repo.sandbox.home
        (self.home / "tmp").mkdir(exist_ok=True)
        kept = ("HOME", "SIDECAR_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GIT_CONFIG_NOSYSTEM", "TZ")
        self.path = [str(Path(SIDECAR).parent), str(INSTALLED / "conda/bin"), "/usr/bin", "/bin"]
        self.env = {name: repo.env[name] for name in kept} | {"TMPDIR": str(self.home / "tmp")}
        self.env |= self.configure()

    def run(self, prompt, *steps, cwd=".", options=()):
        """One prompt, to its end."""
        self.model.script(prompt, *steps)
        program, *arguments = self.command(prompt, options)
        log = self.home / "host.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [INSTALLED / "node_modules" / program, *arguments],
                cwd=self.repo.root / cwd,
                env=self.env | {"PATH": os.pathsep.join(self.path)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            status = process.wait(_RUN_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            print(log.read_text(errors="replace"))
        assert (status, self.model.failures) == (0, [])

    def read(self, path):
        """The steps that must come before an edit of that file."""
        return []

    def await_tools(self):
        """The steps that wait until the MCP server has started."""
        return []

    def _settings(self, path, value):
        self.repo.write({self.home / path: value if isinstance(value, str) else json.dumps(value)})

    def _absolute(self, path):
        return str(self.repo.root / path)


class ClaudeCode(Program):
    name = "claude-code"

    def configure(self):
        self._settings(".claude/settings.json", {"enableAllProjectMcpServers": True})
        off = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        model = {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy"}
        return model | dict.fromkeys(off, "1") | {"MCP_TIMEOUT": "120000"}

    def command(self, prompt, options):
        allowed = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__sidecar,Agent"]
        return [f"@anthropic-ai/claude-code-{_PLATFORM}/claude", "-p", prompt, *options, *allowed]

    def read(self, path):
        return [Step("Read", {"file_path": self._absolute(path)})]

    def edit(self, path, old, new):
        return Step("Edit", {"file_path": self._absolute(path), "old_string": old, "new_string": new})

    def shell(self, command, *, background=False):
        return Step("Bash", {"command": command, "run_in_background": background})

    def mcp(self, tool, **given):
        return Step(f"mcp__sidecar__{tool}", given)

    def delegate(self, prompt, **more):
        return [Step("Agent", {"description": "Help", "prompt": prompt, "run_in_background": False} | more)]


class Codex(Program):
    name = "codex"

    def configure(self):
        self._settings(
            ".codex/config.toml",
            f"""\
            model_provider = "scripted"
            sandbox_mode = "workspace-write"
            check_for_update_on_startup = false
            analytics.enabled = false

            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.model.url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"

            [projects."{self.repo.root}"]
            trust_level = "trusted"
            """,
        )
        return {"SCRIPTED_KEY": "dummy"}

    def command(self, prompt, options):
        # The only hooks here are those that the test has just set up, and `exec` cannot ask about them.
        return [".bin/codex", "exec", "--dangerously-bypass-hook-trust", *options, prompt]

    def edit(self, path, old, new):
        """The patch is joined from its lines, as models often do."""
        [line] = [each for each in (self.repo.root / path).read_text().split("\n") if old in each]
        hunk = ["@@", f"-{line}", f"+{line.replace(old, new)}"]
        lines = ["*** Begin Patch", f"*** Update File: {path}", *hunk, "*** End Patch"]
        return Step("exec", f'text(await tools.apply_patch({json.dumps(lines)}.join("\\n")))')

    def shell(self, command, *, background=False):
        given = {"cmd": command, "login": False, "yield_time_ms": 250 if background else 30_000}
        return self._patiently(f"text((await tools.exec_command({json.dumps(given)})).output)")

    def mcp(self, tool, **given):
        return self._patiently(
            f"text((await tools.mcp__sidecar__{tool}({json.dumps(given)})).content[0].text)"
        )

    def await_tools(self):
        return [Step("list_mcp_resources", {"server": "sidecar"})]

    def delegate(self, prompt):
        return [
            Step("spawn_agent", {"task_name": "help", "message": prompt}, namespace="collaboration"),
            Step("wait_agent", {"timeout_ms": 120_000}, namespace="collaboration"),
        ]

    def _patiently(self, script):
        return Step("exec", '// @exec: {"yield_time_ms": 120000}\n' + script)


class Copilot(Program):
    name = "copilot"

    def configure(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "scripted",
            "COPILOT_ALLOW_ALL": "true",
        }

    def command(self, prompt, options):
        return [f"@github/copilot-{_PLATFORM}/copilot", "-p", prompt, *options]

    def edit(self, path, old, new):
        return Step("edit", {"path": self._absolute(path), "old_str": old, "new_str": new})

    def shell(self, command, *, background=False):
        return Step(
            "bash", {"command": command, "description": "Run it", "mode": "async" if background else "sync"}
        )

    def mcp(self, tool, **given):
        return Step(f"sidecar-{tool}", given)

    def delegate(self, prompt):
        given = {"name": "help", "description": "Help", "agent_type": "general-purpose", "mode": "sync"}
        return [Step("task", given | {"prompt": prompt})]


class Gemini(Program):
    name = "gemini"

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        self._settings(".gemini/settings.json", settings)
        return {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def command(self, prompt, options):
        return [".bin/gemini", "-m", "gemini-2.5-pro", "--yolo", *options, "-p", prompt]

    def edit(self, path, old, new):
        given = {"file_path": path, "instruction": "Change it", "old_string": old, "new_string": new}
        return Step("replace", given)

    def shell(self, command, *, background=False):
        return Step("run_shell_command", {"command": command, "is_background": background})

    def mcp(self, tool, **given):
        return Step(f"mcp_sidecar_{tool}", given)


class OpenCode(Program):
    name = "opencode"

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"scripted": {}},
        }
        self._settings("model.json", {"model": "scripted/scripted", "provider": {"scripted": provider}})
        off = (f"OPENCODE_DISABLE_{what}" for what in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS"))
        # It installs a package for plugins at each start, and would retry for a minute.
        offline = {"npm_config_offline": "true"}
        return dict.fromkeys(off, "1") | offline | {"OPENCODE_CONFIG": str(self.home / "model.json")}

    def command(self, prompt, options):
        return [f"opencode-{_PLATFORM}/bin/opencode", "run", *options, *prompt.split()]  # or it adds quotes

    def read(self, path):
        return [Step("read", {"filePath": self._absolute(path)})]

    def edit(self, path, old, new):
        return Step("edit", {"filePath": self._absolute(path), "oldString": old, "newString": new})

    def shell(self, command):
        return Step("bash", {"command": command, "description": "Run it"})

    def mcp(self, tool, **given):
        return Step(f"sidecar_{tool}", given)

    def delegate(self, prompt):
        return [Step("task", {"description": "Help", "prompt": prompt, "subagent_type": "general"})]


PROGRAMS = {program.name: program for program in (ClaudeCode, Codex, Copilot, Gemini, OpenCode)}
