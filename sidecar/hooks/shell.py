"""Which files a shell command wrote. Others may write while it runs, so only those that it names count."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from sidecar.api.hooks import HookParams
from sidecar.api.times import MINUTE
from sidecar.fleet.work.model import is_within
from sidecar.history.service import History
from sidecar.repo.cache import Cache
from sidecar.repo.call import Call
from sidecar.repo.clock import Clock
from sidecar.repo.worktree import Worktree

_BACKGROUND_FOR = 10 * MINUTE
"""How long a background command is taken to run, unless the host reports its end."""
_PATTERN = re.compile(r"(?<![\w.*?-])[\w.*?-]++(?![\w.*?/-])")
_AMPERSAND = re.compile(r"(?<![&>|])&[ \t)]*(?:$|(?:disown|echo|sleep)\b)", re.MULTILINE)
_ONLY_READS = re.compile(
    r"(?<![\w.-])(?:(?:python[\d.]*|node|nodemon|tsx|bun|ruby|php|bash|sh|(?:go|deno|bun|uv|streamlit) run)"
    r"(?: -u| --watch)?|(?:pytest|tail)(?: -[\w-]++){0,9}) (?:\.?/)?\w[\w/-]*+\.[\w./-]++"
)
"""`python app.py` does not write app.py, which someone may well edit while it runs."""

_Key = tuple[str, str, str | None]


class _Command:
    def __init__(self, text: str) -> None:
        self._text = _ONLY_READS.sub("", text)
        self._patterns = {word for word in _PATTERN.findall(text) if word.strip(".*?-") and "*" in word}

    def names(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        spelled = name in self._text and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", self._text)
        return bool(spelled) or any(fnmatchcase(name, pattern) for pattern in self._patterns)


@dataclass
class _BackgroundRun:
    command: _Command
    until: int
    blobs: Mapping[str, str]
    """The files when its writes were last looked for."""


class ShellRuns:
    def __init__(self, history: History, clock: Clock) -> None:
        self._history, self._clock = history, clock
        self._before: Cache[_Key, Mapping[str, str]] = Cache(500_000)
        self._background: dict[_Key, _BackgroundRun] = {}

    def begin(self, call: Call, params: HookParams) -> None:
        blobs = call.worktree.code.blobs
        self._before.put(_key(call, params), blobs, len(blobs) + 1000)
        if params.background:
            self._follow(call, params)

    def end(self, call: Call, params: HookParams) -> list[str]:
        """What the command has written when its tool returns, as absolute paths."""
        key, text = _key(call, params), params.command or ""
        before = self._before.get(key)
        self._before.drop(key)
        if params.background or _AMPERSAND.search(text):
            self._follow(call, params)
        elif run := self._background.get(key):
            run.until = 0
        return _written(call, _Command(text), call.worktree.head_code.blobs if before is None else before)

    def _follow(self, call: Call, params: HookParams) -> None:
        """Has history credit its writes as they happen, since the agent's next event may be far off."""
        key, monitor, until = _key(call, params), call.monitor, self._clock.now() + _BACKGROUND_FOR
        if earlier := self._background.get(key):
            earlier.until = 0
        run = _BackgroundRun(_Command(params.command or ""), until, call.worktree.code.blobs)
        self._background[key] = run

        def has_written(path: str) -> bool:
            is_running = self._clock.now() < run.until and run.command.names(path)
            return is_running and monitor.latest is not None and _is_uncommitted(monitor.latest, path)

        self._history.expect_writes(call, has_written, until)

    def written_in_background(self, call: Call) -> list[str]:
        """What the caller's background commands have written since this was last asked."""
        now, paths = self._clock.now(), []
        self._background = {key: run for key, run in self._background.items() if now < run.until}
        for key, run in self._background.items():
            if key[:2] == (call.worktree.key, call.actor.name):
                paths += _written(call, run.command, run.blobs)
                run.blobs = call.worktree.code.blobs
        return paths

    def stop_background(self, call: Call, params: HookParams) -> None:
        """At the end of one command, or of the agent and so of all that it started."""
        for key, run in self._background.items():
            if is_within(key[1], call.actor.name) and (params.event == "end" or key[2] == params.call):
                run.until = 0


def _key(call: Call, params: HookParams) -> _Key:
    return call.worktree.key, call.actor.name, params.call or params.command


def _written(call: Call, command: _Command, before: Mapping[str, str]) -> list[str]:
    worktree, now = call.worktree, call.worktree.code.blobs
    changed = sorted({path for path, _ in before.items() ^ now.items()}) if before is not now else []
    return [
        str(worktree.root / path)
        for path in changed
        if _is_uncommitted(worktree, path) and command.names(path)
    ]


def _is_uncommitted(worktree: Worktree, path: str) -> bool:
    """A file that is back as it was committed is most likely git's doing."""
    return worktree.code.blobs.get(path) != worktree.head_code.blobs.get(path)
