"""Made-up translators' habits, through a real server."""

import json
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest
from sqlmodel import select

from broker.race import Standing
from server.race.tables import RaceEntry
from tests.broker.race import habits
from tests.broker.race.habits import HABITS, OUTPUTS, SOURCE, is_misled, settings_for
from tests.harness import Visitor, download, parsed, sentences, table

SEGMENTS = 320


class LiveJob(habits.Job):
    def __init__(self, server, segments=SEGMENTS, **settings):
        super().__init__(segments, np.random.default_rng(0))
        server.services.rng.bit_generator.state = np.random.default_rng(1).bit_generator.state
        sources = [SOURCE.format(number) for number in range(segments)]
        self.server, self.project = server, server.project(sources, engines=(), **settings)
        for engine, text in OUTPUTS.items():
            outputs = table("mt.csv", ["source", "mt"], [[source, text] for source in sources])
            server.do("add-engine", self.project, spec=f"{engine}=file", outputs=outputs)
        self.editor = server.translator(self.project)
        self.ids = [segment["id"] for segment in self.editor.segments()]

    def proposals(self, places):
        found = self.editor.json("/proposals", {"segments": [self.ids[place] for place in places]})["proposals"]
        return [(proposal["draw"], proposal["text"]) for proposal in found]

    def send(self, events):
        sent = [msgspec.to_builtins(event) | {"segment": self.ids[event.segment]} for event in events]
        assert not self.editor.send(sent)["rejected"]

    def look(self):
        self.server.advance(self.project)
        return msgspec.convert(self.server.do("standing", self.project), Standing)

    def hand_over(self, name, first=0):
        self.translator, self.editor = name, self.server.translator(self.project, name, first=first + 1)

    def finish(self):
        assert self.editor.json("/finish", {"leave_unconfirmed": True})["finished"]

    def erase(self, name):
        self.server.do("erase-person", self.project, name=name)

    def report(self):
        """Its one pair, which must say what the standing says."""
        [pair] = json.loads(download(self.server, "report", self.project))["pairs"]
        standing = self.server.do("standing", self.project)
        for key in ("verdict", "recommended", "mt_pays", "speed_gain", "provisional", "coverage"):
            assert pair[key] == standing[key]
        assert pair["sentence"].startswith(standing["sentence"])
        return pair


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_does_not_mislead_and_every_segment_counts_once(server, habit):
    habit(job := LiveJob(server, **settings_for(habit)))
    last = job.standings[-1]
    assert not is_misled(habit, job.standings)
    if habit is habits.put_off_untimed:  # without MT, such segments measure nothing
        assert last.segments == sum(arm.segments for arm in last.arms) > 0.7 * SEGMENTS
    else:
        assert last.segments + last.unconfirmed == SEGMENTS
    assert bool(last.unconfirmed) == (habit is habits.never_finish)
    if habit is habits.learning:
        assert last.mt_pays and last.speed_gain.low > 0
        assert job.report()["saving"]["safe_discount"] > 0
    elif habit is not habits.never_finish:
        assert last.arms[0].estimate == pytest.approx(0.16, abs=0.03)  # twice its standard error
        assert last.arms[1].estimate > 0.12, "without its useless proposals, it would be 0.02"


@pytest.mark.parametrize("how", ["skipped", "handed on"])
def test_poor_proposals_that_are_left_sway_neither_report_nor_vendor_nor_export(server, tryandsee, tmp_path, how):
    job = LiveJob(server, 160, no_mt_share=0.3, margin=0.001)
    left = []
    for task in job.tasks():
        if task.proposal == OUTPUTS["Erratic"] and task.place % 3 == 0:
            job.visit(task, 1, None if how == "skipped" else "#" + task.proposal[1:])
            left.append(task)
        else:
            job.visit(task, *((5, task.proposal) if task.proposal == OUTPUTS["Erratic"] else (30, task.text)), True)
    if how == "handed on":
        job.hand_over("T2")
        for task in job.in_batches(left):
            job.visit(task, 120, "Ganz anders.", True)

    pair = job.report()
    assert pair["mt_gain"] is None
    assert any(note.startswith("Segments with Erratic were skipped") for note in pair["notes"])
    server.do("configure", job.project, show_rivals="always")
    vendor = Visitor(server.url, server.do("invite", job.project, name="V", role="vendor", engine="Erratic")["link"])
    assert "not enough data" in vendor.landed.text and "yours needs less" not in vendor.landed.text
    (export := tmp_path / "export.csv").write_text(download(server, "report", job.project, extension="csv"), "utf-8")
    [pair] = json.loads(tryandsee("analyse", export, "--format", "json").stdout)["pairs"]
    assert (pair["randomised"], pair["verdict"], pair["recommended"]) == (True, "not_enough_data", None)
    assert "Segments with Erratic were skipped" in pair["sentence"]


