"""A linguist's logging level, data and erasure go with them, and the race remembers them."""

import json

import msgspec
import pytest
from sqlmodel import SQLModel, select

from postedit.files import UserFile
from server.store.tables import Draw, Person, StoredEvent
from tests.harness import Translator, Visitor, parsed, sentences
from tests.server.linguists.agency import Manager, at_job, jobs


def type_in(editor, place=0):
    """One visit with every kind of event, as an editor at the keystrokes level sends it."""
    segment = editor.segments()[place]["id"]
    events = [
        editor.event("open", segment, level="keystrokes"),
        editor.event("edit", segment, 100, length=1, position=0, inserted="x"),
        editor.event("key", segment, 100, key="home"),
        editor.event("mouse", segment, 100, position=0),
        editor.event("focus", segment, 100, gained=False),
        editor.event("close", segment, 100, text="Fertig.", confirmed=True),
    ]
    assert not editor.send(events)["rejected"]
    return segment


def stored(server, segment):
    with server.services.store.read() as db:
        bodies = db.exec(select(StoredEvent.body).where(StoredEvent.segment_id == segment).order_by(StoredEvent.seq))
        return [json.loads(body) for body in bodies]


def everything(server):
    with server.services.store.read() as db:
        return repr([db.connection().execute(table.select()).all() for table in SQLModel.metadata.sorted_tables])


@pytest.mark.parametrize("by", ["manager", "translator"])
@pytest.mark.parametrize(("level", "kinds"), [("text", "open close"), ("timing", "open edit focus close")])
def test_nothing_above_the_level_is_stored_from_an_editor_that_is_still_open(server, admin, by, level, kinds):
    link, _, valves = admin.two_jobs(level="keystrokes")
    if by == "manager":
        admin.do("configure", valves, level=level)
    else:
        assert Translator(link).json("/level", {"level": level}) == {"level": level}

    events = stored(server, type_in(at_job(link, "Valves")))

    assert [event["kind"] for event in events] == kinds.split()
    assert not [event for event in events if "inserted" in event or ("ms" in event) != (level == "timing")]
    job = at_job(link, "Valves").json("/job")
    assert (job["level"], job["project_level"]) == (level, level if by == "manager" else "keystrokes")


def test_a_choice_holds_in_later_jobs_and_a_late_one_cannot_raise_it(server, admin):
    link, pumps, _ = admin.two_jobs(level="keystrokes")
    browser = Visitor(server.url, link)

    page = browser.post(f"/me/level?job={jobs(link)['Pumps']}", {"level": "text"}).text

    assert "when you edited" not in page and "everything that you typed" not in page
    admin.hire(admin.project("Taps"), linguist=admin.linguist(pumps))
    later = at_job(link, "Taps")
    assert later.json("/level", {"level": "timing", "was": "keystrokes"}) == {"level": "text"}
    assert later.json("/level", {"level": "keystrokes", "was": "text"}) == {"level": "timing"}  # the project's
    assert Translator(link).json("/job")["level"] == "keystrokes"
    assert later.call("/level", {"level": "all"}).status_code == 400


def returned(source, target, extra=""):
    units = (
        f'<trans-unit id="1" m:confirmed="1"><source>{source}</source><target>{target}</target>'
        "<m:editing-stats><m:editing-time>43210</m:editing-time><m:thinking-time>0</m:thinking-time></m:editing-stats>"
        f"</trans-unit>{extra}"
    )
    spaces = 'xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:m="http://www.memsource.com/mxlf/2.0"'
    file = f'<file original="a" source-language="en" target-language="de"><body>{units}</body></file>'
    return UserFile("Ana's job.mxliff", f'<xliff {spaces} version="1.2">{file}</xliff>'.encode())


@pytest.mark.parametrize(("level", "timed"), [("timing", True), ("text", False)])
def test_the_choice_holds_for_returned_files(server, admin, level, timed):
    project = admin.project("Pumps", ["One."])
    editor = Translator(admin.hire(project))
    editor.json("/level", {"level": level})

    admin.do("import-files", project, name="Ana", step="translation", files=[returned("One.", "Eins.")])

    assert editor.segments()[0]["target"] == "Eins."
    assert ("43210" in everything(server)) == timed
    copy = server.call("download-return", project, number=1)
    assert copy.status_code < 500 and (b"43210" in copy.content) == timed


def shared_linguist(server, admin):
    """Ana works in two of Mia's projects and in one of the administrator's, each by a link from its manager."""
    mia = Manager(server, "mia")
    link, pumps, _ = mia.two_jobs()
    whole = admin.hire(admin.project("Secret"), linguist=mia.linguist(pumps))
    for name in jobs(whole):
        type_in(at_job(whole, name))
    return mia, pumps, link, whole


