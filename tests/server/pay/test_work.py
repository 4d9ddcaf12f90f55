"""What work earns."""

import pytest

from server.segments import versioning
from server.store.tables import Project
from tests.harness import Translator, Visitor, parsed
from tests.server.pay.job import TEN_WORDS, Job, now


def matches(xliff, *rates, sources=TEN_WORDS):
    unit = (
        '<trans-unit id="{}"><source>{}</source><target state="translated">Fertig.</target>'
        '<alt-trans match-quality="{}"><target>Fertig.</target></alt-trans></trans-unit>'
    )
    return xliff("".join(unit.format(place, sources[place], rate) for place, rate in enumerate(rates)))


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("confirmed", "kept"), [(True, ("no MT", "3.00")), (False, ("shared with someone else: to be agreed", ""))]
)
def test_someone_who_takes_over_is_paid_and_the_first_keeps_theirs(job, confirmed, kept):
    job.rate("0.10")
    job.work(job.ana, 1, 2, 3, confirmed=confirmed)
    job.do("configure", idle_seconds=600)
    ben = job.give("Ben")
    job.rate("30", "hour", "USD", translator="Ben")
    job.work(ben, 1, 2, 3, text="Besser.", seconds=600)
    assert (job.lines("Ana"), job.lines("Ben")) == ([kept], [("active time", "15.00")])
    own = parsed(Visitor(job.server.url, ben.link), "/me/").text_content()
    assert all(text in own for text in ("confirmed 3 segments", "15.00", "30.00 USD"))


def test_the_second_to_confirm_earns_by_what_they_were_given_and_not_by_their_edits(job):
    job.rate("0.10")
    job.work(job.ana, 1, 2)
    job.work(job.ana, 3, confirmed=False)
    ben = job.give("Ben")
    job.work(ben, 1, text=None)
    job.work(ben, 2, 3, 3, text="Ganz anders.")
    assert job.lines("Ben") == [("already translated", "0.60"), ("no MT", "1.00")]


def test_words_are_earned_once_and_a_later_draft_takes_nothing_back(job):
    job.rate("0.10")
    job.work(job.ana, 1)
    job.work(Translator(job.ana.link), 1, text="Vom anderen Rechner.")
    job.work(job.ana, 1, text="Entwurf", confirmed=False)
    assert job.totals() == ["Ana 1.00 EUR"]


def test_a_confirmation_that_met_a_lock_is_listed_and_is_paid_once_it_is_delivered(job):
    job.rate("0.10")
    events = job.offline(job.ana, 1)
    job.give("Ben")
    job.ana.send(events)
    assert job.lines() == [("no MT: set aside", "")]
    job.do("restore-version", file="job.csv", segment=1, version=job.ana.versions[job.ids[0]])
    assert job.lines() == [("no MT", "1.00")]


def test_time_is_paid_whether_it_ended_in_a_draft_a_conflict_or_a_lock(job):
    job.rate("36", "hour")
    job.work(job.ana, 1, confirmed=False)
    job.work(Translator(job.ana.link), 1, text="Anders.")
    job.work(job.ana, 2, text=None, confirmed=False)
    events = job.offline(job.ana, 3)
    job.give("Ben")
    job.ana.send(events[::-1])
    job.ana.send(events)
    assert job.lines() == [("active time", "0.40")]


def test_a_pause_keeps_the_time_recorded_before_and_after_it(job):
    job.rate("36", "hour")
    job.work(job.ana, 1)
    event, segment = job.ana.event, job.ids[0]
    events = [event("open", segment), event("pause", segment, 5000), event("edit", segment, 60_000, length=3)]
    job.ana.send([*events, event("close", segment, 2000, text="Gut!", base=job.ana.versions[segment])])
    assert job.lines() == [("active time", "0.17"), ("no MT: not timed", "")]
    assert "not paid, while you pause" in job.ana.json("/job")["rate"]


def test_hours_are_rounded_once(server):
    job = Job(server, [TEN_WORDS[0]] * 2)
    job.rate("40", "hour")
    job.work(job.ana, 1, seconds=27.5)
    job.work(job.ana, 2, seconds=27.781)
    assert job.totals() == ["Ana 0.61 EUR"]


def test_a_repetition_that_nobody_had_translated_is_paid_in_full(server):
    job = Job(server, [*TEN_WORDS[:2], *TEN_WORDS[:2], TEN_WORDS[0]])
    job.rate("0.10")
    ben = job.give("Ben", first=3)
    job.work(job.ana, 2)
    job.work(ben, 3)
    assert job.lines("Ben") == [("no MT", "1.00")]
    job.work(ben, 4, 5)
    job.work(job.ana, 1)
    assert job.lines("Ben") == [("no MT", "1.00"), ("repetition", "0.60")]


def test_a_repetition_done_before_ones_own_first_copy_is_not_paid_as_a_second_first(server):
    job = Job(server, [TEN_WORDS[0]] * 2)
    job.rate("0.10")
    job.work(job.ana, 2, 1)
    assert job.totals() == ["Ana 1.30 EUR"]


def test_a_repeated_match_is_paid_alike_live_and_from_the_file(server, xliff, tryandsee, tmp_path):
    file = matches(xliff, 80, 80, sources=[TEN_WORDS[0]] * 2)
    job = Job(server, files=[file])
    job.rate("0.10")
    job.work(job.ana, 1, 2)
    assert job.lines() == [("75–84% match", "1.20")]
    (tmp_path / file.name).write_bytes(file.data)
    tryandsee("analyse", tmp_path / file.name, "--word-rate", "0.10", "--statement", tmp_path / "pay.csv")
    assert ",75–84% match,2,20,word,0.10,60,1.20,EUR" in (tmp_path / "pay.csv").read_text("utf-8")


def test_a_final_segment_pays_the_same_touched_or_not(server, xliff):
    unit = '<trans-unit id="{}"><source>{}</source><target state="final">Fertig.</target></trans-unit>'
    job = Job(server, files=[xliff("".join(unit.format(*one) for one in enumerate(TEN_WORDS)))])
    job.rate("0.10")
    job.work(job.ana, 1, text=None)
    assert job.totals() == ["Ana 0.30 EUR"]
    job.work(job.ana, 2, text="Fertig!")
    assert job.totals() == ["Ana 0.60 EUR"]


def test_a_line_break_parts_two_words(server, xliff):
    job = Job(
        server, files=[xliff('<trans-unit id="1"><source>slowly.<x id="1" ctype="lb"/>Wait</source></trans-unit>')]
    )
    job.rate("1")
    job.work(job.ana, 1)
    assert job.totals() == ["Ana 2.00 EUR"]


def test_rebuilding_changes_no_statement(job):
    job.rate("0.10")
    job.work(job.ana, 1)
    job.rate("36", "hour")
    job.work(job.ana, 1, 2, at=now() + 10**9)
    job.rate("72", "hour")
    with job.server.services.store.write() as db:
        versioning.rebuild(db, db.get_one(Project, job.project))
    assert job.lines() == [("active time", "0.20"), ("no MT", "1.00")]


def test_a_new_idle_limit_leaves_past_hours_as_they_were(job):
    job.rate("36", "hour")
    job.work(job.ana, 1, seconds=100)
    job.do("configure", idle_seconds=10)
    job.work(job.ana, 1, seconds=100)
    assert job.totals() == ["Ana 1.10 EUR"]
