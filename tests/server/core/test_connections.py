"""The store's connections to PostgreSQL."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from server.store import Store, append_rows
from server.store.tables import JobLease
from tests.server.engines.asking import until


@pytest.fixture
def url(postgres, migrated_postgresql):
    return postgres(migrated_postgresql)


def asked(store, query):
    with store.read() as db:
        return db.connection().execute(sa.text(query)).scalar()


def test_a_query_that_is_asked_often_stays_prepared(url):
    with closing(Store(url)) as store:
        for _ in range(8):
            asked(store, "SELECT count(*) FROM project")
        assert asked(store, "SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE '%FROM project'") == 1


def test_what_is_rolled_back_is_gone_even_after_an_error(url):
    with closing(Store(url)) as store:
        for last in "SELECT 1", "SELECT 1 / 0":
            with pytest.raises((LookupError, sa.exc.DataError)), store.write() as db:
                db.connection().execute(sa.text("INSERT INTO joblease (name, due_at) VALUES ('task', 0)"))
                db.connection().execute(sa.text(last))
                raise LookupError
            assert asked(store, "SELECT count(*) FROM joblease") == 0


def test_a_connection_that_the_database_has_dropped_is_replaced_unnoticed(url, monkeypatch):
    monkeypatch.setattr("server.store.psycopg_connection._TRUSTED_SECONDS", 0)
    with closing(Store(url)) as store, closing(Store(url)) as other:
        dropped = asked(store, "SELECT pg_backend_pid()")
        assert asked(other, f"SELECT pg_terminate_backend({dropped}, 30000)")
        assert asked(store, "SELECT pg_backend_pid()") != dropped


def test_the_planner_learns_of_a_table_that_has_grown(url):
    def known_rows():
        store.keep_up()
        return asked(store, "SELECT reltuples FROM pg_class WHERE relname = 'joblease'")

    with closing(Store(url)) as store:
        with store.write() as db:
            append_rows(db, JobLease, ["name", "due_at"], [(str(number), 0) for number in range(600)])
        until(lambda: known_rows() == 600)
