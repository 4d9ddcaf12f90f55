"""Races that release 0.1.0 stored in format 1 go on from where they stood."""

import sqlite3
import zlib
from contextlib import closing

import msgspec
import pytest
from sqlmodel import select

from broker.race import Race
from server.race.state import race_of
from server.race.tables import RaceEntry
from server.store.tables import Project
from tests.server.upgrade.released import CONTINUED, DEMO, ENDED, FACTS, unpacked


def figures(standing):
    """Lower ends are left out, which the release drew wider than the bounds that it decided on."""
    gains = [list((arm["speed_gain"] or {}).values()) for arm in standing["arms"]]
    behind = [[arm["behind"]["estimate"], arm["behind"]["high"]] for arm in standing["arms"]]
    return [figure for row in gains + behind for figure in row]


@pytest.mark.parametrize("project", FACTS["projects"])
def test_intervals_and_decisions_are_the_same_before_and_after_the_first_update(server, project):
    released = FACTS["projects"][project]["standing"]
    for _ in range(2):
        standing = server.do("standing", project)
        assert figures(standing) == pytest.approx(figures(released))
        assert standing["mt_pays"] == released["mt_pays"]
        assert [each["kind"] for each in standing["decisions"]] == [each["kind"] for each in released["decisions"]]
        server.advance(int(project))


def test_a_running_trial_is_watched_and_an_ended_one_is_not(server):
    for project in (DEMO, ENDED, CONTINUED):
        server.advance(project)
    demo = server.do("standing", DEMO)
    assert (demo["watching"], demo["no_mt_share"], demo["coverage"]["translators"]) == (True, 0.05, 3)
    assert not server.do("standing", ENDED)["watching"]
    continued = server.do("standing", CONTINUED)
    assert continued["coverage"]["segments"] == 19
    assert "Returned" not in msgspec.json.encode(continued).decode()


def test_a_segment_that_the_release_had_frozen_can_be_revised(server):
    server.advance(DEMO)
    before = server.do("standing", DEMO)
    with server.services.store.write() as db:
        trial = db.get_one(Project, DEMO).trial
        trial.revision += 1
        assert race_of(db, trial).frozen == trial.opened
        for entry in db.exec(select(RaceEntry).where(RaceEntry.trial_id == trial.id, RaceEntry.distance >= 0)):
            entry.distance, entry.revision = 0.5, trial.revision
    server.advance(DEMO)
    after = server.do("standing", DEMO)
    assert (after["segments"], after["verdict"]) == (before["segments"], "not_enough_data")


def test_sums_whose_segments_are_in_another_project_stay_whole(tmp_path):
    (tmp_path / "released.db").write_bytes(unpacked("server.sqlite"))
    with closing(sqlite3.connect(tmp_path / "released.db")) as db:
        [[stored]] = db.execute("SELECT state FROM racestate WHERE project_id = ?", [DEMO])
    # To continue a trial, the release froze all its segments.
    state, released = msgspec.msgpack.decode(zlib.decompress(stored[1:])), FACTS["projects"][str(DEMO)]["standing"]
    state |= {"settled": state["evidence"], "frozen": released["segments"]}
    race = Race.loads(stored[:1] + zlib.compress(msgspec.msgpack.encode(state)))
    race.update(lambda first: [])
    standing = msgspec.to_builtins(Race.loads(race.dumps()).standing())
    assert figures(standing) == pytest.approx(figures(released))
    assert (standing["verdict"], standing["mt_pays"], standing["provisional"]) == ("winner", True, False)
    assert standing["coverage"]["segments"] == released["segments"]
