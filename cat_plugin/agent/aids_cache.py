"""The agent's copy of what the aids need, so that they work with the server down."""

import sqlite3
import threading
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.json import Decoder, decode, encode

from assist.messages import Answers, Example, News, Prefix, Reference
from cat_plugin.agent.journal import connect
from cat_plugin.agent.upstream import RefusedError, UnreachableError, Upstream
from cat_plugin.editor.assistance import EXAMPLES_AT_ONCE
from postedit.protocol import SegmentState

if TYPE_CHECKING:
    from assist.assistant import Assistant
    from assist.memory import Memory

_REFRESH_SECONDS = 30
_FORMAT = 1
"""Raise it with any change to the tables or their JSON. The server has all of it, so another format is fetched anew."""
_TABLES = f"""
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS examples (n INTEGER PRIMARY KEY AUTOINCREMENT, segment INTEGER UNIQUE, body BLOB);
    CREATE TABLE IF NOT EXISTS state (one INTEGER PRIMARY KEY, stamp TEXT, cursor INTEGER);
    CREATE TABLE IF NOT EXISTS reference (one INTEGER PRIMARY KEY, body BLOB);
    INSERT OR IGNORE INTO state VALUES (1, '', 0);
    INSERT OR IGNORE INTO reference VALUES (1, '{{}}');
    PRAGMA user_version = {_FORMAT};
"""


class AidsCache:
    def __init__(self, path: Path, upstream: Upstream) -> None:
        self.project = path
        self._upstream = upstream
        # A file of its own, so that filling it never keeps a confirmed segment waiting.
        self._memory_file = path.with_suffix(".memory")
        self._readers = ExitStack()
        self._turn = threading.Lock()
        self._db = connect(path)
        # A new file has 0, and so has one of format 1 from before formats were numbered.
        if (self._rows("PRAGMA user_version")[0][0] or 1) != _FORMAT:
            self._db.close()
            for stale in (path, *path.parent.glob(f"{self._memory_file.name}*")):
                stale.unlink()
            self._db = connect(path)
        self._db.executescript(_TABLES)

    def refresh(self) -> float:
        """Fetch what is new on the server, and say in how many seconds to look again."""
        [(stamp, cursor)] = self._rows("SELECT stamp, cursor FROM state")
        news = self._upstream.call(f"/assist/news/{cursor}", News)
        reference = None
        if news.stamp != stamp:  # work may have left the memory, with a job that was deleted or was another client's
            news = self._upstream.call("/assist/news/0", News) if cursor else news
            reference = self._fetch_reference()
        with self._turn, self._db:
            if reference is not None:
                self._db.execute("UPDATE reference SET body = ?", (reference,))
                self._db.execute("DELETE FROM examples")
            self._store(news.examples)
            self._db.execute("UPDATE state SET stamp = ?, cursor = ?", (news.stamp, news.cursor))
        return _REFRESH_SECONDS

    def confirm(self, segment: SegmentState, text: str) -> None:
        """Learn from this computer's own work without waiting for the server."""
        from assist.conditions import taught_by

        mt = taught_by(segment.shown.text, segment.shown.outputs) if segment.shown else ""
        # The journal has the text, and the server will send it back.
        with self._turn, suppress(sqlite3.OperationalError), self._db:
            self._store([Example(segment.id, segment.source, text, mt)])

    def close(self) -> None:
        self._readers.close()
        with self._turn:
            self._db.close()

    @property
    def stamp(self) -> str:
        return str(self._rows("SELECT stamp FROM state")[0][0])

    def news(self, cursor: int) -> News:
        stamp = self.stamp
        rows = self._rows("SELECT n, body FROM examples WHERE n > ? ORDER BY n LIMIT ?", cursor, EXAMPLES_AT_ONCE)
        return News(stamp, rows[-1][0] if rows else cursor, [decode(body, type=Example) for _, body in rows])

    def reference(self) -> Reference:
        reference = self.glossary_and_languages()
        with closing(self._open_memory()) as memory:
            reference.memory += memory.pairs()
        return reference

    def glossary_and_languages(self) -> Reference:
        return decode(self._rows("SELECT body FROM reference")[0][0], type=Reference)

    def new_assistant(self) -> "Assistant":
        """The one before it can no longer be used."""
        from assist.assistant import Assistant

        self._readers.close()
        return Assistant(self.glossary_and_languages(), self._readers.enter_context(closing(self._open_memory())))

    def completions(self, prefix: Prefix) -> list[str]:
        with suppress(UnreachableError, RefusedError):
            return self._upstream.call("/assist/completions", list[str], prefix)
        return []

    def answer(self, answers: Answers) -> None:
        self._upstream.fetch("/assist/answers", answers)

    def _fetch_reference(self) -> bytes:
        """Index the memory as it arrives, and give the rest of the reference."""
        with self._upstream.lines("/assist/reference.jsonl") as lines:
            rest = encode(decode(next(lines, b""), type=Reference))
            with closing(self._open_memory()) as memory:
                memory.replace(map(Decoder(tuple[str, str]).decode, lines))
        return rest

    def _open_memory(self) -> "Memory":
        from assist.memory import Memory

        return Memory(path=self._memory_file)

    def _store(self, examples: Iterable[Example]) -> None:
        rows = ((example.segment, encode(example)) for example in examples)
        self._db.executemany("REPLACE INTO examples (segment, body) VALUES (?, ?)", rows)

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._turn:
            return self._db.execute(query, values).fetchall()
