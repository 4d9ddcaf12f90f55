"""The blind draw: which proposal a translator gets for a segment."""

import secrets
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from random import Random, uniform
from typing import Any, cast

import msgspec
import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from assist import conditions
from broker.race import Context, Race
from cat_plugin.turns import standing_aside
from postedit.observations import NO_MT
from postedit.protocol import ASK_AGAIN_SECONDS, Condition, Proposal, ProposalRequest, Proposals
from server.core.services import Services
from server.engines import calls, health
from server.engines.outputs import Answers, answers_to
from server.race.state import race_to_read
from server.store import lock_project, project_with_id
from server.store.columns import now_ms
from server.store.database import unless_held
from server.store.prepared import Prepared
from server.store.tables import Draw, File, Person, Project, Segment

PATIENCE_SECONDS = 1.0
"""How long a request waits for the segment that a translator is in."""
PROPOSAL_COLUMNS = tuple(map(col, (Draw.id, Draw.segment_id, Draw.engine, Draw.text, Draw.condition, Draw.outputs)))
"""What `proposal_of` needs of a draw."""
_LONGEST_WAIT_SECONDS = 12.0
_SPREAD = 0.25
"""A wait is longer by up to this share, or all whose segments are in one call would come back at once."""
_AFTER_WAITING_SECONDS = 0.05
"""One reply can end dozens of waits at once. For so long, they let the calls that have only just come go first."""
_HELD_UP_SECONDS = 5.0
"""When to ask again for a segment that no engine is working on, as at the spending cap."""

_IDS: sa.BindParameter[Any] = sa.bindparam("segments", expanding=True)
_SEGMENTS = Prepared(sa.select(Segment).where(col(Segment.id).in_(_IDS)))
_DRAWS = Prepared(
    sa.select(*PROPOSAL_COLUMNS, col(Draw.epoch), col(Draw.person_id)).where(col(Draw.segment_id).in_(_IDS))
)
_ADD_DRAW = sa.insert(Draw)


@dataclass
class _NewDraw:
    """A row of `Draw`, whose model takes longer to make than the draw itself."""

    segment_id: int
    person_id: int
    epoch: int
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    created_at: int = field(default_factory=now_ms)
    engine: str | None = None
    text: str = ""
    record: bytes | None = None
    condition: str = "postedit"
    outputs: list[str] = field(default_factory=list)


@dataclass
class _Survey:
    """Where the requested segments stand."""

    project: Project
    proposals: dict[int, Proposal] = field(default_factory=dict)
    undrawn: dict[int, Segment] = field(default_factory=dict)
    answers: dict[int, Answers] = field(default_factory=dict)
    """For the undrawn ones, in the order asked for."""
    race: Race | None = None
    running: Sequence[str] = ()
    taken_at: int = field(default_factory=now_ms)

    def seconds_to_wait(self, open_segment: int) -> float:
        """For a translator who is in this segment, unless answers end the wait sooner."""
        answers, now = self.answers.get(open_segment), now_ms()
        return max(answers.worth_waiting_until(now) - now, 0) / 1000 if answers else 0

    def without_context(self) -> list[Segment]:
        """Those that are to be sent, and have none fixed yet."""
        return [self.undrawn[id_] for id_, each in self.answers.items() if each.unasked and each.context is None]

    def drawable(self, open_segment: int | None, at_once: bool) -> list[int]:
        def must_wait(id_: int) -> bool:
            return self.seconds_to_wait(id_) > 0 if id_ == open_segment else self.answers[id_].is_coming(now_ms())

        return [id_ for id_, answers in self.answers.items() if answers.has_text and (at_once or not must_wait(id_))]


