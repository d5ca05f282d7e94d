"""Which code a tool is about to change, and which files a shell command wrote."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from itertools import zip_longest

from sidecar.api.hooks import HookParams, Replacement
from sidecar.fleet.work.model import Destruction
from sidecar.repo.cache import Cache
from sidecar.repo.call import Call
from sidecar.repo.compare import compare
from sidecar.repo.snapshot import Snapshot
from sidecar.syntax.ids import symbol_id
from sidecar.text.encoding import normalise

_DESTRUCTIONS: dict[str, Destruction] = {
    "removed": "remove",
    "renamed": "rename",
    "moved": "move",
    "signature": "change_signature",
}
_PATTERN = re.compile(r"[\w.*?-]++(?![\w.*?/-])")


def symbols_to_change(code: Snapshot, path: str, params: HookParams) -> dict[str, Destruction | None] | None:
    """Under their present names, with how each is destroyed. None if the tool does not say what it writes."""
    if params.content is None and not params.edits:
        return None
    was = code.text(path) or ""
    text = _edited(was, params.edits) if params.content is None else normalise(params.content)
    after = code.with_texts({path: text})
    pairs = [pair for pair in compare(code, after, [path]) if set(pair.changes) - {"format"}]
    symbols = {
        side.id: next((_DESTRUCTIONS[change] for change in pair.changes if change in _DESTRUCTIONS), None)
        for pair in pairs
        if (side := pair.old or pair.new)
    }
    old, new = code.outline(path), after.outline(path)
    if old and new and new.broken and text != was:  # matching says nothing of code that does not parse
        lines = zip_longest(was.split("\n"), text.split("\n"))
        line = next(number for number, (first, second) in enumerate(lines, 1) if first != second)
        symbols.setdefault(symbol_id(path, old.at_line(line).key), None)
    return symbols


def _edited(text: str, edits: tuple[Replacement, ...]) -> str:
    for edit in edits:
        text = text.replace(
            normalise(edit.old), normalise(edit.new), -1 if edit.everywhere and edit.old else 1
        )
    return text


class ShellRuns:
    """Others may write while a command runs, so it is credited only with the files that it names."""

    def __init__(self) -> None:
        self._before: Cache[tuple[str, str, str | None], tuple[int, Mapping[str, str]]] = Cache(500_000)

    def begin(self, call: Call, params: HookParams) -> None:
        blobs = call.worktree.code.blobs
        self._before.put(_key(call, params), (call.worktree.version, blobs), len(blobs) + 1000)

    def written(self, call: Call, params: HookParams) -> list[str]:
        """Absolute paths. A file that is back as it was committed is most likely git's doing."""
        worktree, key = call.worktree, _key(call, params)
        now, committed = worktree.code.blobs, worktree.head_code.blobs
        version, before = self._before.get(key) or (None, committed)
        self._before.drop(key)
        if version == worktree.version:
            return []
        changed = {path for path, _ in before.items() ^ now.items() if now.get(path) != committed.get(path)}
        command = params.command or ""
        patterns = {word for word in _PATTERN.findall(command) if word.strip(".*?-") and "*" in word}
        return [str(worktree.root / path) for path in sorted(changed) if _names(command, patterns, path)]


def _key(call: Call, params: HookParams) -> tuple[str, str, str | None]:
    return call.worktree.key, call.actor.name, params.call


def _names(command: str, patterns: set[str], path: str) -> bool:
    name = path.rpartition("/")[2]
    is_spelled = name in command and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", command)
    return bool(is_spelled) or any(fnmatchcase(name, pattern) for pattern in patterns)
