"""All that is kept for one worktree's notes."""

from collections.abc import Sequence

from sidecar.history.service import History
from sidecar.memory.anchors.baselines import BaselineRecorder
from sidecar.memory.anchors.blame import Blame
from sidecar.memory.anchors.branch_merged import BranchMerged
from sidecar.memory.anchors.code_versions import CodeVersions
from sidecar.memory.anchors.index import AnchorIndex
from sidecar.memory.anchors.locate import Locator
from sidecar.memory.search.bm25 import KeywordIndex
from sidecar.memory.store.folder import Folder
from sidecar.memory.store.note_set import NoteSet
from sidecar.repo.worktree import Worktree


class WorktreeNotes:
    def __init__(
        self,
        worktree: Worktree,
        folders: Sequence[Folder],
        history: History,
        code_versions: CodeVersions,
        recorder: BaselineRecorder,
    ) -> None:
        self.worktree = worktree
        self.history = history
        self.code_versions = code_versions
        self.recorder = recorder
        self.note_set = NoteSet(folders)
        self.locator = Locator(worktree, history, code_versions)
        self.anchor_index = AnchorIndex(worktree, self.note_set, self.locator, code_versions, recorder)
        self.arrival = BranchMerged(worktree, code_versions)
        self.blame = Blame(worktree, history, code_versions)
        self.keywords = KeywordIndex(self.note_set)
        self._indexed = 0

    def catch_up(self) -> None:
        self.anchor_index.catch_up()
        progress = self.history.progress()
        if progress.complete and progress.indexed != self._indexed:
            self._indexed = progress.indexed
            self.anchor_index.doubt_orphans()

    def close(self) -> None:
        self.note_set.close()
