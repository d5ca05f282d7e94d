import pytest

from sidecar.memory.freshness import evidence_format as kinds

HASH = "0a1b2c3d4e5f"


@pytest.mark.parametrize(
    ("stored", "evidence"),
    [
        ("", None),
        ("t3", kinds.QuotedWords(3)),
        ("p1.0", kinds.QuotedPart(1, 0)),
        (f"s2.{HASH}.1+1.{HASH}.4", kinds.QuotedStatements((kinds.Run(2, HASH, 1), kinds.Run(1, HASH, 4)))),
        (f"{HASH}7c09", kinds.NamedStatements(HASH, ("7c", "09"))),
    ],
)
def test_evidence_is_spelt_as_in_released_note_files(stored, evidence):
    assert (kinds.decode(stored), kinds.encode(evidence)) == (evidence, stored)


@pytest.mark.parametrize("mangled", ["t", "p1", "p1.x", "s1.ab", "s", "what", HASH])
def test_mangled_evidence_is_none(mangled):
    assert kinds.decode(mangled) is None
