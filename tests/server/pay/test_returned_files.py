"""What work in another CAT tool earns."""

import pytest

from tests.server.pay.job import TEN_WORDS, Job
from tests.server.pay.test_work import matches
from tests.server.round_trips.test_round_trips import confirm, in_phrase, phrase_units


@pytest.fixture
def file(xliff):
    return xliff(phrase_units(TEN_WORDS), "manual.mxliff")


def hand_in(job, file, name="Ana"):
    return job.do("import-files", files=[file], name=name, step="translation")["files"][0]["id"]


def test_each_return_is_paid_the_time_that_it_adds_and_an_undone_one_nothing(server, file):
    job = Job(server, files=[file])
    job.rate("36", "hour")
    hand_in(job, in_phrase(confirm(file, {0: "Gut."}), ms=10_000))
    job.rate("72", "hour")
    second = hand_in(job, in_phrase(confirm(file, {0: "Besser."}), ms=30_000, saved_at=1_800_000_000_000))
    assert job.lines() == [("active time", "0.10"), ("active time", "0.40")]
    job.do("undo-return", number=second)
    assert job.lines() == [("active time", "0.10")]


def test_matches_pay_the_same_returned_touched_or_not(server, xliff):
    job = Job(server, files=[file := matches(xliff, 100, 100, 97)])
    job.rate("0.10")
    hand_in(job, confirm(file, {0: "Fertig!"}))
    assert job.totals() == ["Ana 1.20 EUR"]


def test_returning_what_a_colleague_had_confirmed_is_not_paid_as_translating_it(server, file):
    job = Job(server, files=[file])
    job.rate("0.10")
    job.work(job.ana, 1)
    job.give("Ben")
    hand_in(job, confirm(file, {0: "Gut.", 1: "Neu."}), "Ben")
    assert (job.lines("Ana"), job.lines("Ben")) == (
        [("no MT", "1.00")],
        [("already translated", "0.30"), ("no MT", "1.00")],
    )
