"""Joining, naming, leaving and ending trials."""

import json

import pytest

from tests.harness import Visitor, download, parsed, sentences
from tests.server.trials.jobs import first_proposal, job, refusal, work

EN_DE = {"source_lang": "en", "target_lang": "de"}


def trials(server, link=None):
    return [(trial["name"], trial["projects"]) for trial in server.do("trials", link=link)]


def test_a_name_is_one_trial_for_each_pair_and_kind_of_editing(server):
    work(server, job(server, trial="Légal"))
    joined = server.do("create-project", name="Two", trial=" LE\u0301GAL ", **EN_DE)
    french = server.do("create-project", name="Three", trial="Légal", source_lang="en", target_lang="fr")
    light = server.do("create-project", name="Four", trial="Légal", effort="light", **EN_DE)
    alone = server.do("create-project", name="Five", **EN_DE)

    assert trials(server) == [("Légal", 2), ("Légal", 1), ("Légal", 1), ("Five", 1)]
    assert "1 other job and the evidence of 10 segments. Its engines: alpha, omega" in joined["message"]
    assert joined["warning"] == "Upload this job's outputs for alpha, omega."
    assert "warning" not in french
    assert "(English to German, full post-editing) is another trial" in light["warning"]
    assert alone == {"message": "Created project 5, “Five”.", "project": 5, "projects": [5]}


@pytest.mark.both_databases
def test_jobs_pool_whether_or_not_their_files_state_the_likeliest_region(server):
    regional = {"source_lang": "en-US", "target_lang": "de-DE"}
    bare, stated = job(server, trial="Legal"), job(server, trial="Legal", **regional)
    job(server, trial="Legal", target_lang="de-AT")
    server.do("continue-trial", job(server, **regional), earlier=bare)
    work(server, bare)
    work(server, stated)

    assert trials(server) == [("Legal", 3), ("Legal", 1)]
    [whole] = json.loads(download(server, "report", stated, whole_trial=True))["pairs"]
    [own] = json.loads(download(server, "report", stated))["pairs"]
    assert (whole["segments"], whole["target_lang"], own["segments"], own["target_lang"]) == (30, "de", 10, "de-DE")
    manager = Visitor(server.url, server.manager_link)
    [jobs_of_row] = parsed(manager, "/").xpath("//td[@class='num']/a[.='3']/@href")
    assert "3 found" in manager.get(jobs_of_row).text


def test_race_settings_that_differ_from_the_trials_are_refused_and_none_given_means_the_trials(server):
    job(server, trial="Legal", margin=0.05, no_mt_share=0)

    assert "margin 0.05, not 0.02" in refusal(server, "create-project", name="B", trial="Legal", margin=0.02, **EN_DE)
    job(server, trial="Legal", margin=0.05)
    Visitor(server.url, server.manager_link).post(
        "/do/create-project", {"name": "C", "trial": "Legal", "risk": "", **EN_DE}
    )
    assert trials(server) == [("Legal", 3)]


def test_a_mistyped_name_is_pointed_out_and_undone_with_the_uploaded_outputs(server):
    work(server, job(server, trial="Manuals", no_mt_share=0, size=4))  # too few for a verdict
    assert "“Manuals”" in server.do("create-project", name="Spare", trial="Manauls", **EN_DE)["warning"]
    server.do("delete-project", 2, name="Spare")
    mistyped = job(server, trial="Manauls", engines=["alpha", "beta"], mark="New ")

    moved = server.do("join-trial", mistyped, trial="manuals")

    assert trials(server) == [("Manuals", 2)]
    assert "outputs for omega" in moved["warning"]
    assert "no-MT share 0.0, not 0.15" in moved["warning"]
    assert first_proposal(server, mistyped)["text"].startswith("New Sentence 1")


def test_a_job_leaves_a_wrong_trial_whole_before_work_and_for_the_rest_after(server):
    first, second, third = (job(server, trial="Legal", name=name) for name in "ABC")
    server.do("leave-trial", second)
    first_proposal(server, third)

    assert "this project only" in refusal(server, "leave-trial", third)
    server.do("end-trial", third, only_this_project=True, engine="omega")
    assert [project["ended"] for project in server.do("projects")] == [True, False, False]
    assert trials(server) == [("Legal", 2), ("B", 1)]
    assert server.do("engines", second) == []
    assert "2 jobs" not in server.do("end-trial", first, engine="alpha")["message"]
    assert first_proposal(server, first)["text"].endswith(" a")
    assert first_proposal(server, third)["text"].endswith(" o")


