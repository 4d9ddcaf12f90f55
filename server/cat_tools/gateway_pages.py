"""The gateways for Weblate and Phrase, and the page that tells a translator how to set them up."""

from flask import Blueprint, g, render_template
from flask.typing import ResponseReturnValue

from cat_plugin.gateways import libretranslate, phrase
from cat_plugin.gateways.unmatched import unmatched_routes
from cat_plugin.wire import json_routes
from server.cat_tools.gateways import ServerSuggester
from server.cat_tools.unmatched import ServerUnmatchedApi, translators_notice
from server.core import links, web
from server.store.tables import Person, Project


def _suggester(key: str) -> ServerSuggester:
    return ServerSuggester.for_key(web.services(), key)


blueprint = Blueprint("gateways", __name__, template_folder="templates")
token_routes = json_routes("gateway_calls", "")
libretranslate.add_routes(token_routes, _suggester)
phrase.add_routes(token_routes, _suggester)
agent_routes = unmatched_routes(lambda token: ServerUnmatchedApi.for_token(web.services(), token))


@web.person_page(blueprint, "/tools/gateways", "translator")
def setup(person: Person, project: Project) -> ResponseReturnValue:
    base, key = web.services().settings.base_url, links.gateway_key(g.token, person)
    with web.services().store.read() as db:
        unmatched = translators_notice(db, person)
    return render_template(
        "gateways.html",
        unmatched=unmatched,
        key=key,
        weblate=f"{base}{libretranslate.PREFIX}/",
        phrase=base + phrase.PREFIX,
    )
