"""A real server on loopback, driven over HTTP as its users drive it."""

import csv
import io
import json
import re
import secrets
import subprocess
import sys
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from unittest.mock import patch

import requests
from lxml import html

from postedit.files import UserFile
from postedit.protocol import PREFIX
from server.app import create_app
from server.core import access
from server.core.settings import Settings
from server.race.state import advance
from server.running import running_server
from server.store.tables import Project


def table(name, columns, rows):
    text = io.StringIO()
    csv.writer(text).writerows([columns, *rows])
    return UserFile(name, text.getvalue().encode())


def sentences(count):
    return [f"Sentence {number} tells how the pump works." for number in range(1, count + 1)]


def started(*args, program=(sys.executable, "-m", "server"), **options):
    """Starts a command that serves. Gives its process, and the address and links that it printed."""
    command = [*program, *map(str, args), "--format", "json"]
    process, printed = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options), ""
    try:
        while not printed.endswith("\n}\n"):
            line = process.stdout.readline()
            assert line, "the command ended"
            printed += line
    except BaseException:
        process.kill()
        raise
    return process, json.loads(printed)


@contextmanager
def serving(*args, **options):
    """As `started`, on a free port, and it must end cleanly. Gives what it printed."""
    process, printed = started(*args, "--port", "0", **options)
    with process:
        try:
            yield printed
        finally:
            process.terminate()
    assert process.returncode == 0


class Server:
    def __init__(self, folder, database=None, scheduled=True):
        """Unless it is `scheduled`, no task runs by the clock."""
        self.settings, self._scheduled = Settings(data=folder, database=database, port=0), scheduled
        self.start()
        with self.services.store.write() as db:
            self.manager_link = access.new_link(db, access.first_administrator(db), self.settings)

    def start(self):
        """After `stop`, on the same port."""
        self._running = ExitStack()
        with nullcontext() if self._scheduled else patch("server.running.scheduled_tasks", nullcontext):
            self.services = self._running.enter_context(running_server(self.settings))
        self.settings = replace(self.services.settings)
        self.url = self.settings.base_url

    def stop(self):
        self._running.close()

    def start_process(self):
        """After `stop`: `tryandsee serve` on the same database and port. Gives its process."""
        options = "--database", self.settings.database_url, "--port", self.settings.port
        return started("serve", *options, stderr=subprocess.DEVNULL)[0]

    def call(self, action, project=None, /, link=None, **fields):
        """A manager's action through the API; gives the response."""
        url = f"{self.url}{PREFIX}/manage/{f'projects/{project}/' if project else ''}{action}"
        uploads = [
            (name, tuple(file))
            for name, value in fields.items()
            for file in (value if isinstance(value, list) else [value])
            if isinstance(file, UserFile)
        ]
        plain = {name: value for name, value in fields.items() if name not in dict(uploads)}
        body = {"data": plain, "files": uploads} if uploads else {"json": plain}
        return requests.post(url, headers=bearer(link or self.manager_link), **body)

    def do(self, action, project=None, /, **fields):
        """As `call`, but it must succeed; gives the JSON, or the bytes of a download."""
        response = self.call(action, project, **fields)
        assert response.ok, response.text
        return response.json() if response.headers["Content-Type"] == "application/json" else response.content

    def project(self, sources=None, engines=("alpha", "omega"), **settings):
        """An en-de project with job.csv. Each engine is uploaded, and "translates" by adding its place in the list."""
        sources = sources or sentences(20)
        job = table("job.csv", ["source"], [[source] for source in sources])
        fields = {"name": "Pumps", "source_lang": "en", "target_lang": "de", "files": [job], **settings}
        project = self.do("create-project", **fields)["project"]
        for place, engine in enumerate(engines):
            outputs = table("mt.csv", ["source", "mt"], [[source, f"{source} MT{place}"] for source in sources])
            self.do("add-engine", project, spec=f"{engine}=file", outputs=outputs)
        return project

    def translator(self, project, name="T1", file="job.csv", **segment_range):
        link = self.do("invite", project, name=name)["link"]
        self.do("assign", project, file=file, translator=name, **segment_range)
        return Translator(link)

    def routes(self):
        return list(create_app(self.services).url_map.iter_rules())

    def advance(self, project):
        """Without waiting for the scheduler."""
        with self.services.store.read() as db:
            trial = db.get_one(Project, project).trial_id
        advance(self.services.store, trial)


def bearer(link):
    return {"Authorization": f"Bearer {link.partition('#')[2]}"}


class Visitor(requests.Session):
    """A browser without scripts. Paths are relative to the server, and posts carry the CSRF token."""

    def __init__(self, url, link=None):
        super().__init__()
        self.url = url
        self.csrf = re.search(r'name="csrf_token" value="([^"]+)"', self.get("/enter").text)[1]
        if link:
            self.landed = self.post("/enter", data={"token": link})

    def request(self, method, url, data=None, **options):
        if method == "POST" and options.get("json") is None:
            data = {"csrf_token": self.csrf, **(data or {})}
        return super().request(method, self.url + url, data=data, **options)


class Translator:
    """One run of an editor on one computer."""

    def __init__(self, link, url=None):
        self.link, self.url = link, (url or link.partition("/enter")[0]) + PREFIX
        self.run, self.seq, self.ms = secrets.token_hex(8), 0, 0
        self.versions = {}

    def call(self, path, body=None):
        return requests.request(
            "GET" if body is None else "POST", self.url + path, json=body, headers=bearer(self.link)
        )

    def json(self, path, body=None):
        response = self.call(path, body)
        assert response.ok, response.text
        return response.json()

    @property
    def file_id(self):
        return self.json("/job")["files"][0]["id"]

    def segments(self):
        return self.json(f"/files/{self.file_id}")["segments"]

    def proposal(self, segment):
        for _ in range(30):
            if found := self.json("/proposals", {"segments": [], "now": segment})["proposals"]:
                return found[0]
        raise AssertionError("no proposal came")

    def event(self, kind, segment, after_ms=0, **fields):
        self.seq, self.ms = self.seq + 1, self.ms + after_ms
        header = {"device": "test", "run": self.run, "seq": self.seq, "ms": self.ms, "at": 1_798_000_000_000 + self.ms}
        return {"kind": kind, "segment": segment, **header, **fields}

    def visit(self, segment, text, draw=None, seconds=10, confirmed=True):
        """The events of one visit, not yet sent."""
        base = self.versions.get(segment, "")
        events = [
            self.event("open", segment, draw=draw),
            self.event("close", segment, round(1000 * seconds), text=text, confirmed=confirmed, base=base),
        ]
        if text is not None:
            self.versions[segment] = f"{self.run}:{self.seq}"
        return events

    def send(self, events):
        return self.json("/events", {"events": events})

    def post_edit(self, segment, edit=lambda proposal: proposal or "Von Hand.", **visit):
        """Opens the segment with its proposal and confirms `edit(proposal's text)`; gives the proposal."""
        proposal = self.proposal(segment)
        assert not self.send(self.visit(segment, edit(proposal["text"]), proposal["draw"], **visit))["rejected"]
        return proposal


def download(server, action, project, **fields):
    response = server.call(action, project, **fields)
    assert response.ok, response.text
    return response.content.decode("utf-8-sig")


def parsed(visitor, path):
    response = visitor.get(path)
    assert response.ok, response.text
    return html.fromstring(response.text)
