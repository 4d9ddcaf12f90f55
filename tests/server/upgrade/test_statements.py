"""Past statements after an upgrade, beyond the comparison of every project's in `test_upgrade.py`."""

import csv

import sqlalchemy as sa

from tests.harness import Server, download
from tests.server.upgrade.released import FACTS, RETURNED, engine_for, released_database


def word_lines(statement):
    return [line for line in csv.DictReader(statement.splitlines()) if line["unit"] == "word"]


def released_lines():
    return word_lines(FACTS["projects"][str(RETURNED)]["statement"])


def test_the_command_reads_a_whole_statement_before_any_server_has_run(tryandsee, tmp_path):
    released_database(tmp_path / "data")
    printed = tryandsee("manage", "statement", "--project", RETURNED, "--data", tmp_path / "data").stdout
    assert word_lines(printed.removeprefix("\ufeff")) == released_lines() != []


def test_new_rates_and_bands_leave_past_work_alone(server):
    server.do("set-rate", RETURNED, amount="0.50")
    server.do("set-bands", RETURNED, mt="10")
    assert word_lines(download(server, "statement", RETURNED)) == released_lines()


def test_past_work_on_finished_translations_stays_at_the_full_rate(tmp_path):
    """The release's database has none, so one of its segments without MT is made to have come translated."""
    without_mt = (
        "SELECT MIN(segment.id) FROM segment JOIN draw ON draw.id = work_draw JOIN person ON person.id = worker_id"
        f" WHERE segment.project_id = {RETURNED} AND draw.engine IS NULL AND name = 'T1' AND confirmed"
    )
    came_translated = "UPDATE segment SET ineligible = 'already_translated', original_confirmed = TRUE"
    with engine_for(url := released_database(tmp_path / "data")).begin() as connection:
        assert connection.execute(sa.text(f"{came_translated} WHERE id = ({without_mt})")).rowcount == 1
    server = Server(tmp_path / "data", url)
    try:
        assert word_lines(download(server, "statement", RETURNED)) == released_lines()
        assert "already done" in server.do("set-bands", RETURNED, translated="30", since="start")["warning"]
    finally:
        server.stop()
