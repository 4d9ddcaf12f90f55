"""What is deleted is gone: its text is in no file, and its ids go to nothing else."""

import sqlite3
from contextlib import closing

import pytest
from sqlmodel import SQLModel

from server.backup import back_up, restore
from server.core.tasks import scrub_store
from server.store import Store
from tests.harness import Server, table


def ids_in(server, project):
    translator = server.translator(project)
    return {("project", project), ("file", translator.file_id), *(("segment", s["id"]) for s in translator.segments())}


def test_no_table_gives_an_id_out_twice(server):
    numbered = {name for name, one in SQLModel.metadata.tables.items() if one.autoincrement_column is not None}
    with closing(sqlite3.connect(server.settings.data / "tryandsee.db")) as connection:
        counted = connection.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'").fetchall()
    assert numbered - {name for (name,) in counted} == set()

    deleted = ids_in(server, project := server.project())
    server.do("delete-project", project, name="Pumps")
    assert not deleted & ids_in(server, server.project())


@pytest.mark.both_databases
def test_nor_does_a_restored_backup(server, tmp_path, request):
    deleted = ids_in(server, project := server.project())
    server.do("delete-project", project, name="Pumps")
    back_up(server.services.store, tmp_path / "backup.db")
    url = request.getfixturevalue("postgres")() if server.settings.database else f"sqlite:///{tmp_path}/new.db"
    with closing(Store(url)) as store:
        restore(tmp_path / "backup.db", store)

    restored = Server(tmp_path, url)
    try:
        assert not deleted & ids_in(restored, restored.project())
    finally:
        restored.stop()


def on_disk(server):
    return b"".join(path.read_bytes() for path in server.settings.data.iterdir() if path.is_file())


@pytest.mark.parametrize("slice_seconds", [10, 0])
@pytest.mark.parametrize(
    ("action", "name", "secret"), [("delete-project", "Pumps", b"Zyzzyva"), ("erase-person", "Quixote", b"Quixote")]
)
def test_deleted_text_is_in_no_file_while_the_server_runs(server, monkeypatch, slice_seconds, action, name, secret):
    kept, project = server.project(), server.project([f"Zyzzyva number {n} is a weevil." for n in range(9)])
    translator = server.translator(project, "Quixote")
    translator.post_edit(translator.segments()[0]["id"])
    assert secret in on_disk(server)
    monkeypatch.setattr("server.store.slices.SLICE_SECONDS", slice_seconds)

    server.do(action, project, name=name)

    assert secret not in on_disk(server)
    assert server.do("progress", kept)


def test_text_that_a_reader_still_needed_goes_with_the_next_round(server):
    project = server.project()
    server.do("set-glossary", project, glossary=table("terms.csv", ["en", "de"], [["Zyzzyva", "Käfer"]]))
    with server.services.store.read():
        server.do("set-glossary", project, glossary=table("terms.csv", ["en", "de"], [["pump", "Pumpe"]]))
        server.services.store.scrub(patience_seconds=0)
        assert b"Zyzzyva" in on_disk(server)

    scrub_store(server.services)
    assert b"Zyzzyva" not in on_disk(server)
