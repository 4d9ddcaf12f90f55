import csv
import io
import random

import pytest

from server.observations import observations_of
from server.segments import versioning
from server.store.tables import Project
from tests.harness import Translator

pytestmark = pytest.mark.both_databases


def observed(server, project):
    with server.services.store.read() as db:
        return observations_of(db, db.get_one(Project, project))


def delivered(server, project):
    data = server.do("download", project, file="job.csv").decode("utf-8-sig")
    return [row["target"] for row in csv.DictReader(io.StringIO(data))]


@pytest.fixture
def job(server):
    project = server.project(no_mt_share=0)
    translator = server.translator(project)
    return project, translator, [segment["id"] for segment in translator.segments()]


def test_a_post_edit_is_delivered_measured_and_in_the_history(server, job):
    project, translator, ids = job
    proposal = translator.post_edit(ids[0], lambda mt: mt + "!", seconds=7)

    first = observed(server, project)[0]
    assert (first.excluded, first.mt, first.raw_seconds, first.discarded) == (None, proposal["text"], 7, False)
    assert first.edit_distance == 1 / (len(proposal["text"]) + 1)
    assert first.probabilities[first.engine] == pytest.approx(0.5)
    assert delivered(server, project)[:2] == [proposal["text"] + "!", ""]
    [change] = server.do("history", project, file="job.csv", segment=1)["changes"]
    assert (change["who"], change["began_from"], change["state"]) == ("T1", first.engine, "current")


def test_passing_through_is_neither_an_observation_nor_delivered(server, job):
    project, translator, ids = job
    proposal = translator.proposal(ids[0])
    translator.send(translator.visit(ids[0], None, proposal["draw"], seconds=0.3, confirmed=False))
    translator.post_edit(ids[1])

    assert [o.excluded for o in observed(server, project)[:2]] == ["not_started", None]
    assert observed(server, project)[1].edit_distance == 0
    assert delivered(server, project)[0] == ""


def test_work_without_a_draw_is_in_no_arm(server, job):
    project, translator, ids = job
    translator.send(translator.visit(ids[0], "Von Hand."))

    assert observed(server, project)[0].excluded == "outage"
    assert translator.proposal(ids[0])["kind"] == "none"


@pytest.mark.parametrize("seed", range(3))
def test_events_shuffled_and_repeated_count_once(server, job, seed):
    project, translator, ids = job
    events = []
    for round_ in range(3):
        for segment in ids[:5]:
            events += translator.visit(segment, f"Fassung {round_}", translator.proposal(segment)["draw"], seconds=4)
    rng = random.Random(seed)
    events += rng.sample(events, 10)
    rng.shuffle(events)
    for start in range(0, len(events), 4):
        assert translator.send(events[start : start + 4]) | {"epoch": 0} == {
            "epoch": 0,
            "rejected": [],
            "conflicts": [],
            "unsent": 0,
        }

    before = observed(server, project)
    assert [(o.target, o.raw_seconds, o.excluded) for o in before[:5]] == [("Fassung 2", 12, None)] * 5
    with server.services.store.write() as db:
        versioning.rebuild(db, db.get_one(Project, project))
    assert observed(server, project) == before


def test_one_bad_event_blocks_no_other(server, job):
    project, translator, ids = job
    foreign_draw = translator.proposal(ids[1])["draw"]
    bad = [{"kind": "nonsense"}, translator.event("open", 999_999), translator.event("open", ids[0], draw=foreign_draw)]
    forged = translator.event("revise", ids[0], text="x")

    receipt = translator.send([*bad, forged, *translator.visit(ids[0], "Gut.")])

    assert [rejection["index"] for rejection in receipt["rejected"]] == [0, 1, 2, 3]
    assert delivered(server, project)[0] == "Gut."


def test_another_text_under_a_used_id_is_refused_rather_than_dropped(job):
    _, translator, ids = job
    opened, closed = translator.visit(ids[0], "Eins.")
    translator.send([opened, closed])

    assert translator.send([closed | {"text": "Zwei."}])["rejected"]


