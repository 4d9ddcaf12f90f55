import sys
from collections import defaultdict

import msgspec
import pytest
import sqlalchemy as sa
from sqlmodel import select

from postedit.events import AnyEvent
from reports.productivity.render import render
from reports.productivity.report import build_report
from server.observations import observations_of
from server.segments import versioning
from server.store.tables import Person, Project, Segment, StoredEvent


def report_on(db, project):
    observations = observations_of(db, project)
    return observations, render(build_report(observations), "json")


@pytest.mark.skipif(sys.platform != "linux", reason="fills disks with Linux's prlimit")
@pytest.mark.parametrize("faults", [40, pytest.param(1000, marks=pytest.mark.optin)])
def test_no_acknowledged_edit_is_lost_or_counted_twice(tmp_path, faults):
    from tests.faults.storm import Storm

    with Storm(tmp_path, seed=faults, segments_each=max(20, faults // 4)) as storm:
        storm.run(faults)
    try:
        with storm.server.services.store.write() as db:
            project = db.get_one(Project, storm.project)
            events = msgspec.convert(storm.acknowledged, list[AnyEvent])
            stored = db.exec(select(StoredEvent.body)).all()
            assert sorted(stored) == sorted(map(msgspec.json.encode, events))

            segments = {segment.id: segment for segment in db.exec(select(Segment))}
            seconds, last_texts = defaultdict(float), defaultdict(dict)
            for opened, closed in zip(events[::2], events[1::2], strict=True):
                seconds[opened.segment] += (closed.ms - opened.ms) / 1000
                last_texts[closed.segment][closed.run] = closed.text
            for segment_id, log in versioning.logs_of(db, segments).items():
                kept = {segments[segment_id].target, *(save.text for save in log.history().conflicts)}
                assert kept == set(last_texts[segment_id].values())
                assert segments[segment_id].raw_ms == 1000 * seconds[segment_id]
            assert any(segment.conflicted for segment in segments.values())

            after_the_storm = report_on(db, project)
            db.exec(sa.delete(StoredEvent))
            versioning.rebuild(db, project)
            assert report_on(db, project) != after_the_storm
            for event in events:
                versioning.record(db, db.get_one(Person, segments[event.segment].translator_id), {0: event})
            assert report_on(db, project) == after_the_storm
    finally:
        storm.server.stop()
