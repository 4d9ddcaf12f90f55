"""Long work holds up only its own project, is never seen half done, and is taken back whole."""

import gc
import json
import sqlite3
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import Raw
from sqlmodel import SQLModel, col, delete, func, select, update

from cat_plugin.wire import read_events
from postedit.protocol import Batch
from server.core.collecting import collecting_briefly
from server.race.tasks import advance_races
from server.segments import versioning
from server.store import Store, insert_new, lock_project, slices
from server.store.tables import Client, Draw, File, Person, Project, Segment, StoredEvent
from tests.harness import sentences, table

CROWD = 30
"""More than the server has threads or connections."""
_BACKGROUND = {"joblease", "racestate", "raceentry", "trial"}


def contents(db, left_out=()):
    return {
        name: sorted(map(repr, db.connection().execute(sa.select(table))))
        for name, table in SQLModel.metadata.tables.items()
        if name not in left_out
    }


def stored(store, left_out=()):
    with store.read() as db:
        return contents(db, left_out)


def worked_project(server, **settings):
    project = server.project(sentences(8), **settings)
    translator = server.translator(project, "Ana")
    for segment in translator.segments()[:4]:
        translator.post_edit(segment["id"])
    server.advance(project)
    return project, translator


def everything_on_ana(server, project):
    """Rows that are put back may come in another order."""
    data = json.loads(server.do("export-person", project, name="Ana"))
    return {name: sorted(map(str, value)) if isinstance(value, list) else value for name, value in data.items()}


def journals(server):
    with closing(sqlite3.connect(server.settings.data / "tryandsee.db")) as connection:
        return connection.execute("SELECT name FROM sqlite_master WHERE name GLOB 'undo_*'").fetchall()


@pytest.mark.both_databases
def test_others_work_on_during_long_work_and_see_none_of_it_until_its_end(server, thin_slices):
    (busy, ana), (other, ben) = worked_project(server), worked_project(server)
    before, next_segment = ana.segments(), ben.segments()[4]["id"]
    thin_slices()
    with ThreadPoolExecutor(CROWD) as pool:
        with server.services.store.write(long=True) as db:
            lock_project(db, busy).trial.revision += 1
            db.exec(update(Segment).filter_by(project_id=busy).values(note="Changed"))
            db.exec(delete(Segment).filter_by(project_id=busy, position=7))
            waiting = [pool.submit(ana.send, events) for events in CROWD * [ana.visit(before[5]["id"], "Eigene.")]]
            assert not wait(waiting, timeout=0.3).done

            ben.post_edit(next_segment)
            advance_races(server.services)
            assert server.do("standing", other)["segments"] == 5
            assert ana.segments() == before

        assert not any(sync.result()["rejected"] for sync in waiting)
    after = ana.segments()
    assert [segment["note"] for segment in after] == 7 * ["Changed"]
    assert after[5]["target"] == "Eigene."


@pytest.mark.both_databases
def test_drawn_proposals_are_given_during_long_work_on_their_project_and_new_ones_after_it(server):
    project, ana = worked_project(server)
    drawn, new = (segment["id"] for segment in ana.segments()[4:6])
    proposal = ana.proposal(drawn)
    with ThreadPoolExecutor(2) as pool:
        with server.services.store.write(long=True) as db:
            lock_project(db, project).trial.revision += 1
            db.flush()
            waiting = pool.submit(ana.proposal, new)
            assert pool.submit(ana.proposal, drawn).result(timeout=20) == proposal
            assert not wait([waiting], timeout=0.3).done
        assert waiting.result()["draw"]


@pytest.mark.both_databases
@pytest.mark.parametrize("fails", [False, True])
def test_the_trials_other_projects_work_on_too_and_the_race_counts_all(server, thin_slices, fails):
    (busy, ana), (other, ben) = (worked_project(server, trial="Manuals") for _ in range(2))
    theirs, segment = ben.segments(), ana.segments()[4]["id"]
    batch = Batch(
        [Raw(json.dumps(event).encode()) for event in ana.visit(segment, "Gut.", ana.proposal(segment)["draw"])]
    )
    cursor = ana.json("/changes", {})["cursor"]
    thin_slices()

    with suppress(KeyError), server.services.store.write(long=True) as db:
        versioning.rebuild(db, lock_project(db, busy))
        for segment in theirs[4:6]:
            ben.post_edit(segment["id"])
        assert server.services.store.held([1]) == {1}
        versioning.record(db, db.exec(select(Person).filter_by(project_id=busy)).one(), read_events(batch)[0])
        if fails:
            raise KeyError
    ben.post_edit(theirs[6]["id"])
    server.advance(other)

    assert server.do("standing", other)["segments"] == (11 if fails else 12)
    assert len(ana.json("/changes", {"cursor": cursor}).get("segments", [])) == (0 if fails else 8)


def test_long_work_that_fails_is_taken_back_and_what_others_did_meanwhile_stays(server, thin_slices):
    (_, ben), (busy, _) = worked_project(server), worked_project(server)
    segment = ben.segments()[4]["id"]
    before = everything_on_ana(server, busy)
    thin_slices()

    def delete_and_fail():
        with server.services.store.write(long=True) as db:
            db.delete(lock_project(db, busy))
            db.flush()
            ben.post_edit(segment, lambda _: "Bleibt.")  # SQLite gives these events the places of deleted ones
            assert journals(server)
            raise KeyError

    with pytest.raises(KeyError):
        delete_and_fail()

    assert everything_on_ana(server, busy) == before
    assert ben.segments()[4]["target"] == "Bleibt."
    assert not journals(server)


