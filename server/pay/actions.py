"""Rates, the band grid and statements."""

from typing import Annotated, Literal

import msgspec
from sqlmodel import Session, col, delete, select

from postedit.files import UserFile
from reports.pay.rates import DEFAULT_GRID, Rate, parse_amount, parse_currency
from server.core.actions import Done, Scope, action
from server.core.names import person_named
from server.pay.rates import confirmed_work, rates_of, terms_of
from server.pay.tables import OwnRate
from server.store.tables import Project, Segment

Percent = Annotated[str, msgspec.Meta(description="Per cent of the word rate.")]


@action()
def set_rate(
    scope: Scope,
    *,
    amount: str,
    currency: Annotated[str, msgspec.Meta(description="A code such as EUR.")],
    unit: Literal["word", "hour"] = "word",
    translator: Annotated[str, msgspec.Meta(description="Without it, everyone who has no rate of their own.")] = "",
) -> Done:
    """Set what a word without MT, or an hour of active time, is paid. Translators see it before they start."""
    rate = Rate.parse(amount, currency, unit)
    with scope.writing() as (db, project):
        stored, person = (
            msgspec.json.encode(rate).decode(),
            person_named(db, project, translator) if translator else None,
        )
        terms = terms_of(db, project)
        if person:
            db.merge(OwnRate(person_id=person.id, rate=stored))
        else:
            terms.rate = stored
            db.add(terms)
        return _changed(db, project, f"The rate{f' of {person.name}' if person else ''} is {rate}.")


@action()
def remove_rate(scope: Scope, *, translator: str) -> Done:
    """Take a translator's own rate away, so that the project's applies."""
    with scope.writing() as (db, project):
        person = person_named(db, project, translator)
        db.exec(delete(OwnRate).where(col(OwnRate.person_id) == person.id))
        return _changed(db, project, f"{person.name} no longer has a rate of their own.")


@action()
def set_bands(
    scope: Scope,
    *,
    mt: Percent = "",
    match_75: Percent = "",
    match_85: Percent = "",
    match_95: Percent = "",
    match_100: Percent = "",
    repetition: Percent = "",
) -> Done:
    """Set the share of the word rate that each band is paid. Words that got no MT are always paid in full."""
    given = zip(DEFAULT_GRID, (mt, match_75, match_85, match_95, match_100, repetition), strict=True)
    grid = {band: str(parse_amount(share.removesuffix("%"), "a band's share", 100)) for band, share in given if share}
    with scope.writing() as (db, project):
        terms = terms_of(db, project)
        terms.grid = terms.grid | grid
        db.add(terms)
        return _changed(db, project, "The bands are saved.")


@action()
def set_engine_currency(scope: Scope, *, currency: str) -> Done:
    """Say which currency the engines' prices are in. Their cost is taken only from savings in the same one."""
    with scope.writing() as (db, project):
        terms = terms_of(db, project)
        terms.engine_currency = parse_currency(currency)
        db.add(terms)
    return Done(f"The engines’ prices are in {terms.engine_currency}.")


@action(reads=True)
def statement(scope: Scope, *, translator: str = "", extension: Literal["csv", "xlsx"] = "csv") -> UserFile:
    """Download what each translator, or one, is owed for their confirmed segments."""
    from reports.output.sheets import sheet_bytes
    from reports.pay import statements
    from reports.pay.statements import pay_lines

    with scope.reading() as (db, project):
        only = [Segment.worker_id == person_named(db, project, translator).id] if translator else []
        lines = pay_lines(confirmed_work(db, project, *only), rates_of(db, project))
        return UserFile(f"statement.{extension}", sheet_bytes(statements.statement(lines), extension))


def _changed(db: Session, project: Project, message: str) -> Done:
    project.reloads += 1  # editors show the rate
    worked = select(Segment.id).where(Segment.project_id == project.id, col(Segment.worker_id).is_not(None))
    warning = "Work has begun, and this applies to what is already done too. Agree it with the translators."
    return Done(message, warning=warning if db.exec(worked.limit(1)).first() else "")
