"""Pay as people meet it in the browser."""

import pytest
from playwright.sync_api import expect

from tests.cat_plugin.editor.driver import Editor
from tests.server.pay.job import TEN_WORDS, Job
from tests.server.pay.test_work import matches
from tests.server.round_trips.test_pages import enter, says


@pytest.fixture
def editor(page):
    return Editor(page)


def test_matches_that_came_translated_pay_the_same_touched_or_not(server, editor, xliff):
    job = Job(server, files=[matches(xliff, 100, 100, 97)])
    job.rate("0.10")
    editor.page.goto(job.ana.link)
    editor.page.get_by_role("button", name="Start").click()
    for number, keys in enumerate((["!", "Enter"], ["Enter"], ["Enter"]), 1):
        editor.row(number).click()
        editor.at(number).press(*keys)
    editor.until(lambda: job.totals() == ["Ana 1.20 EUR"])


def test_a_filled_in_repetition_and_the_time_around_a_pause_are_paid(server, editor):
    job = Job(server, [TEN_WORDS[0]] * 2, engines=("alpha",))
    job.rate("3600", "hour")

    def paid_seconds():
        editor.until_saved()
        return float(dict(job.lines())["active time"])

    editor.page.clock.install()
    editor.start(job.ana.link).write("Halt.")
    first = paid_seconds()
    editor.at(2).later(8).write("Stopp.")
    second = paid_seconds()
    assert second >= first + 8 and len(job.lines()) == 1

    editor.row(1).click()
    editor.at(1).page.click("#pause")
    editor.shows("#notices", "not recorded or paid")
    editor.later(3600).type("a")
    editor.page.click("#pause")
    editor.later(20).press("b", "Enter")
    assert second + 20 <= paid_seconds() < second + 120


def test_the_form_keeps_the_unit_and_leaves_earlier_work_alone(server, job, page):
    job.rate("40", "hour")
    job.work(job.ana, 1, seconds=90)
    page.goto(server.manager_link)
    page.get_by_role("link", name="Pumps").click()
    page.get_by_role("link", name="Pay").click()

    def set_rate(amount):
        page.get_by_label("Amount").fill(amount)
        page.get_by_role("button", name="Set rate").click()

    set_rate("45")
    expect(page.get_by_text("The rate is 45 EUR an hour, for work from now on.")).to_be_visible()
    assert job.totals() == ["Ana 1.00 EUR"]

    job.rate("0.10", currency="USD", translator="Ana")
    page.reload()
    page.locator("select[name=translator]").select_option("Ana")
    page.locator("select[name=since]").first.select_option("start")
    set_rate("0.12")
    expect(page.get_by_text("The rate of Ana is 0.12 USD a word, for all work.")).to_be_visible()
    expect(page.get_by_text("Ana from 1.00 EUR to 1.20 USD")).to_be_visible()


def test_marked_mt_is_paid_and_shown_as_mt(server, editor):
    job = Job(server, engines=("alpha", "omega"))
    job.do("set-conditions", conditions=["marked"])
    job.rate("0.10")
    job.do("set-bands", mt="70")
    editor.start(job.ana.link).press("Enter")
    editor.until(lambda: job.lines() == [("MT", "0.70")])
    enter(editor.page, server.manager_link, f"/projects/{job.project}/process/segment?file=job.csv&segment=1")
    expect(editor.page.locator("dt:text-is('Arm') + dd")).to_have_text("Post-editing with disagreements marked")
    assert "marked" in job.do("history", file="job.csv", segment=1)["changes"][0]["began_from"]


def test_a_large_project_shows_what_is_payable(server, page):
    job = Job(server, [f"Step {number}." for number in range(3100)])
    job.rate("0.50")
    job.work(job.ana, 3100)
    enter(page, server.manager_link, f"/projects/{job.project}/pay")
    says(page, "Payable so far")
    says(page, "1.00")
