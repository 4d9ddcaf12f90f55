"""Which jobs a link opens."""

import random

import pytest
import requests

from tests.harness import Translator, Visitor, parsed
from tests.server.linguists.agency import Manager, at_job, jobs


@pytest.mark.both_databases
def test_one_link_opens_each_job_by_its_id_and_the_first_by_itself(admin):
    link, pumps, valves = admin.two_jobs()
    other = Translator(admin.hire(admin.project("Other"), "Ben")).json("/job")["id"]

    assert list(jobs(link)) == ["Valves", "Pumps"]
    assert Translator(link).json("/job")["project"] == at_job(link, "Pumps").json("/job")["project"] == "Pumps"
    second = at_job(link, "Valves")
    second.post_edit(second.segments()[0]["id"])
    assert [admin.do("progress", project)[0]["confirmed"] for project in (pumps, valves)] == [0, 1]
    assert second.json("/assist/news/0")["examples"][0]["source"].startswith("Valves")
    assert Translator(link).call(f"/files/{second.file_id}").status_code == 404
    assert Translator(f"{link}.{other}").call("/job").status_code == 401
    assert admin.do("linguists")[0] == {"id": 1, "name": "Ana", "projects": [pumps, valves], "latest_project": "Valves"}


def test_adding_a_linguist_twice_changes_nothing(admin):
    link, pumps, valves = admin.two_jobs()

    assert "link" not in admin.do("invite", valves, linguist=admin.linguist(pumps))
    assert len(jobs(link)) == 2


def test_a_name_merges_nobody_but_says_whom_it_might_mean(admin):
    pumps, valves = admin.project("Pumps"), admin.project("Valves")
    first = admin.hire(pumps)

    invited = admin.do("invite", valves, name="ana")

    assert (list(jobs(first)), list(jobs(invited["link"]))) == (["Pumps"], ["Valves"])
    assert "Ana (Pumps)" in invited["warning"]
    assert f"--linguist {admin.linguist(valves, 'ana')} --into {admin.linguist(pumps)}" in invited["warning"]
    assert "another translator named “ana”" in admin.refusal("invite", valves, linguist=admin.linguist(pumps))


def test_a_name_that_differs_in_case_replaces_no_link(admin):
    project = admin.project("Pumps")
    link = admin.hire(project, "Zoë")

    assert "“Zoë” already" in admin.refusal("invite", project, name="ZOË")
    assert "“Zoë” already" in admin.refusal("invite", project, name="Zoë", replace=False)
    assert jobs(link)
    assert jobs(admin.do("invite", project, name=" Zoe\u0308 ")["link"]) and not jobs(link)


def test_revoking_closes_one_job_by_every_link_and_for_later_links(admin):
    link, pumps, valves = admin.two_jobs()

    admin.do("revoke", pumps, name="Ana")

    assert Translator(link).call("/job").status_code == 401  # never another job in its place
    assert list(jobs(link)) == ["Valves"]
    replaced = admin.do("invite", valves, name="Ana")["link"]
    assert (jobs(link), list(jobs(replaced))) == ({}, ["Valves"])
    admin.do("invite", pumps, linguist=admin.linguist(valves))
    assert (jobs(link), len(jobs(replaced))) == ({}, 2)


def test_a_link_that_was_revoked_everywhere_stays_dead(admin):
    pumps = admin.project("Pumps")
    leaked = admin.hire(pumps)
    admin.do("revoke", pumps, name="Ana")

    link = admin.hire(admin.project("Valves"), linguist=admin.linguist(pumps))

    assert (jobs(leaked), list(jobs(link))) == ({}, ["Valves"])


@pytest.mark.both_databases
def test_a_link_outlives_the_project_that_it_was_made_for(admin):
    link, pumps, valves = admin.two_jobs()

    admin.do("delete-project", pumps, name="Pumps")

    assert at_job(link, "Valves").segments()
    assert admin.hire(admin.project("Taps"), linguist=admin.linguist(valves)) is None
    assert list(jobs(link)) == ["Taps", "Valves"]


def test_a_link_opens_no_job_that_its_maker_does_not_manage(server, admin):
    mia, noor = Manager(server, "mia"), Manager(server, "noor")
    shared, secret = mia.project("Shared"), noor.project("Secret")
    from_mia = mia.hire(shared)
    ana = mia.linguist(shared)
    assert noor.do("linguists") == [] and "None of your projects" in noor.refusal("invite", secret, linguist=ana)
    mia.do("share-project", shared, manager="noor")

    from_noor = noor.hire(secret, linguist=ana)

    assert (list(jobs(from_mia)), list(jobs(from_noor))) == (["Shared"], ["Secret", "Shared"])
    assert mia.do("linguists")[0]["projects"] == [shared]
    replaced = mia.do("invite", shared, name="Ana")["link"]
    assert [list(jobs(link)) for link in (from_mia, from_noor, replaced)] == [[], ["Secret"], ["Shared"]]
    assert len(jobs(admin.do("invite", shared, name="Ana")["link"])) == 2