def test_a_revision_that_uses_up_the_saving_takes_it_out_of_the_report(server, half_done):
    job = half_done
    assert job.report()["saving"]["safe_discount"] > 0
    for task in job.tasks(0, 160):
        if task.proposal and task.place != 80:
            job.visit(task, 20, task.text + ".", True)
    pair = job.report()
    assert (pair["mt_pays"], pair["saving"]) == (None, None)
    assert pair["speed_gain"]["low"] < 0 < pair["speed_gain"]["high"]
    assert pair["mt_gain"]["estimate"] == pytest.approx(0, abs=0.02)
    assert "MT pays is withdrawn: with revised segments" in pair["sentence"] and "%" not in pair["sentence"]


def test_the_report_of_a_slower_engine_with_fewer_edits_rests_on_time(server):
    job = LiveJob(server, 160, no_mt_share=0)
    for task in job.tasks():
        slow = task.proposal == OUTPUTS["Erratic"]
        seconds = 0.0001 if task.place == 0 else 40 if slow else 20
        job.visit(task, seconds, task.proposal if slow else task.text, True)
    pair = job.report()
    assert (pair["verdict"], pair["recommended"], pair["coverage"]["measure"]) == ("winner", "Steady", "time")
    quick, slow = pair["arms"]
    assert slow["extra_time"]["low"] > 0 and slow["edit_distance"] < quick["edit_distance"]
    assert quick["timed_segments"] + slow["timed_segments"] == 159, "no time at all is unknown"


@pytest.fixture
def half_done(server):
    """With MT, work is three times as fast. One segment is still open, so the race counts those after it afresh."""
    job = LiveJob(server, 240, no_mt_share=0.4)
    for task in job.tasks(0, 160):
        job.visit(task, 1) if task.place == 80 else job.visit(task, 10 if task.proposal else 30, task.text, True)
    assert job.standings[-1].mt_pays
    return job


@pytest.mark.both_databases
def test_erasure_changes_nothing_and_leaves_no_time_in_the_ledger(server, half_done):
    job, before = half_done, half_done.standings[-1]
    job.hand_over("T2", 80)
    job.erase("T1")
    assert job.look() == before
    for task in job.tasks(80, 81):
        job.do(task)
    assert job.standings[-1].segments == 160
    with server.services.store.read() as db:
        assert [entry.number for entry in db.exec(select(RaceEntry))] == [80]


@pytest.mark.both_databases
def test_a_deleted_projects_evidence_stays_with_its_trial(server, half_done):
    later = server.project(engines=(), name="Valves")
    server.do("continue-trial", later, earlier=half_done.project)
    server.do("delete-project", half_done.project, name="Pumps")
    server.advance(later)
    standing = server.do("standing", later)
    assert (standing["segments"], standing["mt_pays"]) == (159, True)


def test_the_standing_and_its_page_say_what_the_verdict_covers(server):
    job = LiveJob(server, 200, no_mt_share=0, risk=0.3)

    def work(first, last):
        for task in job.tasks(first, last):
            job.visit(task, 10, task.proposal if task.proposal == OUTPUTS["Steady"] else "Anders.", True)
        return job.standings[-1]

    early = work(0, 80)
    assert (early.verdict, early.provisional, early.watching) == ("winner", True, True)
    assert early.coverage.sentence == (
        "This rests on edit distance for Steady and Erratic, in 560 words of 1 file, by 1 translator, "
        "on 2026-12-23. Still to come: 840 words."
    )
    manager = Visitor(server.url, server.manager_link)
    page = manager.get(f"/projects/{job.project}/race").text
    assert early.coverage.sentence in page and "70% sure" in page and "provisional" in page
    assert job.report()["provisional"]
    assert "Winner, provisional" in manager.get(f"/projects/{job.project}/report").text
    trial = parsed(manager, f"/trials/{server.do('trials')[0]['id']}")
    assert early.coverage.sentence in trial.text_content() and "watched" in trial.text_content()
    assert not trial.xpath("//*[@class='badge good']")
    assert not work(80, 160).provisional

    assert job.editor.json("/job")["watching"]
    server.do("set-watching", job.project, watch=False)
    assert {text for _, text in job.proposals(range(160, 200))} == {OUTPUTS["Steady"]}
    assert not job.editor.json("/job")["watching"]
    assert "Watching is off" in manager.get(f"/projects/{job.project}/race").text


def test_ending_the_trial_early_leaves_its_verdict_provisional_and_unwatched(server, half_done):
    server.do("upload", half_done.project, files=[table("more.csv", ["source"], [[s] for s in sentences(700)[300:]])])
    server.do("end-trial", half_done.project, engine="Steady")
    standing = half_done.look()
    assert (standing.provisional, standing.watching, standing.no_mt_share) == (True, False, 0)


@pytest.mark.both_databases
def test_revisions_count_once_while_several_servers_update_the_race(server):
    job = LiveJob(server, 60, no_mt_share=0, margin=0.001)
    tasks = list(job.tasks())
    with ThreadPoolExecutor(3) as servers:
        updates = []
        for edits in (80, 5, 20):
            for task in job.in_batches(tasks):
                job.visit(task, 10, "#" * edits + task.proposal[edits:], True)
                updates += [servers.submit(server.advance, job.project)] if task.place % 5 == 0 else []
        assert all(update.exception() is None for update in updates)
    standing = job.look()
    assert standing.segments == 60
    assert [level.estimate for level in standing.periods[0].levels.values()] == pytest.approx([0.2, 0.2])
