"""A project's rates, the work that is payable, and what its engines cost."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

import msgspec
from sqlmodel import Session, col, func, select

from broker.batches import estimated_cost
from broker.spec import EngineSpec
from postedit.languages import same_locale
from reports.pay.rates import Money, Rate, Rates
from reports.tms.linking import Directory
from server.engines.outputs import engines_of
from server.engines.tables import Call, Engine, Output
from server.observations import observations_of
from server.pay.tables import OwnRate, PayTerms
from server.store.tables import Person, Project, Segment
from server.tms import snapshots
from server.tms.tables import TmsConnection

if TYPE_CHECKING:
    import polars as pl

_read_rate = msgspec.json.Decoder(Rate).decode


def terms_of(db: Session, project: Project) -> PayTerms:
    return db.get(PayTerms, project.id) or PayTerms(project_id=project.id)


def translators_of(db: Session, project: Project) -> list[Person]:
    query = select(Person).where(Person.project_id == project.id, Person.role == "translator")
    return list(db.exec(query.order_by(col(Person.name))))


def rates_of(db: Session, project: Project) -> Rates:
    """A rate for one person comes before a rate for all, and one set here before the TMS's."""
    terms, from_tms = terms_of(db, project), _tms_rates(db, project)
    own = db.exec(select(Person.name, OwnRate.rate).join(OwnRate).where(Person.project_id == project.id))
    return Rates(
        _read_rate(terms.rate) if terms.rate else from_tms.default,
        from_tms.translators | {name: _read_rate(rate) for name, rate in own},
        {band: Decimal(percent) for band, percent in terms.grid.items()},
    )


def confirmed_work(db: Session, project: Project, *conditions: Any) -> "pl.DataFrame":
    from reports.inputs.frame import frame_of

    done = col(Segment.confirmed), col(Segment.worker_id).is_not(None)
    return frame_of(observations_of(db, project, *done, *conditions))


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


def _tms_rates(db: Session, project: Project) -> Rates:
    """Only where the TMS has exactly one rate that fits: pay is never guessed."""
    by_member: dict[str, set[Rate]] = {}
    for rate in snapshots.rates_for(db, project):
        fits = same_locale(rate.source_lang, project.source_lang) and same_locale(rate.target_lang, project.target_lang)
        if fits and rate.role == "translator" and rate.currency and (rate.unit == "word" or rate.unit == "hour"):
            by_member.setdefault(rate.member, set()).add(Rate(rate.amount, rate.currency, rate.unit))
    if not by_member:
        return Rates()
    single = {member: rates.pop() for member, rates in by_member.items() if len(rates) == 1}
    stored = db.get_one(TmsConnection, project.id)
    directory = Directory(snapshots.snapshot_of(stored))
    members = {
        person.name: directory.person(person.name, stored.people.get(person.name)).id
        for person in translators_of(db, project)
    }
    return Rates(
        single.get(""), {name: single[member] for name, member in members.items() if member and member in single}
    )
