"""An editor that asks what has changed, and a server that has been restored from a backup."""

import pytest

from server.core.pacing import Pacing
from tests.cat_plugin.editor.driver import observations
from tests.harness import Translator, table
from tests.restoring import back_up, restore


class Follower:
    def __init__(self, translator):
        self.translator, self.cursor, self.mark = translator, "", ""
        assert self.ask()["reread"]

    def ask(self):
        changes = self.translator.json("/changes", {"cursor": self.cursor, "mark": self.mark})
        self.cursor = changes["cursor"]
        return changes

    def send(self, events):
        receipt = self.translator.json("/events", {"events": events, "mark": self.mark})
        self.mark = receipt["mark"]
        return receipt


@pytest.fixture
def job(server):
    project = server.project(no_mt_share=0)
    translator = server.translator(project)
    return project, translator, [segment["id"] for segment in translator.segments()]


@pytest.mark.both_databases
def test_only_what_has_changed_is_sent(server, job):
    project, translator, ids = job
    follower = Follower(translator)
    assert not follower.send(translator.visit(ids[0], "Eins."))["forgotten"]
    Translator(translator.link).post_edit(ids[2])
    assert follower.ask()["segments"] == translator.segments()[0:3:2]
    quiet = follower.ask()
    assert (quiet["segments"], quiet["job"], quiet["reread"], quiet["forgotten"]) == ([], None, False, False)

    translator.json(f"/files/{translator.file_id}/finish", {"leave_unconfirmed": True})
    assert follower.ask()["job"]["files"][0]["finished"]
    server.do("unlock", project, translator="T1")
    assert not follower.ask()["job"]["files"][0]["finished"]
    server.do("configure", project, level="text")
    changes = follower.ask()
    assert (changes["job"]["level"], changes["reread"]) == ("text", False)


def test_paying_an_engine_does_not_send_the_job_again(server, stand_in):
    project = server.project(engines=(), no_mt_share=0)
    server.do("add-engine", project, spec=stand_in().spec(",price=20"))
    translator = server.translator(project)
    follower = Follower(translator)
    assert translator.proposal(translator.segments()[0]["id"])["text"]
    assert follower.ask()["job"] is None


def test_a_colleagues_text_arrives_without_their_proposal_and_not_after_the_file_is_taken_away(server, job):
    project, translator, ids = job
    follower = Follower(translator)
    colleague = server.translator(project, "T2", first=11)
    assert follower.ask()["reread"]
    colleague.post_edit(ids[10], lambda _: "Elf.")
    colleague.send(colleague.visit(ids[11], None, colleague.proposal(ids[11])["draw"]))
    changes = follower.ask()
    assert [state.get("target") for state in changes["segments"]] == ["Elf.", None]
    assert "MT" not in str(changes)

    server.do("assign", project, file="job.csv", translator="T2")
    assert follower.ask()["job"]["files"] == []
    colleague.post_edit(ids[0])
    assert follower.ask()["segments"] == []


@pytest.mark.both_databases
@pytest.mark.parametrize("nonsense", ["x", "9999999999:a:9999999999:1", "1 a b \0"])
def test_an_unknown_cursor_or_mark_starts_afresh(job, nonsense):
    changes = job[1].json("/changes", {"cursor": nonsense, "mark": nonsense})
    assert (changes["reread"], changes["forgotten"]) == (True, True)


def test_a_restore_is_noticed_even_when_the_counters_have_caught_up(server, job):
    _, translator, ids = job
    writer, reader = Follower(translator), Follower(translator)
    writer.send(translator.visit(ids[0], "Eins."))
    backup = back_up(server)
    lost = translator.visit(ids[1], "Zwei.", translator.proposal(ids[1])["draw"], seconds=7)
    writer.send(lost)
    reader.ask()
    restore(server, backup)
    for segment in ids[5:10]:
        Translator(translator.link).post_edit(segment)

    assert writer.ask()["forgotten"]
    assert writer.send(translator.visit(ids[2], "Drei."))["forgotten"]
    for _ in range(2):
        receipt = writer.send(lost)
        assert (receipt["rejected"], receipt["forgotten"]) == ([], False)
    assert reader.ask()["reread"]
    assert not reader.ask()["reread"]
    second = observations(server, job[0])[1]
    assert (second.target, second.raw_seconds, second.excluded) == ("Zwei.", 7, "outage")


def test_work_is_not_put_into_another_text_that_has_taken_its_id(server, job):
    project, translator, _ = job

    def add(name, source):
        server.do("upload", project, files=[table(name, ["source"], [[source]])])
        server.do("assign", project, file=name, translator="T1")
        return translator.json(f"/files/{translator.json('/job')['files'][-1]['id']}")["segments"][0]

    backup = back_up(server)
    lost = add("lost.csv", "Open the valve.")
    events = [event | {"check": lost["check"]} for event in translator.visit(lost["id"], "Ventil öffnen.")]
    assert not translator.send(events)["rejected"]
    restore(server, backup)
    assert add("other.csv", "Never open the valve.")["id"] == lost["id"]
    assert len(translator.send(events)["rejected"]) == 2


def test_a_crowd_of_editors_is_told_to_ask_less_often_for_as_long_as_it_lasts(job, clock):
    assert job[1].json("/changes", {})["wait_seconds"] == 3
    pacing = Pacing(clock)
    assert [pacing.wait_seconds(person) for person in [*range(500), 0]][-1] == 12.5
    clock.now += 61
    assert pacing.wait_seconds(7) == 3


def test_finishing_stops_at_a_conflict(job):
    _, desktop, ids = job
    laptop, finish = Translator(desktop.link), f"/files/{desktop.file_id}/finish"
    desktop.send(desktop.visit(ids[0], "Am Tisch."))
    laptop.send(laptop.visit(ids[0], "Im Zug.", seconds=20))
    for path in finish, "/finish":
        outcome = desktop.json(path, {"leave_unconfirmed": True})
        assert (outcome["finished"], outcome["conflicts"]) == (False, ids[:1])

    opened, closed = desktop.visit(ids[0], "Am Tisch.")
    desktop.send([opened, closed | {"replaces": [laptop.versions[ids[0]]]}])
    assert desktop.json(finish, {"leave_unconfirmed": True})["finished"]


def test_old_saves_of_which_the_first_is_rejected_do_not_replace_the_final_text(job):
    _, desktop, ids = job
    laptop = Translator(desktop.link)
    old = laptop.visit(ids[0], "Entwurf", confirmed=False) + laptop.visit(ids[0], "Entwurf 2", confirmed=False)
    old[1]["text"] = 5
    desktop.send(desktop.visit(ids[0], "Endfassung.", seconds=3600))
    assert laptop.send(old)["conflicts"] == ids[:1]
    state = desktop.segments()[0]
    assert (state["target"], [rival["text"] for rival in state["conflicts"]]) == ("Endfassung.", ["Entwurf 2"])
