"""The `tryandsee-cat` command, and the agent under kills and a full disk."""

import random
import resource
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest
import requests
from click.testing import CliRunner

from cat_plugin.agent.journal import Journal
from cat_plugin.agent.relay import Relay
from cat_plugin.commands import main
from postedit.errors import InputError
from postedit.formats import read_job
from tests.cat_plugin.agent.desk import joined, stored_events, stored_segments, until
from tests.harness import Translator, sentences


def test_join_work_export_and_leave(server, agent, tmp_path):
    link = server.translator(server.project(sentences(2))).link
    assert "job.csv: 0 of 2 segments confirmed" in agent.command("join", f" <{link}>\n").stdout
    editor = Translator(link, agent.status()["url"])
    segment = editor.segments()[0]["id"]
    server.stop()
    editor.send(editor.visit(segment, "Ohne Netz."))
    until(lambda: "cannot be reached" in (agent.status()["jobs"][0]["trouble"] or ""))
    assert agent.command("stop").returncode == 0

    exported = agent.command("export", tmp_path / "out")
    assert "Ohne Netz." in Path(exported.stdout.strip()).read_text()
    assert "1 of its segments are not confirmed" in exported.stderr
    assert "does not have all of your work" in agent.command("leave", "Pumps").stderr
    server.start()
    agent.command("start")
    until(lambda: stored_segments(server)[0].target == "Ohne Netz.")
    assert "already running" in agent.command("run").stderr
    assert agent.command("leave", "Pumps").returncode == 0
    assert list((agent.home.folder / "jobs").iterdir()) == []


def test_a_link_that_does_not_work_is_explained_and_leaves_nothing(server, tmp_path):
    def join(link):
        result = CliRunner().invoke(main, ["--folder", str(tmp_path / "agent"), "join", link])
        assert result.exit_code == 1
        return result.stderr

    assert "not a translator's link" in join("hello")
    assert "cut off" in join(f"{server.url}/enter")
    assert "does not work" in join(f"{server.url}/enter#1234")
    assert "does not work" in join(server.manager_link)
    server.stop()
    assert "cannot be reached" in join(f"{server.url}/enter#1234")
    assert not list(tmp_path.glob("agent/jobs/*"))


def test_killed_at_any_time_it_loses_nothing_that_it_acknowledged(server, agent):
    remote = server.translator(server.project(sentences(10)))
    ids = [segment["id"] for segment in remote.segments()]
    joined(remote.link, agent.home.folder)
    rng, editor, acknowledged, unanswered = random.Random(7), Translator(remote.link), set(), []
    for _ in range(5):
        editor.url = agent.run() + "/api/v1"
        killer = threading.Timer(rng.uniform(0.05, 0.3), agent.process.kill)
        with suppress(requests.RequestException):
            while True:
                events = unanswered = unanswered or editor.visit(rng.choice(ids), f"Text {editor.seq}")
                editor.send(events)
                acknowledged |= {(event["segment"], event["seq"]) for event in events}
                unanswered = []
                if killer.ident is None:
                    killer.start()
        agent.process.wait()
    editor.url = agent.run() + "/api/v1"
    until(lambda: editor.send([])["unsent"] == 0)
    stored = [(event.segment, event.seq) for id_ in ids for event in stored_events(server, id_)]
    assert acknowledged <= set(stored) <= acknowledged | {(event["segment"], event["seq"]) for event in unanswered}
    assert not any(row.conflicted for row in stored_segments(server))


def test_a_full_disk_acknowledges_nothing_and_loses_nothing(server, agent):
    remote = server.translator(server.project(sentences(2)))
    first, second = (segment["id"] for segment in remote.segments())
    joined(remote.link, agent.home.folder)
    server.stop()
    editor = Translator(remote.link, agent.run())
    editor.send(editor.visit(first, "Vorher."))

    # To SQLite, a limit on the size of files is a disk with no room.
    resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    events = editor.visit(second, "Danach.")
    refusal = editor.call("/events", {"events": events})
    assert (refusal.status_code, "Free some space" in refusal.text) == (507, True)
    assert b"Vorher." in editor.call(f"/files/{editor.file_id}/translation").content
    server.start()
    until(lambda: stored_segments(server)[0].target == "Vorher.")

    resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    editor.send(events)
    until(lambda: editor.send([])["unsent"] == 0)
    assert [(row.target, row.raw_ms) for row in stored_segments(server)] == [("Vorher.", 10_000), ("Danach.", 10_000)]


@pytest.mark.parametrize("dump", sorted(Path(__file__).parent.glob("journal-format-*.sql")), ids=lambda path: path.stem)
def test_every_released_format_still_opens(dump, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as old:
        old.executescript(dump.read_text())
    with closing(Relay(tmp_path / "old.sqlite")) as relay:
        relay.journal.close_drafts()
        assert relay.journal.unsent() == 4
        assert relay.journal.proposal(3, relay.look_ahead.epoch).kind == "mt"
        assert [segment.target for segment in read_job(relay.export(1)).segments] == ["Eins.", "Zw", ""]


def test_a_journal_from_a_later_release_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "new.sqlite")) as new:
        new.execute("PRAGMA user_version = 999")
    with pytest.raises(InputError, match="a newer tryandsee-cat"):
        Journal(tmp_path / "new.sqlite")
