"""A protocol call is one marked method. Its route and its OpenAPI entry follow from its signature and docstring."""

from collections.abc import Callable
from inspect import getdoc
from typing import Any, NamedTuple, TypeVar, get_type_hints

_Method = TypeVar("_Method", bound=Callable[..., object])


class ProtocolCall(NamedTuple):
    method: str
    """The name of the method that answers."""
    verb: str
    path: str
    """Under `postedit.protocol.PREFIX`. A number in braces is the method's first argument."""
    endpoint: str
    """The call's label in the log and in `/metrics`."""
    summary: str
    takes: Any
    """The type of the JSON body, or None."""
    gives: Any


_CALLS: dict[object, ProtocolCall] = {}


def call(verb: str, path: str, *, endpoint: str = "") -> Callable[[_Method], _Method]:
    """Mark a method as the answer to an HTTP call."""

    def mark(method: _Method) -> _Method:
        name, types = method.__name__, get_type_hints(method)
        gives = types.pop("return")
        takes = next((kind for kind in types.values() if kind is not int), None)
        _CALLS[method] = ProtocolCall(name, verb, path, endpoint or name, getdoc(method) or "", takes, gives)
        return method

    return mark


def calls_of(api: type) -> list[ProtocolCall]:
    """The calls that a class marks, in its order."""
    return [_CALLS[member] for member in vars(api).values() if callable(member) and member in _CALLS]
