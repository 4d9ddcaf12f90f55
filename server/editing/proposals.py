"""The blind draw: which proposal a translator gets for a segment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import cast

import msgspec
from sqlmodel import Session, col, func, select

from assist import conditions
from broker.race import Context, Race
from postedit.observations import NO_MT
from postedit.protocol import Condition, Proposal, ProposalRequest, Proposals
from server.core.services import Services
from server.engines import outputs
from server.race.state import race_of
from server.store import lock_project
from server.store.tables import Draw, File, Person, Project, Segment

PATIENCE_SECONDS = 1.0
"""How long the segment that a translator is in waits for slower engines."""


@dataclass
class _Survey:
    """Where the requested segments stand."""

    project: Project
    proposals: dict[int, Proposal] = field(default_factory=dict)
    undrawn: dict[int, tuple[Segment, outputs.Answers]] = field(default_factory=dict)
    race: Race | None = None
    running: Sequence[str] = ()

    def drawable(self, now: int | None) -> list[tuple[Segment, outputs.Answers]]:
        return [
            (segment, answers)
            for segment, answers in self.undrawn.values()
            if not answers.texts.keys().isdisjoint(self.running)
            and (segment.id == now or not (answers.awaited or answers.unasked))
        ]


def proposals_for(
    services: Services, person: Person, wanted: ProposalRequest, patience_seconds: float = PATIENCE_SECONDS
) -> Proposals:
    """Asking again gives the same draws until the epoch changes, and always for a segment that was opened."""
    ids = list(dict.fromkeys(wanted.segments if wanted.now is None else [wanted.now, *wanted.segments]))

    def look() -> _Survey:
        with services.store.read() as db:
            return _survey(services, db, db.get_one(Project, person.project_id), person, ids)

    def settled(survey: _Survey) -> bool:
        return wanted.now not in survey.undrawn or not survey.undrawn[wanted.now][1].awaited

    survey = look()
    unasked = [segment for segment, answers in survey.undrawn.values() if answers.unasked]
    if unasked:
        outputs.ask(services, person.project_id, survey.running, unasked)
    if unasked or not settled(survey):
        survey = services.wait_until(look, settled, patience_seconds)
    if survey.drawable(wanted.now):
        with services.store.write() as db:
            survey = _survey(services, db, lock_project(db, person.project_id), person, ids)
            for segment, answers in survey.drawable(wanted.now):
                db.add(draw := _draw(services, db, survey, person, segment, answers.texts))
                survey.proposals[segment.id] = proposal_of(draw)
    for segment, answers in survey.undrawn.values():
        if answers.all_failed or (segment.id == wanted.now and not answers.awaited):
            survey.proposals.setdefault(segment.id, Proposal(segment.id, "none"))
    # In the order asked for, so that it tells nothing of which engine was quick.
    found = [survey.proposals[id_] for id_ in ids if id_ in survey.proposals]
    return Proposals(survey.project.editor_epoch, found, [id_ for id_ in ids if id_ not in survey.proposals])


def proposal_of(draw: Draw) -> Proposal:
    if draw.condition != "postedit":
        return conditions.proposal(draw.segment_id, draw.id, cast(Condition, draw.condition), draw.outputs)
    return Proposal(draw.segment_id, "no_mt" if draw.engine is None else "mt", draw.id, draw.text)


def _survey(services: Services, db: Session, project: Project, person: Person, ids: Sequence[int]) -> _Survey:
    survey = _Survey(project, {id_: Proposal(id_, "none") for id_ in ids})
    draws = db.exec(select(Draw).where(col(Draw.segment_id).in_(ids))).all()
    by_id = {draw.id: draw for draw in draws}
    current = {
        draw.segment_id: draw for draw in draws if (draw.epoch, draw.person_id) == (project.draw_epoch, person.id)
    }
    undrawn = []
    for segment in db.exec(select(Segment).where(col(Segment.id).in_(ids)).order_by(col(Segment.id))):
        if segment.translator_id != person.id or segment.ineligible or (segment.version and not segment.shown_draw):
            continue
        if draw := by_id[segment.shown_draw] if segment.shown_draw else current.get(segment.id):
            survey.proposals[segment.id] = proposal_of(draw)
        else:
            undrawn.append(segment)
            del survey.proposals[segment.id]
    if undrawn:
        if project.ended_at is None:
            survey.race = race_of(db, project.trial)
            survey.running = survey.race.drawable
        elif project.final_engine:
            survey.running = [project.final_engine]
        answers = outputs.answers_to(services, db, project, survey.running, undrawn)
        survey.undrawn = {segment.id: (segment, answers[segment.id]) for segment in undrawn}
    return survey


def _draw(
    services: Services, db: Session, survey: _Survey, person: Person, segment: Segment, texts: dict[str, str]
) -> Draw:
    project = survey.project
    draw = Draw(segment_id=segment.id, person_id=person.id, epoch=project.draw_epoch)
    if survey.race is None:
        draw.engine = survey.running[0]
    elif (condition := _condition(services, db, project, person, segment)) != "postedit":
        draw.condition = condition
        draw.outputs = sorted(texts.values()) if conditions.uses_outputs(condition) else []
    else:
        context = Context(str(person.linguist_id), str(segment.file_id), segment.source, round(segment.words))
        drawn = survey.race.draw(context, texts, services.rng)
        draw.engine, draw.record = None if drawn.arm == NO_MT else drawn.arm, msgspec.json.encode(drawn)
    if draw.engine is not None:
        draw.text = texts[draw.engine]
    return draw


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
