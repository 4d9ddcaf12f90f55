"""The rates that a TMS gives. Each holds from when we learnt of it, so that a later one leaves earlier work alone."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from postedit.languages import same_locale
from reports.pay.history import EVERYONE, RateChange
from reports.pay.rates import Rate
from reports.tms.linking import Directory
from server.store.columns import now_ms
from server.store.tables import Person, Project
from server.tms import snapshots
from server.tms.tables import TmsConnection, TmsRate

_NOTED = select(TmsRate).where(col(TmsRate.project_id) == bindparam("project")).order_by(col(TmsRate.id))
_CONNECTION = select(TmsConnection).where(col(TmsConnection.project_id) == bindparam("project"))


def tms_rate_changes(db: Session, project: Project) -> list[RateChange]:
    noted = _noted(db, project)
    rows = [*noted, *_unnoted(db, project, noted, first_since=0)]
    names = _translators(db, project) if rows else {}
    return [RateChange(row.since, names[row.person_id], Rate.from_json(row.rate), from_tms=True) for row in rows]


def note_rates(db: Session, project: Project, first_since: int = 0) -> None:
    """Store how the TMS's rates differ from those stored. Someone's first holds from `first_since`."""
    if rows := _unnoted(db, project, _noted(db, project), first_since):
        db.add_all(rows)
        project.reloads += 1  # editors show the rate


@contextmanager
def noting_rates(db: Session, project: Project) -> Iterator[None]:
    """Wrap whatever changes a project's TMS or its links."""
    note_rates(db, project)
    yield
    db.flush()
    note_rates(db, project, first_since=now_ms())


def _noted(db: Session, project: Project) -> list[TmsRate]:
    return list(db.exec(_NOTED, params={"project": project.id}))


def _unnoted(db: Session, project: Project, noted: list[TmsRate], first_since: int) -> list[TmsRate]:
    last = {row.person_id: row.rate for row in noted}
    stored = db.exec(_CONNECTION, params={"project": project.id}).first()
    given = _given(db, project, stored) if stored else dict.fromkeys(last)
    return [
        TmsRate(project_id=project.id, person_id=person, since=now_ms() if person in last else first_since, rate=rate)
        for person, rate in given.items()
        if person not in last or rate != last[person]
    ]


def _translators(db: Session, project: Project) -> dict[int | None, str]:
    query = select(Person.id, Person.name).where(Person.project_id == project.id, Person.role == "translator")
    return {None: EVERYONE, **dict(db.exec(query).all())}


def _given(db: Session, project: Project, stored: TmsConnection) -> dict[int | None, str | None]:
    """By person, and only where the TMS has exactly one rate that fits: pay is never guessed."""
    by_member: dict[str, set[Rate]] = {}
    for rate in snapshots.rates_for(db, project):
        fits = same_locale(rate.source_lang, project.source_lang) and same_locale(rate.target_lang, project.target_lang)
        if fits and rate.role == "translator" and rate.currency and (rate.unit == "word" or rate.unit == "hour"):
            by_member.setdefault(rate.member, set()).add(Rate(rate.amount, rate.currency, rate.unit))
    single = {member: rates.pop().to_json() for member, rates in by_member.items() if len(rates) == 1}
    given: dict[int | None, str | None] = {None: single.get("")}
    directory = Directory(snapshots.snapshot_of(stored))
    for person_id, name in _translators(db, project).items():
        if person_id is not None:
            member = directory.person(name, stored.people.get(name)).id
            given[person_id] = single.get(member) if member else None
    return given
