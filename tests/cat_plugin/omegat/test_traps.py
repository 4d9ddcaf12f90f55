"""OmegaT's ways that would spoil a measurement or lose text, played as signal traces to a real agent and server."""

import pytest

from postedit.events import Aid, Edit, Focus, Key, Mouse, Open
from tests.cat_plugin.agent.desk import until
from tests.cat_plugin.omegat.imitation import OmegaT
from tests.harness import download, sentences, table

both_versions = pytest.mark.parametrize("version", ["3.6", "6.0"])
REPEATING = [*sentences(3), *sentences(1)]


def opened(desk, version="3.6", **options):
    return OmegaT(desk, desk.sources, version, **options).connect()


def of_kind(kind, events):
    return [event for event in events if isinstance(event, kind)]


def test_trap_1_the_next_activation_closes_a_segment(desk):
    omegat = opened(desk)
    omegat.type("Erstens.")
    assert not desk.rows()[0].version
    omegat.enter(after_ms=4900)
    row = desk.rows()[0]
    assert (row.target, row.confirmed, row.raw_ms, row.excluded) == ("Erstens.", True, 5001, None)


def test_trap_2_saving_is_no_new_visit(desk):
    omegat = opened(desk)
    omegat.type("Halb")
    omegat.save()
    omegat.type("Halb und ganz.")
    omegat.enter()
    assert len(of_kind(Open, desk.events(0))) == 1
    assert (desk.rows()[0].target, desk.rows()[0].conflicted) == ("Halb und ganz.", False)


def test_trap_3_the_file_is_known_from_the_entry_alone(desk, tmp_path):
    omegat = opened(desk, folder=tmp_path)
    omegat.choose("finish_file anyway")
    assert desk.remote.json("/job")["files"][0]["finished"]


@both_versions
def test_trap_4_passing_through_accepts_nothing_and_leaves_no_raw_mt(new_desk, version):
    desk = new_desk(REPEATING)
    omegat = opened(desk, version)
    first = omegat.field
    omegat.enter(after_ms=150)  # Enter held down
    omegat.wait(9000)
    omegat.send("clicked")
    omegat.goto(1)  # read, but left by the mouse
    assert [omegat.stored(entry) for entry in (1, 2, 3, 4)] == [None] * 4
    assert not any(row.version for row in desk.rows())
    assert omegat.field == first

    omegat.enter()
    rows = desk.rows()
    assert [(row.target, row.confirmed) for row in (rows[0], rows[3])] == [(first, True)] * 2
    assert (rows[0].edit_distance, rows[3].excluded) == (0, "repetition")


def test_trap_4_a_repetition_gets_no_proposal(new_desk):
    desk = new_desk(REPEATING)
    omegat = opened(desk, "6.0")
    omegat.goto(4)
    omegat.wait(1000)
    assert omegat.field == ""


def test_trap_4_raw_mt_in_the_translated_documents_is_pointed_out(desk):
    omegat = opened(desk)
    omegat.save()
    omegat.send("project", event="COMPILE")
    assert "Segment 1 went into the translated documents as raw" in omegat.dialogs[0][0]


def test_trap_4_raw_mt_that_was_saved_before_a_crash_is_taken_out(desk):
    omegat = opened(desk)
    omegat.save()
    omegat.entry, omegat.field = 3, desk.sources[2]
    omegat.connect()
    assert omegat.stored(1) is None
    assert not desk.rows()[0].version


def test_trap_5_a_search_that_moves_the_editor_starts_no_visit(desk):
    omegat = opened(desk, "6.0")
    omegat.type("Vor der Suche")
    omegat.send("window", name="SearchWindowForm")
    omegat.send("searched", query="pump")
    omegat.goto(4)
    omegat.wait(5000)
    assert omegat.field == ""
    omegat.send("window", name="main")
    omegat.goto(1)
    omegat.type("Vor der Suche und danach.")
    omegat.enter()
    assert desk.events(3) == []
    assert len(of_kind(Open, desk.events(0))) == 1
    assert [(aid.name, aid.query) for aid in of_kind(Aid, desk.events(0))] == [("concordance", "")]
    assert desk.rows()[0].active_ms == pytest.approx(8200, abs=5)


