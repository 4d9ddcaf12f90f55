"""What the tests of live engines share."""

import json
import time

from sqlmodel import select

from server.engines.health import troubles_of
from server.store.tables import Draw, Project
from tests.harness import Visitor


def until(condition):
    for _ in range(2000):
        if found := condition():
            return found
        time.sleep(0.01)
    raise AssertionError("it did not happen")


def ids_of(translator):
    return [segment["id"] for segment in translator.segments()]


def look_ahead(translator, ids):
    return translator.json("/proposals", {"segments": ids})


def drawn(translator, ids):
    until(lambda: not look_ahead(translator, ids)["pending"])
    return look_ahead(translator, ids)["proposals"]


def use(server, project):
    return {engine["engine"]: engine for engine in server.do("engines", project)}


def page_of(server, project):
    response = Visitor(server.url, server.manager_link).get(f"/projects/{project}/engines")
    assert response.ok
    return response.text


def troubles(server, project):
    """As (kind, engine)."""
    with server.services.store.read() as db:
        trial = db.get_one(Project, project).trial_id
        return [trouble[:2] for trouble in troubles_of(db, [trial])[trial]]


def candidates(server, proposal):
    """The arms that a proposal was drawn from."""
    with server.services.store.read() as db:
        return set(json.loads(db.exec(select(Draw.record).where(Draw.id == proposal["draw"])).one())["probabilities"])