def proposals_for(services: Services, person: Person, wanted: ProposalRequest, *, at_once: bool = False) -> Proposals:
    """Asking again gives the same draws until the epoch changes, and always for a segment that was opened.

    `at_once` draws from the engines that have answered, for a caller that can wait no longer.
    """
    ids = list(dict.fromkeys(wanted.segments if wanted.now is None else [wanted.now, *wanted.segments]))
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    with services.signals.listening() as listener:
        survey = _advance(services, person, ids, wanted.now, at_once)
        while wanted.now is not None and survey.seconds_to_wait(wanted.now):
            if (patience := give_up_at - time.monotonic()) <= 0:
                break
            with standing_aside(_AFTER_WAITING_SECONDS):
                names, seconds = _next_news(person.project_id, survey.answers[wanted.now])
                if not listener.wait_for(names, min(seconds, patience)) and seconds > patience:
                    break
            survey = _advance(services, person, ids, wanted.now, at_once)
    for id_, answers in survey.answers.items():
        if answers.all_failed or (id_ == wanted.now and not (answers.has_text or answers.is_coming(survey.taken_at))):
            survey.proposals[id_] = Proposal(id_, "none")
    # In the order asked for, so that it tells nothing of which engine was quick.
    found = [survey.proposals[id_] for id_ in ids if id_ in survey.proposals]
    pending = [id_ for id_ in ids if id_ not in survey.proposals]
    unhurried = [] if wanted.now in pending else [survey.answers[id_] for id_ in pending]
    return Proposals(survey.project.editor_epoch, found, pending, _wait_seconds(unhurried, now_ms()))


def _next_news(project_id: int, answers: Answers) -> tuple[set[Hashable], float]:
    """The replies that can end a translator's wait, and the seconds after which it may end without one.

    While any engine is worth waiting for, no reply of the others can.
    """
    now = now_ms()
    last = max(answers.awaited, key=lambda each: each.worth_waiting_until(now))
    awaited, until = [last], last.worth_waiting_until(now)
    if until <= now:
        awaited, until = answers.awaited, answers.worth_waiting_until(now)
    return {(project_id, each.engine.id, answers.digest) for each in awaited}, max(until - now, 0) / 1000


def _wait_seconds(pending: Sequence[Answers], now: int) -> float:
    """Until all are likely to be ready, so that a backlog costs few calls. One that is needed sooner is `now`."""
    if pending and not any(answers.has_text or answers.is_coming(now) for answers in pending):
        return _HELD_UP_SECONDS
    done_at = max((each.likely_done_at(now) for answers in pending for each in answers.awaited), default=now)
    seconds = min((done_at - now) / 1000, _LONGEST_WAIT_SECONDS) * uniform(1, 1 + _SPREAD)
    return max(round(seconds, 2), ASK_AGAIN_SECONDS)


def _advance(
    services: Services, person: Person, ids: Sequence[int], open_segment: int | None, at_once: bool
) -> _Survey:
    """Ask the engines what they have not had, and draw the segments that are ready.

    Most calls have some of that to do, so they look under the lock. One that has none does not wait for long work.
    """
    with unless_held():
        return _advance_locked(services, person, ids, open_segment, at_once)
    with services.store.read() as db:
        survey = _survey(services, db, project_with_id(db, person.project_id), person, ids)
    is_due = any(calls.is_due(answers, is_open=id_ == open_segment) for id_, answers in survey.answers.items())
    if is_due or survey.drawable(open_segment, at_once):
        return _advance_locked(services, person, ids, open_segment, at_once)
    return survey


def _advance_locked(
    services: Services, person: Person, ids: Sequence[int], open_segment: int | None, at_once: bool
) -> _Survey:
    """Contexts that are lacking are gathered outside the lock, before a second look."""
    fix_contexts = None
    while True:
        # The first event that cites a draw makes it durable. If it is lost before then, the segment is in no arm.
        with services.store.write(durable=False) as db:
            project = lock_project(db, person.project_id)
            if fix_contexts:
                fix_contexts(db)
            survey = _survey(services, db, project, person, ids)
            if fix_contexts or not (bare := survey.without_context()):
                claims = calls.claim(services, db, project, survey.running, survey.answers, open_segment)
                if ready := survey.drawable(open_segment, at_once):
                    _draw(services, db, survey, person, ready)
                break
        fix_contexts = calls.gather_contexts(services, person.project_id, bare)
    claims.send(services)
    return survey


