"""What is read from a text, and how its notes are judged, does not depend on the texts before it."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidecar.api.memory_checks import Baseline, FileNote, FileNotes, TrackedAnchor, Version
from sidecar.memory.freshness.anchored_code import ParsedFile
from sidecar.memory.freshness.placed_notes import PlacedNotes
from sidecar.memory.freshness.rules import SCHEME, with_named_evidence
from sidecar.syntax.model import WORD
from sidecar.syntax.reader import Reader
from tests.syntax.helpers import SAMPLES

TYPED = ["", *"(){}[\"'`x=,.\n", '"""', "/*", "\n\n", "    ", "```", "end", "if (a) {", "x = f(a, ", "def "]
EDITS = st.lists(
    st.tuples(st.integers(0, 5000), st.sampled_from([0, 0, 1, 6]), st.sampled_from(TYPED)),
    min_size=1,
    max_size=5,
)


def a_note_on_each_symbol(path, text):
    file, notes = ParsedFile(path, text, Reader()), []
    for key, symbol in file.outline.symbols.items():
        code = file.anchored(symbol)
        names = tuple(WORD.findall(code.text())[-2:])
        version = Version(
            symbol=f"{path}::{key}",
            scheme=SCHEME,
            signature=code.signature,
            body=code.body,
            inside=code.inside,
        )
        baseline = Baseline(
            (with_named_evidence(Baseline((), None, names, names), version, code),), None, names, names
        )
        anchors = [SimpleNamespace(freshness="fresh")]
        memory = SimpleNamespace(
            id=key, created_at=0, type="note", status="active", pinned=False, anchors=anchors
        )
        notes.append(FileNote(memory, [TrackedAnchor(0, key, baseline, True)]))
    return FileNotes(notes, text)


@pytest.mark.parametrize("language", SAMPLES)
@settings(max_examples=settings.default.max_examples // 5)
@given(edits=EDITS)
def test_a_text_that_was_typed_reads_like_one_that_was_opened(language, edits):
    path, text = SAMPLES[language]["file"], SAMPLES[language]["source"]
    notes, typist = a_note_on_each_symbol(path, text), Reader()
    typed = PlacedNotes(path, notes, typist)
    assert {note.freshness for note in typed.at(text)} == {"fresh"}
    for place, deleted, inserted in edits:
        at = place % len(text)
        text, opener = text[:at] + inserted + text[at + deleted :], Reader()
        assert typist.outline(path, text) == opener.outline(path, text)
        assert typist.statements(path, text, 1, 999) == opener.statements(path, text, 1, 999)
        assert typed.at(text) == PlacedNotes(path, notes, opener).at(text)


def test_members_are_judged_anew_when_their_class_is_renamed():
    """`Shop` takes the name of its base, and its members read the same as before."""
    text = "class Shop(Base):\n    size = 1\n\n    def total(self):\n        return 2\n"
    notes = a_note_on_each_symbol("a.py", text)
    typed = PlacedNotes("a.py", notes, Reader())
    for now in (text, text.replace("Shop(Base)", "Base"), text.replace("Shop", "Base") + "class Shop: ...\n"):
        assert typed.at(now) == PlacedNotes("a.py", notes, Reader()).at(now)
    for now in (text.replace("Shop", "Cart") + "class Shop: ...\n", text.replace("Shop", "Cart")):
        assert typed.at(now) == PlacedNotes("a.py", notes, Reader()).at(now)
