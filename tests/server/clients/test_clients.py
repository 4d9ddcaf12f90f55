"""A client's memory, glossary and instructions, from job to job."""

import pytest
from playwright.sync_api import expect

from postedit.files import UserFile
from postedit.formats.tmx import read_tmx, write_tmx
from tests.cat_plugin.agent.desk import joined, serving
from tests.harness import Translator, Visitor, table

KNOWN, LOADED, NEW = "Open the red valve slowly.", "Check the oil level every week.", "Nobody has seen this before."


def tmx(*pairs):
    return UserFile("memory.tmx", write_tmx(pairs, "en", "de"))


def glossary(source, target):
    return table("terms.csv", ["en", "de"], [[source, target]])


def job(server, client, sources=(KNOWN, LOADED, NEW), link=None, **settings):
    files = [table("job.csv", ["source"], zip(sources))]
    fields = {"name": "Job", "source_lang": "en", "target_lang": "de", "client": client, **settings}
    return server.do("create-project", link=link, files=files, **fields)["project"]


def in_trial(server, project):
    return [segment["source"] for segment in server.translator(project).segments() if segment.get("in_trial", True)]


def confirm(translator, place, text):
    assert not translator.send(translator.visit(translator.segments()[place]["id"], text))["rejected"]


def matches(translator, source):
    return [match["target"] for match in translator.json("/assist/help", {"source": source})["matches"]]


def terms(translator):
    return [term["target"] for term in translator.json("/assist/reference")["glossary"]]


def client_memory(server, client="Acme"):
    exported = server.do("export-client-memory", client=client, source_lang="English", target_lang="de-DE")
    return sorted(target for _, target in read_tmx(UserFile("memory.tmx", exported), "en", "de"))


@pytest.fixture
def first(server):
    """Acme's first job, with a memory, a glossary, instructions and one confirmed segment."""
    project = job(server, "Acme", [KNOWN], memory=tmx((LOADED, "Geladen.")))
    server.do("set-glossary", project, glossary=glossary("valve", "Ventil"))
    server.do("set-instructions", project, instructions="Use “Sie”.\r\nKeep units.")
    confirm(server.translator(project), 0, "Bestätigt.")
    return project


@pytest.mark.both_databases
def test_a_new_job_starts_with_the_clients_assets(server, first):
    project = job(server, " ACME ", source_lang="en-US", target_lang="de-DE")

    assert in_trial(server, project) == [NEW]
    translator = server.translator(project)
    assert (matches(translator, KNOWN), matches(translator, LOADED)) == (["Bestätigt."], ["Geladen."])
    assert terms(translator) == ["Ventil"]
    assert translator.json("/job")["instructions"] == "Use “Sie”.\nKeep units."
    [acme] = server.do("clients")
    assert [(it["projects"], it["loaded"], it["confirmed"], it["terms"]) for it in acme["pairs"]] == [(2, 1, 1, 1)]


@pytest.mark.parametrize("other", [{"client": "Other"}, {"client": ""}, {"client": "Acme", "target_lang": "de-CH"}])
def test_nothing_passes_to_another_client_or_pair(server, first, other):
    project = job(server, **other)

    assert in_trial(server, project) == [KNOWN, LOADED, NEW]
    translator = server.translator(project)
    assert (matches(translator, KNOWN), terms(translator), translator.json("/job")["instructions"]) == ([], [], "")


@pytest.mark.both_databases
def test_jobs_that_run_side_by_side_learn_from_each_other(server):
    one, other = (server.translator(job(server, "Acme")) for _ in range(2))
    assert matches(one, NEW) == matches(other, NEW) == []

    confirm(other, 2, "Erst so.")
    assert matches(one, NEW) == ["Erst so."]
    confirm(other, 2, "Dann so.")
    confirm(one, 0, "Zurück.")
    assert (matches(one, NEW), matches(other, KNOWN)) == (["Dann so."], ["Zurück."])


@pytest.mark.both_databases
def test_naming_the_wrong_client_is_undone(server, first, tmp_path):
    wrong = job(server, "Acme", memory=tmx(("A secret of the other client.", "Geheim.")))
    server.do("set-glossary", wrong, glossary=glossary("valve", "Klappe"))
    server.do("set-instructions", wrong, instructions="Keep the other client's launch secret.")
    confirm(server.translator(wrong), 2, "Fremd.")
    acmes = server.translator(first)
    with serving(joined(acmes.link, tmp_path / "agent"), port=0) as agent:
        local = Translator(acmes.link, agent.url)
        agent.relays[0].aids.refresh()
        assert matches(acmes, NEW) == matches(local, NEW) == ["Fremd."]

        server.do("configure", wrong, client="Other")

        agent.relays[0].aids.refresh()
        assert matches(acmes, NEW) == matches(local, NEW) == []
    assert (client_memory(server), terms(acmes)) == (["Bestätigt.", "Geladen."], ["Ventil"])
    assert (client_memory(server, "Other"), terms(server.translator(wrong))) == (["Fremd.", "Geheim."], ["Klappe"])
    assert acmes.json("/job")["instructions"] == "Use “Sie”.\nKeep units."
    assert in_trial(server, wrong) == [KNOWN, LOADED, NEW]


