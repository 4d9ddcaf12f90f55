"""What users stored with release 0.1.0 opens whole."""

import csv
import json
import signal
import subprocess
import sys
from decimal import Decimal

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel, select

from cat_plugin.agent.running import serving
from postedit.files import UserFile
from server.store.tables import Person, Project
from tests.cat_plugin.agent.desk import joined
from tests.harness import Server, Translator, Visitor, download
from tests.server.round_trips.test_round_trips import post_edited, targets
from tests.server.upgrade.released import (
    CONTINUED,
    DELETED,
    ENDED,
    FACTS,
    RETURNED,
    contents,
    link,
    released_database,
    unpacked,
)

pytestmark = pytest.mark.both_databases

_KILLED_AT = """
import os, signal, sys
import sqlalchemy as sa
from server.store import Store

@sa.event.listens_for(sa.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if sys.argv[2] in statement:
        os.kill(os.getpid(), signal.SIGKILL)

Store(sys.argv[1])
"""


def as_released(now, then):
    """Today's data without the keys that were added since."""
    if isinstance(then, dict):
        return {key: as_released(now[key], value) for key, value in then.items()}
    if isinstance(then, list) and len(now) == len(then):
        return list(map(as_released, now, then))
    return now


def evidence(standing):
    arms = [(arm["engine"], arm["pruned"], arm["segments"], round(arm["estimate"] or 0, 6)) for arm in standing["arms"]]
    return standing["verdict"], standing["recommended"], standing["segments"], standing["words"], arms


def amounts(statement, unit):
    lines = csv.DictReader(statement.splitlines())
    return {(line["translator"], line["band"]): Decimal(line["amount"] or 0) for line in lines if line["unit"] == unit}


def assert_as_released(server):
    summaries = [said["summary"] for said in FACTS["projects"].values()]
    assert as_released(server.do("projects"), summaries) == summaries
    for project, said in FACTS["projects"].items():
        assert {name: server.do("download", project, file=name).decode() for name in said["deliveries"]} == said[
            "deliveries"
        ]
        segments = [json.loads(line) for line in download(server, "report", project, extension="jsonl").splitlines()]
        released_segments = [json.loads(line) for line in said["segments"].splitlines()]
        assert as_released(segments, released_segments) == released_segments
        server.advance(int(project))
        assert evidence(server.do("standing", project)) == evidence(said["standing"])
        for action in ("engines", "quality", "list-returns"):
            assert as_released(server.do(action, project), said[action]) == said[action], action
        statement = download(server, "statement", project)
        assert amounts(statement, "word") == amounts(said["statement"], "word")
        hourly, released_hourly = amounts(statement, "hour"), amounts(said["statement"], "hour")
        for (translator, _), amount in released_hourly.items():
            hourly[translator, "active time"] -= amount
        # The release rounded the hours first, and each band by itself.
        assert all(abs(difference) <= Decimal("0.01") for difference in hourly.values())


def test_deliveries_evidence_and_statements_are_the_same(server):
    assert_as_released(server)
    with server.services.store.read() as db:
        assert compare_metadata(MigrationContext.configure(db.connection()), SQLModel.metadata) == []
        if db.get_bind().dialect.name == "sqlite":
            assert db.connection().exec_driver_sql("PRAGMA foreign_key_check").all() == []


def test_every_link_opens_what_it_did(server):
    jobs = {"T1": "Returned", "T2": "Returned", "later T1": "Continued", "T3": "Ended"}
    assert {holder: Translator(link(server, holder)).json("/job")["project"] for holder in jobs} == jobs
    pages = {
        "demo manager": "Sample manual",
        "demo vendor": "t5-base",
        "demo reviewer": "Sample manual",
        "R1": "Returned",
    }
    for holder, words in pages.items():
        landed = Visitor(server.url, link(server, holder)).landed
        assert landed.ok and words in landed.text, holder


def test_each_project_gets_a_trial_and_namesakes_stay_apart(server):
    with server.services.store.read() as db:
        projects, people = db.exec(select(Project)).all(), db.exec(select(Person).where(Person.name == "T1")).all()
    assert len({project.trial_id for project in projects}) == 4
    assert len({person.linguist_id for person in people}) == 2
    assert {project.id: project.trial.spending_cap for project in projects if project.trial.spending_cap} == {
        RETURNED: "250"
    }
    assert server.project() > DELETED


def test_work_goes_on_and_counts_once(server):
    before = {project: server.do("standing", project)["segments"] for project in (CONTINUED, ENDED)}
    for project, holder in ((CONTINUED, "later T1"), (ENDED, "T3")):
        translator = Translator(link(server, holder))
        proposal = translator.post_edit(translator.segments()[-1]["id"])
        server.advance(project)
    assert proposal["text"].endswith("MT1")
    after = {project: server.do("standing", project)["segments"] for project in before}
    assert after == {CONTINUED: before[CONTINUED] + 1, ENDED: before[ENDED]}


def test_a_package_and_an_agents_unsent_work_still_come_in(server, tmp_path):
    package = post_edited(UserFile(FACTS["outstanding"]["name"], FACTS["outstanding"]["text"].encode()))
    server.do("import-files", RETURNED, files=[package], name="T1", step="translation")
    (tmp_path / "agent/jobs").mkdir(parents=True)
    (tmp_path / "agent/jobs" / FACTS["journal"]).write_bytes(unpacked("journal.sqlite"))
    with serving(joined(link(server, "T2"), tmp_path / "agent"), port=0) as agent:
        agent.relays[0].drain()

    delivered = targets(UserFile("manual.mxliff", server.do("download", RETURNED, file="manual.mxliff")))
    assert delivered[10:20] == targets(package)[10:20]
    assert delivered[25:28] == list(FACTS["unsent"].values())
    assert not [concern for concern in server.do("check-delivery", RETURNED) if concern["problem"] == "conflict"]


def test_a_backup_of_the_release_is_restored(tryandsee, tmp_path, database):
    (tmp_path / "backup.db").write_bytes(unpacked("server.sqlite"))
    url = database or f"sqlite:///{tmp_path}/restored.db"
    assert tryandsee("database", "restore", tmp_path / "backup.db", "--database", url).exit_code == 0
    server = Server(tmp_path / "data", url)
    try:
        assert_as_released(server)
    finally:
        server.stop()


def test_a_migration_that_is_killed_halfway_loses_nothing(tmp_path, database):
    url = released_database(tmp_path / "data", database)
    before = contents(url)
    for statement in ("INSERT INTO linguist", "RENAME COLUMN", "UPDATE alembic_version"):
        assert subprocess.run([sys.executable, "-c", _KILLED_AT, url, statement]).returncode == -signal.SIGKILL
        assert contents(url) == before
    server = Server(tmp_path / "data", url)
    try:
        assert_as_released(server)
    finally:
        server.stop()
