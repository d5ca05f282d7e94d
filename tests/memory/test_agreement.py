"""Whatever happens, a warm daemon, a restarted one and `sidecar check --all` agree on every note."""

import itertools
import re
import tempfile

import pytest
from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.memory.answers import from_check, from_daemon
from tests.memory.support import at, store
from tests.support.sandbox import Sandbox

pytestmark = pytest.mark.timeout(3600)  # for the long profile

PATHS = ("a.py", "b.py", "c.py")
BODIES = (
    "    kept = [item.price for item in items if item.weight < limit]\n    return sum(kept) * {} / len(kept)",
    "    for attempt in range({}):\n        if send(items, timeout=limit):\n            return attempt",
    "    with open(items) as file:\n        rows = file.read().split(limit)\n    return Table(rows, {})",
    "    while limit > {}:\n        limit, items = shrink(limit), items[1:]\n    raise Exhausted(items)",
)
UNFINISHED = "\n    pending = gather(items,"
EDITS = ("body", "rewrite", "rename", "move", "delete", "look-alike", "reuse a name", "half-type")
BRANCHING = ("create", "switch", "merge", "squash", "delete")
PICKS = st.integers(0, 11)
"""An index, taken modulo the number of things to choose from."""


def pick(things, index):
    return things[index % len(things)]


def name_of(function):
    return re.match(r"def (\w+)", function)[1]


