"""The OpenAPI description, made from the protocol's types and the actions' signatures."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, NamedTuple, get_type_hints

import msgspec
from flask import Blueprint, Response

from cat_plugin import wire
from postedit import protocol
from postedit.events import EditorEvent
from postedit.files import UserFile
from server.core.actions import Action, all_actions

token_routes: Blueprint = wire.json_routes("openapi", protocol.PREFIX)

_FILE = {"type": "string", "contentMediaType": "application/octet-stream"}


class Batch(msgspec.Struct):
    """Each event is read by itself, so that a bad one does not block the others."""

    events: Annotated[list[EditorEvent], msgspec.Meta(max_length=protocol.MAX_BATCH_EVENTS)]


class _Call(NamedTuple):
    method: str
    path: str
    summary: str
    takes: Any
    gives: Any
    uploads: bool = False


_TRANSLATOR_CALLS = [
    _Call("get", "/job", "The translator's job and files.", None, protocol.Job),
    _Call("get", "/files/{id}", "A file's segments with their current targets.", None, protocol.FileContent),
    _Call("get", "/files/{id}/original", "The file as it was uploaded.", None, UserFile),
    _Call("get", "/files/{id}/translation", "The file with the translations so far.", None, UserFile),
    _Call("post", "/proposals", "Blind proposals for segments.", protocol.ProposalRequest, protocol.Proposals),
    _Call("post", "/events", "Store events, each once.", Batch, protocol.Receipt),
    _Call("post", "/files/{id}/finish", "Make a file read-only.", protocol.FinishRequest, protocol.Finished),
    _Call("post", "/files/{id}/unlock", "Undo finishing a file.", None, protocol.Finished),
    _Call("post", "/finish", "Lock the translator's whole share.", protocol.FinishRequest, protocol.Finished),
]


@token_routes.get("/openapi.json")
def description() -> Response:
    return wire.reply(_description())


@cache
def _description() -> dict[str, Any]:
    calls = [*_TRANSLATOR_CALLS, *map(_action_call, all_actions().values())]
    types = list({kind: None for call in calls for kind in (call.takes, call.gives, protocol.Problem)})
    types = [kind for kind in types if kind not in (None, UserFile)]
    found, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(types, found, strict=True))

    def content(kind: Any, media: str = "application/json") -> dict[str, Any]:
        return {"application/octet-stream": {}} if kind is UserFile else {media: {"schema": schemas[kind]}}

    paths: dict[str, dict[str, Any]] = {}
    for call in calls:
        operation: dict[str, Any] = {
            "summary": call.summary,
            "tags": ["manager" if call.path.startswith("/manage") else "translator"],
            "responses": {
                "200": {"description": "Done.", "content": content(call.gives)},
                "default": {"description": "Refused, with the cause.", "content": content(protocol.Problem)},
            },
        }
        if "{id}" in call.path:
            operation["parameters"] = [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}]
        if call.takes:
            media = "multipart/form-data" if call.uploads else "application/json"
            operation["requestBody"] = {"content": content(call.takes, media)}
        paths.setdefault(protocol.PREFIX + call.path, {})[call.method] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "tryandsee", "version": "1"},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _action_call(action: Action) -> _Call:
    name = action.name.title().replace("-", "") + "Fields"
    takes = msgspec.defstruct(name, list(_fields(action)), kw_only=True, forbid_unknown_fields=True)
    path = f"/manage{'/projects/{id}' if action.on_project else ''}/{action.name}"
    gives = get_type_hints(action.function)["return"]
    return _Call("post", path, action.help, takes, gives, any(field.is_file for field in action.fields))


def _fields(action: Action) -> Iterator[tuple[str, Any, Any]]:
    upload = Annotated[str, msgspec.Meta(extra_json_schema=_FILE)]
    for field in action.fields:
        annotation = (list[upload] if field.is_list else upload) if field.is_file else field.annotation
        yield field.name, annotation, field.default if field.default is msgspec.NODEFAULT else msgspec.UNSET
