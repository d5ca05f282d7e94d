"""From saves and claims to credits."""

from collections.abc import Iterator, Sequence
from time import monotonic

from sidecar.api.history import WrittenBy
from sidecar.api.operation import Actor
from sidecar.history.credit.agents import as_writer
from sidecar.history.credit.model import Credit, aspect_of, keys_of
from sidecar.history.index.saves import SaveDigester
from sidecar.history.store.credits import CreditStore
from sidecar.history.store.episodes import EpisodeStore
from sidecar.history.store.rows import bits
from sidecar.repo.compare import compare
from sidecar.repo.diffs import as_change
from sidecar.repo.snapshot import Snapshot, versions
from sidecar.repo.worktree import Worktree
from sidecar.store.database import STRINGS, among, as_json
from sidecar.store.locks import Mutex, in_turns
from sidecar.syntax.ids import path_of
from sidecar.syntax.model import FINGERPRINT_VERSION, Pair

_SAVES_SECONDS = 20
_BACKLOG_SECONDS = 3.0
"""How long all calls together wait for the backlog. The rest is left to the background."""
# When each symbol was last saved with no actor. A reformat counts only if there is nothing else.
_LAST_SAVES = f"""
    SELECT symbol, coalesce(max(reference_time) FILTER (kinds != {bits(["format"])}), max(reference_time))
    FROM changes JOIN episodes ON seq = episode
    WHERE source_type = 'working_tree' AND actor_kind = 'unknown' AND symbol IN {STRINGS}
        AND reference_time <= ?
        AND seq IN (SELECT episode FROM arrivals JOIN worktrees ON worktree = number WHERE key = ?)
    GROUP BY symbol
"""
_NEXT_OF_BACKLOG = """
    SELECT episode, kind, name, time, symbols FROM credit_backlog
    QUALIFY dense_rank() OVER (ORDER BY episode DESC) <= 10 ORDER BY claimed_at
"""


class CreditRecorder:
    def __init__(self, store: EpisodeStore, credits: CreditStore, saves: SaveDigester) -> None:
        self._store, self._database = store, store.database
        self._credits, self._saves = credits, saves
        self.has_backlog = bool(self._database.value("SELECT count(*) FROM credit_backlog"))
        self._catching_up = Mutex()
        self._patience = _BACKLOG_SECONDS

    def earned(self, worktree: Worktree, writer: WrittenBy, pairs: Sequence[Pair], time: int) -> list[Credit]:
        """By one save."""
        return list(_credits(pairs, writer, time, worktree.head, worktree.head_code))

    def claim(self, worktree: Worktree, actor: Actor, pairs: Sequence[Pair], time: int) -> None:
        """An agent without hooks says that these changes are its own.

        Its credit is dated by the save that it claims, and the first claim on a save stands.
        """
        self._saves.wait_for(list(self._store.pending_saves), _SAVES_SECONDS)
        symbols = [as_change(pair).symbol for pair in pairs]
        saved_at: dict[str, int] = dict(
            self._database.rows(_LAST_SAVES, as_json(symbols), time, worktree.key)
        )
        found = [
            credit
            for symbol, pair in zip(symbols, pairs, strict=True)
            if symbol in saved_at
            for credit in _credits([pair], as_writer(actor), saved_at[symbol])
        ]
        self._credits.add([credit for credit in found if not self._is_taken(credit)])

    def _is_taken(self, credit: Credit) -> bool:
        return any(
            (each.keys.aspect, each.keys.after) == (credit.keys.aspect, credit.keys.after)
            and (each.time >= credit.time or each.writer.name == credit.writer.name)
            for each in self._credits.index.by_symbol.get(credit.symbol, ())
        )

    def catch_up(self, is_patient: bool) -> None:
        """Credits the saves from before there was credit, newest first. One that was purged gives none."""
        while self.has_backlog and (is_patient or self._patience > 0):
            began = monotonic()
            with self._catching_up:
                self._credit_some_backlog()
            self._patience -= 0 if is_patient else monotonic() - began

    def _credit_some_backlog(self) -> None:
        rows = self._database.rows(_NEXT_OF_BACKLOG)
        found: dict[object, Credit] = {}
        for episode, kind, name, time, claimed in rows:
            pairs = compare(*versions(self._store.repository.sources, self._store.files_of(episode)))
            for credit in _credits(pairs, as_writer(Actor(kind, name)), time):
                # 0.1.0 saw only the file where there are now symbols, as in YAML.
                if claimed is None or credit.symbol in claimed or path_of(credit.symbol) in claimed:
                    found.setdefault((episode, credit.symbol), credit)
        with self._database.transaction():
            self._credits.add(list(found.values()))
            done = among("episode", {episode for episode, *_ in rows})
            self._database.write(f"DELETE FROM credit_backlog WHERE {done}")
        self.has_backlog = bool(rows)


def _credits(
    pairs: Sequence[Pair],
    writer: WrittenBy,
    time: int,
    base: str | None = None,
    committed: Snapshot | None = None,
) -> Iterator[Credit]:
    """Putting back what is `committed` earns none."""
    for pair in in_turns(each for each in pairs if each.changes):
        old, symbol = pair.old, as_change(pair).symbol
        if committed:
            old = committed.find(old.id if old else symbol) or committed.find(symbol)
        keys = keys_of(aspect_of(bits(pair.changes)), old, pair.new)
        if keys.before != keys.after:
            yield Credit(symbol, FINGERPRINT_VERSION, keys, writer, base, time)
