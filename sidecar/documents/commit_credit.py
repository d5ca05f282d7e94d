"""Who wrote some code in each of the commits that explain it, and since."""

from msgspec import UNSET
from msgspec.structs import replace

from sidecar.api.documents import ExplainingCommit, ExplainingCommits
from sidecar.history.service import History
from sidecar.history.store.rows import MEANING
from sidecar.repo.call import Call
from sidecar.repo.targets import Target

_EVENTS_READ = 100


def with_credit(
    history: History, call: Call, target: Target, commits: list[ExplainingCommit]
) -> ExplainingCommits:
    authorship = history.authorship
    # Trailers need no index. Credit needs it for the names that the code had.
    is_followed = target.exists and target.kind != "folder" and authorship.has_credit()
    events = history.timeline(call, target, _EVENTS_READ) if is_followed else []
    then = {each.commit: Target.of(each.symbol) for each in events}
    writers = [
        authorship.of_last_edit(call, each.commit, each.actor, then.get(each.commit, target), MEANING)
        for each in commits
    ]
    words = zip(commits, writers, authorship.words(call, writers), strict=True)
    reply = ExplainingCommits([replace(each, written_by=writer, said=said) for each, writer, said in words])
    for event in events[:1]:
        if event.commit is None and event.written_by and event.written_by.kind == "agent":
            reply.uncommitted = replace(event, said=authorship.words(call, [event.written_by])[0] or UNSET)
    return reply
