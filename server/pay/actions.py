"""Rates, the band grid and statements."""

from typing import Annotated, Literal

import msgspec
from sqlmodel import col, delete, select

from postedit.files import UserFile
from reports.pay.rates import DEFAULT_GRID, Rate, parse_amount, parse_currency
from server.core.actions import Done, Scope, action
from server.pay.rates import confirmed_work, rates_of, terms_of
from server.pay.tables import OwnRate
from server.store.tables import Segment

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
    stored, person = msgspec.json.encode(rate).decode(), scope.person(translator) if translator else None
    terms = terms_of(scope.db, scope.project)
    if person:
        scope.db.merge(OwnRate(person_id=person.id, rate=stored))
    else:
        terms.rate = stored
        scope.db.add(terms)
    return _changed(scope, f"The rate{f' of {person.name}' if person else ''} is {rate}.")


@action()
def remove_rate(scope: Scope, *, translator: str) -> Done:
    """Take a translator's own rate away, so that the project's applies."""
    person = scope.person(translator)
    scope.db.exec(delete(OwnRate).where(col(OwnRate.person_id) == person.id))
    return _changed(scope, f"{person.name} no longer has a rate of their own.")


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
    terms = terms_of(scope.db, scope.project)
    terms.grid = terms.grid | grid
    scope.db.add(terms)
    return _changed(scope, "The bands are saved.")


@action()
def set_engine_currency(scope: Scope, *, currency: str) -> Done:
    """Say which currency the engines' prices are in. Their cost is taken only from savings in the same one."""
    terms = terms_of(scope.db, scope.project)
    terms.engine_currency = parse_currency(currency)
    scope.db.add(terms)
    scope.project.revision += 1
    return Done(f"The engines’ prices are in {terms.engine_currency}.")


@action(reads=True)
def statement(scope: Scope, *, translator: str = "", extension: Literal["csv", "xlsx"] = "csv") -> UserFile:
    """Download what each translator, or one, is owed for their confirmed segments."""
    from reports.output.sheets import sheet_bytes
    from reports.pay import statements
    from reports.pay.statements import pay_lines

    only = [Segment.worker_id == scope.person(translator).id] if translator else []
    lines = pay_lines(confirmed_work(scope.db, scope.project, *only), rates_of(scope.db, scope.project))
    return UserFile(f"statement.{extension}", sheet_bytes(statements.statement(lines), extension))


def _changed(scope: Scope, message: str) -> Done:
    scope.project.revision += 1
    scope.project.epoch += 1  # which has every editor fetch the job, and with it the rate
    worked = select(Segment.id).where(Segment.project_id == scope.project.id, col(Segment.worker_id).is_not(None))
    warning = "Work has begun, and this applies to what is already done too. Agree it with the translators."
    return Done(message, warning=warning if scope.db.exec(worked.limit(1)).first() else "")
