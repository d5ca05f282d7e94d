"""What counts as work inside another agent's symbol."""

import pytest

from tests.fleet.team import apart, found


@pytest.mark.parametrize(("sibling", "heading"), [("v1", "v1.2"), ("Node", "Node.js")])
def test_a_heading_is_inside_its_parent_and_not_its_sibling(sandbox, sibling, heading):
    text = f"# {sibling}\n\nFirst.\n\n## Fixes\n\nThird.\n\n# {heading}\n\nSecond.\n"
    remover, writer = apart(sandbox.repo(files={"log.md": text}), "remover", "writer")
    remover.declare(f"log.md::{sibling}", intent="remove")
    assert found(writer.record(("log.md", "Second.", "Second, and more."))) == []
    inside = writer.record(("log.md", "Third.", "Third, and more."))
    assert found(inside) == [("C", "container", f"log.md::{sibling}")]
