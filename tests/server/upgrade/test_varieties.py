"""An engine that release 0.1.0 asked for the wrong variety does not go on under its name with the right one."""

import sqlite3
from contextlib import closing, nullcontext

import pytest

from broker.spec import EngineSpec
from postedit.errors import InputError
from server.engines.outputs import engines_of, usable_spec
from server.store import Store
from server.store.tables import Project
from tests.server.upgrade.released import DEMO, released_database


@pytest.mark.parametrize(("target", "changed"), [("fr-CA", True), ("fr", False)])
def test_only_engines_whose_code_changed_count_as_changed(tmp_path, target, changed):
    url = released_database(tmp_path)
    with closing(sqlite3.connect(tmp_path / "tryandsee.db")) as db, db:
        db.execute("UPDATE project SET target_lang = ? WHERE id = ?", (target, DEMO))
        engines = db.execute("SELECT id, name FROM engine WHERE project_id = ? ORDER BY id", (DEMO,)).fetchall()
        for (id_, name), kind in zip(engines, ("deepl", "google"), strict=False):
            spec = EngineSpec.parse(f"{name}={kind},url=http://127.0.0.1:9,price=0")
            db.execute("UPDATE engine SET spec = ?, fingerprint = ? WHERE id = ?", (str(spec), spec.fingerprint, id_))
    with closing(Store(url)) as store, store.read() as db:
        project = db.get_one(Project, DEMO)
        deepl, google, *_ = engines_of(db, project.trial)
        assert usable_spec(project, google).kind == "google"
        with pytest.raises(InputError, match="under a new name") if changed else nullcontext():
            usable_spec(project, deepl)
