"""Finding notes by keyword and meaning."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from sidecar.api import memory as api
from sidecar.api.memory_choices import PREVIEW
from sidecar.api.paging import next_cursor, page_offset
from sidecar.documents.service import Documents
from sidecar.memory.operations import replies
from sidecar.memory.operations.view import View
from sidecar.memory.search.semantic import SemanticIndex
from sidecar.memory.store.note_set import LoadedNote
from sidecar.store.locks import in_turns
from sidecar.text.wording import shorten

_FUSION_DAMPING = 20
_FUSION_DEPTH = 200


class Ranking(NamedTuple):
    notes: list[LoadedNote]
    total: int
    by_meaning: bool = False


def ranked(
    view: View, semantic: SemanticIndex, text: str, narrow: Callable[[set[str]], None], count: int
) -> Ranking:
    """The best `count` matches. `narrow` takes the unwanted notes out of a set of ids."""
    matches = view.notes.keywords.search(text)
    view.note_set = view.notes.live.snapshot()  # as the keyword index has just seen them
    loaded_notes = view.note_set.by_id
    narrow(matches.ids)
    by_meaning = None
    if semantic.is_available:
        wanted = set(loaded_notes)
        narrow(wanted)
        by_meaning = semantic.ranked(text, [loaded_notes[note_id] for note_id in wanted])
    if by_meaning is None:
        return Ranking([loaded_notes[note_id] for note_id in matches.best(count)], len(matches.ids))
    # Reciprocal rank fusion. A tie goes to the note that has the very words.
    by_words = [loaded_notes[note_id] for note_id in matches.best(max(count, _FUSION_DEPTH))]
    scores: Counter[LoadedNote] = Counter()
    for ranking in (by_words[:_FUSION_DEPTH], by_meaning):
        for rank, loaded in enumerate(ranking):
            scores[loaded] += 1_000_000 // (_FUSION_DAMPING + rank)
    fused = dict.fromkeys([*(loaded for loaded, _ in scores.most_common()), *by_words])
    return Ranking(list(fused)[:count], len(matches.ids.union(loaded.id for loaded in by_meaning)), True)


def search(
    view: View, semantic: SemanticIndex, documents: Documents, params: api.SearchParams
) -> api.SearchResults:
    offset, text = page_offset(params), (params.text or "").strip()
    is_filtered = params.type or params.scope or params.freshness or params.suspect is not None

    def is_wanted(loaded: LoadedNote) -> bool:
        return (
            params.type in (None, loaded.note.type)
            and params.scope in (None, loaded.scope)
            and (params.freshness is None or params.freshness == view.freshness(loaded))
            and (params.suspect is None or params.suspect == (view.suspicion(loaded) is not None))
        )

    def narrow(ids: set[str]) -> None:
        view.note_set.narrow(ids, params.status)
        if is_filtered:
            loaded_notes = sorted(map(view.note_set.by_id.__getitem__, ids), key=LoadedNote.first_target)
            ids.difference_update([loaded.id for loaded in in_turns(loaded_notes) if not is_wanted(loaded)])

    if text:
        ranking = ranked(view, semantic, text, narrow, offset + params.limit)
    else:
        narrow(ids := set(view.note_set.by_id))
        newest = sorted(ids, key=lambda each: (view.note_set.by_id[each].note.created_at, each), reverse=True)
        ranking = Ranking([view.note_set.by_id[each] for each in newest[: offset + params.limit]], len(ids))
    memories = [
        replies.memory(
            view,
            loaded,
            api.FoundMemory,
            length=None if params.full else PREVIEW,
            preview=shorten(loaded.note.body, PREVIEW),
            link_count=len(view.note_set.edges(loaded)),
        )
        for loaded in ranking.notes[offset:]
    ]
    cursor, notice = next_cursor(params, ranking.total), semantic.notice() if text else None
    is_for_notes = is_filtered or params.cursor or params.status not in ("active", "all")
    passages = documents.matching(view.call, text) if text and not is_for_notes else []
    return api.SearchResults(
        memories, ranking.total, cursor, "hybrid" if ranking.by_meaning else "keyword", passages, notice
    )
