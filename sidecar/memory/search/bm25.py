"""Ranking notes by their words, with BM25. The index is in memory, and is built on first use.

SQLite's FTS5 scores every match, which for a common word among 10,000 notes takes milliseconds. Here matches
are counted and filtered as sets, and only those that can reach the page are scored.
"""

from collections import Counter
from collections.abc import Collection
from heapq import nlargest
from itertools import islice
from math import log

from sidecar.memory.store.note_set import LiveNotes, LoadedNote
from sidecar.store.locks import in_turns
from sidecar.text.terms import forms_of, telling_words, terms_of

Postings = dict[str, int]
"""How much a term says about each note that has it, up to 255, in the order in which they were indexed."""

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
_USUAL_LENGTH = 60
"""In place of the mean length, so that one note's weights do not depend on the others."""
_LONGEST_QUERY, _MOST_WORDS = 5000, 40
_SHORTEST_PREFIX = 3
_FEWEST_RARE_TERMS, _MOST_RARE_TERMS = 4, 16
_MOST_VOTES, _MOST_RESEMBLING = 400, 10


def plain(body: str) -> str:
    """Two notes are copies if this is the same."""
    return " ".join(body.casefold().split()).rstrip(".")


def _terms(loaded: LoadedNote) -> list[str]:
    note = loaded.file.note
    targets = " ".join(anchor.target for anchor in note.anchors)
    return terms_of(f"{note.heading} {note.body} {note.rationale or ''} {targets}")


class Matches:
    def __init__(self, words: list[Postings], order: dict[str, int]) -> None:
        self.ids: set[str] = set()
        """Callers take out those that they do not want, before they ask for the best."""
        self._words = [(log(1 + (len(order) - len(p) + 0.5) / (len(p) + 0.5)), p) for p in words]
        self._order = order
        self._with_several: set[str] = set()
        for postings in words:
            if self.ids:
                self._with_several |= self.ids.intersection(postings)
            self.ids.update(postings)

    def best(self, count: int) -> list[str]:
        """A note with just one of the words can be among the best only if it is among that word's best."""
        candidates = self._with_several & self.ids
        for _, postings in self._words:
            candidates.update(
                nlargest(count, filter(self.ids.__contains__, postings), key=postings.__getitem__)
            )
        scores = dict.fromkeys(sorted(candidates, key=lambda each: self._order.get(each, 0)), 0.0)
        for rarity, postings in self._words:
            for note_id in scores.keys() & postings.keys():
                scores[note_id] += rarity * postings[note_id]
        return nlargest(count, scores, key=scores.__getitem__)


class KeywordIndex:
    def __init__(self, note_set: LiveNotes) -> None:
        self._note_set = note_set
        self._postings: dict[str, Postings] = {}
        self._loaded_notes: dict[str, LoadedNote] = {}
        self._order: dict[str, int] = {}
        self._copies: dict[int, list[str]] = {}
        self._indexed = 0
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
        terms = _terms(loaded)
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(terms) / _USUAL_LENGTH)
        for term, count in Counter(terms).items():
            self._postings.setdefault(term, {})[loaded.id] = int(255 * count / (count + damping)) + 1
        self._indexed += 1
        self._loaded_notes[loaded.id], self._order[loaded.id] = loaded, self._indexed
        self._copies.setdefault(hash(plain(loaded.note.body)), []).append(loaded.id)

    def _remove(self, loaded: LoadedNote) -> None:
        for term in set(_terms(loaded)):
            del self._postings[term][loaded.id]
            if not self._postings[term]:
                del self._postings[term]
        del self._loaded_notes[loaded.id], self._order[loaded.id]
        self._copies[hash(plain(loaded.note.body))].remove(loaded.id)

    def search(self, text: str) -> Matches:
        """The notes with any of the words. Failing that, with a part of one, or a word that starts so."""
        self.catch_up()
        words = list(dict.fromkeys(filter(None, map(forms_of, telling_words(text[:_LONGEST_QUERY])))))
        words = words[:_MOST_WORDS]
        found = list(filter(None, map(self._with_word, words)))
        if not found:
            found = [self._postings[part] for forms in words for part in forms if part in self._postings]
        if not found:
            starts = (forms[0] for forms in words if len(forms[0]) >= _SHORTEST_PREFIX)
            found = [self._starting_with(start) for start in starts]
        return Matches(found, self._order)

    def _with_word(self, forms: tuple[str, ...]) -> Postings:
        """An identifier is found whole or, for less, by all its parts."""
        whole, *parts = (self._postings.get(form, {}) for form in forms)
        if not parts:
            return whole
        parts.sort(key=len)
        with_all = set(parts[0])
        for part in parts:
            with_all &= part.keys()
        return self._in_order({each: min(part[each] for part in parts) // 2 for each in with_all} | whole)

    def _starting_with(self, start: str) -> Postings:
        longer = (postings for term, postings in self._postings.items() if term.startswith(start))
        return self._in_order(
            {note_id: weight for postings in longer for note_id, weight in postings.items()}
        )

    def _in_order(self, postings: Postings) -> Postings:
        return {note_id: postings[note_id] for note_id in sorted(postings, key=self._order.__getitem__)}

    def resembling(self, body: str, among: Collection[str] | None = None) -> list[str]:
        """Copies, and a few notes that share the rarest words. More notes do not make it slower."""
        self.catch_up()
        copies = [each for each in self._copies.get(hash(plain(body)), ()) if among is None or each in among]
        known = sorted(filter(None, map(self._postings.get, set(terms_of(body)))), key=len)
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
