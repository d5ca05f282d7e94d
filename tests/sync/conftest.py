import pytest

from tests.sync.support import Team


@pytest.fixture
def team(core):
    """Clones whose core runs in this process."""
    return Team(core)
