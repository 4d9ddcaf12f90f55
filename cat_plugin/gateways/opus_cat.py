"""The OPUS-CAT engine's REST service, for which Trados, memoQ and Wordfast have connectors.

These tools ask ahead and in batches, so a request is no visit: it only ties the segment to its draw.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import langcodes
from flask import Flask, Response, request
from werkzeug.exceptions import NotFound

from cat_plugin.agent.app import local_app
from cat_plugin.agent.relay import Relay
from cat_plugin.gateways.shared_sentences import Follower, Job
from cat_plugin.gateways.unmatched import unmatched_notice
from cat_plugin.wire import body, reply
from postedit.languages import base_language

# The connector passes on memoQ's codes. These mean another language in the standard, or none.
_MEMOQ_LANGUAGES = {
    "boc": "bs-Cyrl",
    "cgl": "cnr-Latn",
    "cgy": "cnr-Cyrl",
    "nnb": "nb",
    "scc": "sr-Cyrl",
    "scr": "sr-Latn",
    "uzc": "uz-Cyrl",
    "val": "ca",
    "vls": "nl",
}


def opus_cat_app(relays: Sequence[Relay]) -> Flask:
    """Jobs that are added to `relays` later are served too."""
    app, follower, job_of = local_app(), Follower(), cache(Job)

    def open_jobs() -> dict[str, Job]:
        """By their model tag, which the connectors let the translator choose."""
        names = Counter(relay.sync.job.project for relay in relays)
        return {
            job.project if names[job.project] == 1 else f"{job.project} {job.id[:4]}": job_of(relay)
            for relay in relays
            if not (job := relay.sync.job).finished and _has_asked_language(relay)
        }

    def meant_jobs() -> list[Job]:
        jobs, tag = open_jobs(), request.args.get("modelTag", "")
        return [jobs[tag]] if tag in jobs else list(jobs.values())

    def suggestion(source: str) -> str:
        meant = meant_jobs()
        if (text := follower.suggestion(meant, source)) is not None:
            return text
        finished = [job_of(relay) for relay in relays if relay.sync.job.finished and _has_asked_language(relay)]
        if source.strip() and not any(job.holds(source) for job in meant + finished):
            unfinished = [job_of(relay) for relay in relays if not relay.sync.job.finished]
            for job in follower.likely_jobs(meant or unfinished):
                job.relay.unmatched.add()
        return ""

    # Clients differ in the case of both words.
    @app.route("/<service>/<call>", methods=["GET", "POST"])
    def answer(service: str, call: str) -> Response:
        match call.lower() if service.lower() == "mtrestservice" else "":
            case "translatejson" | "translatepost":
                return reply({"translation": suggestion(request.args.get("input", ""))})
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
                notice = unmatched_notice(max((job.relay.unmatched.requests for job in meant_jobs()), default=0))
                return reply(f"Blind proposals from tryandsee. Some segments get none, on purpose. {notice}".strip())
        raise NotFound("The OPUS-CAT gateway has no such call.")

    return app


def _has_asked_language(relay: Relay) -> bool:
    """A region of memoQ's own, as in `spa-M9`, is passed over. With an unknown language, the text alone decides."""
    code = request.args.get("trgLangCode", "").lower()
    spellings = _MEMOQ_LANGUAGES.get(base_language(code), code), base_language(code)
    language = next((spelling for spelling in spellings if spelling and langcodes.tag_is_valid(spelling)), None)
    return language is None or relay.translates_into(language)


def _language_pair(relay: Relay) -> str:
    job = relay.sync.job
    return f"{base_language(job.source_lang)}-{base_language(job.target_lang)}"