def test_trap_5_a_hit_that_the_translator_stays_in_is_a_visit(desk):
    omegat = opened(desk)
    omegat.send("window", name="SearchWindowForm")
    omegat.goto(4)
    omegat.send("window", name="main")
    omegat.wait(400)
    assert "MT" in omegat.field
    assert omegat.stored(1) is None


@both_versions
def test_trap_6_a_segment_without_mt_opens_empty_in_every_version(new_desk, version):
    desk = new_desk(sentences(50), no_mt_share=0.5)
    place = next(place for place, id_ in enumerate(desk.ids) if desk.editor.proposal(id_)["kind"] == "no_mt")
    omegat = opened(desk, version)
    omegat.goto(place + 1)
    assert omegat.field == ""
    assert "on purpose" in omegat.status
    omegat.save()
    omegat.enter()
    assert not desk.rows()[place].version


def test_trap_6_an_auto_inserted_match_does_not_displace_the_proposal(desk):
    omegat = opened(desk)
    proposal = omegat.field
    omegat.type("[fuzzy] Ein Treffer.", key=None, cause="InvocationEvent")
    assert omegat.field == proposal
    omegat.enter()
    assert (desk.rows()[0].edit_distance, of_kind(Edit, desk.events(0))) == (0, [])


@both_versions
def test_trap_7_undo_discards_and_a_briefly_empty_field_does_not(new_desk, version):
    desk = new_desk(level="keystrokes")
    omegat = opened(desk, version)
    omegat.type(desk.sources[0] if version == "3.6" else "", key="ctrl pressed Z")
    omegat.wait(2500)
    omegat.type("Neu.")
    omegat.enter()
    omegat.type("", key="pressed DELETE")
    omegat.type("é", key="pressed UNDEFINED", cause="InputMethodEvent")
    omegat.enter()
    assert [row.discarded for row in desk.rows()[:2]] == [True, False]
    assert of_kind(Edit, desk.events(1))[-1].inserted == "é"


def test_trap_8_what_gets_past_the_lock_is_a_conflict(desk, tmp_path):
    omegat = opened(desk, folder=tmp_path)
    omegat.type("Fertig.")
    omegat.choose("finish_file anyway")
    assert omegat.locked
    omegat.field = "Register identical translation"
    omegat.save()
    assert (desk.rows()[0].target, desk.rows()[0].conflicted) == ("Fertig.", True)
    omegat.until(lambda: omegat.stored(1) == "Fertig.")


@both_versions
def test_trap_9_quitting_in_mid_segment_loses_nothing(desk, version):
    omegat = opened(desk, version)
    omegat.type("Mitten im")
    if version == "6.0":
        omegat.goto(1)
    omegat.send("project", event="QUIT")
    omegat.send("project", event="SAVE")
    assert (desk.rows()[0].target, desk.rows()[0].confirmed) == ("Mitten im", False)
    omegat.field = omegat.stored(1) or desk.sources[0]
    omegat.connect()
    assert omegat.field == "Mitten im"
    omegat.type("Mitten im Satz.")
    omegat.enter()
    row = desk.rows()[0]
    assert (row.target, row.confirmed, row.conflicted) == ("Mitten im Satz.", True, False)
    assert row.raw_ms == pytest.approx(3200, abs=5)


@pytest.mark.parametrize(("code", "offered"), [("DE-DE", True), ("de-DE", True), ("de", True), ("fr-FR", False)])
def test_trap_11_language_codes_in_any_case(desk, code, offered):
    assert bool(OmegaT(desk, desk.sources, target_lang=code).connect(agree=False).dialogs) == offered


