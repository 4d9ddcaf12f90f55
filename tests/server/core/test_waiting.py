"""Who waits for long work: no other project during its bulk, and never two writers for each other."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial

import pytest
import sqlalchemy as sa
from sqlmodel import col, select
from werkzeug.exceptions import ServiceUnavailable

from server.clients import linking
from server.core import access, links
from server.race import ledger, state
from server.round_trips import packages
from server.segments import versioning
from server.store import hold_trials, hold_whole_trial, lock_project, on_sqlite
from server.store.tables import Person, Project, Segment
from tests.harness import sentences, table
from tests.server.core.test_long_work import CROWD, worked_project
from tests.server.engines.asking import until

on_postgresql = pytest.mark.parametrize("database", ["postgresql"], indirect=True)
"""SQLite has one long transaction at a time."""


@contextmanager
def after_the_first(statement, other_work):
    """Whoever runs that statement is stopped there until the other work is done."""
    done = []

    def pause(_connection, _cursor, sql, *_):
        if sql.startswith(statement) and not done:
            done.append(pool.submit(other_work))
            done[0].result(timeout=20)

    with ThreadPoolExecutor(1) as pool:
        sa.event.listen(sa.Engine, "after_cursor_execute", pause)
        try:
            yield
        finally:
            sa.event.remove(sa.Engine, "after_cursor_execute", pause)
    assert done


@pytest.mark.both_databases
def test_the_trial_works_on_while_a_jobs_outputs_are_stored_dropped_and_moved(server):
    other, ben = worked_project(server, trial="Manuals")
    busy, ids = server.project(trial="Manuals"), [segment["id"] for segment in ben.segments()[4:]]
    outputs = table("mt.csv", ["source", "mt"], [[source, "Neu"] for source in sentences(20)])

    for statement, action, fields in [
        ("INSERT INTO output", "add-engine", {"spec": "gamma=file", "outputs": outputs}),
        ("DELETE FROM output", "leave-trial", {}),
        ("INSERT INTO output", "add-engine", {"spec": "gamma=file", "outputs": outputs}),
        ("UPDATE output", "join-trial", {"trial": "Manuals"}),
    ]:
        with after_the_first(statement, lambda: ben.post_edit(ids.pop())):
            server.do(action, busy, **fields)

    server.advance(other)
    assert server.do("standing", other)["segments"] == 8
    ana = server.translator(busy)
    assert {ana.proposal(segment["id"])["text"] for segment in ana.segments()} - {""} == {"Neu"}


@pytest.mark.both_databases
def test_the_trial_works_on_while_its_race_counts_one_jobs_many_changes(server, monkeypatch):
    (busy, _), (other, ben) = (worked_project(server, trial="Manuals") for _ in range(2))
    theirs, store = ben.segments(), server.services.store
    server.do("configure", busy, idle_seconds=5)
    ben.post_edit(theirs[4]["id"])
    for module in (ledger, state):
        monkeypatch.setattr(module, "is_long", lambda count: count > 2)

    def work_on():
        ben.post_edit(theirs[5]["id"])
        with store.write() as db:  # as when an engine recovers
            lock_project(db, other).trial.epoch += 7

    with store.read() as db:
        epoch = db.get_one(Project, other).trial.epoch
    with after_the_first("UPDATE raceentry SET counted", work_on):
        server.advance(busy)
    assert server.do("standing", other)["segments"] == 9
    server.advance(busy)

    assert server.do("standing", other)["segments"] == 10
    with store.read() as db:
        assert db.get_one(Project, other).trial.epoch == epoch + 7
        entries = db.exec(select(ledger.RaceEntry)).all()
    assert all(f'"active_seconds":{entry.active_seconds}' in entry.counted.decode() for entry in entries)


@on_postgresql
def test_actions_that_wait_for_long_work_leave_the_connections_to_others(server):
    (busy, _), (_, ben) = worked_project(server), worked_project(server)
    store, segment, queued = server.services.store, ben.segments()[4]["id"], []
    queue_for = store._database.queue_for
    store._database.queue_for = lambda *arguments: queued.append(1) or queue_for(*arguments)

    with ThreadPoolExecutor(CROWD) as pool:
        with store.write(long=True) as db:
            lock_project(db, busy)
            invitations = [pool.submit(server.do, "invite", busy, name=f"T{number}") for number in range(CROWD)]
            until(lambda: len(queued) == CROWD)
            assert store.engine.pool.checkedout() <= 2
            ben.post_edit(segment)
        assert all(invitation.result()["link"] for invitation in invitations)


@on_postgresql
def test_two_jobs_can_swap_trials_at_once(server):
    first, second = (server.project(trial=name) for name in ("Manuals", "Ads"))
    server.project(trial="Manuals"), server.project(trial="Ads")
    store, trials = server.services.store, {row["id"]: row["trial"] for row in server.do("projects")}

    with ThreadPoolExecutor(1) as pool:
        with store.write(long=True) as db:  # as the first, on its way to the other trial
            lock_project(db, first)
            joining = pool.submit(server.do, "join-trial", second, trial="Manuals")
            assert not wait([joining], 0.3).done
            assert not store.held([trials[second]])
            hold_trials(db, trials.values())
        joining.result()


@on_postgresql
def test_a_choice_of_level_holds_up_no_action_that_has_its_linguist(server):
    (busy, _), (other, ben) = (worked_project(server, trial="Manuals") for _ in range(2))
    store = server.services.store

    with ThreadPoolExecutor(1) as pool:
        with store.write(long=True) as db:
            project = lock_project(db, busy)
            links.let_in(db, db.exec(select(Person).filter_by(project_id=other)).one(), access.first_administrator(db))
            choosing = pool.submit(ben.json, "/level", {"level": "text"})
            assert not wait([choosing], 0.3).done
            hold_whole_trial(db, project.trial)
        assert choosing.result()["level"] == "text"


@on_postgresql
def test_two_trials_can_change_their_clients_assets_at_once(server, stand_in):
    first, second = (server.project(sentences(4), engines=(), trial=name, client="Acme") for name in ("Manuals", "Ads"))
    server.do("add-engine", second, spec=stand_in().spec(",notes=yes"))
    ben, store, has_its_row = server.translator(second), server.services.store, threading.Event()
    ben.post_edit(ben.segments()[0]["id"])
    with store.read() as db:
        epoch = db.get_one(Project, second).epoch

    def rename_and_instruct():
        with store.write(long=True) as db:
            (project := lock_project(db, second)).name = "Valves"
            db.flush()
            has_its_row.set()
            linking.instruct(db, project, "Use du.")

    with ThreadPoolExecutor(1) as pool:
        with store.write(long=True) as db:
            linking.instruct(db, lock_project(db, first), "Use Sie.")
            other = pool.submit(rename_and_instruct)
            assert has_its_row.wait(20)
        other.result()

    with store.read() as db:
        project = db.get_one(Project, second)
    assert (project.name, project.instructions, project.epoch) == ("Valves", "Use du.", epoch + 2)


@on_postgresql
def test_long_work_that_the_database_ends_as_deadlocked_is_asked_to_try_again(server):
    projects, store, both = [server.project(), server.project()], server.services.store, threading.Barrier(2)

    def lock_in_turn(first, second):
        with store.write(long=True) as db:
            db.exec(sa.text("SET LOCAL deadlock_timeout = '50ms'"))
            lock_project(db, first)
            both.wait(20)
            lock_project(db, second)

    with ThreadPoolExecutor(2) as pool:
        outcomes = [pool.submit(lock_in_turn, *order) for order in (projects, projects[::-1])]
    assert {type(outcome.exception()) for outcome in outcomes} == {type(None), ServiceUnavailable}


def test_the_servers_name_is_known_without_the_write_lock(server):
    with ThreadPoolExecutor(1) as pool, server.services.store.write():
        assert pool.submit(access.server_name, server.services.store).result(timeout=20)


def test_a_removed_file_is_scrubbed_once(server, monkeypatch):
    project, scrubs = server.project(), []
    monkeypatch.setattr(server.services.store, "scrub", lambda: scrubs.append(1))
    server.do("remove-file", project, file="job.csv")
    assert len(scrubs) == 1


def test_a_long_log_is_cut_in_steps(server, monkeypatch):
    server.project()
    log, store = server.settings.data / "tryandsee.db-wal", server.services.store
    size = log.stat().st_size
    monkeypatch.setattr(on_sqlite, "_CUT_BYTES", step := size // 4)

    store.scrub(patience_seconds=0)
    assert log.stat().st_size == size - step
    store.scrub(patience_seconds=20)
    assert log.stat().st_size == 0


@pytest.mark.both_databases
def test_the_trial_works_on_until_a_large_package_is_numbered(server, monkeypatch):
    _, ben = worked_project(server, trial="Manuals")
    server.translator(busy := server.project(trial="Manuals"), "Ana")
    monkeypatch.setattr(versioning, "is_long", lambda count: count > 2)
    monkeypatch.setattr(packages, "is_long", lambda _: True)

    with after_the_first("UPDATE segment SET shown_draw", partial(ben.post_edit, ben.segments()[4]["id"])):
        server.do("package", busy, translator="Ana")

    with server.services.store.read() as db:
        numbers = dict(db.exec(select(Segment.id, Segment.race_order).where(col(Segment.race_order) >= 0)).all())
        assert numbers == dict(db.exec(select(ledger.RaceEntry.segment_id, ledger.RaceEntry.number)).all())
    assert sorted(numbers.values()) == list(range(25))
