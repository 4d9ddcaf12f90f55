"""Figures that take too long to work out on request. They are built in the background, kept, and shown with a date."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, Generic, NamedTuple, TypeVar, cast, get_type_hints

import msgspec
import sqlalchemy as sa
from sqlmodel import Session, col, delete, select, update
from werkzeug.exceptions import NotFound

from server.core.background import SILENCE_MS, in_child_process, showing_life
from server.core.tables import PrebuiltValue
from server.store import Store, change_at_the_end, insert_new, lock_project
from server.store.columns import now_ms
from server.store.reading import has_more_segments
from server.store.tables import Project, Segment, Trial

MANY_TEXTS = 5000
"""Up to here, a page that reads each segment's text is built in less time than it may take to open."""
MANY_SUMS = 50_000
"""The same for one that only adds segments up."""

_REST_MS = 30_000
"""A busy project's figures are not built again without a break."""
_UNUSED_MS = 30 * 86_400_000
_VERSION = version("tryandsee")

_Value = TypeVar("_Value")


class Shown(NamedTuple, Generic[_Value]):
    """For the macros of prebuilt.html."""

    value: _Value | None
    """None while it is first being built."""
    as_of: datetime | None = None
    """None if it is current."""


@dataclass(frozen=True)
class Prebuilt(Generic[_Value]):
    """What `build(db, project, *arguments)` gives. Its return type says how to store that.

    The arguments must hold all that decides who may see it, as other arguments never get the same value.
    """

    project_id: int
    build: Callable[..., _Value]
    arguments: tuple[Any, ...] = ()
    wide: bool = False
    """Whether it draws on other projects too."""

    def shown(self, store: Store, db: Session, *, large: bool, state: object = None) -> Shown[_Value]:
        """Never waits for a large build: it starts one if need be, and gives what there is.

        `state` is whatever changes when the value would. Without one, a kept value is never taken to be current.
        """
        if not large:
            return Shown(self.build(db, db.get_one(Project, self.project_id), *self.arguments))
        row, stamp = db.get(PrebuiltValue, (self.project_id, self._key)), "" if state is None else _digest(state)
        value = self.last(db)
        if row and value is not None and stamp and row.stamp == stamp:
            return Shown(value)
        self.refresh(store, db, at_once=value is None, stamp=stamp)
        return Shown(value, None if row is None or value is None else datetime.fromtimestamp(row.built_at / 1000, UTC))

    def last(self, db: Session) -> _Value | None:
        """However old."""
        row = db.get(PrebuiltValue, (self.project_id, self._key))
        if row is None or row.body is None:
            return None
        try:
            return cast(_Value, msgspec.msgpack.decode(row.body, type=get_type_hints(self.build)["return"]))
        except msgspec.ValidationError:
            return None  # another version of tryandsee built it

    def refresh(self, store: Store, db: Session, *, at_once: bool, stamp: str = "") -> None:
        """Start a build, unless this server or another is at it or, without `at_once`, has just been."""
        if not db.exec(select(PrebuiltValue.key).where(*self._row, ~_is_due(at_once))).first():
            self._start(store, at_once, stamp)

    def _start(self, store: Store, at_once: bool, stamp: str) -> None:
        threading.Thread(target=self._keep, args=(store, at_once, stamp), name="prebuilt", daemon=True).start()

    def _keep(self, store: Store, at_once: bool, stamp: str) -> None:
        """The stamp is from before the build, so a change in between makes the value seem older, and never newer."""
        if not (claimed_at := self._claim(store, at_once)):
            return

        def still_ours() -> sa.Update:
            """If the claim has gone, so has something that the value may hold."""
            return update(PrebuiltValue).where(*self._row, col(PrebuiltValue.claimed_at) == claimed_at)

        def renew() -> None:
            nonlocal claimed_at
            with store.write(durable=False) as db:
                renewed = db.exec(still_ours().values(claimed_at=(now := now_ms()))).rowcount
            claimed_at = now if renewed else claimed_at

        outcome = None
        try:
            with showing_life(renew):
                outcome = {**in_child_process(store, self._built), "claimed_at": None, "stamp": stamp}
        finally:
            with store.write() as db:
                resting = {"claimed_at": now_ms() + _REST_MS - SILENCE_MS}  # a failure is not tried again at once
                db.exec(still_ours().values(outcome or resting))
                unused = col(PrebuiltValue.claimed_at).is_(None), col(PrebuiltValue.built_at) < now_ms() - _UNUSED_MS
                db.exec(delete(PrebuiltValue).where(*unused))

    def _claim(self, store: Store, at_once: bool) -> int | None:
        """Under the project's lock, so that an erasure is either over before the build or takes its claim away."""
        with suppress(NotFound), store.write() as db:
            lock_project(db, self.project_id)
            insert_new(db, PrebuiltValue, [{"project_id": self.project_id, "key": self._key, "wide": self.wide}])
            claim = update(PrebuiltValue).where(*self._row, _is_due(at_once)).values(claimed_at=(now := now_ms()))
            return now if db.exec(claim).rowcount else None
        return None

    def _built(self, db: Session) -> dict[str, object]:
        began_at, project = now_ms(), db.get(Project, self.project_id)
        body = project and msgspec.msgpack.encode(self.build(db, project, *self.arguments))
        return {"body": body, "built_at": began_at, "took_ms": now_ms() - began_at}

    @property
    def _key(self) -> str:
        return _digest([_VERSION, self.build.__module__, self.build.__name__, self.arguments])

    @property
    def _row(self) -> tuple[sa.ColumnElement[bool], ...]:
        return col(PrebuiltValue.project_id) == self.project_id, col(PrebuiltValue.key) == self._key


def is_large(db: Session, *work: Project | Trial, sums_only: bool = False) -> bool:
    """Whether a page on all this work is too slow to build on request."""
    trials = [each.id for each in work if isinstance(each, Trial)]
    projects = [each.id for each in work if isinstance(each, Project)]
    projects += db.exec(select(Project.id).where(col(Project.trial_id).in_(trials))).all() if trials else []
    return has_more_segments(db, MANY_SUMS if sums_only else MANY_TEXTS, col(Segment.project_id).in_(projects))


def forget_prebuilt(db: Session, project: Project) -> None:
    """Drop all that may hold the project's text or names, as some of that is being deleted."""
    for concerned in (col(PrebuiltValue.project_id) == project.id, col(PrebuiltValue.wide)):
        change_at_the_end(db, delete(PrebuiltValue).where(concerned))


def _is_due(at_once: bool) -> sa.ColumnElement[bool]:
    """A claim lapses unless it is renewed. The rest after a build is longer, the longer it took."""
    free = sa.func.coalesce(PrebuiltValue.claimed_at, 0) < now_ms() - SILENCE_MS
    rested = col(PrebuiltValue.built_at) + 4 * col(PrebuiltValue.took_ms) <= now_ms() - _REST_MS
    return free if at_once else free & rested


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()
