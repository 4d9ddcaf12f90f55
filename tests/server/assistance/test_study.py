from random import Random

import pytest

from assist.messages import Answers
from postedit.events import Close, Edit, Open
from postedit.observations import Observation
from postedit.visits import visits
from reports.assistance.findings import Case, as_data, findings
from reports.assistance.origins import character_origins
from tests.harness import Visitor, sentences, table

CONDITIONS = ["unassisted", "postedit", "prediction"]
TIME = {"unassisted": 1.0, "postedit": 0.5, "prediction": 1.0}


def simulated_cases():
    """Post-editing halves the time and prediction does nothing. Cy never takes a prediction."""
    rng, cases = Random(3), []
    for translator, pace in {"Al": 8, "Bo": 2, "Cy": 4}.items():
        for number in range(300):
            condition, words = rng.choice(CONDITIONS), rng.randint(5, 25)
            seconds = words * pace * TIME[condition] * rng.uniform(0.7, 1.3) * (3 if number < 10 else 1)
            place = "p", "d", f"{translator}{number}", translator, "en", "de"
            work = Observation(*place, None, f"{translator} {number}", "", "t", words, active_seconds=seconds)
            used = condition == "prediction" and translator != "Cy"
            cases.append(Case(work, condition, None, used, [condition != "unassisted" or number % 2 == 0]))
    return cases


def test_findings_recover_a_simulated_effect_and_invent_none():
    found = as_data(findings(simulated_cases(), CONDITIONS, randomised=True, answers=[Answers(["postedit"])]))
    unassisted, post_editing, prediction = found["conditions"]
    assert 0.5 < post_editing["speed_gain"]["low"] < 1 < post_editing["speed_gain"]["high"]
    assert prediction["speed_gain"]["low"] < 0 < prediction["speed_gain"]["high"]
    assert (unassisted["correct"], prediction["correct"]) == (pytest.approx(0.5, abs=0.1), 1)
    assert prediction["change_in_correctness"]["low"] > 0.2
    assert [row["profile"] for row in found["profiles"]] == [
        "Slow without help",
        "Fast without help",
        "Hardly uses the aids",
    ]
    curve = [row for row in found["learning_curve"] if row["condition"] == "Prediction"]
    assert [row["up_to_segment"] for row in curve[:4]] == [5, 10, 20, 40]
    assert curve[0]["seconds_a_word"] > 1.5 * curve[2]["seconds_a_word"]
    assert "origin_of_characters" not in found


def test_a_fast_translator_who_stops_early_does_not_bend_the_learning_curve():
    def case(translator, seconds):
        work = Observation("p", "d", "", translator, "en", "de", None, "", "", "t", 10, active_seconds=seconds)
        return Case(work, "prediction", None, True)

    cases = [case("Fast", 10)] * 5 + [case("Slow", 50)] * 10 + [case("Slow", 25)] * 10
    curve = as_data(findings(cases, CONDITIONS, randomised=True, answers=[]))["learning_curve"]
    assert [row["seconds_a_word"] for row in curve] == [3, 3, 1.5]


def origins(proposal, *edits, saved, level="keystrokes"):
    common = {"device": "d", "run": "r", "segment": 1, "at": 0}
    changes = [Edit(seq=seq, length=0, **edit, **common) for seq, edit in enumerate(edits, 1)]
    log = [Open(seq=0, level=level, **common), *changes, Close(seq=99, text=saved, **common)]
    return character_origins(proposal, visits(log, 1))


def test_origins_are_known_only_where_the_log_rebuilds_the_text():
    change = {"position": 1, "deleted": "b", "inserted": "xy", "origin": "paste"}
    assert origins("abc", change, saved="axyc") == ["mt", "paste", "paste", "mt"]
    assert origins("abc", saved="abc") == ["mt"] * 3
    assert origins("abc", saved="abc", level="timing") is None
    assert origins("abc", {}, saved="axyc") is None
    assert origins("abc", saved="axyc") is None


def test_a_latin_square_gives_each_translator_and_file_each_condition(server):
    files = [table(f"{n}.csv", ["source"], [[s] for s in sentences(6)[2 * n : 2 * n + 2]]) for n in (0, 1)]
    project = server.project(files=files, no_mt_share=0)
    server.do("set-conditions", project, conditions=["options", "postedit"], design="latin")
    square = []
    for place in (1, 2):
        for name in ("0.csv", "1.csv"):
            translator = server.translator(project, f"T{place}", name, first=place, last=place)
        for file in translator.json("/job")["files"]:
            segment = translator.json(f"/files/{file['id']}")["segments"][place - 1]["id"]
            square.append(translator.post_edit(segment, seconds=7 * place)["condition"])
    assert square == ["postedit", "options", "options", "postedit"]

    server.do("set-conditions", project, conditions=["postedit"])
    rows = server.do("assistance-findings", project)["translators"]
    assert [(row["translator"], row["seconds_a_word"]) for row in rows] == [("T1", 1), ("T1", 1), ("T2", 2), ("T2", 2)]
    assert "Seconds a word" in Visitor(server.url, server.manager_link).get(f"/projects/{project}/assistance").text


def test_aids_stay_within_their_project_and_follow_its_glossary(server):
    projects = [server.project(no_mt_share=0) for _ in range(2)]
    own, other = map(server.translator, projects)
    segment = own.segments()[0]
    own.post_edit(segment["id"], lambda _: "Geheimer Satz.")
    question = {"source": segment["source"]}
    assert own.json("/assist/help", question)["matches"][0]["target"] == "Geheimer Satz."
    assert (
        other.json("/assist/help", question)["matches"] == other.json("/assist/concordance", {"query": "geheim"}) == []
    )
    assert own.json("/assist/news/0")["examples"][0]["mt"] == ""
    assert other.json("/assist/completions", {"segment": segment["id"], "text": ""}) == []
    for target in ("Pumpe", "Förderer"):
        server.do("set-glossary", projects[0], glossary=table("g.csv", ["source", "target"], [["pump", target]]))
        assert own.json("/assist/help", question)["terms"][0]["targets"] == [target]
    assert own.call("/assist/hint", {"source": 5}).status_code == 400
    server.do("revoke", projects[0], name="T1")
    assert own.call("/assist/reference").status_code == 401


def test_a_study_is_replaced_only_after_a_question_and_takes_its_questionnaire_along(server):
    project, manager = server.project(no_mt_share=0), Visitor(server.url, server.manager_link)
    study, path = {"conditions": ["postedit", "options"]}, f"/projects/{project}/do/set-conditions"
    manager.post(path, study)
    translator = server.translator(project)
    for segment in translator.segments()[:3]:
        translator.post_edit(segment["id"])
    assert translator.call("/assist/answers", {"remarks": "Tiring"}).ok
    findings = server.do("assistance-findings", project)
    assert "Tiring" in str(findings)

    assert "Nothing has changed" in manager.post(path, study).text
    assert "Start a new study?" in manager.post(path, {**study, "design": "latin"}).text
    assert server.do("assistance-findings", project) == findings

    manager.post(path, {**study, "design": "latin", "_sure": "yes"})
    translator.post_edit(translator.segments()[3]["id"])
    assert "Tiring" not in str(server.do("assistance-findings", project))
