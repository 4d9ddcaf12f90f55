"""Which rate work is paid at."""

from datetime import UTC, datetime

import pytest

from tests.harness import Server, Translator, download, table
from tests.server.pay.job import now

DAY_MS = 86_400_000


@pytest.mark.both_databases
def test_a_new_rate_applies_from_now_and_keeps_the_unit(job):
    job.rate("36", "hour")
    job.work(job.ana, 1)
    reply = job.do("set-rate", amount="72")
    assert reply == {"message": "The rate is 72 EUR an hour, for work from now on."}
    job.work(job.ana, 1, 2)
    assert job.lines() == [("active time", "0.10"), ("active time", "0.40")]


def test_work_keeps_its_bands(server, trial):
    project, _, with_mt = trial
    server.do("set-rate", project, amount="0.10", currency="EUR")
    assert "already done" in server.do("set-bands", project, mt="70")["warning"], (
        "the first bands go with the first rate"
    )
    assert "warning" not in server.do("set-bands", project, mt="50")
    reply = server.do("set-bands", project, mt="50", since="start")
    assert f"Ana from {14 - 0.21 * with_mt:.2f} EUR to {14 - 0.35 * with_mt:.2f} EUR" in reply["warning"]


def test_a_first_rate_covers_the_work_before_it_but_a_second_does_not(job):
    job.work(job.ana, 1)
    assert job.lines() == [("no MT: no rate set", "")]
    assert "Ana from nothing to 1.00 EUR" in job.rate("0.10")["warning"]
    job.rate("0.20")
    job.rate("0.30", translator="Ana")
    assert job.totals() == ["Ana 1.00 EUR"]


def test_a_mistake_is_corrected_and_backdating_is_a_choice(job):
    job.rate("0.10")
    job.work(job.ana, 1)
    for _ in range(2):
        job.rate("20")
        job.work(job.ana, 2)
    job.rate("0.20", since="last-change")
    assert job.totals() == ["Ana 3.00 EUR"]
    date = datetime.fromtimestamp(now() / 1000, UTC).isoformat()
    job.work(job.ana, 3)
    job.rate("0.50", date=date, translator="Ana")
    assert job.totals() == ["Ana 8.00 EUR"]
    job.do("remove-rate", translator="Ana", since="last-change")
    assert job.totals() == ["Ana 5.00 EUR"]
    job.rate("0.01", since="start")
    assert job.totals() == ["Ana 0.30 EUR"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"date": "31/1/27"}, "not a date"),
        ({"date": "9999-12-31"}, "yet to come"),
        ({"date": "2020-01-01", "since": "start"}, "not both"),
        ({"since": "last-change"}, "no change to correct"),
        ({"currency": ""}, "Give the currency"),
    ],
)
def test_a_change_that_cannot_be_placed_is_refused(job, fields, cause):
    refusal = job.server.call("set-rate", job.project, **{"amount": "1", "currency": "EUR", **fields})
    assert cause in refusal.json()["error"]
    assert not job.ana.json("/job")["rate"]


@pytest.mark.parametrize(
    ("clock_ahead_ms", "owed"), [(0, "1.00"), (-3_600_000, "1.00"), (-400 * DAY_MS, "2.00"), (400 * DAY_MS, "2.00")]
)
def test_offline_work_keeps_its_date_unless_the_clock_cannot_be_right(job, clock_ahead_ms, owed):
    job.rate("0.10")
    events = job.offline(job.ana, 1, at=now() + clock_ahead_ms)
    job.rate("0.20")
    job.ana.send(events)
    job.rate("0.30")
    assert job.totals() == [f"Ana {owed} EUR"]


@pytest.mark.both_databases
def test_a_change_of_unit_or_currency_pays_each_piece_of_work_once(job):
    job.rate("36", "hour", "USD")
    job.work(job.ana, 1)
    job.work(job.ana, 2, confirmed=False)
    job.rate("0.10")
    job.work(job.ana, 1, 2)
    job.work(job.ana, 3, confirmed=False)
    assert job.totals() == ["Ana 1.00 EUR", "Ana 0.10 USD"]
    job.rate("72", "hour", "USD")
    job.work(job.ana, 2, 3)
    assert job.totals() == ["Ana 1.00 EUR", "Ana 0.70 USD"]


def test_a_tms_rate_holds_from_when_it_was_read(job):
    columns = ["client", "job", "file", "translator", "word_rate", "currency"]
    for number, rate in enumerate(("0.10", "0.20"), 1):
        job.do("upload-tms-sheet", sheet=table("jobs.csv", columns, [["Acme", "J", "job.csv", "Ana", rate, "GBP"]]))
        job.work(job.ana, number)
    job.do("remove-tms")
    job.work(job.ana, 3)
    assert job.lines() == [("no MT", "1.00"), ("no MT", "2.00"), ("no MT: no rate set", "")]


def test_work_that_is_sent_again_after_a_restore_keeps_its_rate(job, tryandsee, tmp_path):
    job.rate("0.10")
    events = job.offline(job.ana, 1)
    job.rate("0.20")
    tryandsee("database", "backup", tmp_path / "backup.db", "--data", tmp_path / "data")
    job.ana.send(events)
    tryandsee("database", "restore", tmp_path / "backup.db", "--data", tmp_path / "restored")
    restored = Server(tmp_path / "restored")
    try:
        Translator(job.ana.link, restored.url).send(events)
        assert download(restored, "statement", job.project).endswith(",1.00,EUR\r\n")
    finally:
        restored.stop()