def test_nothing_is_recorded_or_changed_until_the_translator_agrees(desk):
    omegat = OmegaT(desk, desk.sources).connect(agree=False)
    assert "when you edit, but not what you type" in omegat.dialogs.pop()[0]
    omegat.choose("decline")
    omegat.type("Für einen anderen Kunden.")
    omegat.enter()
    omegat.connect(agree=False)
    assert (omegat.dialogs, omegat.menu, omegat.field, desk.events(0)) == ([], ["invite"], desk.sources[1], [])


def test_another_clients_project_is_left_alone(desk):
    omegat = OmegaT(desk, [desk.sources[0], "Dear Sir,", "Regards", "Invoice"]).connect()
    assert (omegat.menu, omegat.status, omegat.field) == ([], "", desk.sources[0])


def test_levels_and_pause(new_desk):
    desk = new_desk(level="keystrokes")
    omegat = opened(desk)
    for choice in ("keystrokes", "timing", "text"):
        omegat.choose(choice)
        omegat.send("pressed", key="ctrl pressed LEFT")
        omegat.send("clicked")
        omegat.type("geheim", key="ctrl pressed V")
        omegat.type("Offen.")
        omegat.enter()
    omegat.choose("timing")
    omegat.enter()
    omegat.choose("pause")
    omegat.enter()
    assert [key.key for key in of_kind(Key, desk.events(0))] == ["ctrl+left", "enter"]
    assert ("geheim", "paste") in [(edit.inserted, edit.origin) for edit in of_kind(Edit, desk.events(0))]
    assert of_kind(Mouse, desk.events(0))
    assert "geheim" not in repr(desk.events(1) + desk.events(2))
    assert not of_kind(Key | Mouse, desk.events(1)) + of_kind(Edit, desk.events(2))
    assert [row.raw_ms is not None for row in desk.rows()[:5]] == [True, True, False, False, False]
    assert "paused" in omegat.status


def test_only_a_lasting_loss_of_focus_is_reported(desk):
    omegat = opened(desk)
    for away_ms in (70, 5000):
        omegat.send("window", name="")
        omegat.wait(away_ms)
        omegat.send("window", name="main")
    omegat.enter()
    assert [(focus.gained, focus.ms) for focus in of_kind(Focus, desk.events(0))] == [(False, 70), (True, 5070)]


def test_other_mt_takes_a_segment_out_and_other_aids_do_not(desk):
    omegat = opened(desk)
    omegat.send("menu", command="editOverwriteMachineTranslationMenuItem")
    omegat.enter()
    omegat.send("mtpane", showing=True, length=30)
    omegat.enter()
    omegat.send("mtpane", showing=False, length=30)
    omegat.send("menu", command="editCreateGlossaryEntryMenuItem")
    omegat.enter()
    assert [row.excluded for row in desk.rows()[:3]] == ["other_origin", "other_origin", None]
    assert [aid.name for aid in of_kind(Aid, desk.events(2))] == ["glossary"]


def test_a_proposal_that_comes_after_the_first_key_is_not_shown(new_desk):
    desk = new_desk(sentences(60))
    desk.server.stop()
    omegat = opened(desk, "6.0")
    omegat.goto(60)
    omegat.type("Ohne")
    desk.server.start()
    until(lambda: desk.relay.journal.proposal(desk.ids[59], desk.relay.look_ahead.epoch))
    omegat.enter()
    assert (desk.rows()[59].target, desk.rows()[59].excluded) == ("Ohne", "outage")


def test_work_done_elsewhere_comes_into_the_project(new_desk):
    desk = new_desk(REPEATING)
    desk.remote.post_edit(desk.ids[0], lambda _: "Aus dem Browser.")
    desk.remote.send(desk.remote.visit(desk.ids[3], "Hier anders."))
    desk.relay.refresh([desk.remote.file_id])
    omegat = opened(desk)
    omegat.until(lambda: omegat.stored(4))
    assert [omegat.stored(1), omegat.stored(4), omegat.field] == [
        "Aus dem Browser.",
        "Hier anders.",
        "Aus dem Browser.",
    ]
    assert [len(desk.events(place)) for place in (1, 3)] == [0, 2]


