"""Rates, the band grid and statements."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Annotated, Literal

from msgspec import Meta
from sqlmodel import Session, col, func, select

from postedit.errors import InputError
from postedit.files import UserFile
from reports.pay.rates import DEFAULT_GRID, Money, Rate, parse_amount, parse_currency
from server.core.actions import Done, Scope, action
from server.core.names import person_named
from server.pay.rates import change_term, rates_of, terms_of
from server.pay.tables import RATE, TermChange
from server.store.columns import now_ms
from server.store.tables import Person, Project

Percent = Annotated[str, Meta(description="Per cent of the word rate.")]
Since = Annotated[
    Literal["now", "last-change", "start"],
    Meta(description="The work that it applies to. last-change corrects a mistake in the latest one."),
]
Date = Annotated[
    str, Meta(description="Apply it from this past day or time instead, such as 2027-01-31. UTC by default.")
]


@action()
def set_rate(
    scope: Scope,
    *,
    amount: str,
    currency: Annotated[str, Meta(description="A code such as EUR. Without it, that of the present rate.")] = "",
    unit: Annotated[Literal["word", "hour"], Meta(description="Without it, that of the present rate, or word.")]
    | None = None,
    translator: Annotated[str, Meta(description="Without it, everyone who has no rate of their own.")] = "",
    since: Since = "now",
    date: Date = "",
) -> Done:
    """Set what a word without MT, or an hour of active time, is paid. Translators see it before they start."""
    with _changing(scope) as (db, project, done):
        person, rates = person_named(db, project, translator) if translator else None, rates_of(db, project)
        present = rates.of(person.name) if person else rates.default
        if present:
            currency, unit = currency or present.currency, unit or present.unit
        elif not currency:
            raise InputError("Give the currency.")
        rate = Rate.parse(amount, currency, unit or "word")
        start, words = _start(db, project, person, [RATE], since, date)
        change_term(db, project, person, RATE, rate.to_json(), start, unset=None)
        done.message = f"The rate{f' of {person.name}' if person else ''} is {rate}, {words}."
    return done


@action()
def remove_rate(scope: Scope, *, translator: str, since: Since = "now", date: Date = "") -> Done:
    """Take a translator's own rate away, so that the project's applies."""
    with _changing(scope) as (db, project, done):
        person = person_named(db, project, translator)
        start, words = _start(db, project, person, [RATE], since, date)
        change_term(db, project, person, RATE, None, start, unset=None)
        done.message = f"{person.name} has no rate of their own, {words}."
    return done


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
    translated: Percent = "",
    since: Since = "now",
    date: Date = "",
) -> Done:
    """Set the share of the word rate that each band is paid. Words that got no MT are always paid in full."""
    given = zip(DEFAULT_GRID, (mt, match_75, match_85, match_95, match_100, repetition, translated), strict=True)
    grid = {band: str(parse_amount(share.removesuffix("%"), "a band's share", 100)) for band, share in given if share}
    with _changing(scope) as (db, project, done):
        start, words = _start(db, project, None, list(DEFAULT_GRID), since, date)
        for band, share in grid.items():
            change_term(db, project, None, band, share, start, unset=str(DEFAULT_GRID[band]))
        done.message = f"The bands are saved, {words}."
    return done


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
    """Download what each translator, or one, is owed for their confirmed words or their time."""
    from reports.output.sheets import sheet_bytes
    from reports.pay import statements
    from server.pay.statements import lines_of

    with scope.reading() as (db, project):
        lines = lines_of(db, project, person_named(db, project, translator) if translator else None)
    return UserFile(f"statement.{extension}", sheet_bytes(statements.statement(lines), extension))


@contextmanager
def _changing(scope: Scope) -> Iterator[tuple[Session, Project, Done]]:
    """For a change of rates or bands. The reply says whose pay for earlier work it changed, and by how much."""
    from reports.pay.statements import payable
    from server.pay.statements import lines_of

    done = Done("")
    with scope.writing() as (db, project):
        before = payable(lines_of(db, project))
        yield db, project, done
        after = payable(lines_of(db, project))
        project.reloads += 1  # editors show the rate
    changes = [
        f"{name} from {_sums(before.get(name))} to {_sums(after.get(name))}"
        for name in sorted(before.keys() | after.keys())
        if before.get(name) != after.get(name)
    ]
    if changes:
        done.warning = f"This changes the pay for work already done, so agree it with them: {'; '.join(changes)}."


def _sums(owed: list[Money] | None) -> str:
    return " and ".join(map(str, owed)) if owed else "nothing"


def _start(
    db: Session, project: Project, person: Person | None, terms: list[str], since: Since, date: str
) -> tuple[int, str]:
    """The moment that a change holds from, and the same in words."""
    if date:
        if since != "now":
            raise InputError("Give either a date or another choice of the work that it applies to, not both.")
        return _past_moment(date), f"for work from {date.strip()} on"
    if since == "now":
        return now_ms(), "for work from now on"
    if since == "start":
        return 0, "for all work"
    latest = select(func.max(TermChange.since)).where(col(TermChange.term).in_(terms))
    last = db.exec(latest.filter_by(project_id=project.id, person_id=person and person.id)).one()
    if last is None:
        raise InputError("This has not been set here before, so there is no change to correct.")
    return last, "in place of the last change"


def _past_moment(date: str) -> int:
    try:
        parsed = datetime.fromisoformat(date.strip())
    except ValueError:
        raise InputError(f"“{date[:40]}” is not a date. Write it as 2027-01-31 or 2027-01-31T14:30+01:00.") from None
    moment = round(1000 * parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp())
    if moment > now_ms():
        raise InputError(f"{date} is yet to come. Make the change on the day that it begins.")
    return max(moment, 0)
