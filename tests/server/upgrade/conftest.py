import pytest

from tests.harness import Server
from tests.server.upgrade.released import released_database


@pytest.fixture
def server(tmp_path, database):
    """A server that has just opened the release's database."""
    server = Server(tmp_path / "data", released_database(tmp_path / "data", database), scheduled=False)
    yield server
    server.stop()


@pytest.fixture
def database(request):
    """An empty one, not yet migrated."""
    return request.getfixturevalue("postgres")() if getattr(request, "param", "") == "postgresql" else None
