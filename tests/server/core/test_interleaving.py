"""What others do between the steps of long work is neither lost nor locked out, however that work ends."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress

import pytest
from sqlmodel import col, delete, func, select, update

from server.assistance.tables import Questionnaire
from server.backup import restore
from server.clients import linking
from server.core.prebuilt import Prebuilt, forget_prebuilt
from server.core.tables import PrebuiltValue
from server.people import privacy
from server.race import state
from server.race.tables import RaceEntry
from server.segments import versioning
from server.store import Store, lock_project, undo
from server.store.tables import Client, Draw, Linguist, Person, Project, Segment, StoredEvent
from tests.harness import sentences
from tests.server.core.test_long_work import journals, stored, worked_project


def translator_in(db, project):
    return db.exec(select(Person).filter_by(project_id=project, role="translator")).one()


@pytest.mark.both_databases
@pytest.mark.parametrize("fails", [False, True])
def test_the_clients_other_jobs_work_on_while_its_assets_change(server, stand_in, thin_slices, fails):
    busy, other = (server.project(sentences(4), engines=(), trial="Manuals", client="Acme") for _ in range(2))
    server.do("add-engine", other, spec=stand_in().spec(",notes=yes"))
    ben, store = server.translator(other), server.services.store
    first, second = (segment["id"] for segment in ben.segments()[:2])
    ben.post_edit(first)
    with store.read() as db:
        before = db.get_one(Project, other)
    thin_slices()

    with ThreadPoolExecutor(1) as pool, suppress(KeyError), store.write(long=True) as db:
        (project := lock_project(db, busy)).trial.revision += 1
        linking.instruct(db, project, "Use Sie.")
        db.flush()
        asking = pool.submit(ben.send, [ben.event("query", first, question="Which pump?")])
        assert not asking.result(timeout=20)["rejected"]
        assert ben.proposal(second)["draw"]
        if fails:
            raise KeyError

    with store.read() as db:
        after = db.get_one(Project, other)
    assert after.reloads == before.reloads + 1
    assert (after.epoch - before.epoch, after.assets.revision - before.assets.revision) == 2 * (0 if fails else 1,)


@pytest.mark.both_databases
def test_a_race_that_was_advanced_during_long_work_still_sees_it(server, thin_slices, monkeypatch):
    (busy, _), (other, ben) = (worked_project(server, trial="Manuals") for _ in range(2))
    theirs, store = ben.segments(), server.services.store
    thin_slices()

    with ThreadPoolExecutor(1) as pool:
        with store.write(long=True) as db:
            (project := lock_project(db, busy)).idle_seconds = 5
            versioning.rebuild(db, project)
            for segment in theirs[4:6]:
                ben.post_edit(segment["id"])
            advancing = pool.submit(state.advance, store, project.trial_id)
            assert not wait([advancing], timeout=0.5).done
        advancing.result()
    server.advance(other)

    with store.read() as db:
        entries = db.exec(select(RaceEntry)).all()
    assert len({entry.active_seconds for entry in entries}) == 2
    assert all(f'"active_seconds":{entry.active_seconds}' in entry.counted.decode() for entry in entries)


@pytest.mark.both_databases
def test_figures_that_are_begun_during_an_erasure_do_not_outlast_it(server, thin_slices):
    (busy, _), (other, _) = (worked_project(server, trial="Manuals") for _ in range(2))
    store = server.services.store
    thin_slices()

    with store.write(long=True) as db:
        forget_prebuilt(db, lock_project(db, busy))
        assert Prebuilt(other, sentences, wide=True)._claim(store, at_once=True)

    with store.read() as db:
        assert not db.exec(select(PrebuiltValue)).all()


@pytest.mark.parametrize(
    ("path", "body", "kept"),
    [
        ("/level", {"level": "text"}, select(Linguist).filter_by(level="text")),
        ("/assist/answers", {"remarks": "Tiring"}, select(Questionnaire)),
    ],
)
def test_what_a_translator_says_during_a_deletion_that_fails_is_kept(server, thin_slices, path, body, kept):
    (project, ana), store = worked_project(server), server.services.store
    thin_slices()

    with ThreadPoolExecutor(1) as pool, suppress(KeyError), store.write(long=True) as db:
        db.delete(lock_project(db, project))
        db.flush()
        wait([saying := pool.submit(ana.call, path, body)], timeout=0.3)
        raise KeyError

    assert saying.result().ok
    with store.read() as db:
        assert db.exec(kept).one()


@pytest.mark.both_databases
def test_a_sync_that_waits_for_its_translators_erasure_brings_no_times_back(server, thin_slices):
    project, ana = worked_project(server)
    visit = ana.visit(ana.segments()[5]["id"], "Eigene.")
    thin_slices()

    with ThreadPoolExecutor(1) as pool, server.services.store.write(long=True) as db:
        privacy.erase(db, lock_project(db, project), translator_in(db, project))
        wait([pool.submit(ana.call, "/events", {"events": visit})], timeout=0.3)

    with server.services.store.read() as db:
        assert all(b'"device":"erased"' in body for body in db.exec(select(StoredEvent.body)))


def test_a_deletion_is_not_undone_by_its_own_cascade(server):
    worked_project(server)
    drawn = col(Segment.id).in_(select(Draw.segment_id))
    with server.services.store.write(long=True) as db:
        count = db.exec(select(func.count(Segment.id)).where(drawn)).one()
        assert db.exec(delete(Segment).where(drawn)).rowcount == count > 0


def test_long_work_that_cannot_be_committed_leaves_nothing_to_the_next(server, monkeypatch):
    worked_project(server)
    server.stop()

    def with_a_full_disk(*arguments, real=undo.finish):
        real(*arguments)
        raise sqlite3.OperationalError("database or disk is full")

    def change(store):
        with monkeypatch.context() as patch, store.write(long=True) as db:
            patch.setattr("server.store.slices.SLICE_SECONDS", 60)
            db.exec(update(Segment).values(note="Changed"))
            patch.setattr(undo, "finish", with_a_full_disk)

    with closing(Store(server.settings.database_url)) as store:
        before = stored(store, {"client"})
        with pytest.raises(Exception, match="disk is full"):
            change(store)
        with store.write(long=True) as db:
            db.add(Client(name="Acme"))
        assert stored(store, {"client"}) == before


def test_a_restored_copy_of_the_file_holds_none_of_unfinished_work(server, thin_slices, tmp_path):
    project, _ = worked_project(server)
    server.stop()
    with closing(Store(server.settings.database_url)) as store, closing(Store(f"sqlite:///{tmp_path}/new.db")) as new:
        before = stored(store, {"servervalue"})
        thin_slices()
        with store.write(long=True) as db:
            db.delete(lock_project(db, project))
            db.flush()
            restore(server.settings.data / "tryandsee.db", new)
        assert stored(new, {"servervalue"}) == before


@pytest.mark.both_databases
def test_no_sentence_is_lost_among_long_work_that_ends_either_way(server, thin_slices):
    jobs = [server.project(sentences(10), trial=trial, client="Acme") for trial in ("Manuals", "Manuals", "Ads")]
    translators, store, chance = [server.translator(job) for job in jobs], server.services.store, random.Random(1)
    thin_slices()

    def translate(translator):
        for segment in translator.segments():
            translator.post_edit(segment["id"], lambda _, id_=segment["id"]: f"Satz {id_}.")

    with ThreadPoolExecutor(len(jobs)) as pool:
        working = [pool.submit(translate, translator) for translator in translators]
        while wait(working, timeout=0.05).not_done:
            with suppress(KeyError), store.write(long=True) as db:
                (project := lock_project(db, chance.choice(jobs))).trial.revision += 1
                linking.instruct(db, project, str(chance.random()))
                versioning.rebuild(db, project)
                if chance.random() < 0.5:
                    db.exec(delete(Segment).filter_by(project_id=project.id))
                    db.delete(project)
                    db.flush()
                    raise KeyError
        for work in working:
            work.result()

    assert all(each["target"] == f"Satz {each['id']}." for translator in translators for each in translator.segments())
    for job, segments in ((jobs[0], 20), (jobs[2], 10)):
        server.advance(job)
        assert server.do("standing", job)["segments"] == segments
    if store.engine.dialect.name == "sqlite":
        assert not journals(server)
