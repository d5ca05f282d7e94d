"""For `sidecar doctor`: whether each host's settings are complete and name a program that exists."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from sidecar.api.errors import SidecarError
from sidecar.hosts.setup import jsonc
from sidecar.hosts.setup.entries import Entry, can_run
from sidecar.hosts.setup.hook_entries import Hooks
from sidecar.hosts.setup.locations import SETUPS
from sidecar.hosts.setup.scopes import Scope
from sidecar.hosts.setup.settings_file import SettingsFile


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "error"]
    message: str
    hint: str = ""


def check_hosts(root: Path, folder: Path, environment: Mapping[str, str]) -> Iterator[Finding]:
    """For hosts that are started in `folder`, in the project at `root`."""
    findings = [finding for host in SETUPS for finding in _check_host(host, root, folder, environment)]
    hint = f"To connect one: `sidecar setup {' | '.join(SETUPS)}`."
    yield from findings or [Finding("agents", "ok", "no host is set up", hint)]


def subfolder_advice(host: str) -> str:
    scope = "local" if "local" in SETUPS[host].scopes else "user"
    return f"To get hooks when it is started in a subfolder too, run `sidecar setup {host} --scope {scope}`."


def _check_host(host: str, root: Path, folder: Path, environment: Mapping[str, str]) -> Iterator[Finding]:
    setup, fix = SETUPS[host], ""
    present: dict[str, list[str]] = {}
    for name in setup.scopes:
        for entry in setup.entries(Scope(name, None if name == "user" else root, environment)):
            try:
                if file := _holding(entry):
                    present.setdefault(entry.title, []).append(name)
                    advice = f"Run `sidecar setup {host} --scope {name}`."
                    fix = fix or advice.replace("local", "project")  # `local` has only the hooks
                    yield from (Finding(host, *problem) for problem in _problems(entry, file, advice))
            except SidecarError as error:
                yield Finding(host, "error", error.message, "Fix that file, and run `sidecar doctor` again.")
    if not present.keys() - {"skill"}:  # hosts share folders of skills
        return
    entries_here = setup.entries(Scope("project", folder, environment))
    needs_root = setup.hooks_need_root and present.get("hooks") == ["project"]
    if missing := {entry.title for entry in entries_here} - {"skill", *present}:
        yield Finding(host, "warning", f"Its settings lack the {' and '.join(sorted(missing))}.", fix)
    elif needs_root and not any(_holding(entry) for entry in entries_here if isinstance(entry, Hooks)):
        message = (
            f"Started in this folder it runs no hooks: it reads the project's only when started in {root}."
        )
        yield Finding(host, "warning", message, subfolder_advice(host))
    else:
        summary = ", ".join(f"{title} ({', '.join(scopes)})" for title, scopes in present.items())
        yield Finding(host, "ok", summary, subfolder_advice(host) if needs_root else setup.reminder)


def _holding(entry: Entry) -> SettingsFile | None:
    file = SettingsFile(entry.path, None)
    return None if file.parsed(partial(entry.removed, file.text)) == file.text else file


def _problems(
    entry: Entry, file: SettingsFile, fix: str
) -> Iterator[tuple[Literal["warning", "error"], str, str]]:
    gone = [program for program in file.parsed(partial(entry.programs, file.text)) if not can_run(program)]
    if gone:
        yield "error", f"{entry.path} runs {gone[0]}, which cannot be found.", fix
    elif file.parsed(partial(entry.added, file.text, "sidecar")) != file.text:
        yield "warning", f"{entry.path} differs from what this release sets up.", fix
    match jsonc.Document(file.text).value if isinstance(entry, Hooks) else None:
        case {"disableAllHooks": True}:
            yield "warning", f"{entry.path} turns all hooks off.", "Remove `disableAllHooks`."
        case {"hooksConfig": {"enabled": False}}:
            yield "warning", f"{entry.path} turns all hooks off.", "Remove `hooksConfig.enabled`."
