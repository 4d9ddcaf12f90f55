"""One upload for several target languages."""

import pytest
from playwright.sync_api import expect

from postedit.files import UserFile
from postedit.formats import read_job
from tests.harness import Translator, sentences, table

JOB = table("job.csv", ["source"], zip(sentences(3)))
UNIT = '<trans-unit id="1"><source>Open the valve.</source>{}</trans-unit>'


def create(server, *files, target_lang="de,fr", **fields):
    return server.call(
        "create-project", name="Manual", source_lang="en", target_lang=target_lang, files=list(files), **fields
    )


def in_language(file, language, name="job.xlf"):
    return UserFile(name, file.data.replace(b'target-language="de"', f'target-language="{language}"'.encode()))


def delivered(server, project, name="job.xlf"):
    return read_job(UserFile(name, server.do("download", project, file=name)))


def test_each_language_gets_a_project_in_the_trial_for_its_pair(server):
    server.project(trial="Main", target_lang="fr")

    reply = create(server, JOB, target_lang="French; de, DE,", trial="Main", client="Acme").json()

    languages = {project["id"]: (project["target_lang"], project["client"]) for project in server.do("projects")}
    assert [languages[project] for project in reply["projects"]] == [("fr", "Acme"), ("de", "Acme")]
    assert [(trial["target_lang"], trial["projects"]) for trial in server.do("trials")] == [("fr", 2), ("de", 1)]
    assert reply["warning"] == "French: Upload this job's outputs for alpha, omega."


def test_if_one_language_fails_none_is_made(server):
    server.project(trial="Main", target_lang="fr", margin=0.05)
    for fields in ({"trial": "Main", "margin": 0.03, "client": "Acme"}, {"target_lang": "de,Elvish1"}):
        assert create(server, JOB, **fields).status_code == 400
    assert len(server.do("projects")) == len(server.do("trials")) == 1


def test_an_untranslated_file_that_states_one_language_serves_all(server, xliff):
    template = UserFile("app.pot", b'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n')
    projects = create(server, xliff(UNIT.format('<target xml:lang="de"/>')), template, target_lang="de,pl").json()[
        "projects"
    ]

    assert [delivered(server, project).target_lang for project in projects] == ["de", "pl"]
    assert b'"de"' not in server.do("download", projects[1], file="job.xlf")
    assert [len(delivered(server, project, "app.pot").segments) for project in projects] == [2, 3]


def test_files_that_state_several_languages_go_each_to_its_own(server, xliff):
    brazilian = in_language(xliff(UNIT.format("<target>Abra o registro.</target>")), "pt-BR")
    european = in_language(xliff(UNIT.format("<target>Abra a válvula.</target>")), "pt-PT")
    projects = create(server, brazilian, european, JOB, target_lang="pt-PT,pt-BR").json()["projects"]

    assert [delivered(server, project).segments[0].target for project in projects] == [
        "Abra a válvula.",
        "Abra o registro.",
    ]
    assert [len(server.do("progress", project)) for project in projects] == [2, 2]
    assert "none is for French" in create(server, brazilian, european, target_lang="pt-PT,pt-BR,fr").json()["error"]
    assert "fits none of" in create(server, brazilian, european, target_lang="pt-BR,fr").json()["error"]


@pytest.mark.parametrize(
    "held", ["<target>Ventil öffnen.</target>", "<alt-trans><target>Ventil auf.</target></alt-trans>", None]
)
def test_one_languages_translations_never_reach_another(server, xliff, held):
    file = xliff(UNIT.format(held)) if held else table("job.csv", ["source", "target"], [["Open it.", "Öffnen."]])
    assert "cannot serve 2 languages" in create(server, file, replace_targets=True).json()["error"]


def test_a_memory_serves_the_languages_that_it_holds(server):
    variants = {"en": sentences(1)[0], "de": "Satz eins.", "fr": "Phrase un."}
    unit = "".join(f'<tuv xml:lang="{language}"><seg>{text}</seg></tuv>' for language, text in variants.items())
    memory = UserFile(
        "all.tmx", f'<tmx version="1.4"><header srclang="en"/><body><tu>{unit}</tu></body></tmx>'.encode()
    )

    reply = create(server, JOB, target_lang="de,fr,es", memory=memory).json()

    assert [server.do("progress", project)[0]["in_trial"] < 3 for project in reply["projects"]] == [True, True, False]
    assert reply["warning"] == "Spanish: all.tmx has nothing in this language."
    assert "no unit has both" in create(server, JOB, target_lang="es,it", memory=memory).json()["error"]


def test_one_page_staffs_and_follows_the_languages(server, page, stand_in):
    page.goto(server.manager_link)
    page.get_by_label("Name").fill("Manual")
    page.get_by_label("Source language").fill("en")
    page.get_by_label("Target language").fill("de, fr")
    page.get_by_label("Job files").set_input_files({"name": JOB.name, "mimeType": "text/csv", "buffer": JOB.data})
    page.get_by_role("button", name="Create project").click()
    page.get_by_role("link", name="A vendor's own engine").click()
    page.get_by_label("Name, which").fill("inhouse")
    page.get_by_label("Address").fill(stand_in().url)
    page.get_by_text("More settings").click()
    page.get_by_label("environment variable").fill("STAND_IN_KEY")
    page.get_by_role("button", name="Add engine").click()
    french, german = (page.locator("section").filter(has_text=language) for language in ("French", "German"))
    french.get_by_label("New translator").fill("T1")
    french.get_by_role("button").click()
    translator = Translator(page.get_by_label("Link").input_value())
    translator.post_edit(translator.segments()[0]["id"])
    german.get_by_label("Someone you work with").select_option(index=1)
    german.get_by_role("button").click()

    expect(page.get_by_role("status")).to_contain_text("link that they already hold")
    expect(french).to_contain_text("1 of 3 segments")
    for section in (french, german):
        expect(section).to_contain_text("T1")
        expect(section).to_contain_text("inhouse")
        expect(section.get_by_role("button")).to_have_count(0)
    assert "has a translator" in server.call("staff", 1, name="T1").json()["error"]


def test_two_spellings_of_one_locale_make_one_project(server):
    assert create(server, JOB, target_lang="de, de-DE, German, de-CH").ok

    assert sorted(project["target_lang"] for project in server.do("projects")) == ["de", "de-CH"]
