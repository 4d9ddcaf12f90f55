from decimal import Decimal

from reports.pay.rates import Money
from server.engines.tables import Call
from server.pay.rates import engine_costs
from server.store.tables import Project
from tests.harness import Visitor, download, table


def test_rates_reach_the_translator_and_the_statement(server, trial):
    project, ana, with_mt = trial
    assert "already done" in server.do("set-rate", project, amount="0,10", currency="eur")["warning"]
    server.do("set-bands", project, mt="70")
    assert ana.json("/job")["rate"].startswith("0.10 EUR a word without MT. Of that: MT 70%")
    owed = f"{0.49 * with_mt + 0.7 * (20 - with_mt):.2f}"
    assert download(server, "statement", project).splitlines()[-1] == f"Ana,total,,,,,,{owed},EUR"
    assert owed in Visitor(server.url, ana.link).get("/me/").text
    assert owed in Visitor(server.url, server.manager_link).get(f"/projects/{project}/pay").text

    server.do("set-rate", project, amount="36", currency="USD", unit="hour", translator="ana", since="start")
    assert download(server, "statement", project, translator="Ana").endswith(f",{4 - with_mt / 10:.2f},USD\r\n")
    server.do("remove-rate", project, translator="Ana")
    assert "EUR" in ana.json("/job")["rate"]
    assert server.call("set-bands", project, mt="170").status_code == 400


def test_the_tms_rate_applies_until_the_manager_sets_one(server):
    project = server.project()
    ana = server.translator(project, "Ana")
    columns = ["client", "job", "file", "translator", "word_rate", "currency"]
    server.do(
        "upload-tms-sheet", project, sheet=table("jobs.csv", columns, [["Acme", "J", "job.csv", "Ana", "0.09", "GBP"]])
    )
    assert ana.json("/job")["rate"].startswith("0.09 GBP a word")
    server.do("set-rate", project, amount="0.11", currency="GBP", translator="Ana")
    assert ana.json("/job")["rate"].startswith("0.11 GBP a word")


def test_an_engines_cost_is_what_was_spent_over_the_words_opened_or_else_its_price(server):
    project = server.project(["Five words in this one.", "Five words in that one."], engines=(), no_mt_share=0)
    outputs = table("mt.csv", ["source", "mt"], [["Five words in this one.", "a"], ["Five words in that one.", "b"]])
    server.do("add-engine", project, spec="paid=file,price=20", outputs=outputs)
    ana = server.translator(project)
    ana.post_edit(ana.segments()[0]["id"])

    def costs():
        with server.services.store.read() as db:
            return engine_costs(db, db.get_one(Project, project))

    assert costs() == {}, "the currency of the prices is not known"
    server.do("set-engine-currency", project, currency="usd")
    assert costs() == {"paid": Money(Decimal("0.092"), "USD")}
    with server.services.store.write() as db:
        usage = {"destination": "", "digests": [], "characters": 48, "tokens": 0, "latency_ms": 1}
        db.add(Call(engine_id=1, project_id=project, cost="0.001", **usage))
    assert costs() == {"paid": Money(Decimal("0.2"), "USD")}