def test_an_export_holds_the_jobs_that_the_asker_may_see(server, admin):
    mia, pumps, link, whole = shared_linguist(server, admin)

    def projects(data):
        assert all(job["events"] for job in (data, *data["other_jobs"]))
        return {job["project"] for job in (data, *data["other_jobs"])}

    def own(link):
        return Visitor(server.url, link).get(f"/me/data.json?job={jobs(link)['Pumps']}").json()

    exported = json.loads(mia.do("export-person", pumps, name="Ana"))
    assert (projects(exported), exported["jobs_of_other_managers"]) == ({"Pumps", "Valves"}, 1)
    assert projects(own(link)) == {"Pumps", "Valves"}
    assert projects(own(whole)) == {"Pumps", "Valves", "Secret"}


@pytest.mark.both_databases
def test_one_erasure_covers_the_managers_projects_and_says_what_remains(server, admin):
    mia, pumps, link, whole = shared_linguist(server, admin)

    done = mia.do("erase-person", pumps, name="Ana")

    assert "from 2 projects" in done["message"] and "1 more of their jobs" in done["warning"]
    assert (jobs(link), list(jobs(whole)), mia.do("linguists")) == ({}, ["Secret"], [])
    assert everything(server).count('"ms"') == len(stored(server, at_job(whole, "Secret").segments()[0]["id"]))
    with server.services.store.read() as db:
        people = db.exec(select(Person).order_by(Person.id)).all()
    assert people[0].linguist_id == people[1].linguist_id != people[2].linguist_id
    admin.do("erase-person", people[2].project_id, name="Ana")
    assert "Ana" not in everything(server) and '"ms"' not in everything(server)


def test_erasure_keeps_returned_text_and_frees_what_is_left_to_do(server, admin):
    project = admin.project("Pumps", ["One.", "Two.", "Three."])
    admin.hire(project)
    extra = (
        '<trans-unit id="2" m:confirmed="1"><source>Two.</source><target>Zwei.</target></trans-unit>'
        '<trans-unit id="9" m:confirmed="1"><source>An added line.</source><target>Nur hier.</target></trans-unit>'
    )
    admin.do("import-files", project, name="Ana", step="translation", files=[returned("One.", "Eins.", extra)])
    browser = Visitor(server.url, admin.link)
    assert "Nur hier." in browser.get(f"/projects/{project}/returns").text

    done = admin.do("erase-person", project, name="Ana")

    assert "“Pumps”, their unconfirmed segments (1)" in done["warning"]
    assert "Nur hier." in browser.get(f"/projects/{project}/returns").text
    assert "Ana" not in everything(server) and "43210" not in everything(server)
    assert [share["segments"] for share in admin.do("progress", project) if share["translator"] is None] == [1]
    assert server.call("download-return", project, number=1).status_code in (400, 404)


def test_own_figures_add_up_over_jobs_of_one_kind(server, admin):
    link, linguist = None, None
    for name, seconds, effort in (("Pumps", 7, "full"), ("Valves", 21, "full"), ("Light", 1, "light")):
        project = server.project(sentences(2), name=name, no_mt_share=0, effort=effort)
        link = admin.hire(project, linguist=linguist) or link
        linguist, editor = admin.linguist(project), at_job(link, name)
        for segment in editor.segments():
            editor.post_edit(segment["id"], seconds=seconds)

    page = parsed(Visitor(server.url, link), f"/me/?job={jobs(link)['Pumps']}")

    here, overall = (card.text_content() for card in page.xpath("//section")[:2])
    assert "3,600" in here and "2 jobs" in overall and "1,800" in overall  # 28 words in 56 s


def test_the_race_remembers_a_linguist_from_job_to_job(server, admin):
    def job():
        return server.project(sentences(32), trial="Engines", no_mt_share=0)

    first, second = job(), job()
    ana, ben = server.translator(first, "Ana", last=16), server.translator(first, "Ben", first=17)
    for number, segment in enumerate(ana.segments()):
        (ana if number < 16 else ben).post_edit(segment["id"], lambda mt, n=number: "Ganz anders." if n < 16 else mt)
    server.advance(first)

    def predicted_distance(name, place, **fields):
        link = admin.do("invite", second, name=name, **fields).get("link")
        admin.do("assign", second, file="job.csv", translator=name, first=place + 1, last=place + 1)
        known = {"Ana": ana, "Ben": ben}.get(name)
        editor = Translator(link or f"{known.link}.{known.json('/jobs')[0]['id']}")
        with_draw = editor.proposal(editor.segments()[place]["id"])
        with server.services.store.read() as db:
            notes = msgspec.json.decode(db.get_one(Draw, with_draw["draw"]).record)["notes"]
        return max(notes["effort"])

    heavy = predicted_distance("Ana", 10, linguist=admin.linguist(first))
    light = predicted_distance("Ben", 11, linguist=admin.linguist(first, "Ben"))
    assert heavy - 0.1 > predicted_distance("Cy", 12) > light + 0.1
