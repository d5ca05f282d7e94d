"""Ranking notes by meaning. Vectors are made in the background and kept in the database."""

import time
from collections.abc import Sequence
from itertools import islice
from typing import Any

from sidecar.api.errors import SidecarError
from sidecar.memory.freshness.evidence import short_hash
from sidecar.memory.search import embedding
from sidecar.memory.store.note_set import LiveNotes, LoadedNote
from sidecar.repo.repository import Repository
from sidecar.repo.workers import BadInput, Worker
from sidecar.store.locks import Mutex, in_turns

_BATCH = 64
_AT_ONCE = 256
"""A search waits for so many notes to be embedded, and leaves more to the background."""
_LEAST_COSINE = 0.25
_MOST_BY_MEANING = 50
_LONGEST_TEXT = 1500
_MODEL_SECONDS = 120
_IDLE_SECONDS = 600
_RETRY_SECONDS = 60


def _text(loaded: LoadedNote) -> str:
    note = loaded.note
    title = "" if note.body.startswith(note.title.rstrip("…")) else f"{note.title}. "
    return f"{title}{note.body[:_LONGEST_TEXT]} {(note.rationale or '')[:_LONGEST_TEXT]}".strip()


class SemanticIndex:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._folder = embedding.model_folder(repository.home.data)
        self._worker = Worker()
        self._in_use = Mutex()
        self._rows: dict[str, int] | None = None
        """Each embedded text's row in `_matrix`, by its hash."""
        self._matrix: Any = None
        self._keys: dict[LoadedNote, str] = {}
        self._waiting: dict[str, LoadedNote] = {}
        self._unseen: set[LoadedNote] = set()
        self._used_at = 0.0
        self._failed_at = -float(_RETRY_SECONDS)

    def follow(self, note_set: LiveNotes) -> None:
        self._unseen.update(note_set.by_id.values())
        note_set.listeners.append(self._replace)

    def forget(self, note_set: LiveNotes) -> None:
        for loaded in note_set.by_id.values():
            self._replace(loaded, None)

    def _replace(self, old: LoadedNote | None, new: LoadedNote | None) -> None:
        if old:
            self._unseen.discard(old)
            self._keys.pop(old, None)
        if new:
            self._unseen.add(new)

    @property
    def is_available(self) -> bool:
        is_usable = embedding.is_downloaded(self._folder) and embedding.has_libraries()
        return is_usable and time.monotonic() - self._failed_at > _RETRY_SECONDS

    def notice(self) -> str | None:
        """Why a search did not go by meaning, or not for every note."""
        if self.is_available:
            return f"{len(self._waiting):,} notes are not yet ranked by meaning." if self._waiting else None
        if embedding.is_downloaded(self._folder):
            return (
                "The model failed: run `sidecar model`."
                if embedding.has_libraries()
                else embedding.INSTALL_HINT
            )
        return "`sidecar model` adds search by meaning."

    def ranked(self, text: str, loaded_notes: Sequence[LoadedNote]) -> list[LoadedNote] | None:
        """Those notes that are near the text, the nearest first. None if the model does not run."""
        import numpy

        with self._in_use:
            self._take_up_notes()
            if 0 < len(self._waiting) <= _AT_ONCE:
                self._embed_notes(_AT_ONCE)
            vectors = self._embed([text[:_LONGEST_TEXT]])
        if not vectors:
            return None
        query = numpy.frombuffer(vectors[0], "<f2").astype(numpy.float32)
        rows = self._rows or {}
        known = [loaded for loaded in loaded_notes if self._keys.get(loaded) in rows]
        cosines = (self._matrix[: len(rows)] @ query)[[rows[self._keys[loaded]] for loaded in known]]
        return [
            known[at] for at in numpy.argsort(-cosines)[:_MOST_BY_MEANING] if cosines[at] >= _LEAST_COSINE
        ]

    def tick(self) -> None:
        if (self._waiting or self._unseen) and self.is_available:
            self._repository.in_background(self, self._embed_in_background)
        elif self._used_at and time.monotonic() - self._used_at > _IDLE_SECONDS and not self._in_use.is_taken:
            self._used_at = 0
            self._worker.end()

    def _embed_in_background(self) -> None:
        while (self._waiting or self._unseen) and self.is_available:
            with self._in_use:
                self._take_up_notes()
                self._embed_notes(_BATCH)

    def _embed(self, texts: list[str]) -> list[bytes]:
        """Nothing if the model fails."""
        self._used_at = time.monotonic()
        try:
            return (
                self._worker.run(_MODEL_SECONDS, embedding.embed, str(self._folder), texts) if texts else []
            )
        except (BadInput, SidecarError):
            self._failed_at = time.monotonic()
            return []

    def _embed_notes(self, count: int) -> None:
        keys = list(islice(self._waiting, count))
        vectors = self._embed([_text(self._waiting[key]) for key in keys])
        self._add(made := [(key, vector.hex()) for key, vector in zip(keys, vectors, strict=False)])
        with self._repository.database.transaction():
            self._repository.database.insert("note_vectors", made)

    def _take_up_notes(self) -> None:
        if self._rows is None:
            stored, self._rows = (
                self._repository.database.rows("SELECT text_hash, vector FROM note_vectors"),
                {},
            )
            self._add(stored)
        for loaded in in_turns(list(self._unseen)):
            if loaded in self._unseen:
                self._unseen.remove(loaded)
                key = self._keys[loaded] = short_hash(embedding.MODEL, _text(loaded))
                if key not in self._rows:
                    self._waiting[key] = loaded

    def _add(self, vectors: Sequence[tuple[Any, ...]]) -> None:
        import numpy

        assert self._rows is not None
        needed = len(self._rows) + len(vectors)
        if self._matrix is None or needed > len(self._matrix):
            grown = numpy.zeros((needed + needed // 4 + _BATCH, embedding.DIMENSIONS), numpy.float32)
            if self._rows:
                grown[: len(self._rows)] = self._matrix[: len(self._rows)]
            self._matrix = grown
        for key, vector in vectors:
            self._waiting.pop(key, None)
            self._matrix[self._rows.setdefault(key, len(self._rows))] = numpy.frombuffer(
                bytes.fromhex(vector), "<f2"
            )

    def rebuild(self) -> None:
        with self._in_use, self._repository.database.transaction():
            self._repository.database.write("DELETE FROM note_vectors")
            self._unseen.update(self._keys)
            self._rows, self._matrix, self._keys, self._waiting = None, None, {}, {}

    def close(self) -> None:
        self._worker.close()
