"""A project's rates over time, and what its engines cost."""

from decimal import Decimal
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import Session, col, delete, func, select

from broker.batches import estimated_cost
from broker.spec import EngineSpec
from reports.pay.history import EVERYONE, BandChange, RateChange, RateHistory
from reports.pay.rates import Money, Rate, Rates
from server.engines.outputs import engines_of
from server.engines.tables import Call, Engine, Output
from server.pay.tables import RATE, PayTerms, TermChange
from server.store.tables import Person, Project, Segment
from server.tms.rates import tms_rate_changes

_CHANGES = (
    select(TermChange, Person.name)
    .outerjoin(Person)
    .where(col(TermChange.project_id) == bindparam("project"))
    .order_by(col(TermChange.id))
)


def terms_of(db: Session, project: Project) -> PayTerms:
    return db.get(PayTerms, project.id) or PayTerms(project_id=project.id)


def translators_of(db: Session, project: Project) -> list[Person]:
    query = select(Person).where(Person.project_id == project.id, Person.role == "translator")
    return list(db.exec(query.order_by(col(Person.name))))


def history_of(db: Session, project: Project) -> RateHistory:
    changes: list[RateChange | BandChange] = [*tms_rate_changes(db, project)]
    for change, name in db.exec(_CHANGES, params={"project": project.id}):
        if change.term == RATE:
            changes.append(RateChange(change.since, name or EVERYONE, Rate.from_json(change.value)))
        else:
            changes.append(BandChange(change.since, change.term, Decimal(change.value or 0)))
    return RateHistory(changes)


def rates_of(db: Session, project: Project) -> Rates:
    """Those in force now."""
    return history_of(db, project).present


def change_term(
    db: Session, project: Project, person: Person | None, term: str, value: str | None, since: int, unset: str | None
) -> None:
    """Have one value hold from `since` on, in place of all that were set for that time. `unset` holds before any."""
    same: dict[str, Any] = {"project_id": project.id, "person_id": person and person.id, "term": term}
    db.exec(delete(TermChange).filter_by(**same).where(col(TermChange.since) >= since))
    before = db.exec(select(TermChange).filter_by(**same).order_by(col(TermChange.since).desc())).first()
    if value != (before.value if before else unset):
        db.add(TermChange(**same, since=since, value=value))


def engine_costs(db: Session, project: Project) -> dict[str, Money]:
    """For 1,000 words. Unpriced engines are left out."""
    if not (currency := terms_of(db, project).engine_currency):
        return {}
    costs = {engine.name: _cost_per_word(db, project, engine) for engine in engines_of(db, project.trial)}
    return {name: Money(round(1000 * cost, 6), currency) for name, cost in costs.items() if cost is not None}


def _cost_per_word(db: Session, project: Project, engine: Engine) -> Decimal | None:
    """What was spent over the words that were opened, so unused look-ahead counts. Before that, the list price."""
    spec, own = EngineSpec.parse(engine.spec), {"engine_id": engine.id, "project_id": project.id}
    opened = Segment.project_id == project.id, col(Segment.shown_draw).is_not(None)
    if cost := sum(map(Decimal, db.exec(select(Call.cost).filter_by(**own))), Decimal(0)):
        asked = col(Segment.digest).in_(select(Output.digest).filter_by(**own))
        words = db.exec(select(func.sum(Segment.words)).where(*opened, asked)).one()
    else:
        sample = db.exec(select(Segment.source, Segment.words).where(*opened).limit(500)).all() if spec.priced else []
        cost, words = estimated_cost(spec, (source for source, _ in sample)), sum(words for _, words in sample)
    return cost / Decimal(words) if words else None