@pytest.mark.both_databases
@pytest.mark.parametrize("loss", ["unshare-project", "set-administrator", "remove-manager"])
def test_a_manager_who_loses_a_project_loses_it_through_their_links_too(server, admin, loss):
    mia, valves = Manager(server, "mia", administrator=loss == "set-administrator"), admin.project("Valves")
    if loss != "set-administrator":
        admin.do("share-project", valves, manager="mia")
    link = mia.hire(pumps := mia.project("Pumps"))
    mia.hire(valves, linguist=mia.linguist(pumps))
    assert len(jobs(link)) == 2

    if loss == "unshare-project":
        done = admin.do(loss, valves, manager="mia")
    else:
        done = admin.do(loss, name="mia", **({"administrator": False} if loss == "set-administrator" else {}))

    assert list(jobs(link)) == ["Pumps"] and f"new links for Ana (project {valves})" in done["warning"]
    Manager(server, "successor", administrator=True)  # who may get the removed account's id
    assert admin.hire(admin.project("Later"), linguist=admin.linguist(pumps))
    assert list(jobs(link)) == ["Pumps"]


@pytest.mark.both_databases
def test_two_linguists_are_joined_and_parted_again(admin):
    pumps, valves = admin.project("Pumps"), admin.project("Valves")
    first, second = admin.hire(pumps), admin.hire(valves)
    Translator(second).json("/level", {"level": "text"})

    admin.do("join-linguists", linguist=admin.linguist(valves), into=admin.linguist(pumps))

    assert len(admin.do("linguists")) == 1 and jobs(first) == jobs(second) and len(jobs(first)) == 2
    assert Translator(first).json("/job")["level"] == "text"
    assert "link" not in admin.do("separate-linguist", valves, name="Ana")
    assert len(admin.do("linguists")) == 2 and (list(jobs(first)), list(jobs(second))) == (["Pumps"], ["Valves"])


def test_undoing_a_wrong_choice_gives_the_job_a_link_of_its_own(admin):
    link, _, valves = admin.two_jobs()

    own = admin.do("separate-linguist", valves, name="Ana")["link"]

    assert (list(jobs(link)), list(jobs(own))) == (["Pumps"], ["Valves"])
    assert "nothing to separate" in admin.do("separate-linguist", valves, name="Ana")["message"]


def test_a_manager_cannot_join_or_part_what_reaches_other_managers_jobs(server, admin):
    link, pumps, _ = admin.two_jobs()
    mia = Manager(server, "mia")
    admin.do("share-project", pumps, manager="mia")
    mia.hire(own := mia.project("Own"), "Ben")

    assert "not yours" in mia.refusal("join-linguists", linguist=mia.linguist(own, "Ben"), into=mia.linguist(pumps))
    assert "not yours" in mia.refusal("separate-linguist", pumps, name="Ana")
    assert len(jobs(link)) == 2


@pytest.mark.both_databases
def test_a_gateways_key_gets_one_jobs_proposals_and_nothing_else(server, admin):
    pumps, valves = server.project(["Same."], no_mt_share=0), server.project(["Same."], name="Valves", no_mt_share=0)
    link = admin.hire(pumps)
    admin.hire(valves, linguist=admin.linguist(pumps))
    [key] = parsed(Visitor(server.url, at_job(link, "Valves").link), "/tools/gateways").xpath("//input/@value")

    def ask(key):
        asked = {"q": "Same.", "source": "en", "target": "de", "api_key": key}
        return requests.post(f"{server.url}/gateways/libretranslate/translate", json=asked)

    assert ask(key).json()["translatedText"] == at_job(link, "Valves").segments()[0]["shown"]["text"]
    assert "shown" not in Translator(link).segments()[0]
    assert ask(f"{key.partition('.')[0]}.{jobs(link)['Pumps']}").status_code == ask("a.\0").status_code == 401
    assert Translator(f"#{key}", server.url).call("/job").status_code == 401
    admin.do("invite", valves, name="Ana")
    assert ask(key).status_code == 401


def test_no_series_of_actions_lets_a_link_past_its_maker(server, admin):
    rng = random.Random(7)
    managers = {name: Manager(server, name) for name in ("mia", "noor")}
    projects = {manager.project(f"{name}{n}"): f"{name}{n}" for name, manager in managers.items() for n in range(3)}
    made, furthest = [], 0
    for _ in range(70):
        manager = rng.choice(list(managers.values()))
        project = rng.choice([row["id"] for row in manager.do("projects")] or [1])
        known = [row["id"] for row in manager.do("linguists")] or [1]
        name, other = rng.choice(["Ana", "Ben"]), rng.choice(list(managers))
        action, fields = rng.choice(
            [("invite", {"name": name})] * 2
            + [("invite", {"linguist": rng.choice(known)})] * 4
            + [("share-project", {"manager": other})] * 2
            + [("unshare-project", {"manager": other}), ("revoke", {"name": name})]
            + [("separate-linguist", {"name": name})]
            + [("join-linguists", {"linguist": rng.choice(known), "into": rng.choice(known)})]
        )
        reply = server.call(action, None if action == "join-linguists" else project, link=manager.link, **fields)
        assert reply.status_code < 500
        if link := reply.json().get("link"):
            made.append((manager, link))
        managed = {one: {projects[row["id"]] for row in one.do("projects")} for one in managers.values()}
        for maker, link in made[-5:]:
            opened = Translator(link).call("/jobs")
            further = {job["project"] for job in opened.json() if not job["first"]} if opened.ok else set()
            assert further <= managed[maker]
            furthest = max(furthest, len(further))
    assert furthest >= 2
