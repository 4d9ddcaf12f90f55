"""The shortlist's page and actions, through a running server."""

import csv
import io
import random
import threading

import pytest
from sqlmodel import update

from postedit.files import UserFile
from postedit.formats.tmx import write_tmx
from server.engines.shortlist import running
from server.engines.shortlist.tables import ShortlistRun
from tests.harness import table
from tests.pages import barriers, chosen
from tests.server.engines.asking import until

_rng = random.Random(0)
PAIRS = {
    " ".join("".join(_rng.choices("abcdef", k=4)) for _ in range(6)): " ".join(
        "".join(_rng.choices("uvwxyz", k=4)) for _ in range(6)
    )
    for _ in range(70)
}
"""Made up. Each source has 29 characters."""
MEMORY = UserFile("last year.tmx", write_tmx(PAIRS.items(), "en", "de"))
COST = 70 * 29 / 1000


@pytest.fixture
def project(server):
    return server.project(engines=(), no_mt_share=0)


@pytest.fixture
def services(server, project, stand_in):
    """Three engines, which get 20, 19 and 5 characters of each translation right."""
    services = {}
    for name, right in (("poor", 5), ("good", 20), ("close", 19)):
        service = services[name] = stand_in()
        service.translate = lambda text, _, right=right: PAIRS.get(text, text)[:right].ljust(29, "o")
        server.do("add-engine", project, spec=service.spec(",price=1000,hosted=yes", name=name))
    return services


def settled(server, project):
    def status():
        found = server.do("shortlist", project)
        return found["state"] not in ("sampling", "running", "stopping") and found

    return until(status)


def planned(server, project, **fields):
    server.do("plan-shortlist", project, **{"memory": MEMORY, **fields})
    return settled(server, project)


def ran(server, project):
    server.do("run-shortlist", project)
    return settled(server, project)


def refusal(server, action, project, **fields):
    response = server.call(action, project, **fields)
    assert not response.ok
    return response.json()["error"]


def spent(server, project):
    return sum(engine["cost"] for engine in server.do("engines", project))


def held(service, after):
    """Makes the service hold its calls once it has had so many texts. Gives the event that lets them go."""
    go = threading.Event()
    service.before = lambda texts: None if len(service.received) <= after else go.wait(20) and None
    return go


@pytest.mark.both_databases
def test_from_a_memory_to_a_seeded_trial(server, project, services):
    plan = planned(server, project)
    assert [cost["most"] for cost in plan["costs"]] == pytest.approx([COST] * 3)
    assert not any(service.received for service in services.values())

    rows = ran(server, project)["result"]["engines"]
    assert [(row["engine"], row["keep"]) for row in rows] == [("good", True), ("close", True), ("poor", False)]
    assert spent(server, project) == pytest.approx(3 * COST)
    record = list(csv.DictReader(io.StringIO(server.do("sent-text", project).decode("utf-8-sig"))))
    assert sorted(row["source"] for row in record if row["engine"] == "poor") == sorted(PAIRS)

    server.do("start-from-shortlist", project, keep=["good", "POOR", "close"])
    shares = {arm["engine"]: arm["share"] for arm in server.do("standing", project)["arms"]}
    assert shares["good"] > 3 * shares["poor"] > 0
    assert server.do("start-from-shortlist", project)["message"] == "The trial starts with good and close."
    assert "at least one" in refusal(server, "start-from-shortlist", project, keep=[""])
    translator = server.translator(project)
    translator.post_edit(translator.segments()[0]["id"])
    assert len(services["poor"].received) == 70
    assert "too late" in refusal(server, "start-from-shortlist", project)


def test_a_run_holds_nothing_up_and_goes_on_where_it_stopped(server, project, services):
    go = held(services["good"], after=5)
    planned(server, project)
    server.do("run-shortlist", project)
    until(lambda: len(services["good"].received) > 5)
    assert "running already" in refusal(server, "run-shortlist", project)
    assert "Stop it first" in refusal(server, "plan-shortlist", project, memory=MEMORY)
    server.do("stop-shortlist", project)
    go.set()
    stopped = settled(server, project)
    assert (stopped["result"]["segments"], [cost["sentences"] for cost in stopped["costs"]]) == (55, [15] * 3)
    server.stop()
    server.start()
    assert ran(server, project)["result"]["segments"] == 70
    assert not any(cost["sentences"] for cost in planned(server, project)["costs"])
    assert all(sorted(service.received) == sorted(PAIRS) for service in services.values())


def test_a_run_whose_server_died_can_be_taken_up(server, project, services):
    planned(server, project, sample=20)
    with server.services.store.write() as db:
        db.exec(update(ShortlistRun).values(state="running", alive_at=0))
    assert server.do("shortlist", project)["state"] == "interrupted"
    assert ran(server, project)["result"]["segments"] == 20


def test_the_cap_holds_before_and_during_a_run(server, project, services):
    server.do("configure", project, spending_cap="6")
    plan = planned(server, project)
    assert "cap leaves 6.00" in refusal(server, "run-shortlist", project)
    server.do("configure", project, spending_cap="7")
    assert "has changed" in refusal(server, "run-shortlist", project, plan=plan["plan"] - 1)
    go = held(services["good"], after=0)
    server.do("run-shortlist", project)
    until(lambda: services["good"].received)
    server.do("configure", project, spending_cap="1")
    go.set()
    assert "spending cap" in settled(server, project)["trouble"]
    assert spent(server, project) == pytest.approx(3 * 5 * 0.029)


