"""The manager's page of rates and pay."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, select

from reports.output.html import table_html
from reports.pay.rates import DEFAULT_GRID, band_name
from reports.pay.statements import pay_lines, statement_table
from server.core import web
from server.observations import is_large
from server.pay.rates import confirmed_work, rates_of, terms_of, translators_of
from server.pay.tables import OwnRate
from server.store.tables import Project

blueprint = Blueprint("pay", __name__, template_folder="templates")
_BAND_FIELDS = ("mt", "match_75", "match_85", "match_95", "match_100", "repetition")


@web.project_page(blueprint, "/pay")
def rates(db: Session, project: Project) -> ResponseReturnValue:
    rates, translators = rates_of(db, project), translators_of(db, project)
    lines = [] if is_large(db, project) else pay_lines(confirmed_work(db, project), rates)
    own = select(OwnRate.person_id).where(col(OwnRate.person_id).in_([person.id for person in translators]))
    return render_template(
        "pay.html",
        rates=rates,
        translators=translators,
        own=set(db.exec(own)),
        bands=[
            (field, band_name(band), rates.percent(band))
            for field, band in zip(_BAND_FIELDS, DEFAULT_GRID, strict=True)
        ],
        engine_currency=terms_of(db, project).engine_currency,
        statement=lines and table_html(statement_table(lines, "Payable so far")),
    )
