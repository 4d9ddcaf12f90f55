"""The browser editor: a static page that speaks the protocol to its own origin, the server or the agent."""

from pathlib import PurePosixPath

from flask import Blueprint, Response, request

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
# Python takes these from Windows's registry, where `.js` can be plain text. Browsers refuse such a module.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

blueprint = Blueprint("editor", __name__, url_prefix="/editor", static_folder="static", static_url_path="")


@blueprint.get("/")
def page() -> Response:
    """The translator's token follows in the URL's fragment, which browsers never send."""
    return blueprint.send_static_file("index.html")


@blueprint.after_request
def _restrict(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY
    return response


@blueprint.after_request
def _state_type(response: Response) -> Response:
    if response.status_code == 200 and (kind := _TYPES.get(PurePosixPath(request.path).suffix)):
        response.mimetype = kind
    return response
