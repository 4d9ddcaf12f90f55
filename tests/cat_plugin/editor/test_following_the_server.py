"""An open editor, served by the server or by an agent, while things happen elsewhere."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.cat_plugin.agent.desk import Desk, joined, stored_segments
from tests.cat_plugin.editor.driver import observations
from tests.harness import Translator, sentences
from tests.restoring import back_up, restore

through_both = pytest.mark.parametrize("route", ["server", "agent"])


class Job:
    """Six segments, open in the editor. `elsewhere` is the same translator at another computer."""

    def __init__(self, server, editor, folder, route, stack):
        self.agent = Desk(server, folder) if route == "agent" else None
        if self.agent:
            stack.callback(self.agent.stop)
        self.project = self.agent.project if self.agent else server.project(sentences(6), no_mt_share=0)
        self.elsewhere = self.agent.remote if self.agent else server.translator(self.project)
        self.ids = [segment["id"] for segment in self.elsewhere.segments()]
        editor.page.clock.install()
        editor.start(self.elsewhere.link, self.agent and self.agent.url)


@pytest.fixture
def route():
    return "server"


@pytest.fixture
def job(server, editor, tmp_path, route):
    with ExitStack() as stack:
        yield Job(server, editor, tmp_path / "agent", route, stack)


def targets(server):
    return [row.target for row in stored_segments(server)]


@through_both
def test_a_conflict_made_elsewhere_shows_and_stops_the_finish(editor, job):
    editor.write("Von hier")
    editor.at(2).until_saved()
    job.elsewhere.post_edit(job.ids[0], lambda mt: mt)
    editor.page.click("#finish-file")
    editor.shows("#question", "Settle the conflicting versions of 1 segment (1)")
    editor.press("Enter")
    expect(editor.row(1)).to_have_attribute("data-state", "conflict")
    editor.at(1).page.locator("#rivals").get_by_role("button", name="Von hier").click()
    editor.press("Enter")
    editor.until_saved()
    settled = job.elsewhere.segments()[0]
    assert (settled["target"], settled.get("conflicts")) == ("Von hier", None)


@through_both
def test_versions_locks_levels_and_rates_arrive_without_disturbing_the_typing(server, editor, job):
    editor.press("F2")
    editor.type("Mitten im")
    job.elsewhere.post_edit(job.ids[0], lambda _: "Gleichzeitig.")
    job.elsewhere.post_edit(job.ids[2], lambda _: "Erste Fassung.")
    first = job.elsewhere.versions[job.ids[2]]
    job.elsewhere.post_edit(job.ids[2], lambda _: "Zweite Fassung.")
    editor.later().shows(".row >> nth=2", "Zweite Fassung.")
    editor.shows("#rivals", "Gleichzeitig.")
    server.do("restore-version", job.project, file="job.csv", segment=3, version=first)
    server.do("set-rate", job.project, amount="40", currency="EUR", unit="hour")
    server.translator(job.project, "T2", first=6)
    editor.later().shows(".row >> nth=2", "Erste Fassung.")
    editor.shows("#notices", "40 EUR an hour")
    expect(editor.row(6)).to_have_attribute("data-state", "locked")
    editor.type(" Satz")
    assert editor.at(1).text == "Mitten im Satz"

    job.elsewhere.json(f"/files/{job.elsewhere.file_id}/finish", {"leave_unconfirmed": True})
    editor.later().shows("#notices", "You have finished this file.")
    expect(editor.field).to_be_hidden()
    editor.until_saved()
    assert [rival["text"] for rival in job.elsewhere.segments()[0]["conflicts"]] == ["Mitten im Satz"]
    server.do("unlock", job.project, translator="T1")
    server.do("configure", job.project, level="text")
    editor.later().at(1).shows("#rivals", "Mitten im Satz")
    editor.shows("#level", "Recording: text")


def test_a_version_that_arrives_during_the_visit_is_not_settled_unread(editor, job):
    editor.press("F2")
    editor.type("Von hier")
    job.elsewhere.post_edit(job.ids[0], lambda _: "Von dort")
    editor.later().shows("#rivals", "Von dort")
    editor.press("Enter")
    editor.until_saved()
    state = job.elsewhere.segments()[0]
    assert {state["target"], state["conflicts"][0]["text"]} == {"Von hier", "Von dort"}


def test_an_open_segment_that_nobody_is_working_on_takes_the_new_text(editor, job):
    job.elsewhere.post_edit(job.ids[0], lambda _: "Am Laptop")
    editor.later(60)
    expect(editor.field).to_have_value("Am Laptop")
    editor.press("End", "!", "Enter")
    editor.until_saved()
    state = job.elsewhere.segments()[0]
    assert (state["target"], state.get("conflicts")) == ("Am Laptop!", None)


def test_saved_is_said_only_of_what_the_server_has(server, editor, job):
    frozen = []
    # Well before the first save, as a busy page takes a moment to be intercepted.
    editor.until_saved().page.route("**/events", lambda route: frozen.append(route))
    editor.type("x")
    editor.shows("#status", "kept here until you leave it")
    editor.press("Enter")
    editor.at(2).press("Enter")
    editor.shows("#status", "Sending: 2 changes kept here")
    editor.page.unroute_all(behavior="ignoreErrors")
    editor.until_saved()
    assert all(targets(server)[:2])


@through_both
def test_work_that_a_restored_server_has_forgotten_is_sent_again(server, editor, job):
    texts = [f"Satz {number}" for number in range(1, 6)]
    editor.write(texts[0])
    editor.at(2).until_saved()
    backup = back_up(server)
    for number in 2, 3, 4:
        editor.at(number).write(texts[number - 1])
    editor.at(5).until_saved()
    timed = [o.raw_seconds for o in observations(server, job.project)[:4]]
    restore(server, backup, meanwhile=lambda: editor.write(texts[4]))
    editor.later().until(lambda: targets(server)[:5] == texts)
    editor.until_saved()
    expect(editor.page.locator("[data-state=confirmed] .target")).to_have_text(texts)
    assert [o.raw_seconds for o in observations(server, job.project)[:4]] == timed
    assert not any(row.conflicted for row in stored_segments(server))


def test_a_restore_is_noticed_on_another_day_and_brings_back_no_keystrokes(server, editor):
    project = server.project(no_mt_share=0, level="keystrokes")
    translator = server.translator(project)
    backup = back_up(server)
    editor.start(translator.link).type("geheim")
    editor.write("Offen")
    editor.at(2).until_saved().leave()
    restore(server, backup)
    editor.start(translator.link).at(2)
    first = observations(server, project)[0]
    assert (first.target, first.excluded, first.raw_seconds > 0) == ("Offen", "outage", True)
    assert b"geheim" not in server.call("export-person", project, name="T1").content


@pytest.mark.parametrize("route", ["agent"])
def test_a_revoked_link_is_explained_and_a_new_one_sends_what_was_kept(server, editor, job):
    link = server.do("invite", job.project, name="T1")["link"]
    editor.write("Beim Agenten")
    editor.later().shows("#notices", "no longer does")
    port = int(job.agent.url.rpartition(":")[2])
    job.agent.stop()
    editor.at(2).write("Im Browser")
    joined(link, job.agent.folder)
    job.agent.start(port)
    editor.later().until(lambda: targets(server)[:2] == ["Beim Agenten", "Im Browser"])
    assert Translator(job.elsewhere.link, job.agent.url).call("/job").status_code == 401


def test_an_agent_without_its_server_is_not_said_to_be_fetching(server, editor, tmp_path):
    agent = Desk(server, tmp_path / "agent", sentences(60))
    with ExitStack() as stack:
        stack.callback(agent.stop)
        server.stop()
        editor.page.clock.install()
        editor.start(agent.remote.link, agent.url).shows("#notices", "cannot be reached")
        editor.page.clock.pause_at(editor.page.evaluate("Date.now()") / 1000 + 5)  # so that no wait can run out
        under_way = []
        editor.page.route("**/proposals", lambda route: under_way.append(route), times=1)
        editor.row(50).dispatch_event("click")
        editor.until(lambda: under_way)
        editor.row(60).dispatch_event("click")
        editor.shows(".active .number", "60")
        under_way[0].continue_()
        editor.shows(".active #origin", "MT could not be fetched")


def test_an_idle_editor_backs_off_from_proposals_that_do_not_come(server, editor):
    translator, asked = server.translator(server.project()), []
    epoch, pending = translator.send([])["epoch"], [segment["id"] for segment in translator.segments()]

    def never(route):
        asked.append(route.request)
        route.fulfill(json={"epoch": epoch, "proposals": [], "pending": pending})

    editor.page.route("**/proposals", never)
    editor.page.clock.install()
    editor.page.goto(translator.link)
    editor.page.get_by_role("button", name="Start").click()
    editor.until(lambda: asked)
    for _ in range(4):
        editor.later(60).answered()
    before = len(asked)
    for _ in range(20):
        editor.later(0.5).answered()
    assert len(asked) - before <= 1


def test_a_proposal_that_is_far_ahead_is_asked_for_again_only_after_a_while(server, editor):
    translator, asked = server.translator(server.project(sentences(12))), []
    ids = [segment["id"] for segment in translator.segments()]
    reply = translator.json("/proposals", {"segments": ids[:10]}) | {"pending": [ids[10]]}

    def all_but_the_last(route):
        asked.append(route.request.post_data_json["segments"])
        route.fulfill(json=reply)

    editor.page.route("**/proposals", all_but_the_last)
    editor.page.clock.install()
    editor.start(translator.link).answered()
    editor.later(1).answered()
    before = len(asked)
    for _ in range(10):
        editor.later(1).answered()
    assert len(asked) == before
    editor.later(60).until(lambda: asked[before:])
    assert asked[before] == [ids[10]]
