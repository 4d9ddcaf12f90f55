"""A server that is left running: its unit file and its daily backups."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from server.core import daily_backups
from server.core.daily_backups import back_up_daily
from server.core.services import Services
from server.store import Store
from tests import restoring
from tests.harness import Server

DAY_MS = 86_400_000


def test_systemd_accepts_the_documented_unit(program, tmp_path, tryandsee):
    [unit] = re.findall(r"```ini\n(.*?)```", Path(__file__).parents[3].joinpath("docs/operations.md").read_text(), re.S)
    command, *arguments = re.search("ExecStart=(.*)", unit)[1].split()
    (tmp_path / "tryandsee.service").write_text(unit.replace(command, sys.executable))
    verify = [program("systemd-analyze"), "verify", "--recursive-errors=no", tmp_path / "tryandsee.service"]
    checked = subprocess.run(verify, capture_output=True, text=True)
    assert (checked.returncode, "tryandsee.service" in checked.stderr) == (0, False), checked.stderr
    assert tryandsee(*arguments, "--help").exit_code == 0


@pytest.fixture
def back_up_on(monkeypatch, tmp_path):
    """back_up_on(server, day) runs the task, and gives the days of the backups that there are then."""

    def run(server, day):
        monkeypatch.setattr(daily_backups, "now_ms", lambda: (day - 1) * DAY_MS)
        settings = replace(server.settings, backups=tmp_path / "backups", keep_backups=2)
        with Services(settings) as services:
            back_up_daily(services)
        return sorted(int(path.stem[-2:]) for path in settings.backups.glob("*.db"))

    return run


@pytest.mark.both_databases
def test_a_daily_backup_restores_and_older_ones_are_rotated_out(server, back_up_on, tmp_path):
    assert back_up_on(server, 1) == [1]
    [first] = (tmp_path / "backups").iterdir()
    first.with_name(first.name.replace("01.db", "02.db")).touch()
    project = server.project()
    assert back_up_on(server, 2) == [1, 2]
    assert back_up_on(server, 3) == [2, 3]
    restoring.restore(server, max((tmp_path / "backups").iterdir()))
    assert [one["id"] for one in server.do("projects")] == [project]


def test_a_failed_backup_or_another_databases_rotates_nothing_out(server, back_up_on, tmp_path):
    back_up_on(server, 1)
    [first] = (tmp_path / "backups").iterdir()
    first.with_name(first.name.replace("01.db", "02.db")).touch()
    with closing(sqlite3.connect(server.settings.data / "tryandsee.db")) as db:
        db.executescript("INSERT INTO manages VALUES (77, 77)")
    with pytest.raises(subprocess.CalledProcessError):
        back_up_on(server, 3)
    other = Server(tmp_path / "other")
    try:
        assert back_up_on(other, 4) == [1, 2, 4]
    finally:
        other.stop()


def test_a_copy_that_the_disk_has_damaged_is_no_backup(server, tryandsee, tmp_path, monkeypatch):
    server.project()
    close = Store.close

    def close_and_damage(store):
        close(store)
        if (path := Path(store.engine.url.database)).name == "backup.db":
            path.write_bytes(path.read_bytes()[:-4096] + bytes(4096))

    monkeypatch.setattr(Store, "close", close_and_damage)
    result = tryandsee("database", "backup", tmp_path / "monday.db", "--data", server.settings.data)
    assert "did not read back" in result.stderr and not (tmp_path / "monday.db").exists()