def proposal_of(draw: Any) -> Proposal:
    """Of a `Draw`, or a row with its `PROPOSAL_COLUMNS`."""
    if draw.condition != "postedit":
        return conditions.proposal(draw.segment_id, draw.id, cast(Condition, draw.condition), draw.outputs)
    return Proposal(draw.segment_id, "no_mt" if draw.engine is None else "mt", draw.id, draw.text)


def _survey(services: Services, db: Session, project: Project, person: Person, ids: Sequence[int]) -> _Survey:
    survey, epoch, person_id = _Survey(project), project.draw_epoch, person.id
    segments = {segment.id: segment for segment in _SEGMENTS.rows(db, segments=list(ids))}
    draws = {draw.id: draw for draw in _DRAWS.rows(db, segments=list(ids))}
    current = {draw.segment_id: draw for draw in draws.values() if (draw.epoch, draw.person_id) == (epoch, person_id)}
    for id_ in ids:
        segment = segments.get(id_)
        if segment is None or segment.translator_id != person_id or not _takes_proposal(segment):
            survey.proposals[id_] = Proposal(id_, "none")
        elif draw := draws[segment.shown_draw] if segment.shown_draw else current.get(id_):
            survey.proposals[id_] = proposal_of(draw)
        else:
            survey.undrawn[id_] = segment
    if survey.undrawn:
        if project.ended_at is None:
            survey.race = race_to_read(db, project.trial)
            survey.running = survey.race.drawable
        elif project.final_engine:
            survey.running = [project.final_engine]
        survey.answers = answers_to(services, db, project, survey.running, list(survey.undrawn.values()))
    return survey


def _takes_proposal(segment: Segment) -> bool:
    return not segment.ineligible and bool(segment.shown_draw or not segment.version)


def _draw(services: Services, db: Session, survey: _Survey, person: Person, ids: Sequence[int]) -> None:
    """Store a draw for each of these segments, and move it to the survey's proposals."""
    project, answers = survey.project, {id_: survey.answers.pop(id_) for id_ in ids}
    draws, racing = {id_: _NewDraw(id_, person.id, project.draw_epoch) for id_ in ids}, []
    for id_, draw in draws.items():
        segment = survey.undrawn.pop(id_)
        if survey.race is None:
            draw.engine = survey.running[0]
        elif (condition := _condition(services, db, project, person, segment)) != "postedit":
            draw.condition = condition
            draw.outputs = sorted(answers[id_].texts.values()) if conditions.uses_outputs(condition) else []
        else:
            racing.append(segment)
    if racing and survey.race:
        contexts = [Context(str(person.linguist_id), str(it.file_id), it.source, round(it.words)) for it in racing]
        results = survey.race.draw_each(contexts, [answers[segment.id].texts for segment in racing], services.rng)
        for segment, drawn in zip(racing, results, strict=True):
            draw = draws[segment.id]
            draw.engine, draw.record = None if drawn.arm == NO_MT else drawn.arm, msgspec.json.encode(drawn)
            health.note_draw(answers[segment.id])
    for id_, draw in draws.items():
        draw.text = "" if draw.engine is None else answers[id_].texts[draw.engine]
        survey.proposals[id_] = proposal_of(draw)
    db.connection().execute(_ADD_DRAW, list(map(vars, draws.values())))


def _condition(services: Services, db: Session, project: Project, person: Person, segment: Segment) -> Condition:
    if not project.conditions:
        return "postedit"
    colleagues = Person.project_id == project.id, Person.role == "translator", Person.id < person.id
    return conditions.assign(
        cast(list[Condition], project.conditions),
        project.design,
        translator=db.exec(select(func.count()).where(*colleagues)).one(),
        document=db.exec(select(func.count()).where(File.project_id == project.id, File.id < segment.file_id)).one(),
        rng=Random(services.rng.random()),
    )
