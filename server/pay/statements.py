"""A project's statement, from the stored earnings and the rates over time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa
from sqlmodel import Session, col, select

from postedit.earnings import Stretch
from reports.pay.history import RateHistory
from reports.pay.rates import NO_MT_BAND, REPETITION_BAND, Money
from reports.pay.statements import PayLine, Tally, hourly_earnings, payable, priced
from server.pay.rates import history_of, translators_of
from server.pay.repetitions import unaided_repetitions
from server.pay.tables import ClosedStatement
from server.segments.tables import StoredEarning
from server.store.tables import Person, Project

_read_stretches = msgspec.json.Decoder(list[Stretch]).decode
_read_lines = msgspec.json.Decoder(list[PayLine]).decode


class OwnPay(NamedTuple):
    rate: str
    """In words. Empty if they have none."""
    lines: list[PayLine]
    """Empty if nothing is, or will be, paid."""
    an_hour: Money | None
    """What their confirmed and timed segments came to in an hour of active time."""
    confirmed: int
    words: float
    """Of the segments that they confirmed."""
    active_ms: int
    """All that was recorded, in drafts too."""


def lines_of(db: Session, project: Project, person: Person | None = None) -> list[PayLine]:
    """What one translator is owed, or each."""
    history, people = history_of(db, project), [person] if person else translators_of(db, project)
    closed = db.exec(select(ClosedStatement).where(col(ClosedStatement.person_id).in_([one.id for one in people])))
    kept = {statement.person_id: _read_lines(statement.lines) for statement in closed}
    lines = priced(_tallies(db, project, [one for one in people if one.id not in kept], history), history)
    lines += [line._replace(translator=one.name) for one in people for line in kept.get(one.id, ())]
    return sorted(lines, key=lambda line: line.translator)


def pay_state(db: Session, project: Project) -> object:
    """Changes whenever a statement would. A TMS's rates and people's names can do so without a new revision."""
    names = [person.name for person in translators_of(db, project)]
    return project.trial.revision, repr(history_of(db, project).changes), names


def own_pay(db: Session, project: Project, person: Person) -> OwnPay:
    history = history_of(db, project)
    tallies = list(_tallies(db, project, [person], history))
    lines, rate = priced(tallies, history), history.present.in_words(person.name)
    confirmed = [tally for tally in tallies if tally.state == "confirmed"]
    return OwnPay(
        rate,
        lines if rate or payable(lines) else [],
        hourly_earnings([tally for tally in confirmed if not tally.untimed and tally.active_ms], history),
        sum(tally.segments for tally in confirmed),
        sum(tally.words for tally in confirmed),
        sum(tally.active_ms for tally in tallies),
    )


def _tallies(db: Session, project: Project, people: Sequence[Person], history: RateHistory) -> Iterator[Tally]:
    names, run = {person.id: person.name for person in people}, db.connection().execute
    earning: Any = StoredEarning
    kind = earning.person_id, earning.band, earning.state, earning.untimed
    theirs, period = earning.person_id.in_(names), _period(earning.first_at, history)
    # Nearly all work on a segment falls between two changes of the rates, so the database can add it to its like.
    plain = (period == _period(earning.last_at, history)) & (earning.band != REPETITION_BAND)
    sums = sa.func.count(), sa.func.sum(earning.words), sa.func.min(earning.first_at), sa.func.sum(earning.active_ms)
    grouped = sa.select(*kind, *sums).where(theirs, plain).group_by(*kind, period, earning.active_ms > 0)
    for person_id, band, state, untimed, segments, words, date, ms in run(grouped):
        confirmed_at = date if state == "confirmed" else None
        yield Tally(names[person_id], band, state, untimed, segments, words, confirmed_at, [(date, int(ms))])

    rest = sa.select(*kind, earning.segment_id, earning.words, earning.confirmed_at, earning.stretches)
    rows = run(rest.where(theirs, ~plain)).all()
    unaided = unaided_repetitions(db, project) if any(row.band == REPETITION_BAND for row in rows) else set()
    for person_id, band, state, untimed, segment_id, words, confirmed_at, stretches in rows:
        band = NO_MT_BAND if (segment_id, person_id) in unaided else band
        yield Tally(names[person_id], band, state, untimed, 1, words, confirmed_at, _read_stretches(stretches))


def _period(date: Any, history: RateHistory) -> Any:
    """The start of the period that a date lies in."""
    return sa.case(*((date >= start, start) for start in reversed(history.starts)))
