"""The OPUS-CAT engine's REST service, for which Trados, memoQ and Wordfast have connectors.

These tools ask ahead and in batches, so a request is no visit: it only ties the segment to its draw.
"""

import threading
import time
from collections.abc import Sequence

from flask import Flask, Response, request
from werkzeug.exceptions import NotFound

from cat_plugin.agent.app import local_app
from cat_plugin.agent.recorder import Recorder
from cat_plugin.agent.relay import Relay
from cat_plugin.wire import body, reply
from postedit.events import Offer
from postedit.protocol import ProposalRequest
from postedit.tags import without_tags
from postedit.words import ignoring_spaces_and_tags


class _Job:
    def __init__(self, relay: Relay) -> None:
        self.relay = relay
        self._recorder = Recorder(relay, "gateway")
        self._lock = threading.Lock()
        self._segments: dict[str, int] = {}
        self._revision = -1

    def find(self, source: str) -> int | None:
        """The segment with this source that is in the trial. Its repetitions get the same proposal."""
        with self._lock:
            if self._revision != (revision := self.relay.sync.revision):
                states = [
                    state for file in self.relay.local_job().files for state in self.relay.content(file.id).segments
                ]
                eligible = [state for state in reversed(states) if state.editable and state.in_trial]
                self._segments = {ignoring_spaces_and_tags(state.source): state.id for state in eligible}
                self._revision = revision
            return self._segments.get(ignoring_spaces_and_tags(source))

    def offer(self, segment: int) -> str:
        self.relay.proposals(ProposalRequest([], segment))
        # Read again under the lock, so that two requests cannot hand out two draws.
        with self._lock:
            state = self.relay.journal.segment(segment)
            proposal = self.relay.journal.proposal(segment, self.relay.look_ahead.epoch)
            if not (state and proposal and proposal.draw and proposal.kind in ("mt", "no_mt")):
                return ""
            if state.shown is None:
                self.relay.keep([Offer(**self._recorder.stamp(segment, time.time_ns() // 10**6), draw=proposal.draw)])
        return without_tags(proposal.text)


def opus_cat_app(relays: Sequence[Relay]) -> Flask:
    app = local_app()
    jobs = [_Job(relay) for relay in relays]

    def find(source: str) -> tuple[_Job, int] | None:
        language = request.args.get("trgLangCode")
        for job in jobs:
            open_to_us = not job.relay.sync.job.finished and (not language or job.relay.translates_into(language))
            if open_to_us and (segment := job.find(source)) is not None:
                return job, segment
        return None

    # Clients differ in the case of both words.
    @app.route("/<service>/<call>", methods=["GET", "POST"])
    def answer(service: str, call: str) -> Response:
        match call.lower() if service.lower() == "mtrestservice" else "":
            case "translatejson" | "translatepost":
                found = find(request.args.get("input", ""))
                return reply({"translation": found[0].offer(found[1]) if found else ""})
            case "preorderbatch":
                if found := next(filter(None, map(find, body(list[str]))), None):
                    found[0].relay.look_ahead.follow(found[1])
                return reply("")
            case "listsupportedlanguagepairs":
                return reply(sorted({_language_pair(relay) for relay in relays}))
            case "getlanguagepairmodeltags":
                return reply([])
            case "checkmodelstatus":
                return reply("Blind proposals from tryandsee. Some segments get none, on purpose.")
        raise NotFound("The OPUS-CAT gateway has no such call.")

    return app


def _language_pair(relay: Relay) -> str:
    from postedit.languages import base_language

    job = relay.sync.job
    return f"{base_language(job.source_lang)}-{base_language(job.target_lang)}"
