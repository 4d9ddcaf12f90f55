"""The agent's web application. It serves this computer's editors, and no web page but its own."""

import hmac
import sqlite3
from collections.abc import Callable, Sequence
from functools import partial
from urllib.parse import urlencode

from flask import Flask, Response, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden, HTTPException, NotFound, Unauthorized

from cat_plugin.agent.linguist import LocalLinguistApi
from cat_plugin.agent.relay import Relay
from cat_plugin.agent.upstream import RefusedError, UnreachableError
from cat_plugin.editor import blueprint as editor_page
from cat_plugin.editor.assistance import assistance_routes
from cat_plugin.linguist_api import linguist_routes
from cat_plugin.omegat.sessions import Sessions
from cat_plugin.omegat.signals import Signals
from cat_plugin.wire import bearer_token, body, json_routes, problem, protocol_routes, reply
from postedit.protocol import Problem

_LOOPBACK_NAMES = {"127.0.0.1", "localhost"}


def local_app() -> Flask:
    app = Flask(__name__, static_folder=None)
    app.before_request(_refuse_other_sites)
    app.register_error_handler(HTTPException, problem)
    return app


def _refuse_other_sites() -> None:
    # A foreign name that resolves to loopback would make its pages our own origin (DNS rebinding).
    if request.host.partition(":")[0] not in _LOOPBACK_NAMES:
        raise Forbidden("The agent answers only at 127.0.0.1 and localhost.")
    site, origin = request.headers.get("Sec-Fetch-Site", "none"), request.headers.get("Origin")
    foreign = site not in ("none", "same-origin") or origin not in (None, f"http://{request.host}")
    # Anyone may link to the editor's page, which holds nothing until it is given a token.
    if foreign and request.blueprint != editor_page.name:
        raise Forbidden("The agent does not answer other web sites.")


def create_app(relays: Sequence[Relay], key: str, omegat: Sessions, stop: Callable[[], None]) -> Flask:
    app = local_app()

    def relay_for(bearer: str) -> Relay:
        # A tab from before the link was replaced may still hand over what it kept.
        return LocalLinguistApi(relays, bearer).relay(former_links=request.endpoint == "protocol.events")

    own = json_routes("agent", "")

    @own.before_request
    def require_key() -> None:
        if not hmac.compare_digest(bearer_token().encode(), key.encode()):
            raise Unauthorized("This is not the running agent's key.")

    @own.post("/omegat/signals")
    def signals() -> Response:
        return Response(omegat.hear(body(Signals)), mimetype="text/plain")

    @own.get("/agent/troubles")
    def troubles() -> Response:
        return reply({relay.sync.job.id: relay.trouble for relay in relays})

    @own.post("/agent/stop")
    def stop_agent() -> Response:
        stop()
        return reply({})

    aids = assistance_routes(lambda token: relay_for(token).aids)
    for routes in (
        protocol_routes(relay_for),
        linguist_routes(partial(LocalLinguistApi, relays)),
        aids,
        editor_page,
        own,
    ):
        app.register_blueprint(routes)

    @app.get("/enter")
    def server_page() -> ResponseReturnValue:
        """The editor links to pages that only the server has. The browser carries the token on, in the fragment."""
        for relay in relays:
            if relay.sync.job.id == request.args.get("job"):
                return redirect(f"{relay.upstream.link.base}/enter?{urlencode(request.args)}")
        raise NotFound("You have not joined this job.")

    @app.errorhandler(UnreachableError)
    def unreachable(error: UnreachableError) -> Response:
        return reply(Problem(f"{error} Your work is safe on this computer, and you can download and deliver it."), 503)

    @app.errorhandler(RefusedError)
    def refused(error: RefusedError) -> Response:
        return reply(Problem(str(error)), error.status)

    @app.errorhandler(sqlite3.OperationalError)
    def unwritable(error: sqlite3.OperationalError) -> Response:
        return reply(Problem(f"The agent cannot write to its disk ({error}). Free some space."), 507)

    return app
