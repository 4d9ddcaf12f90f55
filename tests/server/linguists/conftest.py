import pytest

from tests.server.linguists.agency import Manager


@pytest.fixture
def admin(server):
    return Manager(server)
