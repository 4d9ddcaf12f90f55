import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from cat_plugin.agent.aids_cache import AidsCache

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
