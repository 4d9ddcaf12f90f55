import pytest
from playwright.sync_api import expect

from tests.harness import Visitor, sentences, table
from tests.pages import barriers


def work(server, project, count, rewritten):
    """Proposals with the given ending are rewritten, and the others accepted."""
    translator = server.translator(project)
    ids = [segment["id"] for segment in translator.segments()][:count]
    for start in range(0, count, 5):
        events = []
        for proposal in translator.json("/proposals", {"segments": ids[start : start + 5]})["proposals"]:
            text = "#" * 40 if proposal["text"].endswith(rewritten) else proposal["text"]
            events += translator.visit(proposal["segment"], text, proposal["draw"])
        translator.send(events)
        server.advance(project)


@pytest.fixture
def won(server):
    """A project in which alpha has beaten omega."""
    project = server.project(sentences(60), no_mt_share=0)
    work(server, project, 50, rewritten="MT1")
    return project


def test_the_page_draws_the_race_and_the_manager_overrules_a_pruning(server, won, page):
    page.goto(server.manager_link)
    page.get_by_role("link", name="Pumps").click()
    page.get_by_role("link", name="Race").click()
    page.wait_for_load_state()
    assert page.inner_text("tr.chosen").startswith("alpha")
    assert "omega" in page.text_content(".panels")
    assert barriers(page) == []
    page.get_by_role("row").filter(has_text="omega was").get_by_role("button", name="Put back").click()
    expect(page.locator("main")).to_contain_text("The manager put omega back")
    assert [arm["pruned"] for arm in server.do("standing", won)["arms"]] == [False, False]


def test_a_project_is_planned_before_any_work(server):
    project = server.project(sentences(100))
    plan = server.do("plan", project)
    assert plan["words"] == 700
    assert plan["margin_in_reach"] > 0.02 > server.do("plan", project, words=10**6)["margin_in_reach"]
    assert plan["sentences"][0] in Visitor(server.url, server.manager_link).get(f"/projects/{project}/race").text


def test_a_project_without_engines_has_a_page_but_no_plan(server):
    project = server.project(engines=())
    assert "Add the engines first" in server.call("plan", project).text
    assert "No engine has entered" in Visitor(server.url, server.manager_link).get(f"/projects/{project}/race").text


def test_a_new_engine_challenges_the_winner_of_an_earlier_job(server, won):
    sources = sentences(60)
    later = server.project(sources, engines=["new"], name="Valves")
    assert "outputs for alpha" in server.do("continue-trial", later, earlier=won)["warning"]
    outputs = table("mt.csv", ["source", "mt"], [[source, f"{source} OLD"] for source in sources])
    server.do("add-engine", later, spec="alpha=file", outputs=outputs)
    standing = server.do("standing", later)
    assert (standing["verdict"], standing["segments"]) == ("not_enough_data", 50)
    assert [arm["engine"] for arm in standing["arms"] if not arm["pruned"]] == ["alpha", "new"]

    work(server, later, 60, rewritten="OLD")
    standing = server.do("standing", later)
    assert (standing["recommended"], standing["segments"]) == ("new", 110)
    assert server.do("standing", won) == standing


def test_evidence_is_not_carried_where_it_would_mislead(server, won):
    def refusal(project):
        response = server.call("continue-trial", project, earlier=won)
        assert response.status_code == 400
        assert not server.do("standing", project)["decisions"]
        return response.json()["error"]

    assert "language pair" in refusal(server.project(target_lang="fr"))
    assert "kind of post-editing" in refusal(server.project(effort="light"))
    changed = server.project(engines=())
    server.do("add-engine", changed, spec=f"alpha=libretranslate,url={server.url}")
    assert "name of its own" in refusal(changed)
    begun = server.project()
    translator = server.translator(begun)
    translator.proposal(translator.segments()[0]["id"])
    assert "trial of its own" in refusal(begun)
