"""Requests for text that is in no segment of a job. Only their number is kept, as the text may be another client's."""

from collections.abc import Callable
from typing import Protocol

from flask import Blueprint
from msgspec import Struct

from cat_plugin.calls import call
from cat_plugin.wire import routes_of
from postedit.events import Name, Serial


class Unmatched(Struct):
    device: Name
    requests: Serial
    """All so far on this device, so that telling the server twice does no harm."""


class UnmatchedApi(Protocol):
    @call("post", "/unmatched")
    def report_unmatched(self, unmatched: Unmatched) -> None:
        """Tell the server how many requests to an agent's gateway have matched no segment."""


def unmatched_routes(api_for_token: Callable[[str], UnmatchedApi]) -> Blueprint:
    return routes_of(UnmatchedApi, "unmatched", api_for_token)


def unmatched_notice(requests: int, tool: str = "your CAT tool") -> str:
    """The same words for the translator and the manager, and none if every request has matched."""
    if not requests:
        return ""
    return (
        f"{requests:,} request{'' if requests == 1 else 's'} from {tool} matched no segment of the job and got no "
        "proposal, which looks like a segment without MT. Unless that was other work, check that the tool has the "
        "job's own file and languages."
    )
