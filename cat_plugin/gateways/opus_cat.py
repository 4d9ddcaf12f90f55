"""The OPUS-CAT engine's REST service, for which Trados, memoQ and Wordfast have connectors.

These tools ask ahead and in batches, so a request is no visit: it only ties the segment to its draw.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from flask import Flask, Response, request
from werkzeug.exceptions import NotFound

from cat_plugin.agent.app import local_app
from cat_plugin.agent.relay import Relay
from cat_plugin.gateways.shared_sentences import Follower, Job
from cat_plugin.wire import body, reply


def opus_cat_app(relays: Sequence[Relay]) -> Flask:
    """Jobs that are added to `relays` later are served too."""
    app, follower, job_of = local_app(), Follower(), cache(Job)

    def open_jobs() -> dict[str, Job]:
        """By their model tag, which the connectors let the translator choose."""
        language, names = request.args.get("trgLangCode"), Counter(relay.sync.job.project for relay in relays)
        return {
            job.project if names[job.project] == 1 else f"{job.project} {job.id[:4]}": job_of(relay)
            for relay in relays
            if not (job := relay.sync.job).finished and (not language or relay.translates_into(language))
        }

    def meant_jobs() -> list[Job]:
        jobs, tag = open_jobs(), request.args.get("modelTag", "")
        return [jobs[tag]] if tag in jobs else list(jobs.values())

    # Clients differ in the case of both words.
    @app.route("/<service>/<call>", methods=["GET", "POST"])
    def answer(service: str, call: str) -> Response:
        match call.lower() if service.lower() == "mtrestservice" else "":
            case "translatejson" | "translatepost":
                return reply({"translation": follower.suggestion(meant_jobs(), request.args.get("input", ""))})
            case "preorderbatch":
                sources = body(list[str])
                for job in meant_jobs():
                    if place := next(filter(None, map(job.find, sources)), None):
                        job.relay.look_ahead.follow(place.segment)
                return reply("")
            case "listsupportedlanguagepairs":
                return reply(sorted({_language_pair(relay) for relay in relays}))
            case "getlanguagepairmodeltags":
                return reply(sorted(open_jobs()) if len(relays) > 1 else [])
            case "checkmodelstatus":
                return reply("Blind proposals from tryandsee. Some segments get none, on purpose.")
        raise NotFound("The OPUS-CAT gateway has no such call.")

    return app


def _language_pair(relay: Relay) -> str:
    from postedit.languages import base_language

    job = relay.sync.job
    return f"{base_language(job.source_lang)}-{base_language(job.target_lang)}"
