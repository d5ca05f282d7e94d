"""Which code a tool is about to change."""

import re
from dataclasses import replace
from itertools import zip_longest

import msgspec

from sidecar.api.hooks import FileEdit, Replacement
from sidecar.fleet.work.model import Destruction
from sidecar.repo.call import Call
from sidecar.repo.compare import compare
from sidecar.syntax.ids import symbol_id
from sidecar.text.encoding import normalise

_DESTRUCTIONS: dict[str, Destruction] = {
    "removed": "remove",
    "renamed": "rename",
    "moved": "move",
    "signature": "change_signature",
}


class PlannedEdit:
    def __init__(self, call: Call, files: tuple[FileEdit, ...]) -> None:
        self.opaque_files: list[str] = []
        """Those for which the tool does not say what it writes."""
        texts: dict[str, str] = {}
        for file in files:
            path = call.path(file.path)
            if file.content is not None:
                texts[path] = normalise(file.content)
            elif file.replacements or file.moved_to:
                texts[path] = _edited(texts.get(path, call.code.text(path) or ""), file.replacements)
                if file.moved_to:
                    texts[path], texts[call.path(file.moved_to)] = "", texts[path]
            else:
                self.opaque_files.append(path)
        self.afterwards = replace(call, caller=msgspec.structs.replace(call.caller, buffers=texts))
        """The same call, seeing the code as the edit will leave it."""
        self.symbols: dict[str, Destruction | None] = dict.fromkeys(self.opaque_files) | _changing(
            call, self.afterwards, texts
        )
        """Under their present names, with how each is destroyed."""


def _changing(call: Call, afterwards: Call, texts: dict[str, str]) -> dict[str, Destruction | None]:
    code, after = call.code, afterwards.code
    pairs = [pair for pair in compare(code, after, list(texts)) if set(pair.changes) - {"format"}]
    symbols = {
        side.id: next((_DESTRUCTIONS[change] for change in pair.changes if change in _DESTRUCTIONS), None)
        for pair in pairs
        if (side := pair.old or pair.new)
    }
    for path, text in texts.items():
        was, old, new = code.text(path) or "", code.outline(path), after.outline(path)
        if old and new and new.broken and text != was:  # matching says nothing of code that does not parse
            lines = zip_longest(was.split("\n"), text.split("\n"))
            line = next(number for number, (first, second) in enumerate(lines, 1) if first != second)
            symbols.setdefault(symbol_id(path, old.at_line(line).key), None)
    return symbols


def _edited(text: str, replacements: tuple[Replacement, ...]) -> str:
    position = 0
    for each in replacements:
        old, new = normalise(each.old), normalise(each.new)
        if each.below is None:
            text = text.replace(old, new, -1 if each.everywhere and old else 1)
            continue
        position = max(text.find(each.below, position), position)
        if not old:  # a hunk without context adds to the end of the file
            text += new
        elif found := _lines_in(text, old, position):
            text, position = text[: found.start()] + new + text[found.end() :], found.start() + len(new)
    return text


def _lines_in(text: str, lines: str, position: int) -> re.Match[str] | None:
    """As `apply_patch` finds them: exactly if it can, or else whatever the spaces around each."""
    exact = re.escape(lines.removesuffix("\n"))
    loose = "\n".join(rf"[ \t]*+{re.escape(line.strip())}[ \t]*+" for line in lines.split("\n")[:-1])
    found = (re.compile(rf"^{each}$\n?", re.MULTILINE).search(text, position) for each in (exact, loose))
    return next(filter(None, found), None)
