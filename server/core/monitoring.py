"""Health, Prometheus metrics and the request log."""

import time

import sqlalchemy as sa
from flask import Blueprint, Response, g, request
from prometheus_client import CONTENT_TYPE_LATEST, Histogram, generate_latest
from werkzeug.exceptions import Forbidden

from cat_plugin import wire
from server.core import api, web
from server.core.logs import REQUESTS

token_routes: Blueprint = wire.json_routes("monitoring", "")

_SECONDS = Histogram("tryandsee_request_seconds", "Time taken to answer.", ["method", "endpoint", "status"])


@token_routes.get("/health")
def health() -> Response:
    try:
        with web.services().store.read() as db:
            db.connection().execute(sa.text("SELECT 1 FROM alembic_version"))
    except sa.exc.SQLAlchemyError:
        return wire.reply({"status": "no database"}, 503)
    return wire.reply({"status": "ok"})


@token_routes.get("/metrics")
def metrics() -> Response:
    if not api.calling_manager().administrator:
        raise Forbidden("Metrics need an administrator's token.")
    return Response(generate_latest(), content_type=CONTENT_TYPE_LATEST)


@token_routes.before_app_request
def start_clock() -> None:
    g.started = time.perf_counter()


@token_routes.after_app_request
def count_request(response: Response) -> Response:
    # The endpoint's name, never the path or query, which can hold a file's name or a key.
    seconds = time.perf_counter() - g.get("started", time.perf_counter())
    fields = {"method": request.method if request.endpoint else "", "endpoint": request.endpoint or ""}
    _SECONDS.labels(**fields, status=response.status_code).observe(seconds)
    REQUESTS.info("request", extra={"fields": {**fields, "status": response.status_code, "ms": round(1000 * seconds)}})
    return response
