"""Finding code by the hashes in a note's file alone, for a clone that does not have the old code."""

from collections.abc import Iterator
from os.path import basename, splitext

from sidecar.api.memory_checks import Version
from sidecar.memory.anchors.code_versions import CodeVersions
from sidecar.memory.freshness.rules import SCHEME, matches
from sidecar.repo.snapshot import Snapshot
from sidecar.store.locks import in_turns
from sidecar.syntax.ids import SymbolId, symbol_id

_MOST_SEARCHED_FILES = 1500
_MOST_SEARCHED_FOLDERS = 300
_DISTINCTIVE_TOKENS = 12
"""`return None` is the body of many functions. With fewer tokens, the name or the file must agree too."""


def find_by_fingerprint(code_versions: CodeVersions, code: Snapshot, version: Version) -> str | None:
    """The one symbol with its content: in its own file, else in files with its name, else in any of its kind.

    Failing that, the one symbol with its key, as when `Session.sign` has both moved and changed.
    """
    own = SymbolId.parse(version.symbol)
    path, key = own
    alike = [each for each in code.blobs if splitext(each)[1] == splitext(path)[1] and each != path]
    named = list(code.mentioning(own.word)) if key else [p for p in alike if basename(p) == basename(path)]
    content = version.signature + version.body
    for paths in ([path] if path in code.blobs else [], named, alike):
        holders = [
            each
            for each in in_turns(sorted(paths)[:_MOST_SEARCHED_FILES])
            if any(
                content == held for _, held in code_versions.members(code, each, min(version.scheme, SCHEME))
            )
        ]
        if same := [symbol for each in holders for symbol in _same_in(code_versions, code, each, version)]:
            return same[0] if len(same) == 1 else None
    if path in code.blobs and not own.owner.key:  # a bare name, such as `main`, proves nothing
        return None
    namesakes = [symbol_id(each, key) for each in named if code_versions.find(code, symbol_id(each, key))]
    return namesakes[0] if len(namesakes) == 1 else None


def _same_in(code_versions: CodeVersions, code: Snapshot, path: str, version: Version) -> Iterator[str]:
    file, (own_path, key) = code_versions.read(code, path), SymbolId.parse(version.symbol)
    for symbol in file.outline.symbols.values() if file else ():
        assert file
        if bool(symbol.key) == bool(key) and matches(version, file.anchored(symbol)):
            size = sum(len(member.tokens) for member in file.family(symbol))
            is_namesake = symbol.key == key and (bool(key) or basename(path) == basename(own_path))
            is_distinctive = size >= _DISTINCTIVE_TOKENS or (size > 0 and (is_namesake or path == own_path))
            if is_distinctive:
                yield symbol_id(path, symbol.key)


def find_folder_by_content(code_versions: CodeVersions, code: Snapshot, version: Version) -> str | None:
    folders = {path[: at + 1] for path in code.blobs for at, mark in enumerate(path) if mark == "/"}
    searched = sorted(sorted(folders), key=len, reverse=True)[:_MOST_SEARCHED_FOLDERS]
    return next(
        (each for each in in_turns(searched) if code_versions.folder_blob(code, each) == version.blob), None
    )
