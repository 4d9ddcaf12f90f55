"""Samples a memory and has the engines translate it, on threads of their own and in short transactions."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

import msgspec
from sqlmodel import Session, select
from werkzeug.exceptions import NotFound

from postedit.context import Ingredients
from postedit.errors import InputError
from postedit.files import UserFile
from reports.shortlist.asking import Asking, size_of
from reports.shortlist.ranking import shortlist_of
from reports.shortlist.sampling import Sample, read_references, sample_of
from server.core.background import in_child_process, showing_life
from server.core.services import Services
from server.engines.references import Holdings, loaded_by_people
from server.engines.shortlist import answers
from server.engines.shortlist.status import planned_specs
from server.engines.shortlist.tables import ShortlistRun
from server.files.assets import Pool
from server.files.glossary import glossary_of
from server.files.tables import MemoryEntry
from server.store import lock_project
from server.store.columns import now_ms
from server.store.tables import Project

_REPORTING_SECONDS = 2
_MANY_UNITS, _MANY_BYTES = 5000, 1_000_000
"""A larger memory is sampled in another process."""

log = logging.getLogger(__name__)


class _ReplacedError(Exception):
    """The run has a later turn, or its project is gone."""


class Turn:
    """One thread's work on a project's shortlist. Start it once the transaction that made it has ended."""

    def __init__(self, services: Services, run: ShortlistRun, state: str) -> None:
        run.turn += 1
        run.state, run.alive_at, run.trouble, run.asked, run.answered = state, now_ms(), None, 0, 0
        self._services, self._project_id, self._number = services, run.project_id, run.turn

    def start_sampling(self, memory: UserFile | None, size: int) -> None:
        self._start(partial(self._sample, memory, size))

    def start_translating(self) -> None:
        self._start(self._translate)

    def _start(self, work: Callable[[], None]) -> None:
        threading.Thread(target=self._guarded, args=[work], name="shortlist", daemon=True).start()

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except _ReplacedError:
            return
        except InputError as error:
            self._fail(str(error))
        except Exception:
            log.exception("The shortlist of project %s failed.", self._project_id)
            self._fail("It failed on the server, whose log says why.")

    def _fail(self, trouble: str) -> None:
        with suppress(_ReplacedError), self._writing() as (_, _, run):
            run.state, run.trouble = "interrupted" if run.sample else "failed", trouble

    def _sample(self, memory: UserFile | None, size: int) -> None:
        wanted = self._project_id, self._number, memory, size
        with showing_life(self._note_alive):
            with self._reading() as (db, project, _):
                sampled = None if _is_large(db, project, memory) else _sampled(db, *wanted)
            sampled = sampled or in_child_process(self._services.store, _sampled, *wanted)
        with self._writing() as (_, _, run):
            run.state, (run.holdings, run.sample, run.costs) = "ready", sampled

    def _note_alive(self) -> None:
        with suppress(_ReplacedError), self._writing():
            pass

    def _translate(self) -> None:
        with self._reading() as (db, project, run):
            sample = msgspec.json.decode(run.sample or b"", type=Sample)
            asking = answers.resumed(db, project, sample, planned_specs(db, project, run))
        trouble = None
        try:
            self._ask(asking)
        except InputError as error:  # what has been paid for is still ranked
            trouble = str(error)
        shortlist = shortlist_of(asking)
        packed = msgspec.json.encode(shortlist), msgspec.json.encode(asking.costs())
        with self._writing() as (_, _, run):
            run.state, run.trouble, (run.result, run.costs) = "done", trouble, packed

    def _ask(self, asking: Asking) -> None:
        """The cap, "local only", the engines' settings and the client's assets are checked again before each round."""
        asked, answered, reported_at = size_of(asking.owed()), 0, time.monotonic()
        for owed in asking.rounds():
            with self._writing() as (db, project, run):
                run.asked, run.answered = asked, answered
                if run.state == "stopping":
                    return
                refuse_ended(project)
                planned_specs(db, project, run)
                ids = answers.book(db, project, asking, owed)
            keep = partial(answers.keep, self._services.store, project, ids)
            for count in asking.ask(self._services.fanout, owed, keep):
                answered += count
                if time.monotonic() - reported_at > _REPORTING_SECONDS:
                    reported_at = time.monotonic()
                    with self._writing() as (_, _, run):
                        run.answered = answered
        with self._writing() as (_, _, run):
            run.asked, run.answered = asked, answered

    @contextmanager
    def _reading(self) -> Iterator[tuple[Session, Project, ShortlistRun]]:
        with self._services.store.read() as db:
            run = _own(db, self._project_id, self._number)
            yield db, db.get_one(Project, self._project_id), run

    @contextmanager
    def _writing(self) -> Iterator[tuple[Session, Project, ShortlistRun]]:
        with self._services.store.write() as db:
            try:
                project = lock_project(db, self._project_id)
            except NotFound:
                raise _ReplacedError from None
            run = _own(db, self._project_id, self._number)
            run.alive_at = now_ms()
            yield db, project, run


def _own(db: Session, project_id: int, turn: int) -> ShortlistRun:
    run = db.get(ShortlistRun, project_id)
    if run is None or run.turn != turn:
        raise _ReplacedError
    return run


def _is_large(db: Session, project: Project, memory: UserFile | None) -> bool:
    if memory:
        return len(memory.data) > _MANY_BYTES
    units = select(MemoryEntry.id).where(Pool.of(project).entries(MemoryEntry))
    return db.exec(units.offset(_MANY_UNITS).limit(1)).first() is not None


def _sampled(db: Session, project_id: int, turn: int, memory: UserFile | None, size: int) -> tuple[str, bytes, bytes]:
    """The run's `holdings`, `sample` and `costs`."""
    run, project = _own(db, project_id, turn), db.get_one(Project, project_id)
    specs, holdings = planned_specs(db, project, run), Holdings.of(db, project)
    languages = project.source_lang, project.target_lang
    pairs = read_references(memory, *languages) if memory else loaded_by_people(db, holdings.pool)
    if not (memory or pairs):
        raise InputError("This job has no memory. Choose a TMX or a table.")
    wanted, terms = Ingredients.for_all(spec.ingredients for spec in specs), glossary_of(db, holdings.pool)
    sample = sample_of(
        pairs, *languages, size, wanted, terms, instructions=holdings.instructions, owner=repr(holdings.pool)
    )
    costs = answers.resumed(db, project, sample, specs).costs()
    return holdings.stamp, msgspec.json.encode(sample), msgspec.json.encode(costs)


def refuse_ended(project: Project) -> None:
    if project.ended_at:
        raise InputError("This job's trial has ended, so its engines are sent nothing more.")
