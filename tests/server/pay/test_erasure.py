import pytest

from tests.harness import Visitor, parsed
from tests.server.pay.job import TEN_WORDS, Job


@pytest.mark.both_databases
def test_the_manager_is_told_first_and_the_amount_outlives_the_hours(job):
    job.rate("0.10")
    job.work(job.ana, 1)
    job.rate("30", "hour", "USD", translator="Ana")
    job.work(job.ana, 2, 3, seconds=60)
    refusal = job.server.call("erase-person", job.project, name="Ana").json()["error"]
    assert "Ana is owed 1.00 EUR and 1.00 USD in “Pumps”" in refusal and "0.033333 hours at 30" in refusal
    assert job.totals() == ["Ana 1.00 EUR", "Ana 1.00 USD"]

    assert "Ana is owed 1.00 EUR and 1.00 USD" in job.do("erase-person", name="Ana", statement_kept=True)["warning"]
    job.rate("0.50", since="start")
    name = job.statement()[0]["translator"]
    job.do("erase-person", name=name)
    assert job.totals() == [f"{name} 1.00 EUR", f"{name} 1.00 USD"]
    assert [(line["band"], line["quantity"]) for line in job.statement()[:2]] == [
        ("active time, erased", ""),
        ("no MT", "10"),
    ]


def test_the_page_and_the_command_tell_the_same(server, job, tryandsee, tmp_path):
    job.rate("36", "hour")
    job.work(job.ana, 1)
    refused = tryandsee("manage", "erase-person", "--name", "Ana", "--data", tmp_path / "data")
    assert refused.exit_code and "Ana is owed 0.10 EUR" in refused.output

    manager = Visitor(server.url, server.manager_link)
    (form,) = parsed(manager, f"/projects/{job.project}/settings").xpath("//form[contains(@action, 'erase-person')]")
    assert "Ana is owed 0.10 EUR" in manager.post(form.action, {**dict(form.form_values()), "name": "Ana"}).text
    assert job.totals() == ["Ana 0.10 EUR"]
    form.xpath(".//input[@type='checkbox']")[0].checked = True
    manager.post(form.action, {**dict(form.form_values()), "name": "Ana", "_sure": "yes"})
    assert job.totals() == ["Erased translator 1 0.10 EUR"]


def test_an_erasure_changes_nobody_elses_pay(server):
    job = Job(server, TEN_WORDS[:2] * 2)
    job.rate("0.10")
    ben = job.give("Ben", first=3)
    for translator, number in ((job.ana, 1), (ben, 3), (ben, 4), (job.ana, 2)):
        job.work(translator, number)
    job.do("erase-person", name="Ana")
    assert job.lines("Ben") == [("no MT", "1.00"), ("repetition", "0.30")]
