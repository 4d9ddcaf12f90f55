"""The HTTP routes of the aids, written once for the server and the agent. `assist.messages` has their JSON.

POST /assist/help           Question -> Help
POST /assist/hint           Question -> Hint
POST /assist/concordance    Search -> list[Hit]
POST /assist/completions    Prefix -> whole translations that begin with it, from a local engine
POST /assist/answers        Answers
GET  /assist/news/CURSOR    News
GET  /assist/reference      Reference
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Protocol

from flask import Blueprint, Response

from assist.messages import Answers, News, Prefix, Question, Reference, Search
from cat_plugin.wire import bearer_token, body, json_routes, reply
from postedit.protocol import PREFIX

if TYPE_CHECKING:
    from assist.assistant import Assistant

_LOADED_PROJECTS = 16


class Resources(Protocol):
    """Where a translator's aids come from."""

    @property
    def project(self) -> object:
        """Equal for those who may share an assistant."""

    def news(self, cursor: int) -> News: ...
    def reference(self) -> Reference: ...
    def completions(self, prefix: Prefix) -> list[str]: ...
    def answer(self, answers: Answers) -> None: ...


class _Loaded:
    """One project's assistant, made on first use: its indexes and numpy are most of an agent's memory."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._assistant: Assistant | None = None
        self._stamp, self._cursor = "", 0

    @contextmanager
    def assistant(self, resources: Resources, *, catch_up: bool) -> Iterator["Assistant"]:
        from assist.assistant import Assistant

        with self._turn:
            if catch_up or self._assistant is None:
                news = resources.news(self._cursor)
                if self._assistant is None or news.stamp != self._stamp:
                    news = resources.news(0) if self._cursor else news
                    self._assistant = Assistant(resources.reference())
                self._assistant.learn(news.examples)
                self._stamp, self._cursor = news.stamp, news.cursor
            yield self._assistant


def assistance_routes(resources_for_token: Callable[[str], Resources]) -> Blueprint:
    routes = json_routes("assistance", f"{PREFIX}/assist")
    loaded = lru_cache(_LOADED_PROJECTS)(lambda _project: _Loaded())

    def resources() -> Resources:
        return resources_for_token(bearer_token())

    @routes.post("/help")
    def help_with_segment() -> Response:
        own, question = resources(), body(Question)
        with loaded(own.project).assistant(own, catch_up=True) as assistant:
            return reply(assistant.help(question))

    @routes.post("/hint")
    def hint() -> Response:
        own, question = resources(), body(Question)
        with loaded(own.project).assistant(own, catch_up=False) as assistant:
            return reply(assistant.hint(question))

    @routes.post("/concordance")
    def concordance() -> Response:
        own, search = resources(), body(Search)
        with loaded(own.project).assistant(own, catch_up=True) as assistant:
            return reply(assistant.search(search.query))

    @routes.post("/completions")
    def completions() -> Response:
        return reply(resources().completions(body(Prefix)))

    @routes.post("/answers")
    def answer() -> Response:
        resources().answer(body(Answers))
        return reply({})

    @routes.get("/news/<int(max=9007199254740991):cursor>")
    def news(cursor: int) -> Response:
        return reply(resources().news(cursor))

    @routes.get("/reference")
    def reference() -> Response:
        return reply(resources().reference())

    return routes
