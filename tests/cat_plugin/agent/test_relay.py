"""The agent between a real editor's calls and a real server."""

import threading

import pytest
import requests
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from werkzeug.exceptions import InternalServerError

from cat_plugin.agent import running_agent
from cat_plugin.agent.journal import MAX_CACHED_PROPOSALS
from postedit.errors import InputError
from postedit.protocol import ProposalRequest
from server.editing.protocol import ServerTranslatorApi
from tests.cat_plugin.agent.desk import joined, stored_segments, until
from tests.harness import Translator, bearer, sentences


def cached(desk):
    found = (desk.relay.journal.proposal(id_, desk.relay.look_ahead.epoch) for id_ in desk.ids)
    return {place: proposal for place, proposal in enumerate(found) if proposal}


def test_post_edits_pass_through_an_agent_in_this_process(server, tmp_path):
    link = server.translator(server.project()).link
    with running_agent(link, tmp_path / "agent") as agent:
        editor = Translator(link, agent.url)
        for segment in editor.segments():
            editor.post_edit(segment["id"], lambda text: f"{text}!", seconds=7)
        agent.drain()
        assert editor.json("/job") == Translator(link).json("/job")
        assert editor.segments() == Translator(link).segments()
    assert {(row.raw_ms, row.excluded) for row in stored_segments(server)} == {(7000, None)}


def test_the_look_ahead_follows_the_translator_and_no_further(new_desk):
    desk = new_desk(sentences(100))
    depth = desk.editor.json("/job")["look_ahead"]
    until(lambda: list(cached(desk)) == list(range(depth)))
    desk.editor.post_edit(desk.ids[50])
    until(lambda: 50 + depth in cached(desk))
    assert list(cached(desk)) == [*range(depth), *range(50, 51 + depth)]


def test_the_cache_is_bounded(new_desk):
    desk = new_desk(sentences(300))
    for start in range(0, 300, 50):
        wanted = ProposalRequest(desk.ids[start : start + 50])
        until(lambda wanted=wanted: not desk.relay.proposals(wanted).pending)
    assert len(cached(desk)) <= MAX_CACHED_PROPOSALS


def test_pruning_redraws_what_is_unopened_and_nothing_else(new_desk, monkeypatch):
    monkeypatch.setattr("cat_plugin.agent.relay._PROPOSAL_SECONDS", 60)
    desk = new_desk(sentences(30))
    shown = desk.editor.proposal(desk.ids[0])
    desk.editor.send(desk.editor.visit(desk.ids[0], None, shown["draw"]))
    before = cached(desk)
    loser, survivor = ("alpha", "MT1") if shown["text"].endswith("MT0") else ("omega", "MT0")
    desk.server.do("prune-engine", desk.project, engine=loser)
    desk.editor.send(desk.editor.visit(desk.ids[0], None, shown["draw"]))
    desk.relay.drain()
    assert desk.editor.proposal(desk.ids[0]) == shown
    for place in range(1, 6):
        redrawn = desk.editor.proposal(desk.ids[place])
        assert redrawn["text"].endswith(survivor)
        assert redrawn["draw"] != before[place].draw

    # An editor may have been showing the old draw all the same.
    desk.editor.send(desk.editor.visit(desk.ids[1], None, before[1].draw))
    assert desk.editor.proposal(desk.ids[1])["draw"] == before[1].draw


def test_with_the_server_down_work_goes_on_and_can_be_delivered(desk):
    file_id = desk.editor.file_id
    desk.server.stop()
    desk.stop()
    desk.start()
    proposals = [desk.editor.post_edit(id_, lambda text: f"{text} ü") for id_ in desk.ids]
    assert desk.editor.send([])["unsent"] == 12
    assert desk.editor.json("/job")["files"][0]["confirmed"] == 6
    refusal = desk.editor.call(f"/files/{file_id}/finish", {})
    assert (refusal.status_code, "cannot be reached" in refusal.text) == (503, True)
    delivered = desk.editor.call(f"/files/{file_id}/translation").content

    desk.server.start()
    assert desk.editor.json(f"/files/{file_id}/finish", {})["finished"]
    assert [row.target for row in desk.rows()] == [f"{proposal['text']} ü" for proposal in proposals]
    assert delivered == desk.remote.call(f"/files/{file_id}/translation").content
    assert desk.editor.json(f"/files/{file_id}")["finished"]
    assert not desk.editor.json(f"/files/{file_id}/unlock", {})["finished"]


