"""The HTTP calls of the aids, written once for the server and the agent. `assist.messages` has their JSON."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Protocol

from flask import Blueprint
from msgspec.json import Encoder
from msgspec.structs import astuple, replace

from assist.messages import Answers, Drafts, Help, Hint, Hit, News, Prefix, Question, Reference, Search
from cat_plugin.calls import call
from cat_plugin.wire import routes_of
from postedit.checks.findings import Finding
from postedit.files import UserFile

if TYPE_CHECKING:
    from assist.assistant import Assistant

EXAMPLES_AT_ONCE = 500
"""News with so many may be only a part, as an agent's is."""
_IDLE_SECONDS = 3600
_MOST_PAIRS = 3_000_000
"""In all loaded assistants together."""
_PAIRS_FOR_ITSELF = 5000


class Resources(Protocol):
    """Where a translator's aids come from."""

    @property
    def project(self) -> object:
        """Equal for those who may share an assistant."""

    @property
    def stamp(self) -> str:
        """That of the news, which changes with the memory and the glossary."""

    def news(self, cursor: int) -> News: ...
    def reference(self) -> Reference: ...
    def new_assistant(self) -> "Assistant": ...
    def completions(self, prefix: Prefix) -> list[str]: ...
    def answer(self, answers: Answers) -> None: ...


class _Loaded:
    """One project's assistant, made on first use."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._assistant: Assistant | None = None
        self._stamp, self._cursor = "", 0
        self.used_at, self.pairs = time.monotonic(), _PAIRS_FOR_ITSELF

    @contextmanager
    def assistant(self, resources: Resources, *, catch_up: bool) -> Iterator["Assistant"]:
        """With the present memory and glossary. To `catch_up` is to learn what was confirmed lately, too."""
        with self._turn:
            if catch_up or self._assistant is None or resources.stamp != self._stamp:
                news = resources.news(self._cursor)
                if self._assistant is None or news.stamp != self._stamp:
                    news = resources.news(0) if self._cursor else news
                    self._assistant = resources.new_assistant()
                self._stamp, self._cursor = news.stamp, news.cursor
                self._assistant.learn(news.examples)
                while len(news.examples) >= EXAMPLES_AT_ONCE:
                    if (news := resources.news(self._cursor)).stamp != self._stamp:
                        break
                    self._assistant.learn(news.examples)
                    self._cursor = news.cursor
                self.pairs = _PAIRS_FOR_ITSELF + self._assistant.size
            yield self._assistant


class _Shelf:
    """The assistants of the projects that people are working in."""

    def __init__(self) -> None:
        self._turn, self._loaded = threading.Lock(), dict[object, _Loaded]()

    def get(self, project: object) -> _Loaded:
        with self._turn:
            if project not in self._loaded:
                self._make_room()
                self._loaded[project] = _Loaded()
            self._loaded[project].used_at = time.monotonic()
            return self._loaded[project]

    def _make_room(self) -> None:
        since = time.monotonic() - _IDLE_SECONDS
        self._loaded = {project: loaded for project, loaded in self._loaded.items() if loaded.used_at > since}
        while sum(loaded.pairs for loaded in self._loaded.values()) > _MOST_PAIRS:
            # By chance, as among projects that take turns the least recently used is the next to be needed.
            del self._loaded[random.choice(list(self._loaded))]


class AssistanceApi:
    """One translator's aids."""

    def __init__(self, resources: Resources, loaded: Callable[[object], _Loaded]) -> None:
        self._resources, self._loaded = resources, loaded

    @call("post", "/assist/help")
    def help_with_segment(self, question: Question) -> Help:
        """Memory matches, terms and options for a segment that has just been opened."""
        with self._assistant(catch_up=True) as assistant:
            return assistant.help(question)

    @call("post", "/assist/hint")
    def hint(self, question: Question) -> Hint:
        """Missing terms and a completion for the text as it is now."""
        with self._assistant(catch_up=False) as assistant:
            return assistant.hint(question)

    @call("post", "/assist/checks")
    def checks(self, drafts: Drafts) -> list[list[Finding]]:
        """What the checks find in each of these segments."""
        from postedit.checks.checker import Checker, Subject
        from postedit.languages import language_tag

        def term_findings(source: str, target: str) -> list[Finding]:
            with self._assistant(catch_up=False) as assistant:  # not for a whole file at once: others are typing
                return list(assistant.glossary.findings(source, target))

        checker = Checker(language_tag(drafts.source_lang), language_tag(drafts.target_lang), term_findings)
        return checker.check_together([Subject(*astuple(draft)) for draft in drafts.segments])

    @call("post", "/assist/concordance")
    def concordance(self, search: Search) -> list[Hit]:
        """Translations in the memory and the job that hold a phrase."""
        with self._assistant(catch_up=True) as assistant:
            return assistant.search(search.query)

    @call("post", "/assist/completions")
    def completions(self, prefix: Prefix) -> list[str]:
        """Whole translations that begin with the text, from a local engine."""
        return self._resources.completions(prefix)

    @call("post", "/assist/answers")
    def answer(self, answers: Answers) -> None:
        """Store the translator's closing questionnaire."""
        self._resources.answer(answers)

    @call("get", "/assist/news/{cursor}")
    def news(self, cursor: int) -> News:
        """What was confirmed after the cursor. Begin with 0."""
        return self._resources.news(cursor)

    @call("get", "/assist/reference")
    def reference(self) -> Reference:
        """The project's translation memory and glossary."""
        return self._resources.reference()

    @call("get", "/assist/reference.jsonl")
    def reference_in_lines(self) -> UserFile:
        """The reference as JSON Lines, to be read bit by bit: first without its memory, and then each pair."""
        reference = self._resources.reference()
        return UserFile("reference.jsonl", Encoder().encode_lines([replace(reference, memory=[]), *reference.memory]))

    def _assistant(self, *, catch_up: bool) -> AbstractContextManager["Assistant"]:
        return self._loaded(self._resources.project).assistant(self._resources, catch_up=catch_up)


def assistance_routes(resources_for_token: Callable[[str], Resources]) -> Blueprint:
    loaded = _Shelf().get
    return routes_of(AssistanceApi, "assistance", lambda token: AssistanceApi(resources_for_token(token), loaded))