def test_a_name_pasted_with_other_accents_or_spaces_is_the_same_client_and_content_type(server):
    job(server, "Müller AG", domain="Bücher")
    job(server, "mu\u0308ller\u00a0AG", domain="bu\u0308cher ")
    assert {(project["client"], project["domain"]) for project in server.do("projects")} == {("Müller AG", "Bücher")}


def test_a_mistyped_client_leaves_no_trace(server, first):
    project = job(server, "Acne")
    server.do("configure", project, client="acme")

    assert [client["name"] for client in server.do("clients")] == ["Acme"]
    assert in_trial(server, project) == [NEW]


def test_a_wrong_memory_is_taken_out_again(server, first):
    project = job(server, "Acme", [KNOWN, NEW, NEW])
    assert "1 segments match" in server.do("add-memory", project, tmx=tmx((NEW, "Falsch.")))["message"]

    server.do("remove-memory", project)

    assert (in_trial(server, project), client_memory(server)) == ([NEW], ["Bestätigt.", "Geladen."])
    assert server.call("remove-memory", project).status_code == 400


def test_another_manager_gets_the_assets_only_once_the_client_is_shared(server, first):
    other = server.do("add-manager", name="other")["link"]
    project = job(server, "Acme", link=other)
    translator = server.translator(project)
    confirm(translator, 2, "Des anderen.")

    assert (matches(translator, KNOWN), terms(translator), server.do("clients", link=other)) == ([], [], [])
    assert client_memory(server) == ["Bestätigt.", "Geladen."]
    for action, fields in {
        "share-client": {"manager": "other"},
        "configure-client": {"local_only": True},
        "export-client-memory": {"source_lang": "en", "target_lang": "de"},
        "delete-client": {},
    }.items():
        assert "no client named" in server.call(action, link=other, client="Acme", **fields).text
    assert server.call("link-client", project, link=other).status_code == 400

    server.do("share-client", client="Acme", manager="other")
    server.do("link-client", project, link=other)
    assert (matches(translator, KNOWN), terms(translator)) == (["Bestätigt."], ["Ventil"])
    assert "Des anderen." in client_memory(server)


@pytest.mark.both_databases
@pytest.mark.parametrize(("keep", "left"), [(False, ["Geladen."]), (True, ["Bestätigt.", "Geladen."])])
def test_the_client_outlives_its_projects(server, first, keep, left):
    assert "has projects" in server.call("delete-client", client="Acme").text
    server.do("delete-project", first, name="Job", keep_memory=keep)

    assert client_memory(server) == left
    later = job(server, "Acme")
    assert terms(server.translator(later)) == ["Ventil"]
    server.do("delete-project", later, name="Job")
    server.do("delete-client", client="Acme")
    assert in_trial(server, job(server, "Acme")) == [KNOWN, LOADED, NEW]


def test_a_local_only_clients_text_reaches_no_hosted_engine_of_a_shared_trial(server, stand_in):
    hosted, local = stand_in("deepl"), stand_in()
    open_job = job(server, "Open", [NEW], trial="Shared", no_mt_share=0)
    server.do("add-engine", open_job, spec=hosted.spec().replace("trial=", "hosted=", 1))
    server.do("add-engine", open_job, spec=local.spec())
    secret_job = job(server, "Secret", [KNOWN], trial="Shared")
    server.do("configure-client", client="Secret", local_only=True)
    server.do("configure", secret_job, local_only=False)

    for project in (open_job, secret_job):
        translator = server.translator(project)
        assert translator.proposal(translator.segments()[0]["id"])["kind"] == "mt"

    assert {it["engine"]: it["outputs"] for it in server.do("engines", open_job)} == {"hosted": 1, "trial": 2}


def test_instructions_are_written_beside_the_files_and_reach_the_translator(server, first, page):
    page.goto(server.manager_link)
    page.get_by_role("link", name="Clients").wait_for()
    page.goto(f"{server.url}/projects/{first}/files")
    page.get_by_label("Instructions").fill("Write <b>formally</b>.")
    page.get_by_role("button", name="Save instructions").click()
    page.get_by_role("link", name="Clients").click()
    expect(page.get_by_role("table")).to_contain_text("Write <b>formally</b>.")

    translator = server.translator(first)
    assert "Write &lt;b&gt;formally" in Visitor(server.url, translator.link).get("/tools/files/").text
    page.goto(translator.link)
    page.get_by_role("dialog").get_by_text("Write <b>formally</b>.").wait_for()
