"""The protocol's HTTP routes, written once for the server and the agent."""

import io
from collections.abc import Callable
from typing import Protocol, TypeVar

import msgspec
from flask import Blueprint, Response, request, send_file
from werkzeug.exceptions import HTTPException, Unauthorized

from postedit import protocol
from postedit.errors import InputError
from postedit.events import EditorEvent
from postedit.files import UserFile

MAX_REQUEST_BYTES = 32 * 2**20

_Body = TypeVar("_Body")
_EVENT = msgspec.json.Decoder(EditorEvent)


class TranslatorApi(Protocol):
    """One translator's work. Methods refuse by raising an `HTTPException` or an `InputError`."""

    def job(self) -> protocol.Job: ...
    def file(self, file_id: int) -> protocol.FileContent: ...
    def original(self, file_id: int) -> UserFile: ...
    def translation(self, file_id: int) -> UserFile: ...
    def proposals(self, wanted: protocol.ProposalRequest) -> protocol.Proposals: ...
    def record(self, batch: protocol.Batch) -> protocol.Receipt: ...
    def finish_file(self, file_id: int, claim: protocol.FinishRequest) -> protocol.Finished: ...
    def unlock_file(self, file_id: int) -> protocol.Finished: ...
    def finish_project(self, claim: protocol.FinishRequest) -> protocol.Finished: ...


def protocol_routes(api_for_token: Callable[[str], TranslatorApi]) -> Blueprint:
    routes = json_routes("protocol", protocol.PREFIX)

    def api() -> TranslatorApi:
        return api_for_token(bearer_token())

    @routes.get("/job")
    def job() -> Response:
        return reply(api().job())

    @routes.get("/files/<int(max=2147483647):file_id>")
    def file(file_id: int) -> Response:
        return reply(api().file(file_id))

    @routes.get("/files/<int(max=2147483647):file_id>/original")
    def original(file_id: int) -> Response:
        return download(api().original(file_id))

    @routes.get("/files/<int(max=2147483647):file_id>/translation")
    def translation(file_id: int) -> Response:
        return download(api().translation(file_id))

    @routes.post("/proposals")
    def proposals() -> Response:
        return reply(api().proposals(body(protocol.ProposalRequest)))

    @routes.post("/events")
    def events() -> Response:
        return reply(api().record(body(protocol.Batch)))

    @routes.post("/files/<int(max=2147483647):file_id>/finish")
    def finish_file(file_id: int) -> Response:
        return reply(api().finish_file(file_id, body(protocol.FinishRequest)))

    @routes.post("/files/<int(max=2147483647):file_id>/unlock")
    def unlock_file(file_id: int) -> Response:
        return reply(api().unlock_file(file_id))

    @routes.post("/finish")
    def finish_project() -> Response:
        return reply(api().finish_project(body(protocol.FinishRequest)))

    return routes


def json_routes(name: str, prefix: str) -> Blueprint:
    """A blueprint whose refusals are `Problem`s."""
    routes = Blueprint(name, __name__, url_prefix=prefix)
    routes.register_error_handler(HTTPException, problem)
    routes.register_error_handler(InputError, problem)
    return routes


def problem(error: HTTPException | InputError) -> Response:
    if isinstance(error, HTTPException):
        return reply(protocol.Problem(error.description or error.name), error.code or 500)
    return reply(protocol.Problem(str(error)), 400)


def bearer_token() -> str:
    if request.authorization is None or not request.authorization.token:
        raise Unauthorized("Send the token from your link as “Authorization: Bearer TOKEN”.")
    return request.authorization.token


def body(kind: type[_Body]) -> _Body:
    request.max_content_length = MAX_REQUEST_BYTES
    try:
        return msgspec.json.decode(request.get_data() or b"{}", type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"The request cannot be read: {error}.") from None


def reply(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")


def download(file: UserFile) -> Response:
    name = "".join(filter(str.isprintable, file.name))
    return send_file(io.BytesIO(file.data), "application/octet-stream", as_attachment=True, download_name=name)


def read_events(batch: protocol.Batch) -> tuple[dict[int, EditorEvent], list[protocol.Rejection]]:
    """The readable events by their place in the batch, and why the others are not."""
    events, rejected = {}, []
    for index, raw in enumerate(batch.events):
        try:
            events[index] = _EVENT.decode(raw)
        except (msgspec.DecodeError, UnicodeError) as error:
            rejected.append(protocol.Rejection(index, str(error)))
    return events, rejected
