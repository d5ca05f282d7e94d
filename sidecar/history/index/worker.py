"""What commits changed, symbol by symbol. This runs in a worker process."""

import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from sidecar.history.store.rows import ChangeRows
from sidecar.repo.cache import Cache
from sidecar.repo.disk.listing import exclusion
from sidecar.repo.generated import is_generated, whole_outline
from sidecar.repo.git.commands import FileChange, Git, GitError
from sidecar.repo.git.objects import Objects
from sidecar.repo.parser import process_reader, unparsed_outline
from sidecar.store.database import as_json
from sidecar.syntax.language.settings import language_of
from sidecar.syntax.match.matcher import match
from sidecar.syntax.model import Outline, Pair
from sidecar.text.encoding import decode

CommitToDigest = tuple[int, str, tuple[str, ...]]
"""Its episode's number, its hash and its parents' hashes."""

_BATCH_SECONDS = 1.5
_CACHED_SYMBOLS = 40_000
_MAX_MERGE_SOURCES = 200


@dataclass(frozen=True)
class Job:
    git_dir: str
    environment: tuple[tuple[str, str], ...]
    checkout: str
    trace_file: str
    """Names the blob or commit in hand, so that the daemon knows what to blame for a crash."""


def digest_commits(
    job: Job, commits: Sequence[CommitToDigest], exclude: tuple[str, ...], refused: frozenset[str]
) -> tuple[int, ChangeRows]:
    """Digest as many of the commits as fit in a moment, and say how many that was."""
    return _digester(job).run(commits, exclude, refused)


@lru_cache(maxsize=1)
def _digester(job: Job) -> "_Digester":
    return _Digester(job)


class _Digester:
    def __init__(self, job: Job) -> None:
        self._git = Git(job.git_dir, None, dict(job.environment))
        self._checkout = job.checkout
        self._objects = Objects(self._git)
        self._trace = open(job.trace_file, "wb", buffering=0)  # noqa: SIM115 (open as long as the process)
        self._outlines: Cache[tuple[str, str], Outline] = Cache(_CACHED_SYMBOLS)
        self._refused: frozenset[str] = frozenset()
        self._missing: list[tuple[str | None, str | None]] = []
        """The paths and blobs that the commit in hand needs and the clone lacks."""

    def run(
        self, commits: Sequence[CommitToDigest], exclude: tuple[str, ...], refused: frozenset[str]
    ) -> tuple[int, ChangeRows]:
        self._refused = refused
        is_excluded = exclusion(exclude)
        rows = ChangeRows()
        deadline = time.monotonic() + _BATCH_SECONDS
        for (episode, commit, _), sides in zip(commits, self._differences(commits), strict=True):
            kept = [[file for file in side if not is_excluded(file[0])] for side in sides or [[]]]
            self._missing, own = [], ChangeRows()
            try:
                if sides and commit not in refused and len(kept) == 1:
                    own.add(episode, kept[0], self._match(commit, kept[0]))
                elif sides and commit not in refused:
                    self._add_merge(own, episode, commit, kept)
            except Exception:  # one commit's loss must not stop the index
                traceback.print_exc()
            if not own.digests:
                self._missing, own = [(None, None)], ChangeRows()
                own.add_digest(episode, [], [])
            own.gaps += [(episode, *each, None) for each in self._missing]
            own.gaps += [(episode, None, None, as_json(exclude))] if sides and kept != sides else []
            for table, values in rows.tables().items():
                values += own.tables()[table]
            if time.monotonic() > deadline:
                break
        return len(rows.digests), rows.packed()

    def _differences(self, commits: Sequence[CommitToDigest]) -> list[list[list[FileChange]]]:
        """For each commit, against each parent. A commit that git cannot read has no sides."""
        asked = [(commit, parent) for _, commit, parents in commits for parent in parents or (None,)]
        try:
            found = self._git.parent_differences(asked)
        except GitError:  # an object is missing
            found = []
        if len(found) == len(asked):
            answers = iter(found)
            return [[next(answers) for _ in parents or (None,)] for _, _, parents in commits]
        if len(commits) == 1:
            return [[]]
        half = len(commits) // 2
        return self._differences(commits[:half]) + self._differences(commits[half:])

    def _add_merge(self, rows: ChangeRows, episode: int, commit: str, sides: list[list[FileChange]]) -> None:
        """A merge holds only what differs from all its parents. Other rows give a symbol's name in each."""
        own = set.intersection(*({path for path, _, _ in side} for side in sides))
        compared = []
        for side in sides:
            files = [file for file in side if file[0] in own]
            if any(old is None for _, old, _ in files):  # the other side may have moved the file
                files += [file for file in side if file[2] is None and file[0] not in own][
                    :_MAX_MERGE_SOURCES
                ]
            pairs = [pair for pair in self._match(commit, files) if _subject(pair)[0] in own]
            compared.append((files, pairs))
        new = set.intersection(*({_subject(pair) for pair in pairs if pair.changes} for _, pairs in compared))
        # Of the sides' accounts, prefer one in which the symbol was there before.
        told: dict[tuple[str, str, bool], Pair] = {}
        for pair in (pair for _, pairs in compared for pair in pairs if _subject(pair) in new):
            if _subject(pair) not in told or told[_subject(pair)].old is None:
                told[_subject(pair)] = pair
        for parent, (files, pairs) in enumerate(compared):
            untold = [pair for pair in pairs if told.get(_subject(pair)) is not pair]
            links = [pair for pair in untold if pair.new and (pair.old is None or pair.old.id != pair.new.id)]
            rows.add_side(
                episode, parent, files, [pair for pair in pairs if told.get(_subject(pair)) is pair]
            )
            rows.add_side(episode, parent, [], links, reported=False)
        rows.add_digest(episode, sorted({path for path, _, _ in told}), list(told.values()))

    def _match(self, commit: str, files: Sequence[FileChange]) -> list[Pair]:
        before: dict[str, Outline] = {}
        after: dict[str, Outline] = {}
        for path, old, new in files:
            # History is read newest first, so the new text is the one that the parser saw last.
            now = self._outline(path, new) if new else None
            was = self._outline(path, old) if old else None
            if (new and now is None) or (old and was is None):
                continue
            if now:
                after[path] = now
            if was:
                before[path] = was
        self._leave_trace(commit)
        return match(before, after)

    def _outline(self, path: str, blob: str) -> Outline | None:
        is_whole = is_generated(self._checkout, path)
        outline = None if is_whole else self._outlines.get((path, blob))
        if outline is None:
            data = self._objects.read(blob)
            text = decode(data) if data is not None else None
            if text is None:
                self._missing += [(path, blob)] if data is None and language_of(path) else []
                return None
            if is_whole:
                return whole_outline(path, text)
            if language_of(path):
                self._leave_trace(blob)
            if blob in self._refused:
                return unparsed_outline(path, text, "the parser crashed or stalled")
            outline = process_reader().outline(path, text)
            self._outlines.put((path, blob), outline, len(outline.symbols) + len(text) // 500)
        return outline

    def _leave_trace(self, name: str) -> None:
        self._trace.seek(0)
        self._trace.write(name.encode())


def _subject(pair: Pair) -> tuple[str, str, bool]:
    located = pair.new or pair.old
    assert located
    return located.path, located.symbol.key, pair.new is None
