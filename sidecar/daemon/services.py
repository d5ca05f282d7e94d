"""The parts of the core, wired together."""

from sidecar.daemon.system import System
from sidecar.documents.service import Documents
from sidecar.fleet.service import Fleet
from sidecar.history.service import History
from sidecar.hooks.service import Hooks
from sidecar.impact.service import ImpactService
from sidecar.memory.service import NoteService
from sidecar.repo.call import Service
from sidecar.repo.monitor import Monitors
from sidecar.repo.repository import Repository
from sidecar.sync.service import Sync
from sidecar.transcripts.edit_turns import EditTurns
from sidecar.transcripts.service import Transcripts


def make_services(repository: Repository, monitors: Monitors, history: History) -> list[Service]:
    documents = Documents(history)
    fleet = Fleet(repository, monitors, history)
    transcripts = Transcripts(repository)
    turns = history.authorship.turns = EditTurns(repository, transcripts, history.credits.replace_refs)
    notes = NoteService(
        repository, monitors, history, documents, fleet.intent_targets, transcripts.count_unread
    )
    services: list[Service] = [history, fleet, notes, documents]
    services += [transcripts, turns, Hooks(repository, history, notes, documents, fleet, turns)]
    services.append(ImpactService(history, notes, documents, fleet))
    services.append(Sync(notes, history))
    return [*services, System(repository, monitors, history, services)]
