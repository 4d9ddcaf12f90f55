import pytest

from tests.broker.race.desk import Desk


@pytest.fixture
def desk():
    return Desk
