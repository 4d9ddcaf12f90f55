"""An agent in a process of its own, and what the server has stored."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

from sqlmodel import select

from cat_plugin.agent.home import Home, invited_job
from cat_plugin.agent.process import troubles
from cat_plugin.agent.running import serving
from cat_plugin.agent.upstream import Link
from postedit.protocol import ProposalRequest
from server.segments import versioning
from server.store.tables import Segment
from tests.harness import Translator, sentences


def until(condition, what="", seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(0.02)
    return found


def stored_segments(server):
    with server.services.store.read() as db:
        return db.connection().execute(select(Segment).order_by(Segment.id)).all()


def stored_events(server, segment):
    with server.services.store.read() as db:
        events = versioning.logs_of(db, [segment])[segment].events.values()
    return sorted(events, key=lambda event: (event.at, event.seq))


def joined(link, folder):
    home, link = Home(folder), Link.parse(link)
    home.join(link, invited_job(link))
    return home


class AgentProcess:
    def __init__(self, folder):
        self.home, self.process = Home(folder), None
        self._command = [sys.executable, "-m", "cat_plugin", "--folder", str(folder), "--port", "0"]

    def command(self, *words):
        return subprocess.run([*self._command, *map(str, words)], capture_output=True, text=True)

    def status(self):
        return json.loads(self.command("status", "--format", "json").stdout)

    def run(self):
        """As a child, so that it can be killed. Gives its URL."""
        self.home.address_file.unlink(missing_ok=True)
        self.process = subprocess.Popen([*self._command, "run"], stderr=subprocess.DEVNULL)
        return until(self.home.address, "the agent").url

    def kill(self):
        os.kill(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self):
        if self.process and self.process.poll() is None:
            self.kill()
        if troubles(self.home) is not None:
            self.command("stop")


class Desk:
    """A project, a translator and their agent, which runs in this process."""

    def __init__(self, server, folder, sources=None, cached=True, file="job.csv", **settings):
        self.server, self.folder, self.sources = server, folder, sources or sentences(6)
        self.project = server.project(self.sources, **{"no_mt_share": 0, **settings})
        self.remote = server.translator(self.project, file=file)
        self.ids = [segment["id"] for segment in self.remote.segments()]
        self.home = joined(self.remote.link, folder)
        self.start()
        self.relay.drain()
        until(lambda: self.relay.aids.news(0).stamp, "the aids")
        if cached:
            until(lambda: not self.relay.look_ahead.proposals(ProposalRequest(self.ids[:6])).pending, "the look-ahead")

    def start(self, port=0):
        self._running = ExitStack()
        self.agent = self._running.enter_context(serving(self.home, port))
        self.relay, self.url = self.agent.relays[0], self.agent.url
        self.editor = Translator(self.remote.link, self.url)

    def stop(self):
        self._running.close()

    def rows(self):
        self.relay.drain()
        return stored_segments(self.server)

    def events(self, place):
        self.relay.drain()
        return stored_events(self.server, self.ids[place])
