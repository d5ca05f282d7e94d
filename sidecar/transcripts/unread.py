"""How many turns wait for a scan. A briefing asks, so logs are read in the background, and only once."""

from collections.abc import Callable, Mapping
from itertools import islice

from sidecar.repo.repository import Repository
from sidecar.store.locks import unlocked
from sidecar.transcripts.cursor import Cursor
from sidecar.transcripts.progress import Progress
from sidecar.transcripts.reader import read_logs

_JOB = "count turns"
_PATIENCE_SECONDS = 2
_BATCH = 128


class UnreadTurns:
    def __init__(self, repository: Repository, progress: Progress) -> None:
        self._repository, self._progress = repository, progress
        self._counted_to: dict[str, Cursor] = {}
        self._turns: list[tuple[int, ...]] = []
        """The digests of each turn that has been counted."""

    def count(self, environment: Mapping[str, str], root_of: Callable[[str], str | None]) -> int | None:
        """None if the logs cannot be read in time, which leaves less to read for the next briefing."""
        repository = self._repository
        repository.in_background(_JOB, lambda: self._read(environment, root_of))
        if not repository.lasting or not repository.lock.wait_until(
            lambda: _JOB not in repository.jobs, _PATIENCE_SECONDS
        ):
            return None
        seen = self._progress.returned(digest for turn in self._turns for digest in turn)
        unread = []
        for digests in self._turns:
            if seen.isdisjoint(digests):
                unread.append(digests)
                seen.update(digests)
        self._turns = unread
        return len(unread)

    def _read(self, environment: Mapping[str, str], root_of: Callable[[str], str | None]) -> None:
        steps = read_logs(environment, self._progress.cursors() | self._counted_to, root_of)
        while not self._repository.is_closing:
            with unlocked():
                batch = list(islice(steps, _BATCH))
            if not batch:
                return
            others = []
            for step in batch:
                self._turns += [step.turn.digests] if step.turn else []
                if step.is_ours or step.log in self._counted_to:
                    self._counted_to[step.log] = step.cursor
                else:
                    others.append(step)
            if others:  # most logs are other projects', and neither a scan nor the next daemon needs them
                with self._repository.database.transaction():
                    self._progress.advance(others)
