"""Keeps a client's terms at a service that takes them only as a stored glossary.

A copy holds just the terms of segments that have been sent. It is never edited, because services take time to notice
an edit: a new term or a changed glossary makes a new copy, and the old one is deleted.
"""

import re
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol, TypeVar

from broker.engines.base import Request
from broker.faults import Fault, ServiceError
from postedit.context import Edition

_Answer = TypeVar("_Answer")
Entries = dict[str, str]

MOST_COPIES = 20
MOST_ENTRIES = 256
"""Amazon's limit. A copy that would pass it starts afresh."""
LEFT_OVER_SECONDS = 86_400
CLOSING_SECONDS = 3.0

_OUR_NAME = re.compile(r"tryandsee-(\d+)-[0-9a-f]{8}")


class GlossaryApi(Protocol):
    def create_glossary(self, name: str, request: Request, entries: Entries) -> str:
        """Gives its id."""

    def delete_glossary(self, id_: str) -> None: ...

    def list_glossaries(self) -> Iterable[tuple[str, str]]:
        """The id and name of each."""


@dataclass
class _Copy:
    id: str
    version: str
    entries: Entries
    users: int = 0


class Glossaries:
    """One copy for each owner and language pair. Thread-safe."""

    def __init__(self, api: GlossaryApi) -> None:
        self._api, self._changing, self._swept = api, threading.Condition(), False
        self._copies: dict[tuple[str, str, str], _Copy] = {}
        """The one that has gone unused the longest comes first."""

    def use(
        self, edition: Edition | None, request: Request, entries: Entries, call: Callable[[str], _Answer]
    ) -> _Answer:
        """Call with the id of a glossary that has these entries. One that somebody has deleted is made again."""
        try:
            return self._use(edition or Edition("", ""), request, entries, call)
        except ServiceError as error:
            if error.fault is not Fault.SETUP:
                raise
        return self._use(edition or Edition("", ""), request, entries, call)

    def close(self) -> None:
        """Delete the copies, unless the service is slow to answer."""
        deleting = threading.Thread(target=self._keep_only, args=[0], name="glossaries", daemon=True)
        deleting.start()
        deleting.join(CLOSING_SECONDS)

    def _use(self, edition: Edition, request: Request, entries: Entries, call: Callable[[str], _Answer]) -> _Answer:
        copy = self._taken(edition, request, entries)
        try:
            return call(copy.id)
        except ServiceError as error:
            if error.fault is Fault.SETUP:
                copy.entries = {}  # it serves nobody any more
            raise
        finally:
            with self._changing:
                copy.users -= 1
                self._changing.notify_all()

    def _taken(self, edition: Edition, request: Request, entries: Entries) -> _Copy:
        key = edition.owner, request.source, request.target

        def serves(copy: _Copy) -> bool:
            return copy.version == edition.version and entries.items() <= copy.entries.items()

        with self._changing:
            # The old copy goes first, since a free DeepL account may hold only one.
            self._changing.wait_for(lambda: not (it := self._copies.get(key)) or serves(it) or not it.users)
            copy = self._copies.pop(key, None)
            if copy is None or not serves(copy):
                if copy:
                    self._delete(copy.id)
                    if copy.version == edition.version and len(copy.entries | entries) <= MOST_ENTRIES:
                        entries = copy.entries | entries
                copy = _Copy(self._create(request, entries), edition.version, entries)
            self._copies[key] = copy
            copy.users += 1
            return copy

    def _create(self, request: Request, entries: Entries) -> str:
        self._keep_only(MOST_COPIES - 1)
        if not self._swept:
            self._swept = True
            self._sweep(made_before=time.time() - LEFT_OVER_SECONDS)
        name = f"tryandsee-{int(time.time())}-{secrets.token_hex(4)}"
        try:
            return self._api.create_glossary(name, request, entries)
        except ServiceError as error:
            if error.fault is not Fault.QUOTA:
                raise
        self._keep_only(0)
        self._sweep(made_before=time.time())
        return self._api.create_glossary(name, request, entries)

    def _keep_only(self, most: int) -> None:
        with self._changing:
            idle = [key for key, copy in self._copies.items() if not copy.users]
            for key in idle[: max(0, len(self._copies) - most)]:
                self._delete(self._copies.pop(key).id)

    def _sweep(self, made_before: float) -> None:
        """Delete what a crash left behind. Another server that still needs one of them makes it again."""
        own = {copy.id for copy in self._copies.values()}
        with suppress(ServiceError):
            for id_, name in list(self._api.list_glossaries()):
                if (ours := _OUR_NAME.fullmatch(name)) and int(ours[1]) <= made_before and id_ not in own:
                    self._delete(id_)

    def _delete(self, id_: str) -> None:
        with suppress(ServiceError):  # a later sweep finds it
            self._api.delete_glossary(id_)


def one_line(term: str) -> str:
    """Services refuse a whole glossary for a control character in one term."""
    return " ".join(re.sub("[\x00-\x1f\x7f-\x9f]", " ", term).split())
