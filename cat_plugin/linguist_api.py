"""The HTTP calls that concern a link's holder in all their jobs, written once for the server and the agent."""

from collections.abc import Callable
from typing import Protocol

from flask import Blueprint

from cat_plugin.calls import call
from cat_plugin.wire import routes_of
from postedit.linguists import JobSummary, LevelChoice


class LinguistApi(Protocol):
    @call("get", "/jobs")
    def jobs(self) -> list[JobSummary]:
        """The jobs that the link opens. To act on one, send TOKEN.ID as the bearer token."""

    @call("post", "/level")
    def choose_level(self, choice: LevelChoice) -> LevelChoice:
        """Choose the most that is logged, in every job and tool. The reply has the level that now holds in this job."""


def linguist_routes(api_for_token: Callable[[str], LinguistApi]) -> Blueprint:
    return routes_of(LinguistApi, "linguist", api_for_token)
