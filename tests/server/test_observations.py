"""The store's segments as observations."""

import json

import pytest
from sqlmodel import col, select, update

from server.observations import observations_of
from server.reporting.subjects import Subject
from server.store.tables import Draw, Project, Segment
from server.store.twins import read_with_twin

TEXTS = ['"quoted", \\ and\ttab\r\n', "[1, null]", "null", "😀 \u2028 \x01 ü", ""]
NUMBERS = [1 / 3, 0.1 + 0.2, 1 / 997, 0.0, 1.0, None]


@pytest.mark.both_databases
def test_every_value_comes_as_it_is_stored_however_many_parts_are_read(server, trial, monkeypatch):
    monkeypatch.setattr("server.store.frames._ROWS_AT_ONCE", 5)
    with server.services.store.write() as db:
        stored = []
        for place, segment in enumerate(db.exec(select(Segment).order_by(col(Segment.id))).all()):
            segment.post_edit, segment.edit_distance = TEXTS[place % len(TEXTS)], NUMBERS[place % len(NUMBERS)]
            segment.words = 1000 * place / 7
            draw = segment.work_draw and db.get_one(Draw, segment.work_draw)
            chances = draw and json.loads(draw.record)["probabilities"]
            stored.append((segment.id, segment.post_edit, segment.edit_distance, segment.words, chances))

    def read(*conditions):
        with server.services.store.read() as db:
            found = observations_of(db, db.get_one(Project, trial[0]), *conditions)
        return [(one.segment_id, one.target, one.edit_distance, one.source_words, one.probabilities) for one in found]

    assert read() == stored
    assert read(col(Segment.position) % 3 == 0) == stored[::3]
    assert read(col(Segment.position) < 0) == []


@pytest.mark.both_databases
def test_two_connections_read_what_one_does_though_the_store_changes_meanwhile(server, trial, monkeypatch):
    monkeypatch.setattr("server.store.frames._ROWS_AT_ONCE", 2)
    store = server.services.store
    with store.read() as db:
        before = observations_of(db, db.get_one(Project, trial[0]))
    with read_with_twin(store) as db:
        with store.write() as writer:
            writer.exec(update(Segment).values(post_edit="later"))
        assert observations_of(db, db.get_one(Project, trial[0])) == before


@pytest.mark.both_databases
@pytest.mark.parametrize("whole_trial", [False, True])
def test_translations_that_were_left_out_can_be_fetched_later(server, trial, whole_trial):
    subject = Subject(trial[0], (trial[0],) if whole_trial else ())
    with server.services.store.read() as db:
        whole, lean = subject.columns(db), subject.columns(db, translations=False)
        fetched = subject.translations(db, lean["segment_id"][::-3].to_list())
    assert lean.drop("mt", "target").equals(whole.drop("mt", "target"))
    assert (lean["mt"] == "").equals(whole["mt"] == "") and 0 < (whole["mt"] == "").sum() < len(whole)
    assert fetched.equals(whole.select("mt", "target")[::-3])
