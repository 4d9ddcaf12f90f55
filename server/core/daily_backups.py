"""Keeps a backup of each of the last days, if the server was given a folder for them."""

import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime

from server.core import access
from server.core.scheduler import every
from server.core.services import Services
from server.store.columns import now_ms


@every(60, leased=False, retry_seconds=3600)
def back_up_daily(services: Services) -> None:
    settings = services.settings
    if (folder := settings.backups) is None:
        return
    # Named after the database, so that another one, or an empty one opened by mistake, rotates none of these out.
    ours = f"tryandsee-{access.server_name(services.store)}"
    todays = folder / f"{ours}-{datetime.fromtimestamp(now_ms() // 1000, UTC):%Y-%m-%d}.db"
    if todays.exists():
        return
    unfinished = folder / f".{ours}"
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(mode=0o700, parents=True)
    # Another process, so that copying takes no time from requests. The URL may hold a password, so it is no argument.
    command = [sys.executable, "-m", "server", "database", "backup", str(unfinished / todays.name)]
    subprocess.run(command, env=os.environ | {"TRYANDSEE_DATABASE": settings.database_url}, check=True)
    (unfinished / todays.name).replace(todays)
    shutil.rmtree(unfinished)
    earlier = sorted(set(folder.glob(f"{ours}-????-??-??.db")) - {todays}, reverse=True)
    for path in earlier[settings.keep_backups - 1 :]:
        path.unlink()
