import random
import re

import pytest
from sqlmodel import select

from reports.style.guessing import Answer, Guess, draw_questions, tally
from server.research.style.tables import Survey
from tests.harness import Visitor, sentences


@pytest.fixture
def database(request):
    return request.getfixturevalue("postgres")() if getattr(request, "param", None) else None


@pytest.fixture
def trial(server):
    return finished_job(server)


def finished_job(server):
    """A finished job, and whether each of its translations was post-edited."""
    project, truth = server.project(sentences(60), engines=("alpha",), no_mt_share=0.5), {}
    translator, events = server.translator(project), []
    for number, segment in enumerate(translator.segments()):
        proposal, text = translator.proposal(segment["id"]), f"Satz {number} sagt, wie <b>die</b> Pumpe läuft."
        truth[text] = bool(proposal["text"])
        events += translator.visit(segment["id"], text, proposal["draw"])
    translator.send(events)
    return project, truth


def enter(server, link):
    reader = Visitor(server.url)
    reader.landed = reader.post("/survey/enter", data={"token": link})
    return reader


def test_readers_play_in_a_browser_and_learn_nothing(server, trial, page, no_tagger):
    project, truth = trial
    page.goto(server.manager_link)
    page.wait_for_url(lambda url: "/enter" not in url)
    page.goto(f"{server.url}/projects/{project}/posteditese")
    assert page.get_by_role("heading", name="too little text").is_visible()
    page.goto(f"{server.url}/projects/{project}/survey")
    page.get_by_role("button", name="Open the survey").click()
    link, requested, frames = page.get_by_label("Link").input_value(), [], set()
    page.on("request", lambda request: requested.append(request.url))
    for _ in range(2):
        page.context.clear_cookies()
        page.goto(link)
        for number in range(1, 5):
            page.get_by_text(f"Pair {number} of 4").wait_for()
            page.wait_for_load_state()
            html = page.content()
            for card in page.get_by_role("radiogroup").all():
                card.get_by_label("Post-edited" if truth[card.locator("p").inner_text()] else "From scratch").check()
            frames.add(re.sub(r'Satz \d+|Pair \d|name="(csrf_token|number)" value="[^"]+"|Next|Finish', "", html))
            page.get_by_role("button").click()
        page.get_by_role("heading", name="Thank you").wait_for()
    assert len(frames) == 1, "apart from the texts, every question's page is the same"
    assert not any(link.partition("#")[2] in url.partition("#")[0] for url in requested)
    found = server.do("survey-results", project)
    assert (found["readers"], found["guesses"], found["accuracy"]) == (2, 16, 1)


def test_an_answer_goes_to_the_survey_that_its_tab_shows(server):
    projects = [finished_job(server)[0] for _ in range(2)]
    first, second = (server.do("open-survey", project)["link"] for project in projects)
    reader = enter(server, first)
    reader.post("/survey/enter", data={"token": second})

    reader.post(reader.landed.url.removeprefix(server.url), data={"number": 1, "left": "pe", "right": "ht"})

    assert [server.do("survey-results", project)["guesses"] for project in projects] == [2, 0]
    assert "Pair 2 of 4" in reader.post("/survey/enter", data={"token": first}).text


@pytest.mark.parametrize("database", [None, "postgres"], indirect=True)
def test_a_link_is_kept_hashed_and_can_be_revoked(server, trial):
    project, _ = trial
    link = server.do("open-survey", project)["link"]
    with server.services.store.read() as db:
        assert link.partition("#")[2] not in db.exec(select(Survey)).one().model_dump_json()
    reader = enter(server, link)
    assert reader.get("/survey/").text.count("Satz") == 2
    assert reader.get(f"/projects/{project}/survey").url.endswith("/sign-in")
    assert reader.post("/enter", data={"token": link}).status_code == 403

    assert (
        "Make a guess"
        in reader.post("/survey/", data={"number": 1, "left": "pe"}, headers={"Referer": reader.landed.url}).text
    )
    for guess in ("pe", "ht"):
        reader.post("/survey/", data={"number": 1, "left": guess, "right": guess, "reason": "=1+1"})
    assert "Pair 2 of 4" in reader.post("/survey/enter", data={"token": link}).text
    assert sum(row["guessed"]["PE"] for row in server.do("survey-results", project)["texts"]) == 2
    assert server.do("export-survey", project).startswith(b"PK")

    newer = server.do("open-survey", project)["link"]
    assert (reader.get("/survey/").status_code, enter(server, newer).landed.status_code) == (403, 200)
    server.do("close-survey", project)
    assert enter(server, newer).landed.status_code == Visitor(server.url).get("/survey/").status_code == 403
    assert server.do("survey-results", project)["guesses"] == 2
    server.do("delete-survey", project)
    assert server.do("survey-results", project)["guesses"] == 0
    enter(server, server.do("open-survey", project)["link"])
    server.do("delete-project", project, name="Pumps")


def test_a_survey_needs_both_kinds_of_text(server):
    assert "A survey needs 10" in server.call("open-survey", server.project()).text


def test_the_four_kinds_of_pair_are_equally_likely():
    kinds, rng = {text: text < 8 for text in range(16)}, random.Random(0)
    drawn = [draw_questions(kinds, 4, rng) for _ in range(500)]
    assert all(len({text for pair in questions for text in pair}) == 8 for questions in drawn)
    pairs = [(kinds[left], kinds[right]) for questions in drawn for left, right in questions]
    assert all(440 < pairs.count(kind) < 560 for kind in set(pairs)) and len(set(pairs)) == 4


def test_daemss_table_gives_her_precision_and_recall():
    kinds = [(True, True), (False, False), (True, False), (False, True)]
    table_3 = [[13, 11, 21, 23], [16, 16, 31, 36], [49, 45, 90, 89], [38, 42, 87, 87]]
    answers = [
        Answer("", *(Guess(16 * kind + n % 16, kind, guess) for kind, guess in zip(actual, guessed, strict=True)))
        for guessed, row in zip(kinds, table_3, strict=True)
        for actual, times in zip(kinds, row, strict=True)
        for n in range(times)
    ]
    found = tally(answers)
    assert [100 * it.precision for it in found.pairs] == pytest.approx([19.118, 16.162, 32.967, 34.252], abs=0.001)
    assert [100 * it.recall for it in found.pairs] == pytest.approx([11.207, 14.035, 39.301, 37.021], abs=0.001)
    assert found.verdict == "not distinguishable"


def test_readers_who_agree_count_only_if_they_are_right():
    def verdict(guess):
        texts = [Guess(text, text % 2 == 0, guess(text)) for text in range(24)]
        return tally([Answer(str(n), *texts[at : at + 2]) for n in range(50) for at in range(0, 24, 2)]).verdict

    assert verdict(lambda text: text % 2 == 0) == "distinguishable"
    # 58% of 1,200 guesses, but only 14 of 24 texts.
    assert verdict(lambda text: (text % 2 == 0) == (text < 14)) == "not distinguishable"
