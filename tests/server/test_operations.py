import json
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import jsonschema
import openapi_spec_validator
import pytest
import requests
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel, select

from postedit.errors import InputError
from server.backup import back_up, restore
from server.core import scheduler
from server.core.logs import REQUESTS, JsonLines
from server.observations import observations_of
from server.people import privacy
from server.store import Store, append_rows
from server.store.columns import now_ms
from server.store.tables import Draw, Project
from tests.harness import Server, Translator, bearer

pytestmark = pytest.mark.both_databases


def observed(server, project):
    with server.services.store.read() as db:
        return observations_of(db, db.get_one(Project, project))


def typed_job(server, level="keystrokes"):
    project = server.project(level=level, no_mt_share=0)
    translator = server.translator(project, "Named Person")
    segment = translator.segments()[0]["id"]
    events = [
        translator.event("open", segment, draw=translator.proposal(segment)["draw"], level="keystrokes"),
        translator.event("edit", segment, 2000, length=9, position=0, inserted="second thought"),
        translator.event("aid", segment, 1000, name="concordance", query="private query"),
        translator.event("close", segment, 1000, text="Fertig.\0", confirmed=True),
    ]
    translator.send(events)
    return project, translator, events


def test_the_migrations_build_todays_tables(server):
    with server.services.store.read() as db:
        assert compare_metadata(MigrationContext.configure(db.connection()), SQLModel.metadata) == []