def test_two_computers_make_a_conflict_that_a_manager_settles(server, job):
    project, desktop, ids = job
    laptop = Translator(desktop.link)
    desktop.send(desktop.visit(ids[0], "Am Tisch.", seconds=5))

    assert laptop.send(laptop.visit(ids[0], "Im Zug.", seconds=9))["conflicts"] == [ids[0]]
    state = Translator(desktop.link).segments()[0]
    assert (state["target"], [c["text"] for c in state["conflicts"]]) == ("Im Zug.", ["Am Tisch."])

    server.do("restore-version", project, file="job.csv", segment=1, version=desktop.versions[ids[0]])
    assert delivered(server, project)[0] == observed(server, project)[0].target == "Am Tisch."
    assert "conflicts" not in desktop.segments()[0]
    assert len(server.do("history", project, file="job.csv", segment=1)["changes"]) == 3


def test_choosing_a_version_also_settles_a_rival_that_had_the_same_text(server, job):
    project, desktop, ids = job
    laptop = Translator(desktop.link)
    desktop.send(desktop.visit(ids[0], "Entwurf."))
    draft = desktop.versions[ids[0]]
    desktop.send(desktop.visit(ids[0], "Gleich."))
    assert not laptop.send(laptop.visit(ids[0], "Gleich."))["conflicts"]

    server.do("restore-version", project, file="job.csv", segment=1, version=draft)
    assert delivered(server, project)[0] == "Entwurf." and "conflicts" not in desktop.segments()[0]


def test_finishing_waits_for_events_and_lists_the_unconfirmed(job):
    _, translator, ids = job
    unsent = translator.visit(ids[0], "Eins.")
    finish, claim = f"/files/{translator.file_id}/finish", {"versions": translator.versions}

    outcome = translator.json(finish, claim | {"leave_unconfirmed": True})
    assert (outcome["finished"], outcome["unsynchronised"]) == (False, [ids[0]])
    translator.send(unsent)
    outcome = translator.json(finish, claim)
    assert (outcome["finished"], outcome["unconfirmed"]) == (False, ids[1:])
    assert translator.json(finish, claim | {"leave_unconfirmed": True})["finished"]


def test_an_edit_to_a_finished_file_is_kept_as_a_conflict(server, job):
    project, translator, ids = job
    translator.send(translator.visit(ids[0], "Eins."))
    translator.json(f"/files/{translator.file_id}/finish", {"leave_unconfirmed": True})

    assert translator.send(translator.visit(ids[0], "Zu spät."))["conflicts"] == [ids[0]]
    assert delivered(server, project)[0] == "Eins."
    assert server.do("check-delivery", project)[0]["problem"] == "conflict"

    translator.json(f"/files/{translator.file_id}/unlock", {})
    assert translator.send(translator.visit(ids[0], "Wieder offen."))["conflicts"] == []
    assert delivered(server, project)[0] == "Wieder offen."


def test_only_a_manager_unlocks_a_finished_project(server, job):
    project, translator, ids = job
    translator.json("/finish", {"leave_unconfirmed": True})

    assert translator.call(f"/files/{translator.file_id}/unlock", {}).status_code == 409
    assert translator.send(translator.visit(ids[0], "Zu spät."))["conflicts"] == [ids[0]]
    server.do("unlock", project, translator="t1")
    assert translator.send(translator.visit(ids[1], "Zwei."))["conflicts"] == []


def test_offline_work_on_a_reassigned_range_is_kept_as_a_conflict(server, job):
    project, first, ids = job
    offline = first.visit(ids[0], "Von T1.")
    second = server.translator(project, "T2", first=1, last=5)
    second.post_edit(ids[0], lambda _: "Von T2.")

    assert first.send(offline)["conflicts"] == [ids[0]]
    assert (observed(server, project)[0].translator, delivered(server, project)[0]) == ("T2", "Von T2.")
    assert [s.get("editable", True) for s in first.segments()[4:6]] == [False, True]


def test_a_new_idle_limit_retimes_past_work(server, job):
    project, translator, ids = job
    translator.post_edit(ids[0], seconds=3600)
    assert observed(server, project)[0][12:15] == (3600, 120, True)

    server.do("configure", project, idle_seconds=300)
    assert observed(server, project)[0].active_seconds == 300
