"""The manager's page of rates and pay."""

from datetime import UTC, datetime

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from reports.output.html import table_html
from reports.output.tables import Column, Row, Table
from reports.pay.history import BandChange, RateChange, RateHistory
from reports.pay.rates import DEFAULT_GRID, band_name
from reports.pay.statements import statement_table
from server.core import web
from server.core.prebuilt import Prebuilt, is_large
from server.pay.rates import history_of, terms_of, translators_of
from server.pay.statements import lines_of, pay_state
from server.store.tables import Project

blueprint = Blueprint("pay", __name__, template_folder="templates")
_BAND_FIELDS = ("mt", "match_75", "match_85", "match_95", "match_100", "repetition", "translated")


@web.project_page(blueprint, "/pay")
def rates(db: Session, project: Project) -> ResponseReturnValue:
    history, large = history_of(db, project), is_large(db, project, sums_only=True)
    shown = Prebuilt(project.id, lines_of).shown(web.services().store, db, large=large, state=pay_state(db, project))
    rates = history.present
    own = {c.translator: c.rate for c in history.changes if isinstance(c, RateChange) and not c.from_tms}
    in_force = [rate for rate in (rates.default, *rates.translators.values()) if rate]
    return render_template(
        "pay.html",
        rates=rates,
        translators=translators_of(db, project),
        own={name for name, rate in own.items() if rate},
        currency=_shared({rate.currency for rate in in_force} or {"EUR"}),
        unit=_shared({rate.unit for rate in in_force} or {"word"}),
        bands=[
            (field, band_name(band), rates.percent(band))
            for field, band in zip(_BAND_FIELDS, DEFAULT_GRID, strict=True)
        ],
        changes=(table := _changes_table(history)).rows and table_html(table),
        engine_currency=terms_of(db, project).engine_currency,
        shown=shown,
        statement=shown.value and table_html(statement_table(shown.value, "Payable so far")),
    )


def _shared(values: set[str]) -> str:
    """The form offers what all rates have in common. Left empty, a field keeps what the chosen rate has."""
    return values.pop() if len(values) == 1 else ""


def _changes_table(history: RateHistory) -> Table:
    rows, rated = [], set()
    for change in history.changes:
        since = f"{datetime.fromtimestamp(change.since // 1000, UTC):%Y-%m-%d %H:%M}" if change.since else "the start"
        if isinstance(change, BandChange):
            rows.append(Row((since, band_name(change.band), f"{change.percent:f}%")))
        elif change.rate or (change.translator, change.from_tms) in rated:
            rated.add((change.translator, change.from_tms))
            whose = f"{change.translator or 'Everyone'}{', from the TMS' if change.from_tms else ''}"
            rows.append(Row((since, whose, str(change.rate or "no rate"))))
    columns = [Column("Since (UTC)"), Column("For"), Column("Pay")]
    return Table("Changes of rates and bands", columns, rows[::-1], most_rows=len(rows), folded=True)