def test_a_database_from_a_newer_release_is_refused(server):
    with server.services.store.write() as db:
        db.connection().exec_driver_sql("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(InputError, match="newer"):
        Store(server.settings.database_url)


def test_a_backup_restores_on_either_database(server, tryandsee, postgres, tmp_path):
    project, translator, _ = typed_job(server)
    backup, source = tmp_path / "backup.db", ["--database", server.settings.database_url]
    assert tryandsee("database", "backup", backup, *source).exit_code == 0
    assert "has projects already" in tryandsee("database", "restore", backup, *source).stderr

    for url in (f"sqlite:///{tmp_path}/restored.db", postgres()):
        assert tryandsee("database", "restore", backup, "--database", url).exit_code == 0
        restored = Server(tmp_path, url)
        try:
            assert observed(restored, project) == observed(server, project)
            assert Translator(translator.link, restored.url).segments()[0]["target"] == "Fertig."
            assert restored.project() > project
        finally:
            restored.stop()


def test_a_restore_that_fails_near_its_end_leaves_nothing_behind(server, tmp_path, monkeypatch):
    typed_job(server)
    rows = back_up(server.services.store, tmp_path / "backup.db")

    def fail_at_the_events(db, table, *rest):
        if table.name == "event":
            raise OSError("The disk is full.")
        append_rows(db, table, *rest)

    with closing(Store(f"sqlite:///{tmp_path}/restored.db")) as store:
        with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
            patch.setattr("server.backup.append_rows", fail_at_the_events)
            restore(tmp_path / "backup.db", store)
        assert restore(tmp_path / "backup.db", store) == rows + 1  # with the note of the restore


def test_servers_that_share_a_database_draw_once_and_run_a_job_once(server, tmp_path):
    second = Server(tmp_path, server.settings.database_url)
    try:
        first = server.translator(server.project())
        ids = [segment["id"] for segment in first.segments()]
        editors = [Translator(first.link, url) for url in (server.url, second.url) * 4]
        runs = []
        job = scheduler.ScheduledTask(lambda services: runs.append(services), seconds=3600, leased=True)
        with ThreadPoolExecutor(8) as pool:
            replies = list(pool.map(lambda editor: editor.json("/proposals", {"segments": ids}), editors))
            list(pool.map(lambda services: scheduler.run_if_due(services, job), [server.services, second.services] * 4))
    finally:
        second.stop()

    assert all(reply == replies[0] for reply in replies)
    with server.services.store.read() as db:
        assert len(db.exec(select(Draw)).all()) == len(ids)
    assert len(runs) == 1


def test_the_server_stores_no_more_than_the_projects_level(server):
    project, _, _ = typed_job(server, level="timing")

    assert b"second thought" not in server.do("export-person", project, name="Named Person")
    assert observed(server, project)[0].raw_seconds == 4


def test_keystrokes_expire_and_times_stay(server):
    project, translator, events = typed_job(server)
    before = observed(server, project)

    def stored_after(days):
        with server.services.store.write() as db:
            privacy.expire_keystrokes(db, db.get_one(Project, project), now_ms() + days * privacy.DAY_MS)
        return server.do("export-person", project, name="Named Person")

    assert b"second thought" in stored_after(89)
    assert not [typed for typed in (b"second thought", b"private query") if typed in stored_after(91)]
    assert not translator.send(events)["rejected"]
    assert b"second thought" not in stored_after(0)
    assert observed(server, project) == before


def test_erasing_a_person_leaves_the_translation(server):
    project, translator, _ = typed_job(server)
    delivered, before = server.do("download", project, file="job.csv"), observed(server, project)[0]

    server.do("erase-person", project, name="named person")

    with server.services.store.read() as db:
        stored = repr([db.connection().execute(table.select()).all() for table in SQLModel.metadata.sorted_tables])
    assert not [mark for mark in ("Named Person", "second thought", "private query", '"ms"') if mark in stored]
    after = observed(server, project)[0]
    assert (after.edit_distance, after.raw_seconds) == (before.edit_distance, None)
    assert server.do("download", project, file="job.csv") == delivered
    assert translator.call("/job").status_code == 401


def test_health_is_public_and_metrics_are_not(server):
    assert requests.get(f"{server.url}/health").json() == {"status": "ok"}
    assert requests.get(f"{server.url}/metrics").status_code == 401
    metrics = requests.get(f"{server.url}/metrics", headers=bearer(server.manager_link)).text
    assert 'tryandsee_request_seconds_count{endpoint="monitoring.health",method="GET",status="200"}' in metrics


def test_the_log_holds_no_text_or_token(server, caplog, monkeypatch):
    project, translator, _ = typed_job(server)

    def fail(*_):
        raise ValueError(translator.segments()[0]["source"])

    monkeypatch.setattr("server.files.export.write_job", fail)
    caplog.handler.setFormatter(JsonLines())
    with caplog.at_level(logging.INFO, REQUESTS.name):
        assert server.call("download", project, file="job.csv").status_code == 500

    lines = [json.loads(line) for line in caplog.text.splitlines()]
    assert "ValueError" in [line.get("error") for line in lines]
    assert (lines[-1]["endpoint"], lines[-1]["status"]) == ("manage.call", 500)
    assert not [mark for mark in ("pump", "job.csv", translator.link[-20:]) if mark in caplog.text]


def test_the_openapi_description_is_true(server):
    spec = requests.get(f"{server.url}/api/v1/openapi.json").json()
    openapi_spec_validator.validate(spec)
    project, translator, events = typed_job(server)
    bodies = {
        "/events": {"events": events},
        "/proposals": {"segments": [1, 2]},
        "/help": {"source": "The pump works."},
        "/hint": {"source": "The pump works.", "text": "Die"},
        "/concordance": {"query": "pump"},
        "/history": {"file": "job.csv", "segment": 1},
    }
    answered = 0

    def check(value, content):
        jsonschema.validate(value, content["application/json"]["schema"] | {"components": spec["components"]})

    calls = (rule for rule in server.routes() if rule.rule.startswith("/api/"))
    served = {rule.rule for rule in calls if not rule.endpoint.startswith(("manage.", "openapi."))}
    assert len(served) == sum("/manage/" not in path for path in spec["paths"])
    for path, methods in spec["paths"].items():
        [(method, operation)] = methods.items()
        managing = "/manage/" in path
        url = server.url + path.replace("{id}", str(project if managing else translator.file_id))
        url = url.replace("{cursor}", "0")
        if body := bodies.get(path[path.rindex("/") :], {}):
            check(body, operation["requestBody"]["content"])
        reply = requests.request(
            method, url, json=body, headers=bearer(server.manager_link if managing else translator.link)
        )
        assert reply.status_code in (200, 400), path
        promised = operation["responses"]["200" if reply.ok else "default"]["content"]
        assert reply.headers["Content-Type"] in promised, path
        if "application/json" in promised:
            check(reply.json(), promised)
        answered += reply.ok
    assert answered > 15
