"""One project's failure in a scheduled task stays its own, and is reported."""

import pytest
from sqlmodel import select, update

from server.core import scheduler
from server.core.failures import failed_tasks
from server.people import privacy
from server.people.tasks import expire_keystrokes
from server.race.tables import RaceState
from server.race.tasks import advance_races
from server.reporting import tasks as reporting_tasks
from server.round_trips import packages
from server.round_trips.tasks import issue_spares
from server.store.tables import Project
from server.tms import tasks as tms_tasks
from server.tms.tables import TmsConnection
from tests.harness import Visitor


def failing(server):
    with server.services.store.read() as db:
        return {(row.task, row.project_id, row.trial_id, row.error) for row in failed_tasks(db)}


def set_race(server, project, **values):
    with server.services.store.write() as db:
        trial = db.get_one(Project, project).trial_id
        before = db.exec(select(RaceState.state).where(RaceState.trial_id == trial)).one()
        db.exec(update(RaceState).filter_by(trial_id=trial).values(standing=None, revision=0, **values))
    return trial, before


@pytest.mark.both_databases
def test_an_unreadable_race_stops_no_other_and_its_managers_are_told_until_it_is_mended(server):
    broken, sound = server.project(), server.project()
    stranger = Visitor(server.url, server.do("add-manager", name="Sam")["link"])
    colleague = Visitor(server.url, server.do("add-manager", name="Kim")["link"])
    server.do("share-project", broken, manager="Kim")
    trial, state = set_race(server, broken, state=b"a client's secret")
    ana = server.translator(sound)
    ana.post_edit(ana.segments()[0]["id"])

    advance_races(server.services)

    assert server.do("standing", sound)["segments"] == 1
    assert failing(server) == {("advance_races", None, trial, "InputError")}
    told = f"“advance races” has been failing for trial {trial} since"
    for visitor in (Visitor(server.url, server.manager_link), colleague):
        assert told in (page := visitor.get("/").text)
        assert "secret" not in page
    assert told not in stranger.get("/").text

    set_race(server, broken, state=state)
    advance_races(server.services)
    assert not failing(server)


def _schedule_a_report(server, project):
    server.do("schedule-reports", project, hours=24)


def _issue_a_package(server, project):
    server.translator(project)
    server.do("package", project, translator="T1")


def _connect_a_tms(server, project):
    with server.services.store.write() as db:
        db.add(TmsConnection(project_id=project, spec="sheet", snapshot=b"{}"))


@pytest.mark.parametrize(
    ("task", "prepare", "module", "step", "project_of"),
    [
        (expire_keystrokes, lambda *_: None, privacy, "expire_keystrokes", lambda project: project.id),
        (issue_spares, _issue_a_package, packages, "top_up", lambda person: person.project_id),
        (tms_tasks.refresh_tms_snapshots, _connect_a_tms, tms_tasks, "note_rates", lambda project: project.id),
        (reporting_tasks.write_due_reports, _schedule_a_report, reporting_tasks, "_write", lambda due: due.project_id),
    ],
)
def test_every_task_goes_on_to_the_next_project(server, monkeypatch, task, prepare, module, step, project_of):
    first, second = server.project(), server.project()
    for project in (first, second):
        prepare(server, project)
    reached = []

    def fail_for_the_first(_, subject, *rest):
        reached.append(project_of(subject))
        if reached[-1] == first:
            raise KeyError("a client's secret")

    monkeypatch.setattr(module, step, fail_for_the_first)
    for _ in range(2):  # a report that is not due again has not succeeded either
        task(server.services)

    assert second in reached
    assert failing(server) == {(task.__name__, first, None, "KeyError")}
    server.do("delete-project", first, name="Pumps")
    assert not failing(server)


def test_a_failure_of_a_whole_task_is_reported_too(server):
    shares = [0]

    def divide(_services):
        return 1 / shares[0]

    task = scheduler.ScheduledTask(divide, seconds=1, leased=False)
    scheduler.run_if_due(server.services, task)
    assert failing(server) == {("divide", None, None, "ZeroDivisionError")}

    shares[0] = 1
    scheduler.run_if_due(server.services, task)
    assert not failing(server)


def test_a_failed_backup_rests_for_an_hour_and_stays_on_record(server, monkeypatch):
    [backup] = (task for task in scheduler._SCHEDULE if task.run.__name__ == "back_up_daily")
    tried_at = []

    def full_disk(_services):
        tried_at.append(scheduler.now_ms() // 60_000)
        raise OSError

    tick = scheduler.ticks(server.services, backup._replace(run=full_disk))
    for minute in range(70):
        monkeypatch.setattr(scheduler, "now_ms", lambda minute=minute: 60_000 * minute)
        tick()

    assert tried_at == [0, 60]
    assert failing(server) == {("full_disk", None, None, "OSError")}