def test_an_upload_whose_last_file_is_refused_adds_none(server, thin_slices):
    project = server.project()
    before = stored(server.services.store, _BACKGROUND)
    files = [table(name, ["source"], zip(sentences(30))) for name in ("new.csv", "job.csv")]
    thin_slices()

    assert "already has a file" in server.call("upload", project, files=files).text
    assert stored(server.services.store, _BACKGROUND) == before


_DYING = """
    import os, sys
    from server.commands import main
    from server.store import slices, undo

    def keep_notes(*arguments, kept=undo.keep_notes, left=[int(sys.argv[1])]):
        left[0] -= 1
        return kept(*arguments) if left[0] else os._exit(9)

    slices.SLICE_SECONDS, undo.keep_notes = 0, keep_notes
    main(sys.argv[2:])
"""


@pytest.mark.parametrize("command", [("delete-project", "--name", "Pumps"), ("erase-person", "--name", "Ana")])
def test_the_work_of_a_process_that_is_killed_is_never_seen_and_is_taken_back(server, command):
    project, ana = worked_project(server)
    before = stored(server.services.store, _BACKGROUND)
    where = "--project", str(project), "--data", str(server.settings.data)

    killed = subprocess.run([sys.executable, "-c", textwrap.dedent(_DYING), "9", "manage", *command, *where])

    assert killed.returncode == 9
    assert len(journals(server)) > 3
    assert stored(server.services.store, _BACKGROUND) == before
    ana.post_edit(ana.segments()[4]["id"])
    assert not journals(server)
    assert server.do("progress", project)[0]["confirmed"] == 5


_CHANGES = st.lists(
    st.tuples(st.sampled_from(["note", "move", "delete", "add", "events", "file"]), st.integers(0, 9)), max_size=6
)


def change(db, kind, number):
    match kind:
        case "note":
            chosen = col(Segment.id).in_(select(Draw.segment_id).where(Draw.segment_id > number))
            return db.exec(update(Segment).where(chosen).values(note=Segment.note + str(number))).rowcount
        case "move":
            return db.exec(update(StoredEvent).where(col(StoredEvent.seq) > number).values(run="moved")).rowcount
        case "delete":
            return db.exec(delete(Segment).where(col(Segment.position) >= number)).rowcount
        case "add":
            return insert_new(db, Client, [{"id": id_ + 1, "name": str(id_)} for id_ in range(3 * number)])
        case "events":
            return db.exec(delete(StoredEvent).where(col(StoredEvent.seq) < number)).rowcount
    return db.exec(delete(File)).rowcount


@pytest.fixture
def store(server):
    worked_project(server)
    server.stop()
    with closing(Store(server.settings.database_url)) as store:
        yield store


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=10)
@given(_CHANGES)
def test_sliced_changes_do_what_whole_ones_do_and_can_all_be_taken_back(store, thin_slices, changes):
    before, outcomes = stored(store), []
    thin_slices()

    def try_out(long):
        with store.write(long=long) as db:
            counts = [change(db, *one) for one in changes]
            outcomes.append((counts, contents(db, {"segment"}), db.exec(select(Segment.id, Segment.note)).all()))
            assert stored(store) == before
            raise KeyError

    for long in (False, True):
        with pytest.raises(KeyError):
            try_out(long)
        assert stored(store) == before
    assert outcomes[0] == outcomes[1]


def test_no_statement_of_an_action_changes_many_rows(server, thin_slices, monkeypatch):
    project, counts = server.project(sentences(30)), {}
    run = slices._Cursor._run

    def counting(cursor, sql, parameters):
        rows = run(cursor, sql, parameters)
        counts[sql] = max(counts.get(sql, 0), sqlite3.Cursor.rowcount.__get__(cursor))
        return rows

    thin_slices()
    monkeypatch.setattr(slices._Cursor, "_run", counting)

    assert "Ana has 30 segments" in server.do("staff", project, name="Ana")["message"]
    server.do("assign", project, file="job.csv", translator="Ana", first=2)
    server.do("erase-person", project, name="Ana")
    server.do("delete-project", project, name="Pumps")
    assert [sql for sql, rows in counts.items() if rows > 3 and "undo_" not in sql] == []
    assert 3 in counts.values()


def test_full_collections_of_garbage_wait_for_the_last_action_to_end(server, monkeypatch):
    project, usual, during = server.project(), gc.get_threshold(), []
    monkeypatch.setattr("server.files.actions.progress_of", lambda *_: during.append(gc.get_threshold()) or [])

    server.do("progress", project)
    assert during != [usual] == [gc.get_threshold()]
    with collecting_briefly():
        server.do("progress", project)
        assert gc.get_threshold() == during[0]
    assert gc.get_threshold() == usual


def test_the_lock_is_let_go_during_a_slow_query_and_while_the_worker_computes(store):
    def write_briefly():
        with store.write() as db:
            db.add(Client(name=f"Client {db.exec(select(func.count(Client.id))).one()}"))
        return True

    with ThreadPoolExecutor(1) as pool, store.write(long=True) as db:
        lock_project(db, 1).name = "Renamed"
        db.flush()
        assert pool.submit(write_briefly).result(timeout=20)

        written = threading.Event()
        db.connection().connection.driver_connection.create_function("written", 0, written.is_set)
        db.exec(update(Project).values(domain="legal"))
        pool.submit(lambda: write_briefly() and written.set())
        endless = "WITH r(n) AS (SELECT 1 UNION ALL SELECT n FROM r WHERE NOT written()) SELECT n FROM r"
        assert db.connection().exec_driver_sql(f"SELECT count(*) FROM ({endless})").scalar()
