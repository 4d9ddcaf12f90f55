"""Stores a shortlist's answers, and counts their cost against the trial's cap."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

import msgspec
from sqlmodel import Session, col, select

from broker.batches import estimated_cost
from broker.fanout import Reply
from broker.spec import EngineSpec
from postedit.errors import InputError
from reports.shortlist.asking import Answer, Asking, Round, most_cost
from reports.shortlist.sampling import Sample
from server.engines.contexts import record_sent
from server.engines.outputs import engines_of, money_left
from server.engines.roster import engine_named
from server.engines.shortlist.tables import ShortlistAnswer
from server.engines.tables import Engine, Output
from server.files.intake import digest
from server.store import Store, insert_new, lock_trial
from server.store.tables import Project


def resumed(db: Session, project: Project, sample: Sample, specs: Sequence[EngineSpec]) -> Asking:
    """With what earlier runs fetched, and what the uploaded tables of outputs hold."""
    asking = Asking(sample, specs)
    fetched = select(ShortlistAnswer.key, ShortlistAnswer.answer).filter_by(project_id=project.id)
    asking.answers = {key: msgspec.json.decode(answer, type=Answer) for key, answer in db.exec(fetched) if answer}
    sources = {digest(source): source for source in sample.sources}
    for spec in specs:
        if (engine := engine_named(db, project.trial, spec.name)).uploaded:
            outputs = db.exec(select(Output.digest, Output.text).filter_by(engine_id=engine.id, project_id=project.id))
            asking.supply(spec, {sources[key]: text for key, text in outputs if text and key in sources})
    return asking


def refuse_beyond_cap(db: Session, project: Project, most: Decimal) -> None:
    left = money_left(project.trial, engines_of(db, project.trial))
    if left is not None and most > max(left, Decimal(0)):
        raise InputError(
            f"The shortlist could cost {most:,.2f} more, and the spending cap leaves {max(left, Decimal(0)):,.2f}. "
            "Raise the cap, or take a smaller sample."
        )


def book(db: Session, project: Project, asking: Asking, owed: Round) -> dict[str, int]:
    """Record a round as sent, and charge the most that it can cost. Gives its engines' ids by name.

    A reply puts its true cost in place of that, so a call that is lost in a crash stays charged: it may be billed.
    """
    refuse_beyond_cap(db, project, most_cost(owed))
    ids = {}
    for spec, passages in owed.items():
        engine = engine_named(db, project.trial, spec.name)
        _charge(engine, project, estimated_cost(spec, passages))
        ids[spec.name], common = engine.id, {"project_id": project.id, "engine": spec.name}
        rows = [
            {
                **common,
                "key": asking.key(spec, passage),
                "destination": spec.destination,
                "source": passage.source,
                "context": passage.context.key,
            }
            for passage in passages
        ]
        insert_new(db, ShortlistAnswer, rows)
        record_sent(db, project.id, passages)
    return ids


def keep(store: Store, project: Project, ids: Mapping[str, int], reply: Reply, answers: Mapping[str, Answer]) -> None:
    """Store a reply to a round that was booked. Its cost counts even if the project was deleted meanwhile."""
    with store.write() as db:
        lock_trial(db, project.trial_id)
        if engine := db.get(Engine, ids[reply.spec.name]):
            booked = estimated_cost(reply.spec, (output.passage for output in reply.outputs))
            _charge(engine, db.get(Project, project.id), reply.usage.cost - booked)
        own = (
            select(ShortlistAnswer).filter_by(project_id=project.id).where(col(ShortlistAnswer.key).in_(list(answers)))
        )
        for row in {row.key: row for row in db.exec(own.order_by(col(ShortlistAnswer.id)))}.values():
            if answers[row.key].settled:
                row.answer = msgspec.json.encode(answers[row.key])
            elif not reply.usage.characters:  # it never left
                db.delete(row)


def _charge(engine: Engine, project: Project | None, amount: Decimal) -> None:
    engine.spent = str(Decimal(engine.spent) + amount)
    if project:
        project.spent = str(Decimal(project.spent) + amount)
