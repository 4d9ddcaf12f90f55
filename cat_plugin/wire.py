"""The protocol's HTTP routes, written once for the server and the agent."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol, TypeVar, cast

import msgspec
from flask import Blueprint, Response, request, send_file
from werkzeug.exceptions import HTTPException, Unauthorized

from cat_plugin.calls import ProtocolCall, call, calls_of
from postedit import protocol
from postedit.errors import InputError
from postedit.events import EditorEvent
from postedit.files import UserFile

MAX_REQUEST_BYTES = 32 * 2**20
MAX_REQUEST_VALUES = 1_000_000
"""Counted by their commas. Two bytes of JSON can become an object of a hundred."""

_PATH_NUMBERS = {"id": "<int(max=2147483647):file_id>", "cursor": "<int(max=9007199254740991):cursor>"}
_Body = TypeVar("_Body")
_EVENT = msgspec.json.Decoder(EditorEvent)


class TranslatorApi(Protocol):
    """One translator's work. Methods refuse by raising an `HTTPException` or an `InputError`."""

    @call("get", "/job")
    def job(self) -> protocol.Job:
        """The translator's job and files."""

    @call("get", "/files/{id}")
    def file(self, file_id: int) -> protocol.FileContent:
        """A file's segments with their current targets."""

    @call("post", "/changes")
    def changes(self, since: protocol.Since) -> protocol.Changes:
        """What has changed in the job and its files since a cursor."""

    @call("get", "/files/{id}/original")
    def original(self, file_id: int) -> UserFile:
        """The file as it was uploaded."""

    @call("get", "/files/{id}/translation")
    def translation(self, file_id: int) -> UserFile:
        """The file with the translations so far."""

    @call("post", "/proposals")
    def proposals(self, wanted: protocol.ProposalRequest) -> protocol.Proposals:
        """Blind proposals for segments."""

    @call("post", "/events", endpoint="events")
    def record(self, batch: protocol.Batch) -> protocol.Receipt:
        """Store events, each once."""

    @call("post", "/files/{id}/finish")
    def finish_file(self, file_id: int, claim: protocol.FinishRequest) -> protocol.Finished:
        """Make a file read-only."""

    @call("post", "/files/{id}/unlock")
    def unlock_file(self, file_id: int) -> protocol.Finished:
        """Undo finishing a file."""

    @call("post", "/finish")
    def finish_project(self, claim: protocol.FinishRequest) -> protocol.Finished:
        """Lock the translator's whole share."""


def protocol_routes(api_for_token: Callable[[str], TranslatorApi]) -> Blueprint:
    return routes_of(TranslatorApi, "protocol", api_for_token)


def routes_of(api: type, name: str, api_for_token: Callable[[str], object]) -> Blueprint:
    """A blueprint with a route for each of the API's calls."""
    routes = json_routes(name, protocol.PREFIX)
    for served in calls_of(api):
        view = partial(_answer, served, api_for_token)
        routes.add_url_rule(served.path.format_map(_PATH_NUMBERS), served.endpoint, view, methods=[served.verb])
    return routes


def _answer(served: ProtocolCall, api_for_token: Callable[[str], object], **path_numbers: int) -> Response:
    method = getattr(api_for_token(bearer_token()), served.method)
    bodies = [body(served.takes)] if served.takes else []
    result = method(*path_numbers.values(), *bodies)
    if isinstance(result, UserFile):
        return download(result)
    if isinstance(result, Response):
        return result
    return reply({} if result is None else result)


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
    if (data := request.get_data()).count(b",") > MAX_REQUEST_VALUES:
        raise InputError(f"A request may hold {MAX_REQUEST_VALUES:,} values at most. Send less at a time.")
    try:
        return msgspec.json.decode(data or b"{}", type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"The request cannot be read: {error}.") from None


def reply(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")


def streamed(kind: type[_Body], json: Iterator[bytes]) -> _Body:
    """For a call to return in the place of a value of this kind that is too large to hold."""
    return cast(_Body, Response(json, mimetype="application/json"))


def download(file: UserFile) -> Response:
    name = "".join(filter(str.isprintable, file.name.rpartition("/")[2]))
    data = io.BufferedReader(io.BytesIO(file.data))  # Werkzeug copies a bare BytesIO to learn its size
    response = send_file(data, "application/octet-stream", as_attachment=True, download_name=name)
    response.content_length = len(file.data)
    return response


def read_events(batch: protocol.Batch) -> tuple[dict[int, EditorEvent], list[protocol.Rejection]]:
    """The readable events by their place in the batch, and why the others are not."""
    events, rejected = {}, []
    for index, raw in enumerate(batch.events):
        try:
            events[index] = _EVENT.decode(raw)
        except (msgspec.DecodeError, UnicodeError) as error:
            rejected.append(protocol.Rejection(index, str(error)))
    return events, rejected
