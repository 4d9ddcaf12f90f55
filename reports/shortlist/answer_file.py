"""Keeps the answers that the command has paid for, so that it can be run again."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from postedit.errors import InputError
from reports.shortlist.asking import Answer

KEPT_DAYS = 30
"""Engines change unannounced, and a client's text should not lie about for ever."""

_TABLES = f"""
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer BLOB, stored TEXT DEFAULT CURRENT_TIMESTAMP);
    DELETE FROM answers WHERE stored < datetime('now', '-{KEPT_DAYS} days');
"""


class AnswerFile:
    """Thread-safe."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        with self._using():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            self._db = sqlite3.connect(path, check_same_thread=False)
            try:
                self._db.executescript(_TABLES)
            except sqlite3.Error:
                self._db.close()
                raise

    def read(self, keys: Iterable[str]) -> dict[str, Answer]:
        with self._using():
            rows = (row for key in keys for row in self._db.execute("SELECT * FROM answers WHERE key = ?", (key,)))
            return {key: msgspec.json.decode(answer, type=Answer) for key, answer, _ in rows}

    def add(self, answers: Mapping[str, Answer]) -> None:
        rows = [(key, msgspec.json.encode(answer)) for key, answer in answers.items() if answer.settled]
        with self._using(), self._db:
            self._db.executemany("REPLACE INTO answers (key, answer) VALUES (?, ?)", rows)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{self.path}: cannot keep the answers there ({error}). Name another --answers.") from None