def test_nothing_is_sent_at_a_price_or_to_a_place_that_was_not_stated(server, project, services):
    planned(server, project)
    server.do("change-engine", project, engine="good", settings="price=9000")
    assert "Work out the cost again" in refusal(server, "run-shortlist", project)
    assert not any(service.received for service in services.values())


def test_local_only_text_reaches_no_hosted_engine(server, stand_in):
    hosted, open_job = stand_in(), server.project(engines=(), trial="pumps")
    server.do("add-engine", open_job, spec=hosted.spec(",hosted=yes", name="cloud"))
    for name in ("a", "b"):
        server.do("add-engine", open_job, spec=stand_in().spec(name=name))
    secret = server.project(engines=(), trial="pumps", local_only=True)
    assert "local-only" in refusal(server, "plan-shortlist", secret, memory=MEMORY, engines=["cloud", "a"])
    planned(server, secret, sample=20)
    assert ({row["engine"] for row in ran(server, secret)["result"]["engines"]}, hosted.received) == ({"a", "b"}, [])
    assert server.do("shortlist", open_job)["state"] == "none"


def test_only_those_who_may_spend_can_run_it(server, project, services):
    link = server.do("add-manager", name="Ana")["link"]
    server.do("share-project", project, manager="Ana")
    planned(server, project)
    assert server.call("run-shortlist", project, link=link).status_code == 403
    assert not any(service.received for service in services.values())


def test_the_jobs_own_memory_and_uploaded_outputs(server):
    project = server.project(list(PAIRS)[:3], engines=())
    for name, right in (("good", 20), ("poor", 5)):
        outputs = table("mt.csv", ["source", "mt"], [[source, target[:right]] for source, target in PAIRS.items()])
        server.do("add-engine", project, spec=f"{name}=file", outputs=outputs)
    assert "has no memory" in planned(server, project, memory=None)["trouble"]
    assert "terms.csv" in planned(server, project, memory=table("terms.csv", ["word"], [["pump"]]))["trouble"]
    assert "cost first" in refusal(server, "run-shortlist", project)
    server.do("add-memory", project, tmx=MEMORY)
    planned(server, project, memory=None)
    assert [row["keep"] for row in ran(server, project)["result"]["engines"]] == [True, False]


def test_deleting_the_project_ends_its_run(server, project, services):
    go = held(services["good"], after=0)
    planned(server, project)
    server.do("run-shortlist", project)
    until(lambda: services["good"].received)
    server.do("delete-project", project, name="Pumps")
    go.set()
    until(lambda: not any(thread.name == "shortlist" for thread in threading.enumerate()))
    assert len(services["good"].received) == 1


def test_the_page(server, project, services, page):
    go = held(services["good"], after=5)
    page.goto(server.manager_link)
    page.wait_for_url(lambda url: "/enter" not in url)
    page.goto(f"{server.url}/projects/{project}/engines")
    page.get_by_role("link", name="Shortlist").click()
    page.set_input_files("[name=memory]", chosen(MEMORY))
    page.get_by_role("button", name="Work out the cost").click()
    page.get_by_text("This costs at most 6.09.").wait_for()
    page.get_by_role("button", name="Run the shortlist").click()
    page.get_by_text("of 210 translations").wait_for()
    go.set()
    page.get_by_text("keep 2 of 3 engines").wait_for()
    assert barriers(page) == []
    page.get_by_role("button", name="Start the trial with these").click()
    page.get_by_text("The trial starts with good and close.").wait_for()


def test_a_sample_of_the_wrong_clients_memory_is_not_sent(server, project, services):
    server.project(engines=(), client="Acme", memory=MEMORY)
    server.do("configure", project, client="Acme")
    server.do("plan-shortlist", project)
    assert settled(server, project)["state"] == "ready"
    server.do("configure", project, client="Rival")
    assert "Work out the cost again" in refusal(server, "run-shortlist", project)
    assert not any(service.received for service in services.values())


def test_an_output_that_nobody_edited_is_no_reference(server, project, services):
    earlier = server.project(["Close the valve.", "Oil the hinge now."], engines=(), no_mt_share=0, client="Acme")
    server.do("add-engine", earlier, spec=services["good"].spec())
    translator = server.translator(earlier)
    untouched, edited = (segment["id"] for segment in translator.segments())
    translator.post_edit(untouched)
    translator.post_edit(edited, lambda proposal: "Scharnier ölen.")
    server.do("configure", project, client="Acme")
    server.do("delete-project", earlier, name="Pumps", keep_memory=True)
    server.do("plan-shortlist", project)
    assert [cost["sentences"] for cost in settled(server, project)["costs"]] == [1] * 3


def test_a_large_memory_is_sampled_in_another_process(server, project, services, monkeypatch):
    here = planned(server, project)
    monkeypatch.setattr(running, "_MANY_UNITS", 5)
    monkeypatch.setattr(running, "sample_of", None)
    server.do("add-memory", project, tmx=MEMORY)

    assert planned(server, project, memory=None)["costs"] == here["costs"] != []
