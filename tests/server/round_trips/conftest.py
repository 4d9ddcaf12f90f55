import pytest

from server.round_trips import packages
from server.segments import versioning
from tests.server.round_trips.tools import SOURCES, Job, phrase_units, plain_units


@pytest.fixture(autouse=True)
def ten_segments_to_a_package(monkeypatch):
    monkeypatch.setattr(packages, "PACKAGE_WORDS", 70)


@pytest.fixture(autouse=True)
def files_in_several_parts(monkeypatch):
    monkeypatch.setattr(versioning, "SEGMENTS_AT_ONCE", 4)


@pytest.fixture
def job(server, xliff):
    return Job(server, xliff(phrase_units(SOURCES), "manual.mxliff"))


@pytest.fixture
def undated(server, xliff):
    """A job in plain XLIFF, whose editors write no dates."""
    return Job(server, xliff(plain_units(SOURCES), "manual.xlf"))
