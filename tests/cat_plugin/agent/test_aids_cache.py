import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from cat_plugin.agent.aids_cache import AidsCache
from postedit.files import UserFile
from postedit.formats.tmx import write_tmx
from tests.cat_plugin.agent.desk import until

SEGMENT = SimpleNamespace(id=1, source="house", shown=None)


@pytest.mark.parametrize(
    ("found", "kept"), [(0, ["Haus"]), (1, ["Haus"]), (2, [])], ids=["unnumbered", "ours", "newer"]
)
def test_a_cache_of_another_format_starts_empty(tmp_path, found, kept):
    path = tmp_path / "aids.sqlite"
    with closing(AidsCache(path, upstream=None)) as cache:
        cache.confirm(SEGMENT, "Haus")
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {found}")
    with closing(AidsCache(path, upstream=None)) as cache:
        assert [example.target for example in cache.news(0).examples] == kept
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)


def test_the_memory_serves_from_disk_after_a_restart_with_the_server_down(new_desk):
    pairs = [("Open the red valve.", "Rotes Ventil öffnen."), ("Two\nlines", "Zwei\u2028Zeilen")]
    desk = new_desk(memory=UserFile("tm.tmx", write_tmx(pairs, "en", "de")))
    reference = desk.remote.json("/assist/reference")
    until(lambda: desk.editor.json("/assist/reference") == reference)
    desk.server.stop()
    desk.stop()
    desk.start()
    [match] = desk.editor.json("/assist/help", {"source": "Open the blue valve."})["matches"]
    assert (match["percent"], match["target"], len(reference["memory"])) == (75, "Rotes Ventil öffnen.", 2)
    assert [hit["source"] for hit in desk.editor.json("/assist/concordance", {"query": "VENTIL"})] == [pairs[0][0]]


def test_more_confirmed_segments_than_one_reply_holds_are_all_learned(desk):
    for number in range(1000, 1600):
        desk.relay.aids.confirm(SimpleNamespace(id=number, source=f"house {number}", shown=None), "Haus")
    assert len(desk.editor.json("/assist/concordance", {"query": "house 1599"})) == 1
