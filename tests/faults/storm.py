"""Translators work through real agent and server processes while everything that can go wrong does."""

import json
import random
import resource
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests

from tests.cat_plugin.agent.desk import AgentProcess
from tests.harness import Server, Translator, sentences

NETWORK_FAULTS = ("reply lost", "batch repeated", "batch reordered")
FAULTS = {
    **dict.fromkeys(NETWORK_FAULTS, 4),
    "clock jumps": 3,
    "two computers": 2,
    "agent killed": 2,
    "agent's disk full": 2,
    "server killed": 1,
    "server's disk full": 1,
}


class Network(ThreadingHTTPServer):
    """Stands between the agents and the server, and does to the next batches what `waiting` lists."""

    def __init__(self, upstream, seed):
        super().__init__(("127.0.0.1", 0), Relay)
        self.upstream, self.waiting, self.rng = upstream, [], random.Random(seed)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def handle_error(self, request, client_address):
        """An agent or the server died in mid-request, as they are meant to."""


class Relay(BaseHTTPRequestHandler):
    def do_GET(self):
        body, network = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.server

        def forward(data):
            headers = {"Authorization": self.headers["Authorization"]}
            return requests.request(self.command, network.upstream + self.path, data=data, headers=headers, timeout=30)

        events = json.loads(body)["events"] if self.path.endswith("/events") else []
        fault = network.waiting.pop() if events and network.waiting else None
        if fault == "batch reordered":
            for event in reversed(events[-20:]):
                forward(json.dumps({"events": [event]}))
        if fault == "batch repeated":
            threading.Timer(network.rng.random(), self.try_to, [forward, body]).start()
        reply = forward(body)
        if fault != "reply lost":
            self.send_response(reply.status_code)
            self.send_header("Content-Type", reply.headers["Content-Type"])
            self.send_header("Content-Length", str(len(reply.content)))
            self.end_headers()
            self.wfile.write(reply.content)

    do_POST = do_GET

    def try_to(self, forward, body):
        try:
            forward(body)
        except requests.RequestException:
            return

    def log_message(self, *_):
        pass


class Computer:
    """An agent and the editor in front of it, which keeps what the agent has not acknowledged."""

    def __init__(self, folder, link):
        self.agent, self.link, self.unsent, self.skew_ms = AgentProcess(folder), link, [], 0
        assert self.agent.command("join", link).returncode == self.agent.command("stop").returncode == 0
        self.editor = Translator(link, self.agent.run())
        self.ids = [segment["id"] for segment in self.editor.segments() if segment.get("editable", True)]

    def restart_agent(self):
        self.agent.kill()
        self.editor.url = Translator(self.link, self.agent.run()).url

    def edit(self, segment, seconds):
        found = self.editor.json("/proposals", {"segments": [segment]})["proposals"]
        draw = found[0].get("draw") if found else None
        events = self.editor.visit(segment, f"Text {self.editor.run} {self.editor.seq}", draw, seconds)
        self.unsent += [event | {"at": event["at"] + self.skew_ms} for event in events]

    def send(self):
        """Gives the events that are now acknowledged."""
        try:
            reply = self.editor.call("/events", {"events": self.unsent})
        except requests.RequestException:
            return []
        if not reply.ok:
            return []
        assert not reply.json()["rejected"]
        sent, self.unsent = self.unsent, []
        return sent


def fill_disk(process, full):
    """No file can be written past its first byte."""
    resource.prlimit(
        process.pid, resource.RLIMIT_FSIZE, (1 if full else resource.RLIM_INFINITY, resource.RLIM_INFINITY)
    )


class Storm(ExitStack):
    def __init__(self, folder, seed, segments_each=40, database=None):
        super().__init__()
        self.rng, self.folder, self.acknowledged, self.faults = random.Random(seed), folder, [], Counter()
        self.server = Server(folder / "data", database)
        self.project = self.server.project(sentences(2 * segments_each))
        self.links = [
            self.server.translator(self.project, "T1", last=segments_each).link,
            self.server.translator(self.project, "T2", first=segments_each + 1).link,
        ]
        self.server.stop()

    def run(self, faults):
        """Afterwards `server` runs in this process, with all that was acknowledged."""
        self.start_server()
        self.callback(self.kill_server)
        self.network = self.enter_context(Network(self.server.url, self.rng.random()))
        self.callback(self.network.shutdown)
        through = f"http://127.0.0.1:{self.network.server_port}"
        self.computers = []
        for number, link in enumerate([*self.links, self.links[0]]):
            self.computers.append(Computer(self.folder / f"desk-{number}", link.replace(self.server.url, through)))
            self.enter_context(closing(self.computers[-1].agent))
        plan = [*FAULTS, *self.rng.choices(list(FAULTS), list(FAULTS.values()), k=faults - len(FAULTS))]
        self.rng.shuffle(plan)
        for fault in plan:
            self.strike(fault, self.rng.choice(self.computers))
            self.faults[fault] += 1
        deadline = time.monotonic() + 120
        while self.network.waiting or any(map(self.is_behind, self.computers)):
            assert time.monotonic() < deadline, "the outboxes never emptied"
            if self.network.waiting:
                self.work(self.computers[0])
            time.sleep(0.05)
        self.close()
        self.server.start()

    def strike(self, fault, computer):
        if fault in NETWORK_FAULTS:
            self.network.waiting.append(fault)
        elif fault == "clock jumps":
            computer.skew_ms = self.rng.randint(-(10**9), 10**9)
        elif fault == "two computers":
            segment = self.rng.choice(self.computers[0].ids)
            self.work(self.computers[0], segment)
            self.work(self.computers[2], segment)
        elif fault.endswith("killed"):
            victim = computer.agent.process if fault == "agent killed" else self.process
            computer.edit(self.rng.choice(computer.ids), 5)
            killer = threading.Timer(self.rng.uniform(0, 0.02), victim.send_signal, [9])
            killer.start()
            self.acknowledged += computer.send()
            killer.join()
            if fault == "agent killed":
                computer.restart_agent()
            else:
                self.work(computer)
                self.kill_server()
                self.start_server()
        else:
            victim = computer.agent.process if fault == "agent's disk full" else self.process
            fill_disk(victim, True)
            self.work(computer)
            time.sleep(0.1)
            fill_disk(victim, False)
        self.work(computer)

    def work(self, computer, segment=None):
        computer.edit(segment or self.rng.choice(computer.ids), self.rng.randint(3, 200))
        self.acknowledged += computer.send()

    def is_behind(self, computer):
        self.acknowledged += computer.send()
        return computer.unsent or computer.editor.send([])["unsent"]

    def start_server(self):
        self.process = self.server.start_process()

    def kill_server(self):
        with self.process:
            self.process.kill()
