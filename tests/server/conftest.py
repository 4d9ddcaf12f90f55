import pytest

from server.store import slices, steps
from tests.harness import sentences


@pytest.fixture
def trial(server):
    """Ana has confirmed 20 of 24 segments of 7 words, in 10 s with MT and 20 s without."""
    project = server.project(sentences(24), no_mt_share=0.4)
    ana, with_mt = server.translator(project, "Ana"), 0
    for segment in ana.segments()[:20]:
        proposal = ana.proposal(segment["id"])
        with_mt += proposal["kind"] == "mt"
        ana.send(ana.visit(segment["id"], f"{proposal['text']} gut", proposal["draw"], 10 if proposal["text"] else 20))
    server.advance(project)
    return project, ana, with_mt


@pytest.fixture
def thin_slices(monkeypatch):
    """Every statement is a slice of its own, and covers few rows."""

    def from_now_on():
        monkeypatch.setattr(slices, "SLICE_SECONDS", 0)
        monkeypatch.setattr(slices, "_REST_SECONDS", 0)
        monkeypatch.setattr(steps, "_ROWS_A_STEP", 3)

    return from_now_on
