import random

from sidecar.history.index.backlog import Backlog


def test_every_commit_is_indexed_once_and_workers_keep_to_runs():
    chance, backlog = random.Random(5), Backlog(range(1, 20_001))
    done, last, jumps = [], {}, 0
    while backlog:
        worker = chance.randrange(4)
        batch = backlog.take(worker)
        finished = chance.randint(1, len(batch))
        backlog.put_back(worker, batch[finished:])
        jumps += batch[0] != last.get(worker, 0) - 1
        done += batch[:finished]
        last[worker] = done[-1]
    assert sorted(done) == list(range(1, 20_001))
    assert min(done[:2000]) > 14_000
    assert jumps < 50


def test_what_a_caller_waits_for_comes_first_and_then_new_commits():
    backlog = Backlog(range(1, 5001))
    assert backlog.take(0)[0] == 5000
    backlog.add([5001])
    backlog.hurry([7, 9, 5000])
    assert [backlog.take(0)[:3] for _ in range(3)] == [[9, 7], [5001], [4750, 4749, 4748]]
