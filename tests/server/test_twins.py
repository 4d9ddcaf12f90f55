"""Two connections with one view of the store."""

import time

import pytest
from sqlmodel import select, update

from server.store import lock_project
from server.store.tables import Project
from server.store.twins import read_with_twin, twin_of


def names(*sessions):
    return [db.exec(select(Project.name)).one() for db in sessions]


def rename_before_reads(store, monkeypatch, times):
    read, numbers = store.read, iter(range(times))

    def overtaken():
        if (number := next(numbers, None)) is not None:
            with store.write() as db:
                db.exec(update(Project).values(name=str(number)))
        return read()

    monkeypatch.setattr(store, "read", overtaken)


@pytest.mark.both_databases
@pytest.mark.parametrize("writes", [0, 2, 5])
def test_both_see_the_same_whatever_is_written_as_they_begin_and_after(server, monkeypatch, writes):
    server.project()
    rename_before_reads(store := server.services.store, monkeypatch, writes)
    with read_with_twin(store) as db:
        [name] = names(db)
        with store.write() as writer:
            writer.exec(update(Project).values(name="later"))
        assert names(db, twin_of(db)) == [name, name]


def test_sqlite_goes_without_a_twin_while_writers_never_pause(server, monkeypatch):
    server.project()
    rename_before_reads(store := server.services.store, monkeypatch, 1000)
    with read_with_twin(store) as db:
        assert names(db) and twin_of(db) is None


@pytest.mark.both_databases
def test_neither_sees_unfinished_long_work(server):
    project, store = server.project(), server.services.store
    with store.read() as db:
        [name] = names(db)
    with store.write(long=True) as writer:
        lock_project(writer, project).name = "unfinished"
        writer.flush()
        time.sleep(0.2)  # on SQLite, the slice is committed meanwhile
        writer.exec(update(Project).values(domain="legal"))
        with read_with_twin(store) as db:
            assert names(db, twin_of(db)) == [name, name]
