"""The agent, and OmegaT through it, while the server changes or is restored."""

import sqlite3
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from cat_plugin.agent import sync
from postedit.formats import read_records
from postedit.protocol import Proposals
from server.editing.protocol import ServerTranslatorApi
from tests.cat_plugin.agent.desk import joined, stored_events, stored_segments, until
from tests.cat_plugin.omegat.imitation import OmegaT
from tests.harness import sentences, table
from tests.restoring import back_up, restore


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr("server.core.pacing.FOLLOW_SECONDS", 0.05)
    monkeypatch.setattr(sync, "_IDLE_SECONDS", 600)


def exported(desk):
    return desk.relay.export(desk.relay.journal.file_ids()[0]).data.count(b"Satz")


def test_the_export_is_the_delivery_where_targets_are_to_be_replaced(new_desk, xliff):
    unit = '<trans-unit id="{}"><source>{}</source><target state="final">Alt.</target></trans-unit>'
    file = xliff("".join(unit.format(*pair) for pair in enumerate(sentences(2))))
    desk = new_desk(sentences(2), files=[file], file=file.name, replace_targets=True)
    desk.editor.post_edit(desk.ids[0], lambda _: "Neu.")
    desk.relay.drain()
    export = desk.relay.export(desk.editor.file_id)
    assert [(r.segment.target, r.confirmed) for r in read_records(export).records] == [("Neu.", True), ("Alt.", False)]
    assert export.data == desk.server.do("download", desk.project, file=file.name)


def test_work_sent_again_after_a_restore_does_not_undo_an_erasure(desk):
    desk.editor.post_edit(desk.ids[0], lambda _: "Satz 1")
    desk.relay.drain()
    backup = back_up(desk.server)
    desk.editor.post_edit(desk.ids[1], lambda _: "Satz 2")
    desk.relay.drain()
    desk.stop()
    restore(desk.server, backup)
    desk.server.do("erase-person", desk.project, name="T1")
    erased = [stored_events(desk.server, id_) for id_ in desk.ids]
    joined(desk.server.translator(desk.project).link, desk.folder)  # the same name, on the same computer
    desk.start()
    until(lambda: any("no longer" in relay.trouble for relay in desk.agent.relays))
    [hired_again] = (relay for relay in desk.agent.relays if not relay.trouble)
    hired_again.drain()
    assert [stored_events(desk.server, id_) for id_ in desk.ids] == erased
    assert {(event.device, event.ms) for event in erased[0]} == {("erased", None)}


def test_a_restored_server_gets_everything_again_and_the_export_never_shrinks(new_desk):
    desk = new_desk(sentences(25))

    def edit(places, draw=True):
        for place in places:
            drawn = desk.editor.proposal(desk.ids[place])["draw"] if draw else None
            desk.editor.send(desk.editor.visit(desk.ids[place], f"Satz {place}", drawn, seconds=7))

    edit(range(5))
    desk.relay.drain()
    backup = back_up(desk.server)
    edit(range(5, 20))
    desk.editor.segments()
    desk.relay.drain()
    restore(desk.server, backup, meanwhile=lambda: edit(range(20, 23), draw=False))

    def all_there():
        desk.relay.refresh([])
        assert exported(desk) == 23
        return sum(row.raw_ms == 7000 for row in stored_segments(desk.server)) == 23

    until(all_there)
    assert [row.target for row in desk.rows()[:23]] == [f"Satz {place}" for place in range(23)]
    assert [state.get("target") for state in desk.editor.segments()] == [row.target or None for row in desk.rows()]


def test_texts_go_again_after_their_events_have_expired_and_no_keystroke_is_kept(new_desk):
    desk = new_desk(level="keystrokes")
    backup = back_up(desk.server)
    opened = desk.editor.event("open", desk.ids[0], level="keystrokes")
    typed = desk.editor.event("edit", desk.ids[0], length=6, position=0, inserted="geheim")
    desk.editor.send([opened, typed, desk.editor.event("close", desk.ids[0], text="Satz", confirmed=True)])
    desk.relay.drain()
    with closing(sqlite3.connect(desk.relay.journal.path)) as db, db:
        kept = b"".join(event for (event,) in db.execute("SELECT event FROM sent"))
        assert (b'"edit"' in kept, b"geheim" in kept) == (True, False)
        db.execute("UPDATE sent SET at = ?", (time.time() - 31 * 86_400,))
    desk.relay.journal.expire_sent()
    restore(desk.server, backup)
    until(lambda: desk.relay.refresh([]) or stored_segments(desk.server)[0].target)
    assert [event.text for event in desk.events(0)] == ["Satz"]


