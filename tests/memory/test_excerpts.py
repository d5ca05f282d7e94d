"""Which lines of a diff are shown."""

import pytest

from sidecar.memory.operations.excerpts import excerpt

NOISE = [f"+step_{number}()" for number in range(20)]
DIFF = "\n".join([" start()", "-get(url, retries=3)", *NOISE, "+get(url, retries=5)", " ", "+sleep(delay)"])
RETRIES = [" start()", "-get(url, retries=3)", "@@", "+get(url, retries=5)", "… 21 more changed lines"]


@pytest.mark.parametrize(
    ("reason", "quote", "prose", "lines"),
    [
        ("it speaks of `retries`, which changed", None, "Mind the delay.", RETRIES),
        ('it speaks of "retry", which is gone', None, "Mind the delay.", RETRIES),
        ("the quote changed", "retries = 3", "Mind the delay.", RETRIES),
        (None, None, "We retry a few times.", RETRIES),
        (None, None, "Mind the delay.", ["+sleep(delay)", "… 22 more changed lines"]),
    ],
)
def test_the_reason_and_the_quote_come_before_the_notes_words(reason, quote, prose, lines):
    assert excerpt(DIFF, reason, quote, prose).split("\n") == lines


def test_with_nothing_to_go_by_it_is_the_start_of_the_change():
    lines = excerpt("\n".join(NOISE), None, None, "Finance asked for this.").split("\n")
    assert lines == [*NOISE[:8], "… 12 more changed lines"]


def test_a_minified_line_is_cut():
    assert len(excerpt("-" + "a;" * 9999 + "\n+" + "b;" * 9999, None, None, "")) < 500
