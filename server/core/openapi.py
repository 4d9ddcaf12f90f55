"""The OpenAPI description, made from the protocol's types and the actions' signatures."""

import re
from collections.abc import Iterator
from functools import cache
from types import NoneType
from typing import Annotated, Any, NamedTuple, get_type_hints

import msgspec
from flask import Blueprint, Response

from cat_plugin import wire
from cat_plugin.calls import ProtocolCall, calls_of
from cat_plugin.editor.assistance import AssistanceApi
from cat_plugin.gateways.unmatched import UnmatchedApi
from cat_plugin.linguist_api import LinguistApi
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


@token_routes.get("/openapi.json")
def description() -> Response:
    return wire.reply(_description())


@cache
def _description() -> dict[str, Any]:
    calls = [
        *map(_translator_call, calls_of(wire.TranslatorApi) + calls_of(LinguistApi) + calls_of(AssistanceApi)),
        *map(_translator_call, calls_of(UnmatchedApi)),
        *map(_action_call, all_actions().values()),
    ]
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
        if names := re.findall(r"{(\w+)}", call.path):
            number = {"in": "path", "required": True, "schema": {"type": "integer"}}
            operation["parameters"] = [{"name": name, **number} for name in names]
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


def _translator_call(call: ProtocolCall) -> _Call:
    takes = Batch if call.takes is protocol.Batch else call.takes
    return _Call(call.verb, call.path, call.summary, takes, dict if call.gives is NoneType else call.gives)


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
