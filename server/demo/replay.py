"""Plays recorded post-edits through a real agent, HTTP and server: the broker draws, and that post-edit is typed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
import requests
from sqlmodel import col, select

from broker.spec import EngineSpec
from cat_plugin.agent import running_agent
from postedit import protocol, segments
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.observations import Observation
from postedit.visits import IDLE_LIMIT_MS
from server.core.actions import Scope
from server.core.services import Services
from server.demo.scripted_editor import Script
from server.engines.outputs import keep_uploaded
from server.engines.roster import enter_engine
from server.files import intake
from server.people.actions import assign, invite
from server.projects.actions import create_project
from server.race.state import advance
from server.store import insert_new
from server.store.tables import Draw, Project, Segment

Recordings = dict[str | None, Observation]
"""One segment's post-edits by engine, with None for the translation from scratch."""

_Reply = TypeVar("_Reply")
_TRANSLATOR = "Recorded post-editors"
_SEGMENTS_BETWEEN_LOOKS = 25


def recordings_by_pair(observations: Iterable[Observation]) -> list[list[Recordings]]:
    """Where several people edited one output, the table's first row stands for them."""
    pairs = defaultdict[tuple[str, ...], dict[tuple[str, ...], Recordings]](lambda: defaultdict(dict))
    for row in observations:
        segment = row.project, row.document, row.segment, row.source
        pairs[row.source_lang, row.target_lang, row.effort][segment].setdefault(row.engine, row)
    return [list(recordings.values()) for recordings in pairs.values()]


def replay(services: Services, job: Sequence[Recordings], folder: Path, on_segment: Callable[[], object]) -> int:
    """Play the job through a running server and an agent with its journal in the folder. Gives the project's id."""
    project, link, ids = _set_up(services, job)
    # A table has only totals, so its log must not claim to show discards.
    script = Script(level="text")
    with running_agent(link, folder) as agent, requests.Session() as http:
        agent.drain()  # which also fetches the files
        http.trust_env = False
        http.headers["Authorization"] = f"Bearer {agent.token}"

        def call(path: str, body: object, reply: type[_Reply]) -> _Reply:
            response = http.post(agent.url + protocol.PREFIX + path, msgspec.json.encode(body), timeout=60)
            response.raise_for_status()
            return msgspec.json.decode(response.content, type=reply)

        for count, (segment_id, recordings) in enumerate(zip(ids, job, strict=True), 1):
            while not (
                found := call("/proposals", protocol.ProposalRequest([], segment_id), protocol.Proposals).proposals
            ):
                pass  # the agent has waited already
            # With no output from a surviving engine there is no draw. The segment is done, and counts as an outage.
            row = recordings[_engine_drawn(services, found[0])] if found[0].draw else next(iter(recordings.values()))
            if rejected := call(
                "/events", script.visit(found[0], row.target, _gaps_ms(row)), protocol.Receipt
            ).rejected:
                raise InputError(f"Segment {row.segment} of {row.document} cannot be replayed: {rejected[0].reason}")
            if count % _SEGMENTS_BETWEEN_LOOKS == 0 or count == len(ids):
                agent.drain()  # a replay outruns the scheduler, which a translator never does
                advance(services.store, project.trial_id)
            on_segment()
    return project.id


def _set_up(services: Services, job: Sequence[Recordings]) -> tuple[Project, str, Sequence[int]]:
    firsts = [next(iter(recordings.values())) for recordings in job]
    documents = defaultdict[str, list[int]](list)
    for index, row in enumerate(firsts):
        documents[row.document or "table"].append(index)
    with Scope.of_administrator(services) as (scope, db):
        create_project(
            scope,
            name=firsts[0].project or "Replay",
            source_lang=firsts[0].source_lang,
            target_lang=firsts[0].target_lang,
            effort="light" if firsts[0].effort == "light" else "full",
            no_mt_share=0.15 if all(None in recordings for recordings in job) else 0.0,
        )
        scope.project.trial.simulated = any(row.simulated for recordings in job for row in recordings.values())
        link = invite(scope, name=_TRANSLATOR).link or ""
        for name, indexes in documents.items():
            file = intake.add_file(db, scope.project, UserFile(name, b""), "table")
            # Tables carry no match data, so no row is excluded, and equal sources keep their own outputs.
            rows = [
                intake.segment_row(file, position, segments.Segment(str(index), firsts[index].source))
                | {"digest": str(index), "words": firsts[index].source_words}
                for position, index in enumerate(indexes)
            ]
            insert_new(db, Segment, rows)
            assign(scope, file=name, translator=_TRANSLATOR)
        for engine in sorted({engine for recordings in job for engine in recordings if engine is not None}):
            outputs = {
                str(index): recordings[engine].mt for index, recordings in enumerate(job) if engine in recordings
            }
            keep_uploaded(db, scope.project, enter_engine(db, scope.project, EngineSpec(engine, "file")), outputs)
        ids = dict(db.exec(select(Segment.digest, Segment.id).where(Segment.project_id == scope.project.id)).all())
        return scope.project, link, [ids[str(index)] for index in range(len(job))]


def _engine_drawn(services: Services, proposal: protocol.Proposal) -> str | None:
    """The translator cannot know this, so the replay looks in the store."""
    with services.store.read() as db:
        return db.exec(select(Draw.engine).where(col(Draw.id) == proposal.draw)).first()


def _gaps_ms(row: Observation) -> list[int] | None:
    """Gaps between events that measure as exactly the row's raw and active time."""
    if row.raw_seconds is None or row.active_seconds is None:
        return None
    raw_ms, active_ms = round(1000 * row.raw_seconds), round(1000 * row.active_seconds)
    full, rest = divmod(active_ms, IDLE_LIMIT_MS)
    gaps = [*[IDLE_LIMIT_MS] * full, rest]
    gaps[0] += raw_ms - active_ms  # a capped total is at least one idle limit, so this gap is full
    return gaps
