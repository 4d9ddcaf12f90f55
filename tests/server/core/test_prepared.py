"""Queries that are run on the driver give what SQLAlchemy's own would."""

import random

import pytest
import sqlalchemy as sa
from sqlmodel import select

from server.store import project_with_id
from server.store.prepared import Prepared
from server.store.tables import Project, Segment
from tests.harness import sentences

pytestmark = pytest.mark.both_databases


def test_rows_have_the_same_values_and_types_for_lists_of_any_length(server):
    translator, rng = server.translator(server.project(sentences(40))), random.Random(0)
    translator.post_edit(translator.segments()[0]["id"])
    query = sa.select(Segment).where(Segment.id.in_(sa.bindparam("ids", expanding=True)))
    query = query.where(Segment.source.not_like("%zz"), Segment.position >= sa.bindparam("first"))
    prepared = Prepared(query := query.order_by(Segment.id))
    with server.services.store.read() as db:
        for length in range(45):
            values = {"ids": rng.sample(range(1, 46), length), "first": length % 2}
            expected = [repr(row._asdict()) for row in db.connection().execute(query, values)]
            assert [repr(row._asdict()) for row in prepared.rows(db, **values)] == expected
        assert len(expected) >= 39


def test_a_project_is_the_sessions_own_object_and_is_brought_up_to_date(server):
    id_ = server.project()
    server.do("configure", id_, client="Acme")
    with server.services.store.write() as db:
        project = project_with_id(db, id_)
        assert project is db.exec(select(Project)).one()
        assert (project.client_name, project.trial.id, project.conditions) == ("Acme", project.trial_id, [])
        project.trial.epoch = 7
        db.connection().execute(sa.update(Project).values(name="Valves", client_id=None))
        assert project_with_id(db, id_) is project
        assert (project.name, project.client, project.trial.epoch) == ("Valves", None, 7)
        project.reloads = 9
    with server.services.store.read() as db:
        assert (db.get_one(Project, id_).reloads, db.get_one(Project, id_).trial.epoch) == (9, 7)


def test_an_error_is_sqlalchemys_and_holds_no_value(server):
    broken = Prepared(sa.select(sa.column("nothing")).where(sa.column("nothing") == sa.bindparam("text")))
    with server.services.store.glance() as connection, pytest.raises(sa.exc.DBAPIError) as raised:
        broken.rows(connection, text="a client's secret")
    assert "secret" not in str(raised.value)
