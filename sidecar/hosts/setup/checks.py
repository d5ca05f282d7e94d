"""For `sidecar doctor`: whether each host's settings are complete and name a program that exists."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from sidecar.api.errors import SidecarError
from sidecar.hosts.setup import jsonc
from sidecar.hosts.setup.entries import Entry, Hooks, can_run
from sidecar.hosts.setup.locations import HOSTS, entries_of
from sidecar.hosts.setup.settings_file import SettingsFile


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "error"]
    message: str
    hint: str = ""


def check_hosts(root: str, environment: Mapping[str, str]) -> Iterator[Finding]:
    findings = [finding for host in HOSTS for finding in _check_host(host, Path(root), environment)]
    hint = f"To connect one: `sidecar setup {' | '.join(HOSTS)}`."
    yield from findings or [Finding("agents", "ok", "no host is set up", hint)]


def _check_host(host: str, root: Path, environment: Mapping[str, str]) -> Iterator[Finding]:
    present: dict[str, str] = {}
    wanted = {entry.title for entry in entries_of(host, root, environment)} - {"skill"}
    fix = ""
    for scope, folder in (("user", None), ("project", root)):
        entries = entries_of(host, folder, environment)
        if folder:  # people move hooks here, out of what git tracks
            hooks = [entry for entry in entries if isinstance(entry, Hooks)]
            entries += [Hooks(entry.path.with_suffix(".local.json"), entry.snippet_name) for entry in hooks]
        for entry in entries:
            try:
                file = SettingsFile(entry.path, None)
                if file.parsed(partial(entry.removed, file.text)) == file.text:
                    continue
                present[entry.title] = scope
                fix = f"Run `sidecar setup {host} --scope {scope}`."
                yield from (Finding(host, *problem) for problem in _problems(entry, file, fix))
            except SidecarError as error:
                yield Finding(host, "error", error.message, "Fix that file, and run `sidecar doctor` again.")
    if present and (missing := wanted - set(present)):
        yield Finding(host, "warning", f"Its settings lack the {' and '.join(sorted(missing))}.", fix)
    elif present:
        yield Finding(host, "ok", ", ".join(f"{title} ({scope})" for title, scope in present.items()))


def _problems(
    entry: Entry, file: SettingsFile, fix: str
) -> Iterator[tuple[Literal["warning", "error"], str, str]]:
    gone = [program for program in file.parsed(partial(entry.programs, file.text)) if not can_run(program)]
    if gone:
        yield "error", f"{entry.path} runs {gone[0]}, which cannot be found.", fix
    elif file.parsed(partial(entry.added, file.text, "sidecar")) != file.text:
        yield "warning", f"{entry.path} differs from what this release sets up.", fix
    if isinstance(entry, Hooks) and jsonc.Document(file.text).value.get("disableAllHooks"):
        yield "warning", f"{entry.path} turns all hooks off.", "Remove `disableAllHooks`."
