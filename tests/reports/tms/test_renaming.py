import json

import pytest

from postedit.files import UserFile
from reports.tms import Connection
from reports.tms.renaming import carried_over
from reports.tms.sheet import read_sheet

SHEET = """client,job,file,source_lang,target_lang,translator,words
Acme,Spring,guide.po,en,de,Anna Berg,1200
Bolt,Summer,faq.po,en,de,Ben Ott,80
"""


def sheet(text):
    return read_sheet(UserFile("jobs.csv", text.encode()), Connection("sheet", target_lang="de"))


def followed(text):
    """The file and the person that links to the first row lead to in the new sheet."""
    before, after = sheet(SHEET), sheet(text)
    files, people = carried_over(before, after, {"ours.po": before.tasks[0].id, "left out": ""}, {"T1": "Anna Berg"})
    assert files["left out"] == ""
    return {task.id: task.label for task in after.tasks}.get(files["ours.po"]), people["T1"]


@pytest.mark.parametrize(("old", "new"), [("Acme", "Acme Ltd"), ("Spring", "Spring 2"), ("guide.po", "manual.po")])
def test_a_link_follows_a_renamed_row(old, new):
    assert followed(SHEET.replace(old, new))[0] == "Acme › Spring › guide.po (en → de)".replace(old, new)


@pytest.mark.parametrize(
    "text",
    [
        SHEET.replace("guide.po", "other.po").replace("1200", "300"),
        SHEET.replace("Spring", "May") + "Acme,June,guide.po,en,de,Anna Berg,1200\n",
    ],
)
def test_no_link_is_made_on_a_guess(text):
    assert followed(text)[0] is None


def test_a_link_follows_a_new_spelling_but_not_another_person():
    assert followed(SHEET.replace("Anna Berg", "ANNA BERG"))[1] == "ANNA BERG"
    assert followed(SHEET.replace("Anna Berg", "Cy Doe"))[1] == "Anna Berg"


def test_a_row_for_several_languages_counts_for_each():
    rows = 'Cog,May,app.po,en,"fr, de",Cy Doe,5\nCog,May,web.po,en,"fr; Chinese (Traditional, Taiwan)",Cy Doe,5\n'

    assert [task.file for task in sheet(SHEET + rows).tasks] == ["guide.po", "faq.po", "app.po"]


def test_two_clients_jobs_of_one_name_are_two_rows(tryandsee, tmp_path):
    (jobs := tmp_path / "jobs.csv").write_text(SHEET.replace("Summer", "Spring"))
    work = tmp_path / "work.csv"
    work.write_text("document,engine,source,mt,target\nguide.po,a,One,Eins,Eins\nfaq.po,a,Two,Zwo,Zwei\n")

    command = "analyse", work, "--from", "en", "--to", "de", "--tms", f"sheet,file={jobs}", "--format", "json"
    [pair] = json.loads(tryandsee(*command, "--job", "Spring").stdout)["pairs"]

    assert sorted(group["name"] for group in pair["breakdowns"]["job"]) == ["Spring (Acme)", "Spring (Bolt)"]
