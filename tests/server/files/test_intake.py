import pytest

from postedit.files import UserFile
from postedit.formats.tmx import write_tmx
from server.observations import observations_of
from server.store.tables import Project
from tests.harness import Visitor, table

pytestmark = pytest.mark.both_databases

JOB = UserFile(
    "job.xlf",
    b"""<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="a" datatype="plaintext" source-language="EN-us" target-language="de"><body>
<trans-unit id="1"><source>Open the <g id="1">valve</g>.</source></trans-unit>
<trans-unit id="2" translate="no"><source>Model 7</source></trans-unit>
<trans-unit id="3"><source>Close the lid.</source><target state="translated">Deckel zu.</target></trans-unit>
<trans-unit id="4"><source><x id="1"/></source></trans-unit>
<trans-unit id="5"><source>Open the <g id="1">valve</g>.</source></trans-unit>
<trans-unit id="6"><source>Turn the big red handle to the left.</source></trans-unit>
</body></file></xliff>""",
)
MEMORY = UserFile("tm.tmx", write_tmx([("Turn the big red handle to the right.", "Drehen.")], "en", "de"))


def exclusions(server, project):
    with server.services.store.read() as db:
        return [observation.excluded for observation in observations_of(db, db.get_one(Project, project))]


def test_eligibility_is_settled_before_any_draw(server):
    project = server.do("create-project", name="Job", files=[JOB], memory=MEMORY)["project"]

    expected = ["not_started", "locked", "already_translated", "tag_only", "repetition", "tm_match"]
    assert exclusions(server, project) == expected
    assert server.do("projects")[0]["source_lang"] == "en-US"


def test_a_memory_loaded_later_takes_undrawn_segments_out(server):
    project = server.do("create-project", name="Job", files=[JOB])["project"]
    assert exclusions(server, project)[5] == "not_started"
    server.do("add-memory", project, tmx=MEMORY)
    assert exclusions(server, project)[5] == "tm_match"


def test_a_target_is_replaced_only_if_the_manager_chooses_and_is_delivered_until_then(server):
    project = server.do("create-project", name="Job", files=[JOB], replace_targets=True)["project"]

    assert exclusions(server, project)[2] == "not_started"
    assert b"Deckel zu." in server.do("download", project, file="job.xlf")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (UserFile("bad.xlf", JOB.data[:200]), "XML"),
        (UserFile("bad.xlf", b""), "empty"),
        (UserFile("bad.docx", b"PK\x03\x04..."), "not a Word document"),
        (UserFile("bad.tmx", MEMORY.data), "memory"),
        (UserFile("bad.xlf", JOB.data.replace(b'"de"', b'"fr"')), "French"),
        (table("bad.csv", ["text"], [["Hello"]]), "source"),
        (JOB, "already has a file"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_bad_file_is_named_and_leaves_no_project(server, bad, cause):
    response = server.call("create-project", name="Job", files=[JOB, bad])

    assert response.status_code == 400
    assert response.json()["error"].startswith(bad.name)
    assert cause in response.json()["error"]
    assert server.do("projects") == []


def test_delivery_lists_unconfirmed_mt_and_inconsistent_repetitions(server):
    project = server.project(["Same words.", "Same words.", "Other words.", "Last words."], no_mt_share=0)
    translator = server.translator(project)
    ids = [segment["id"] for segment in translator.segments()]
    translator.post_edit(ids[0], lambda _: "Gleich.")
    translator.post_edit(ids[1], lambda _: "Anders.")
    translator.post_edit(ids[2], confirmed=False)

    assert [(concern["segment"], concern["problem"]) for concern in server.do("check-delivery", project)] == [
        (1, "inconsistent repetition"),
        (2, "inconsistent repetition"),
        (3, "unconfirmed MT"),
        (4, "untranslated"),
    ]
    memory = server.do("export-memory", project)
    assert b"Gleich." in memory and b"Other words." not in memory


def test_deleting_a_project_leaves_the_others(server):
    kept, deleted = server.project(), server.project()
    translator = server.translator(deleted)
    translator.post_edit(translator.segments()[0]["id"])

    assert server.call("delete-project", deleted, name="wrong").status_code == 400
    server.do("delete-project", deleted, name="Pumps")

    assert [project["id"] for project in server.do("projects")] == [kept]
    assert translator.call("/job").status_code == 401
    assert server.project() > deleted


def test_progress_has_a_row_for_each_unbroken_range(server):
    project = server.project([f"Step {number}." for number in range(30)], engines=())
    server.translator(project, "Ana")
    server.translator(project, "Ben", first=8, last=20)
    rows = [(row["translator"], row["first"], row["last"], row["segments"]) for row in server.do("progress", project)]
    assert rows == [("Ana", 1, 7, 7), ("Ben", 8, 20, 13), ("Ana", 21, 30, 10)]
    page = Visitor(server.url, server.manager_link).get(f"/projects/{project}").text
    assert all(f">{shown}<" in page for shown in ("1–7", "8–20", "21–30"))
