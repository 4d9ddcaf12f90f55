"""The Flask application."""

from functools import partial
from importlib.resources import files
from typing import NamedTuple

from flask import Blueprint, Flask, Request, Response, flash, g, render_template, request, url_for
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_wtf import CSRFProtect
from jinja2 import StrictUndefined
from werkzeug.exceptions import Forbidden, HTTPException, RequestEntityTooLarge

import server.features  # noqa: F401 - for its tables, actions and tasks
from cat_plugin import editor, wire
from cat_plugin.linguist_api import linguist_routes
from postedit.errors import InputError
from postedit.files import MAX_FILE_BYTES
from postedit.languages import language_name
from postedit.protocol import PREFIX
from postedit.tags import labelled
from server.assistance import pages as assistance_pages
from server.cat_tools import gateway_pages
from server.cat_tools import pages as cat_tools_pages
from server.clients import pages as clients_pages
from server.core import access, api, forms, monitoring, openapi, uploads, web
from server.core.actions import all_actions
from server.core.services import Services
from server.delivery import pages as delivery_pages
from server.editing.protocol import ServerTranslatorApi
from server.engines import pages as engines_pages
from server.engines.sent import pages as sent_pages
from server.engines.shortlist import pages as shortlist_pages
from server.notices import pages as notices_pages
from server.pay import pages as pay_pages
from server.people import entry_pages, translator_pages
from server.people.protocol import ServerLinguistApi
from server.projects import pages as projects_pages
from server.queries import pages as queries_pages
from server.race import pages as race_pages
from server.reporting import pages as reporting_pages
from server.research import pages as research_pages
from server.research.process import pages as process_pages
from server.research.style import pages as style_pages
from server.research.style import reader_pages
from server.review import pages as review_pages
from server.review import reviewer_pages
from server.round_trips import pages as round_trips_pages
from server.segments import pages as segments_pages
from server.tms import pages as tms_pages
from server.trials import pages as trials_pages
from server.vendor import pages as vendor_pages

_CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


class Tab(NamedTuple):
    label: str
    endpoint: str


_TABS = [
    Tab("Job", "projects.overview"),
    Tab("Files", "projects.files"),
    Tab("Engines", "engines.use"),
    Tab("Report", "reports.report"),
    Tab("Race", "race.progress"),
    Tab("Quality", "quality.quality"),
    Tab("Queries", "queries.queries"),
    Tab("Delivery", "delivery.check"),
    Tab("Pay", "pay.rates"),
    Tab("TMS", "tms.connection"),
    Tab("Settings", "projects.settings"),
]
_RESEARCH_TABS = [
    Tab("Assistance: prediction and options compared", "study.findings"),
    Tab("Guessing game: can readers tell what was post-edited?", "style.survey"),
    Tab("Metrics against time, and translators against the team", "research.metrics"),
    Tab("Post-editese: does post-editing change the text?", "style.posteditese"),
    Tab("Where the time goes", "process.overview"),
]
"""Listed together under one tab, away from the paid job."""
_HOMES = {"reviewer": "review.next_segment", "vendor": "vendor.results"}
"""The endpoint that each role's link leads to."""
_GUESTS_UPLOADS = "round_trips.take_back", "vendor.new_model"
"""Where someone other than a manager may send files."""

_WITH_COOKIES = [
    forms.blueprint,
    assistance_pages.blueprint,
    cat_tools_pages.blueprint,
    clients_pages.blueprint,
    delivery_pages.blueprint,
    engines_pages.blueprint,
    sent_pages.blueprint,
    entry_pages.blueprint,
    gateway_pages.blueprint,
    notices_pages.blueprint,
    pay_pages.blueprint,
    process_pages.blueprint,
    projects_pages.blueprint,
    queries_pages.blueprint,
    race_pages.blueprint,
    reader_pages.blueprint,
    reporting_pages.blueprint,
    research_pages.blueprint,
    review_pages.blueprint,
    reviewer_pages.blueprint,
    round_trips_pages.blueprint,
    segments_pages.blueprint,
    shortlist_pages.blueprint,
    style_pages.blueprint,
    tms_pages.blueprint,
    translator_pages.blueprint,
    trials_pages.blueprint,
    vendor_pages.blueprint,
]
_WITH_TOKENS = [
    api.blueprint,
    assistance_pages.token_routes,
    gateway_pages.agent_routes,
    gateway_pages.token_routes,
    monitoring.token_routes,
    openapi.token_routes,
]
"""These use no cookie, so another site has nothing to ride on."""


class _PageCookies(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """The API goes by tokens, and to check a cookie takes as long as some of its calls."""
        return None if request.path.startswith(PREFIX) else super().open_session(app, request)


def create_app(services: Services) -> Flask:
    app = Flask("server", template_folder="core/templates", static_folder="core/static", static_url_path="/static")
    app.extensions["tryandsee"], app.session_interface = services, _PageCookies()
    app.config.update(
        SECRET_KEY=access.cookie_key(services.store),
        # Cookies ignore ports, so two servers on one host need two names.
        SESSION_COOKIE_NAME=f"tryandsee-{access.server_name(services.store)}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=services.settings.base_url.startswith("https:"),
        MAX_CONTENT_LENGTH=MAX_FILE_BYTES,
        MAX_FORM_PARTS=uploads.MAX_FORM_PARTS,
        WTF_CSRF_TIME_LIMIT=None,
        HOMES=_HOMES,
    )
    app.jinja_env.undefined = StrictUndefined
    app.jinja_env.filters.update(labelled=labelled, language=language_name, number="{:,.0f}".format)
    app.jinja_env.globals.update(tabs=_TABS, research_tabs=_RESEARCH_TABS, action_url=_action_url)

    app.before_request(partial(uploads.limit_request, _GUESTS_UPLOADS))
    csrf = CSRFProtect(app)
    protocol = wire.protocol_routes(partial(ServerTranslatorApi.for_token, services))
    for blueprint in (protocol, linguist_routes(partial(ServerLinguistApi, services)), *_WITH_TOKENS):
        app.register_blueprint(csrf.exempt(blueprint))
    for blueprint in (*_WITH_COOKIES, editor.blueprint):
        app.register_blueprint(blueprint)
    app.register_blueprint(
        Blueprint("look", __name__, static_folder=str(files("reports") / "static"), static_url_path="/look")
    )

    app.after_request(_harden)
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(RequestEntityTooLarge, lambda _: _refusal(uploads.too_large()))
    app.register_error_handler(InputError, _mistake)
    return app


def _action_url(name: str, **fields: str | int) -> str:
    """Where a form posts to, or a download comes from, for the project in view if there is one."""
    project_id = g.project.id if "project" in g and all_actions()[name].on_project else None
    return url_for("forms.submit", name=name, project_id=project_id, **fields)  # type: ignore[arg-type]


def _harden(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _CONTENT_POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    return response


def _refusal(error: HTTPException) -> ResponseReturnValue:
    if request.path.startswith(PREFIX):
        return wire.problem(error)
    if isinstance(error, Forbidden) and "account" in g and (again := forms.refused(error)):
        return again
    title = "This is not open to you" if isinstance(error, Forbidden) else error.name
    return render_template("refusal.html", title=title, cause=error.description), error.code or 500


def _mistake(error: InputError) -> ResponseReturnValue:
    if again := forms.refused(error):
        return again
    if request.method == "POST":
        flash(error.on_page[:1000], "error")
        return web.back()
    return render_template("refusal.html", title="That did not work", cause=error.on_page), 400
