"""Taking a test server back in time, as an operator does after losing its disk."""

import secrets
from contextlib import closing
from dataclasses import replace

from server import backup
from server.store import Store


def back_up(server):
    path = server.settings.data / f"backup-{secrets.token_hex(4)}.db"
    backup.back_up(server.services.store, path)
    return path


def restore(server, path, meanwhile=lambda: None):
    """Into a new SQLite store, on the same port. `meanwhile` runs while the server is down."""
    server.stop()
    meanwhile()
    database = f"sqlite:///{path.with_name(f'restored-{secrets.token_hex(4)}.db')}"
    with closing(Store(database)) as store:
        backup.restore(path, store)
    server.settings = replace(server.settings, database=database)
    server.start()