class Agreement(RuleBasedStateMachine):
    """The files are the model: each is a list of functions, two blank lines apart."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.sandbox = Sandbox(self.folder.name, in_process=True)
        self.numbers = itertools.count(1)
        self.names = []
        self.repo = self.sandbox.repo()

    @initialize()
    def start(self):
        first, second, third = (self.function(self.new_name(), body) for body in BODIES[:3])
        self.write({"a.py": [first, second], "b.py": [third], "c.py": []})
        self.repo.commit("Start")
        for index, scope in enumerate(("local", "shared", "local")):
            self.add_note(index, scope)
        self.repo.commit("Share")

    def new_name(self):
        self.names.append(f"task_{next(self.numbers)}")
        return self.names[-1]

    def function(self, name, body):
        return f"def {name}(items, limit):\n{body.format(next(self.numbers))}"

    def read(self):
        texts = {path: (self.repo.root / path).read_text() for path in PATHS}
        return {
            path: [each.strip() for each in re.split(r"(?m)^(?=def )", texts[path])[1:]] for path in PATHS
        }

    def write(self, files):
        for path, functions in files.items():
            self.repo.write({path: "".join(f"{each}\n\n\n" for each in functions).encode()})

    def edit_once(self, kind, which, choice):
        files = self.read()
        places = [(path, index) for path in PATHS for index in range(len(files[path]))]
        if not places:
            return self.write({"a.py": [self.function(self.new_name(), pick(BODIES, choice))]})
        path, index = pick(places, which)
        here, there = files[path], files[pick([each for each in PATHS if each != path], choice)]
        old, name = here[index], name_of(here[index])
        if kind == "body":
            here[index] = re.sub(r"\b\d+\b", str(next(self.numbers)), old, count=1)
        elif kind == "rewrite":
            here[index] = self.function(name, pick(BODIES, choice))
        elif kind == "rename":
            here[index] = old.replace(name, self.new_name(), 1)
        elif kind == "move":
            there.append(here.pop(index))
        elif kind == "delete":
            del here[index]
        elif kind == "look-alike":
            there.append(old.replace(name, self.new_name(), 1))
        elif kind == "reuse a name":
            free = [each for each in self.names if each not in map(name_of, here)] or [self.new_name()]
            here.append(self.function(pick(free, choice), pick(BODIES, choice)))
        else:
            here[index] = old.replace(UNFINISHED, "") if UNFINISHED in old else old + UNFINISHED
        note(f"# {kind}: {path}::{name}")
        return self.write(files)

    def edit_all(self, edits):
        for kind, which, choice, commit in edits:
            self.edit_once(kind, which, choice)
            if commit:
                self.repo.commit(kind)

    edits = st.lists(st.tuples(st.sampled_from(EDITS), PICKS, PICKS, st.booleans()), min_size=1, max_size=3)

    @rule(edits=edits)
    def edit(self, edits):
        """No call comes between these edits, so the daemon sees only their commits and the end."""
        self.edit_all(edits)

    def add_note(self, which, scope):
        symbols = [each["symbol"] for each in self.repo.call("list_symbols", path=".")["symbols"]]
        whole = {f"{p}::{name_of(f)}" for p, each in self.read().items() for f in each if UNFINISHED not in f}
        if symbols := [symbol for symbol in symbols if symbol in whole]:
            names = pick(("", " Mind `limit`."), which // 2)
            body = f"Reason {next(self.numbers)}.{names}"
            stored = store(self.repo, body, pick(symbols, which), scope=scope, allow_similar=True)
            note(f"# note {stored['id']} on {stored['anchors'][0]['target']}")

    @rule(kind=st.sampled_from(("local", "shared", "confirm")), which=PICKS, commit=st.booleans())
    def annotate(self, kind, which, commit):
        if kind != "confirm":
            self.add_note(which, kind)
        else:
            notes = self.repo.call("search_memory", limit=100)["memories"]
            changed = [each for each in notes if each["freshness"] in ("stale", "drifted")]
            if changed:
                chosen = pick(sorted(changed, key=lambda each: each["body"]), which)
                self.repo.call("confirm_memory", id=chosen["id"])
        if commit:
            self.repo.commit("Annotate")

    @rule(kind=st.sampled_from(BRANCHING), which=PICKS, edits=edits)
    def branch(self, kind, which, edits):
        """`edits` are the work on a new branch, which is made whenever there is no other."""
        git, current = self.repo.git, self.repo.git("branch", "--show-current")
        others = [each for each in git("branch", "--format=%(refname:short)").split() if each != current]
        if kind == "create" or not others:
            git("checkout", "-qb", f"topic-{next(self.numbers)}")
            self.edit_all(edits)
            return
        other = pick(others, which)
        note(f"# {kind} {other}, on {current}")
        if kind == "delete":
            git("branch", "-qD", other)
            return
        self.commit_if_needed()
        git("checkout", "-q", other)
        if kind != "switch":
            git("merge", "--no-edit", "--squash" if kind == "squash" else "--no-ff", current, check=False)
            if git("ls-files", "--unmerged"):
                git("checkout", "--theirs", ".", check=False)
            self.commit_if_needed(even_if_empty=(self.repo.root / ".git/MERGE_HEAD").exists())

    def commit_if_needed(self, even_if_empty=False):
        if even_if_empty or self.repo.git("status", "--porcelain"):
            self.repo.commit()

    @rule(edits_meanwhile=st.just([]) | edits)
    def restart(self, edits_meanwhile):
        self.assert_a_restart_changes_nothing()
        if edits_meanwhile:
            self.repo.stop()
            self.edit_all(edits_meanwhile)

    def assert_a_restart_changes_nothing(self):
        warm = from_daemon(self.repo)
        self.repo.index()
        assert from_daemon(self.repo) == warm, "indexing changed the answer"
        self.repo.stop()
        assert from_daemon(self.repo) == warm, "a restart changed the answer"

    @invariant()
    def the_daemon_agrees_with_check(self):
        self.agreed = False
        warm = from_daemon(self.repo)
        assert warm == from_check(self.repo), f"the daemon and check differ on {self.read()}"
        for path in PATHS:
            placed = {each for each, (place, _) in warm.items() if place and place.startswith(path)}
            assert placed <= set(at(self.repo, path))
        self.agreed = True

    def teardown(self):
        try:
            if getattr(self, "agreed", False):
                self.assert_a_restart_changes_nothing()
        finally:
            self.sandbox.close()
            self.folder.cleanup()


TestAgreement = Agreement.TestCase
TestAgreement.settings = settings(
    max_examples=settings().max_examples // 20,
    stateful_step_count=12,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # every step starts processes, so shrinking would take many minutes
    report_multiple_bugs=False,
)
