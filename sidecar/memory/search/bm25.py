"""The keyword index of notes, which is built on first use and then follows their changes."""

from collections import Counter
from collections.abc import Collection
from itertools import islice

from sidecar.memory.store.note_set import LiveNotes, LoadedNote
from sidecar.store.keywords import Keywords, Matches
from sidecar.store.locks import in_turns
from sidecar.text.terms import terms_of

_USUAL_LENGTH = 60
_FEWEST_RARE_TERMS, _MOST_RARE_TERMS = 4, 16
_MOST_VOTES, _MOST_RESEMBLING = 400, 10


def plain(body: str) -> str:
    """Two notes are copies if this is the same."""
    return " ".join(body.casefold().split()).rstrip(".")


def _terms(loaded: LoadedNote) -> list[str]:
    note = loaded.file.note
    targets = " ".join(anchor.target for anchor in note.anchors)
    return terms_of(f"{note.heading} {note.body} {note.rationale or ''} {targets}")


class KeywordIndex:
    def __init__(self, note_set: LiveNotes) -> None:
        self._note_set = note_set
        self._keywords = Keywords(_USUAL_LENGTH)
        self._loaded_notes: dict[str, LoadedNote] = {}
        self._copies: dict[int, list[str]] = {}
        self._due = dict.fromkeys(note_set.by_id)
        note_set.listeners.append(lambda old, new: self._due.update({c.id: None for c in (old, new) if c}))

    @property
    def is_behind(self) -> bool:
        return bool(self._due)

    def catch_up(self) -> None:
        while self._due:
            self._index(list(self._due))
            self._due = dict(self._due)  # an emptied dict stays as slow to walk as it was when full

    def _index(self, ids: list[str]) -> None:
        for note_id in in_turns(ids):
            if self._due.pop(note_id, False) is False:
                continue
            if note_id in self._loaded_notes:
                self._remove(self._loaded_notes[note_id])
            if note_id in self._note_set.by_id:
                self._add(self._note_set.by_id[note_id])

    def _add(self, loaded: LoadedNote) -> None:
        self._keywords.add(loaded.id, _terms(loaded))
        self._loaded_notes[loaded.id] = loaded
        self._copies.setdefault(hash(plain(loaded.note.body)), []).append(loaded.id)

    def _remove(self, loaded: LoadedNote) -> None:
        self._keywords.remove(loaded.id, _terms(loaded))
        del self._loaded_notes[loaded.id]
        self._copies[hash(plain(loaded.note.body))].remove(loaded.id)

    def search(self, text: str) -> Matches:
        self.catch_up()
        return self._keywords.search(text)

    def resembling(self, body: str, among: Collection[str] | None = None) -> list[str]:
        """Copies, and a few notes that share the rarest words. More notes do not make it slower."""
        self.catch_up()
        copies = [each for each in self._copies.get(hash(plain(body)), ()) if among is None or each in among]
        known = sorted(filter(None, map(self._keywords.with_term, set(terms_of(body)))), key=len)
        votes: Counter[str] = Counter()
        room, asked = _MOST_VOTES, 0
        for postings in known[:_MOST_RARE_TERMS]:
            voters = postings.keys() if among is None else postings.keys() & among
            if asked >= _FEWEST_RARE_TERMS and len(voters) > room:
                break
            votes.update(islice(voters, _MOST_VOTES))
            room, asked = room - len(voters), asked + 1
        likely = [note_id for note_id, count in votes.most_common(_MOST_RESEMBLING) if 2 * count >= asked]
        return [*(copies if among else copies[:_MOST_RESEMBLING]), *likely]