def test_an_unsaved_project_does_not_undo_newer_work(desk):
    omegat = opened(desk)
    omegat.type("Alt.")
    omegat.enter()
    saved = dict(omegat.defaults)
    omegat.goto(1)
    omegat.type("Neu.")
    omegat.enter()
    omegat.defaults, omegat.field = saved, desk.sources[1]
    omegat.connect()
    assert (omegat.stored(1), desk.rows()[0].target) == ("Neu.", "Neu.")


def test_search_and_replace_reaches_the_server(desk):
    omegat = opened(desk)
    omegat.type("Die Pumpe.")
    omegat.enter()
    omegat.store(1, "Das Gerät 1.")
    omegat.choose("finish_file")
    assert (desk.rows()[0].target, desk.rows()[0].conflicted) == ("Das Gerät 1.", False)
    assert omegat.dialogs[0][0] == "Not confirmed: segment 2, 3, 4, 5, 6."


def test_a_pasted_book_stays_in_omegat_and_stops_nothing(desk):
    omegat = opened(desk)
    omegat.type("Buch " * 30_000)
    omegat.enter()
    omegat.enter()
    assert [row.confirmed for row in desk.rows()[:2]] == [False, True]
    assert len(omegat.stored(1)) == 150_000


def test_a_killed_omegat_leaves_its_draft(desk):
    opened(desk).type("Abgest")
    desk.agent.omegat.stop()
    assert (desk.rows()[0].target, desk.rows()[0].confirmed) == ("Abgest", False)


def test_finishing_with_the_server_down_still_delivers(desk, tmp_path):
    omegat = opened(desk, folder=tmp_path)
    desk.server.stop()
    omegat.type("Trotzdem.")
    omegat.enter()
    omegat.choose("finish_project")
    assert "Not confirmed: segment 2," in omegat.dialogs[0][0]
    delivered = (tmp_path / "delivery/job.csv").read_text()
    assert "Trotzdem." in delivered
    assert "MT" not in delivered


def statement(desk):
    desk.relay.drain()
    return download(desk.server, "statement", desk.project)


def test_a_filled_in_repetition_and_the_time_around_a_pause_are_paid(new_desk):
    desk = new_desk(REPEATING)
    desk.server.do("set-rate", desk.project, amount="360", currency="EUR", unit="hour")
    omegat = opened(desk)
    omegat.type("Erstens.")
    omegat.wait(4900)
    omegat.goto(4)
    omegat.type("Viertens.")
    omegat.wait(7900)
    omegat.choose("pause")
    assert statement(desk).endswith(",1.30,EUR\r\n")
    omegat.until(lambda: "this time is not paid" in omegat.status)
    omegat.wait(60_000)
    omegat.choose("pause")
    omegat.enter(after_ms=2000)
    assert statement(desk).endswith(",1.50,EUR\r\n")


def test_reading_a_segment_that_came_translated_is_paid(new_desk):
    file = table("job.csv", ["source", "target"], [[source, "Fertig."] for source in sentences(3)])
    desk = new_desk(sentences(3), files=[file], cached=False)
    desk.server.do("set-rate", desk.project, amount="1", currency="EUR")
    omegat = opened(desk)
    omegat.until(lambda: omegat.field == "Fertig.")
    omegat.enter()
    omegat.enter(after_ms=150)
    assert statement(desk).endswith(",2.10,EUR\r\n")
    assert not any(row.version for row in desk.rows())


def test_finishing_lists_what_the_checks_find(new_desk, tmp_path):
    omegat = opened(new_desk(["Add 12.5 ml."]), folder=tmp_path)
    omegat.type("125 ml zugeben.")
    omegat.enter()
    omegat.choose("finish_file")
    assert omegat.dialogs[-1][0] == "Numbers differ: segment 1."
    omegat.choose("finish_file anyway")
    assert omegat.dialogs[-1][0].startswith("Finished")