def test_a_journal_from_before_marks_sends_its_texts_to_a_server_restored_meanwhile(desk):
    backup = back_up(desk.server)
    desk.editor.post_edit(desk.ids[0], lambda _: "Satz")
    desk.relay.drain()
    desk.stop()
    with closing(sqlite3.connect(desk.relay.journal.path)) as db:
        db.executescript("""
            DROP TABLE sent; DROP TABLE changes; DROP TABLE rescued; DROP INDEX saves_unserved;
            DELETE FROM settings WHERE name IN ('mark', 'followed', 'tokens'); PRAGMA user_version = 1""")
    restore(desk.server, backup)
    desk.start()
    until(lambda: stored_segments(desk.server)[0].target == "Satz")
    assert exported(desk) == 1


def test_work_on_a_file_that_the_restored_server_lacks_is_rescued_and_goes_into_no_other(desk, agent, tmp_path):
    def add(name, source):
        desk.server.do("upload", desk.project, files=[table(name, ["source"], [[source]])])
        desk.server.do("assign", desk.project, file=name, translator="T1")
        until(lambda: name in [file["name"] for file in desk.editor.json("/job")["files"]])
        return desk.editor.json(f"/files/{desk.editor.json('/job')['files'][-1]['id']}")["segments"][0]

    backup = back_up(desk.server)
    lost = add("lost.csv", "Open the valve.")
    desk.editor.send(desk.editor.visit(lost["id"], "Ventil auf."))
    desk.relay.drain()
    restore(desk.server, backup)
    until(lambda: desk.relay.refresh([]) or desk.relay.journal.refusals())
    other = add("other.csv", "Never open the valve.")
    desk.relay.sync.run()

    assert (other["id"], other.get("target"), stored_segments(desk.server)[-1].target) == (lost["id"], None, "")
    assert agent.command("--folder", desk.folder, "export", tmp_path / "out").returncode == 0
    assert "Ventil auf." in (tmp_path / "out/rescued/lost.csv").read_text()
    assert "Never open" in (tmp_path / "out/other.csv").read_text()


def test_an_idle_agent_backs_off_from_proposals_that_do_not_come(new_desk, monkeypatch):
    def never(self, wanted):
        return Proposals(epoch, [], wanted.segments)

    desk = new_desk(sentences(40))
    look_ahead, epoch = desk.relay.look_ahead, desk.remote.send([])["epoch"]
    monkeypatch.setattr(ServerTranslatorApi, "proposals", never)
    waits, started, waited = [], time.monotonic(), 0.0
    look_ahead.worker.stop()
    look_ahead.follow(desk.ids[20])
    monkeypatch.setattr("cat_plugin.agent.lookahead.time", SimpleNamespace(monotonic=lambda: started + waited))
    while waited < 600:
        waits.append(look_ahead.fetch())
        waited += waits[-1]
    assert (waits[0], waits[-1], len(waits) < 30) == (0.25, 60, True)
    look_ahead.follow(desk.ids[30])
    assert look_ahead.fetch() == 0.25


def test_omegat_hears_of_versions_conflicts_and_locks_and_cannot_finish_past_a_conflict(desk):
    omegat = OmegaT(desk, desk.sources).connect()
    omegat.type("Von hier.")
    omegat.enter()
    omegat.type("Mitten im")
    desk.remote.post_edit(desk.ids[0], lambda _: "Von dort.")
    desk.remote.post_edit(desk.ids[1], lambda _: "Gleichzeitig.")
    desk.remote.post_edit(desk.ids[3], lambda _: "Vier.")
    omegat.until(lambda: omegat.stored(4) == "Vier." and "Gleichzeitig." in omegat.status)
    assert omegat.field == "Mitten im"
    omegat.enter()
    desk.relay.drain()
    desk.relay.sync.run()
    omegat.choose("finish_file")
    assert "With conflicting versions: segment 1, 2." in omegat.dialogs[0][0]
    assert "Finish Anyway" not in omegat.dialogs[0]

    desk.server.translator(desk.project, "T2", first=3)
    omegat.until(lambda: omegat.locked)


def test_omegat_keeps_its_texts_through_a_restore(desk):
    omegat = OmegaT(desk, desk.sources).connect()
    backup = back_up(desk.server)
    for text in "Eins.", "Zwei.":
        omegat.type(text)
        omegat.enter()
    desk.relay.drain()
    restore(desk.server, backup)

    def delivered():
        assert [omegat.stored(1), omegat.stored(2)] == ["Eins.", "Zwei."]
        return [row.target for row in stored_segments(desk.server)[:2]] == ["Eins.", "Zwei."]

    omegat.until(delivered)


def test_a_repetition_that_omegat_filled_in_is_timed_when_it_is_edited(new_desk):
    desk = new_desk(["Stop.", "Go.", "Stop.", "A.", "B.", "C."])
    omegat = OmegaT(desk, desk.sources).connect()
    omegat.type("Halt.")
    omegat.enter()
    omegat.enter()
    omegat.type("Stopp.")
    omegat.enter(after_ms=7900)
    assert desk.rows()[2].raw_ms == pytest.approx(8000, abs=5)
