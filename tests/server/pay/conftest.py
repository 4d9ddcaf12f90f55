import pytest

from tests.server.pay.job import Job


@pytest.fixture
def job(server):
    return Job(server)