def test_a_trial_is_named_later_or_by_the_name_that_it_is_shown_under(server):
    work(server, job(server, name="Pumps"))
    job(server, name="Valves", trial="pumps")
    server.do("delete-project", 2, name="Valves")
    assert trials(server) == [("pumps", 1)]

    twins = [job(server, name="Twin") for _ in range(2)]
    assert "2 projects named" in refusal(server, "create-project", name="C", trial="Twin", **EN_DE)
    assert "cannot be added up" in refusal(server, "name-trial", twins[1], name="PUMPS")
    server.do("name-trial", twins[1], name="Twin")
    job(server, trial="Twin")
    assert trials(server) == [("pumps", 1), ("Twin", 1), ("Twin", 2)]


def test_another_managers_project_name_opens_no_trial(server):
    job(server, name="Pumps")
    other = server.do("add-manager", name="other")["link"]
    job(server, other, trial="Pumps", engines=())
    assert trials(server) == [("Pumps", 1), ("Pumps", 1)]


def test_a_job_that_joins_an_ended_trial_is_told_and_can_take_it_up_again(server):
    first = job(server, trial="Legal", no_mt_share=0)
    server.do("end-trial", first, engine="omega")
    told = server.do("create-project", name="B", trial="Legal", **EN_DE)["warning"]
    assert "gets omega and is not measured" in told
    assert told.endswith("outputs for omega.")

    later = job(server, trial="Legal")
    server.do("join-trial", later, trial="Legal")
    work(server, later)
    assert server.do("standing", first)["segments"] == 10


def test_one_jobs_leaving_neither_ends_a_named_trial_nor_names_its_engines(server):
    delivered, leaving = job(server, trial="Legal"), job(server, trial="Legal")
    translator = server.translator(leaving)
    translator.post_edit(translator.segments()[0]["id"])
    server.do("end-trial", leaving, only_this_project=True, engine="omega")
    server.do("delete-project", delivered, name="Pumps")

    def told_engines():
        return "engine" in Visitor(server.url, translator.link).get("/me/data.json").json()["segments"][0]

    assert not told_engines()
    later = job(server, trial="Legal")
    assert [project["ended"] for project in server.do("projects")] == [False, True]
    server.do("end-trial", later, engine="alpha")
    assert told_engines()


def test_a_trial_keeps_its_end_and_its_engine_whatever_becomes_of_its_jobs(server):
    work(server, first := job(server, trial="Legal"))
    server.do("end-trial", first, engine="alpha")
    server.do("end-trial", first, engine="omega", only_this_project=True)
    server.do("delete-project", first, name="Pumps")

    assert "gets alpha and is not measured" in server.do("create-project", name="B", trial="Legal", **EN_DE)["warning"]


def test_settings_saved_from_an_older_tab_leave_the_trials_cap_alone(server):
    first, second = job(server, trial="Legal"), job(server, trial="Legal")
    manager = Visitor(server.url, server.manager_link)
    [form] = parsed(manager, f"/projects/{second}/settings").xpath("//form[.//input[@name='look_ahead']]")
    server.do("configure", first, spending_cap="50")
    manager.post(form.action, {**dict(form.form_values()), "name": "Valves"})

    assert server.do("projects")[0]["name"] == "Valves"
    assert server.do("trials")[0]["spending_cap"] == 50


def test_a_local_only_job_is_told_if_no_engine_may_have_its_text(server):
    first = job(server, trial="Legal", engines=())
    server.do("add-engine", first, spec="deepl=deepl")
    created = server.do("create-project", name="B", trial="Legal", local_only=True, **EN_DE)

    assert "gets no proposals" in created["warning"]
    assert "deepl" not in created["message"]
    assert server.do("add-engine", first, spec="deepl=deepl")["message"] == "The trial has deepl already."
    assert "name of its own" in refusal(server, "add-engine", first, spec="deepl=deepl,formality=prefer_more")


