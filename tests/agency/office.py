"""The server as its users reach it, without sockets or scheduler, and with a clock that only the test moves."""

import io
import json
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count

import numpy as np
from lxml import html

from postedit.protocol import PREFIX
from server import backup
from server.app import create_app
from server.core import access
from server.core.services import Services
from server.core.settings import Settings
from server.store import Store

MINUTE, DAY = 60_000, 86_400_000


class Refused(Exception):
    pass


class Clock:
    """Stands in for the server's `time` module. It is still during a request."""

    def __init__(self):
        self.now = 1_800_000_000_000

    def time_ns(self):
        return self.now * 1_000_000


class Office:
    def __init__(self, folder, new_database, clock):
        self.folder, self.new_database, self.clock, self.backups = folder, new_database, clock, count()
        self._serve(Settings(data=folder, database=new_database()))
        with self.services.store.write() as db:
            link = access.new_link(db, access.first_administrator(db), self.services.settings)
        self.manager = link.partition("#")[2]

    def _serve(self, settings):
        self.services = Services(settings, rng=np.random.default_rng(0))
        self.app = create_app(self.services)
        self.client = self.app.test_client(use_cookies=False)

    def close(self):
        self.services.__exit__()

    def clear(self):
        """Leaves no job, and starts the draws afresh, so that a story can be told again."""
        for project in self.do("projects"):
            self.do("delete-project", project["id"], name=project["name"])
        self.services.rng = np.random.default_rng(0)

    def call(self, token, path, **request):
        """Gives the reply's JSON, or the bytes of a download."""
        self.clock.now += 1
        headers = {"Authorization": f"Bearer {token}"}
        reply = self.client.open(PREFIX + path, method="POST" if request else "GET", headers=headers, **request)
        assert reply.status_code < 500, f"{path} failed"
        if reply.status_code >= 400:
            raise Refused(reply.json["error"])
        return json.loads(reply.data) if reply.is_json else reply.data

    def do(self, action, project=None, /, **fields):
        """A manager's action. A file is a pair of name and bytes."""
        path = f"/manage/projects/{project}/{action}" if project else f"/manage/{action}"
        files = {key: (io.BytesIO(value[1]), value[0]) for key, value in fields.items() if isinstance(value, tuple)}
        return self.call(self.manager, path, **({"data": fields | files} if files else {"json": fields}))

    def try_to(self, action, project, /, **fields):
        """As `do`, but None if it is refused."""
        with suppress(Refused):
            return self.do(action, project, **fields)

    def browser(self, link):
        browser = self.app.test_client()
        form = dict(html.fromstring(browser.get("/enter").text).forms[0].form_values())
        browser.post("/enter", data=form | {"token": link})
        return browser

    def back_up(self):
        path = self.folder / f"backup-{next(self.backups)}.db"
        backup.back_up(self.services.store, path)
        return path

    def restore(self, path):
        self.close()
        settings = replace(self.services.settings, database=self.new_database())
        with closing(Store(settings.database_url)) as store:
            backup.restore(path, store)
        self._serve(settings)