def test_a_reply_lost_after_the_commit_counts_nothing_twice(desk, monkeypatch):
    record, lost = ServerTranslatorApi.record, threading.Event()

    def forgetful(self, batch):
        receipt = record(self, batch)
        if batch.events and not lost.is_set():
            lost.set()
            raise InternalServerError
        return receipt

    monkeypatch.setattr(ServerTranslatorApi, "record", forgetful)
    desk.editor.post_edit(desk.ids[0], seconds=9)
    assert (desk.rows()[0].raw_ms, len(desk.events(0)), lost.is_set()) == (9000, 2, True)


def test_a_bad_event_never_blocks_the_outbox(desk, monkeypatch):
    record, editor = ServerTranslatorApi.record, desk.editor

    def fragile(self, batch):
        if any(b"poison" in bytes(event) for event in batch.events):
            raise InternalServerError("It choked.")
        return record(self, batch)

    monkeypatch.setattr(ServerTranslatorApi, "record", fragile)
    events = [{"kind": "nonsense"}, editor.event("open", 999_999), *editor.visit(desk.ids[0], "poison")]
    events += [event for id_ in desk.ids[1:] for event in editor.visit(id_, "Gut.")]
    assert [rejection["index"] for rejection in editor.send(events)["rejected"]] == [0]
    with pytest.raises(InputError, match="has not taken 2 events"):
        desk.relay.drain()
    assert [row.target for row in stored_segments(desk.server)] == ["", *["Gut."] * 5]
    assert editor.segments()[0]["target"] == "poison"

    monkeypatch.undo()
    editor.segments()
    until(lambda: stored_segments(desk.server)[0].target == "poison")
    assert list(desk.relay.journal.refusals()) == ["Segment 999999 is not part of your work."]


def test_two_computers_editing_one_segment_is_a_conflict_that_can_be_settled(desk):
    desk.remote.send(desk.remote.visit(desk.ids[0], "Dort."))
    desk.editor.send(desk.editor.visit(desk.ids[0], "Hier.", seconds=20))
    desk.relay.drain()
    state = desk.editor.segments()[0]
    assert (state["target"], [rival["text"] for rival in state["conflicts"]]) == ("Hier.", ["Dort."])
    settling = desk.editor.visit(desk.ids[0], "Beides.")
    settling[1]["replaces"] = [state["conflicts"][0]["id"]]
    assert desk.editor.send(settling)["conflicts"] == []
    assert not desk.rows()[0].conflicted


def test_agent_and_server_agree_however_events_are_repeated_and_reordered(new_desk):
    desk = new_desk(sentences(25))
    unused = iter(enumerate(desk.ids))

    @settings(max_examples=15, suppress_health_check=list(HealthCheck))
    @given(st.permutations([0, 1, 2, 3, 0, 2]), st.integers(0, 5))
    def play(order, refresh_at):
        place, segment = next(unused)
        visits = [desk.editor.visit(segment, f"Fassung {number}") for number in range(4)]
        for step, number in enumerate(order):
            desk.editor.send(visits[number])
            if step == refresh_at:
                desk.editor.segments()
        row, local = desk.rows()[place], desk.relay.journal.segment(segment)
        assert (local.target, local.conflicts) == (row.target, []) == ("Fassung 3", [])
        assert row.raw_ms == 40_000

    play()


def test_a_new_link_delivers_what_the_revoked_one_could_not(desk):
    link = desk.server.do("invite", desk.project, name="T1")["link"]
    desk.editor.post_edit(desk.ids[0], lambda _: "Gerettet.")
    until(lambda: "no longer" in desk.relay.trouble)
    desk.stop()
    joined(link, desk.folder)
    assert (stored_segments(desk.server)[0].target, len(desk.home.journals())) == ("Gerettet.", 1)