@pytest.mark.both_databases
def test_only_a_named_trial_with_evidence_outlives_its_last_project(server):
    used, unused, unnamed = job(server, trial="Used"), job(server, trial="Unused"), job(server)
    for project in (used, unnamed):
        work(server, project)
    [kept, *_] = server.do("trials")
    assert "still has 1 project" in refusal(server, "delete-trial", trial=kept["id"])
    for project in (used, unused, unnamed):
        server.do("delete-project", project, name="Pumps")

    assert trials(server) == [("Used", 0)]
    manager = Visitor(server.url, server.manager_link)
    assert "Its jobs have been deleted" in manager.get(f"/trials/{kept['id']}").text
    assert "Used" in manager.get("/").text
    later = job(server, trial="Used")
    work(server, later)
    assert server.do("standing", later)["segments"] == 20
    server.do("delete-project", later, name="Pumps")
    assert "Deleted the trial" in manager.post("/do/delete-trial", {"trial": kept["id"], "_sure": "yes"}).text
    assert trials(server) == []


def test_jobs_continued_from_one_another_count_each_segment_once(server):
    first, second, third, fourth, apart = (job(server, name=name, no_mt_share=0) for name in "ABCDE")
    for project in (first, apart):
        work(server, project, rewritten="never")
    for project in (second, third):
        server.do("continue-trial", project, earlier=first)
    for project in (second, third):
        work(server, project, rewritten="never")
    for project in (second, third):
        server.do("continue-trial", fourth, earlier=project)

    assert "cannot be added up" in refusal(server, "continue-trial", fourth, earlier=apart)
    assert [(trial["name"], trial["segments"], trial["projects"]) for trial in server.do("trials")] == [
        ("A", 30, 4),
        ("E", 10, 1),
    ]


def test_only_a_change_of_arms_draws_again(server):
    project = job(server, trial="Legal", size=40)
    translator = server.translator(project)
    ids = [segment["id"] for segment in translator.segments()]

    def draws():
        return {proposal["draw"] for proposal in translator.json("/proposals", {"segments": ids})["proposals"]}

    before = draws()
    server.do("set-rate", project, amount="0.1", currency="EUR")
    server.do("assign", project, file="job.csv", translator="T1")
    server.do("configure", project, name="Renamed", domain="legal", spending_cap="5")
    server.do("name-trial", project, name="Law")
    sibling = job(server, trial="Law")
    server.translator(sibling)
    server.do("end-trial", sibling, only_this_project=True)
    server.do("delete-project", sibling, name="Pumps")
    assert draws() == before
    assert len(before) == 40

    server.do("prune-engine", project, engine="omega")
    assert draws().isdisjoint(before)


def test_a_joiner_cannot_change_what_reaches_another_managers_jobs(server):
    starter, joiner = (server.do("add-manager", name=name)["link"] for name in ("starter", "joiner"))
    first = job(server, starter, trial="Legal")
    second, bringing = job(server, joiner, trial="Legal"), job(server, joiner, engines=["beta"])

    for action, project, fields in [
        ("add-engine", second, {"spec": "deepl=deepl"}),
        ("change-engine", second, {"engine": "alpha", "settings": "price=1"}),
        ("prune-engine", second, {"engine": "alpha"}),
        ("restore-engine", second, {"engine": "alpha"}),
        ("configure", second, {"spending_cap": "1"}),
        ("set-watching", second, {"watch": False}),
        ("name-trial", second, {"name": "Mine"}),
        ("end-trial", second, {}),
        ("join-trial", bringing, {"trial": "Legal"}),
    ]:
        assert "who started it" in refusal(server, action, project, status=403, link=joiner, **fields)
    server.do("configure", second, link=joiner, name="Mine", spending_cap="none")
    for tab in ("/engines", "/race"):
        text = " ".join(parsed(Visitor(server.url, joiner), f"/projects/{second}{tab}").text_content().split())
        assert "also reaches 1 other job (1 not yours). Only the manager who started it" in text
    assert "Its 2 jobs go on with alpha" in server.do("end-trial", first, link=starter, engine="alpha")["message"]


def test_the_record_of_sent_text_survives_a_move(server, stand_in):
    job(server, trial="Wrong")
    project = server.project(sentences(2), engines=(), trial="Wrong")
    server.do("add-engine", project, spec=f"live=http,url={stand_in().url},key_env=STAND_IN_KEY")
    server.do("try-engine", project, engine="live")
    server.do("leave-trial", project)
    assert "Sentence 1" in download(server, "sent-text", project)


def test_a_single_job_hears_nothing_of_other_jobs(server):
    project, manager = job(server), Visitor(server.url, server.manager_link)
    for tab in ("", "/report", "/race", "/engines"):
        page = manager.get(f"/projects/{project}{tab}").text
        assert "/trials/" not in page
        assert "other job" not in page
