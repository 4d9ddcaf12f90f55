"""The reports' templates, and a table as HTML."""

from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from reports.inputs.frame import Selection
from reports.output.tables import Table

Link = Callable[[Selection], str]
"""Gives the address of the segments behind a figure."""

templates = Environment(
    loader=PackageLoader("reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def table_html(table: Table, link: Link | None = None) -> Markup:
    return macro_html("table.html", "table", table, link)


def macro_html(template: str, macro: str, *arguments: object) -> Markup:
    return Markup(getattr(templates.get_template(template).module, macro)(*arguments))