def test_each_link_opens_only_its_own_job(desk):
    other = desk.server.translator(desk.server.project(["Another client's text."], name="Other"))
    desk.stop()
    joined(other.link, desk.folder)
    desk.start()
    assert Translator(other.link, desk.url).json("/job")["project"] == "Other"
    assert desk.editor.call(f"/files/{other.file_id}").status_code == 404
    assert Translator("#wröng", desk.url).call("/job").status_code == 401


def test_work_that_is_assigned_later_gets_proposals_at_once(server, tmp_path):
    project = server.project()
    link = server.do("invite", project, name="T1")["link"]
    with running_agent(link, tmp_path / "agent") as agent:
        server.do("assign", project, file="job.csv", translator="T1")
        editor = Translator(link, agent.url)
        assert editor.proposal(Translator(link).segments()[0]["id"])["draw"]
        assert editor.proposal(999_999)["kind"] == "none"
        assert len(editor.json("/job")["files"]) == 1


def test_reassigned_work_leaves_the_agent(desk):
    file_id = desk.editor.file_id
    desk.server.translator(desk.project, "T2", first=4)
    assert [state.get("editable", True) for state in desk.editor.segments()] == [True] * 3 + [False] * 3
    desk.server.do("assign", desk.project, file="job.csv", translator="T2")
    desk.relay.refresh([file_id])
    until(lambda: desk.relay.journal.files() == [])


def test_no_file_on_the_translators_disk_names_an_engine(desk):
    for id_ in desk.ids:
        desk.editor.post_edit(id_)
    desk.relay.drain()
    disk = b"".join(path.read_bytes() for path in desk.folder.rglob("*") if path.is_file())
    assert b"MT0" in disk or b"MT1" in disk
    assert b"alpha" not in disk
    assert b"omega" not in disk
    assert desk.folder.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example"},
    ],
)
def test_a_page_from_elsewhere_is_refused_even_with_the_token(desk, headers):
    url, signed = f"{desk.url}/api/v1/job", bearer(desk.remote.link)
    assert requests.get(url, headers=signed | {"Origin": desk.url, "Sec-Fetch-Site": "same-origin"}).ok
    assert requests.get(url, headers=signed | headers).status_code == 403


def test_the_plugins_and_the_commands_routes_need_the_folders_key(desk):
    for path in ("/omegat/signals", "/agent/stop"):
        assert requests.post(desk.url + path).status_code == 401
        assert requests.post(desk.url + path, headers=bearer(desk.remote.link)).status_code == 401
    assert not desk.agent.stopping.is_set()


def test_the_editor_its_aids_and_its_links_are_served(desk):
    assert requests.get(f"{desk.url}/editor/", headers={"Sec-Fetch-Site": "cross-site"}).ok
    page = f"/enter?page=tools&job={desk.relay.sync.job.id}"
    assert requests.get(desk.url + page, allow_redirects=False).headers["Location"] == desk.server.url + page
    desk.server.stop()
    desk.editor.post_edit(desk.ids[0], lambda _: "Die Pumpe läuft.")
    assert "Die Pumpe läuft." in str(desk.editor.json("/assist/concordance", {"query": "pump"}))


def test_checks_and_dismissals_work_with_the_server_down(desk):
    desk.server.stop()
    draft = {"source": desk.sources[0], "target": "Satz 7."}
    [[finding]] = desk.editor.json("/assist/checks", {"source_lang": "en", "target_lang": "de", "segments": [draft]})
    assert finding == {"problem": "numbers differ", "detail": "Missing: 1. Not in the source: 7."}
    opened, closed = desk.editor.visit(desk.ids[0], "Satz 7.")
    desk.editor.send([opened, closed | {"dismissed": ["numbers differ"]}, *desk.editor.visit(desk.ids[0], "Satz 7.")])
    assert desk.editor.segments()[0]["dismissed"] == ["numbers differ"]
    desk.server.start()
    assert desk.rows()[0].dismissed == ["numbers differ"]
