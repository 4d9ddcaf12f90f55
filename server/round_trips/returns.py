"""Files come back from other CAT tools, and join the stored draws. Each return is a step that can be undone."""

import hashlib
import secrets
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, Literal

import sqlalchemy as sa
from sqlmodel import Session, col, select

from postedit.errors import InputError
from server.assistance.checking import checking
from server.core.levels import level_of
from server.core.names import named_or_new_person
from server.race.state import advance
from server.round_trips import logged_times, replies, undoing
from server.round_trips.arrivals import Arrivals
from server.round_trips.cases import versions_in
from server.round_trips.questions import question_of
from server.round_trips.recognition import Batch, Upload
from server.round_trips.replies import Imported, Outcome
from server.round_trips.return_events import Noted, Plan
from server.round_trips.tables import Package, Remark, ReturnedData, ReturnedFile
from server.segments import versioning
from server.store import Store, chunks, insert_new, lock_project
from server.store.tables import Account, File, Person, Project, Segment, StoredEvent

Step = Literal["translation", "review"]


class Importer:
    """Takes in one upload, in one transaction."""

    def __init__(
        self,
        db: Session,
        sender: Person,
        *,
        manager: Account | None = None,
        timed: bool | None = None,
        on_page: bool = True,
    ) -> None:
        """`manager` imports on the sender's behalf. `timed` is the sender's choice, which a manager does not make."""
        self.db, self.sender, self.manager, self.timed = db, sender, manager, timed
        self.on_page = on_page
        self.project = lock_project(db, sender.project_id)
        self.step: Step = "review" if sender.role == "reviewer" else "translation"
        self.may_time = self.step == "translation" and level_of(db, sender) != "text"
        self.messages: list[str] = []
        self.warnings: list[str] = []

    def take(self, batch: Batch) -> Imported:
        self.warnings += batch.notes
        taken = [(upload, *self._take_file(upload)) for upload in batch.uploads]
        timed = self.may_time and self.timed is not False and all(returned.timed for _, returned, _, _ in taken)
        for file, documents in batch.logs:
            if not timed:
                self.messages.append(f"{file.name} was not kept, as no times are recorded.")
            elif count := logged_times.keep(self.db, self.sender, documents):
                self.messages.append(f"{file.name}: times for {replies.segments(count)}.")
            else:
                self.warnings.append(f"{file.name} has no times for this work.")
        if timed:
            logged_times.apply(self.db, self.sender)
        left = self._left()
        outcomes = [self._report(*parts, left) for parts in taken]
        if timed:
            self.warnings += filter(None, (self._untimed(upload, plan) for upload, _, plan, _ in taken))
        message, warning = (" ".join(filter(None, parts)) for parts in (self.messages, self.warnings))
        return Imported(message, warning=warning, files=outcomes, remaining=len(left))

    def _take_file(self, upload: Upload) -> tuple[ReturnedFile, Plan, bool]:
        digest = hashlib.sha256(upload.file.data).hexdigest()
        before = self._standing_import(upload, digest)
        timed = self.timed if self.timed is not None else before is None or before.timed
        arrivals, run = Arrivals(self.db, self.sender, upload), secrets.token_hex(12)
        plan = Plan(arrivals, run, timed=self.may_time and timed)
        if before is not None and not plan.events:
            before.clashes, before.repeated = list(plan.clashes), sorted({*before.repeated, *plan.repeated})
            return before, plan, True
        returned = ReturnedFile(
            person_id=self.sender.id,
            file_id=upload.file_id,
            name=upload.file.name,
            digest=digest,
            run=run,
            step=self.step,
            last_change=upload.returned.last_change[:40],
            changed=len(plan.used),
            stamp=upload.download.stamp if upload.download else "",
            timed=timed,
            repeated=plan.repeated,
            clashes=list(plan.clashes),
        )
        self.db.add(returned)
        self.db.flush()
        # At the `text` level no time may be stored, and the file as it came holds the tool's.
        if self.may_time or self.step == "review" or all(r.total_ms is None for r in upload.returned.records):
            data = zlib.compress(upload.file.data, 1)
            insert_new(self.db, ReturnedData, [{"returnedfile_id": returned.id, "data": data}])
        if rejected := versioning.record_in_parts(self.db, self.sender, plan.events, plan.set_aside):
            raise upload.file.error(rejected[0].reason)
        plan.remarks += self._failed_checks(upload, plan)
        insert_new(self.db, Remark, (_remark(returned, noted) for noted in plan.remarks))
        return returned, plan, False

    def _failed_checks(self, upload: Upload, plan: Plan) -> list[Noted]:
        """In the texts that the file has just delivered. One that was merged no longer answers to its own source."""
        used = {id_: link for id_, link in plan.used.items() if len(link.positions) == 1}
        if not used:
            return []
        copies, failed = defaultdict[str, list[int]](list), []
        for id_, digest in self.db.exec(
            select(Segment.id, Segment.digest).filter_by(file_id=upload.file_id, locked=False)
        ):
            copies[digest].append(id_)
        query: Any = sa.select(Segment, col(File.format)).join(File).order_by(col(Segment.id))
        check = checking(self.db, self.project)
        # A source's copies are checked together.
        for groups in versioning.in_parts(ids for ids in copies.values() if not used.keys().isdisjoint(ids)):
            parts = (query.where(col(Segment.id).in_(ids)) for ids in chunks(sorted(chain(*groups))))
            findings = check(rows := [row for part in parts for row in self.db.connection().execute(part)])
            failed += [
                Noted(row.id, finding.problem.value, used[row.id], finding.detail)
                for row in rows
                if row.id in used
                for finding in findings[row.id]
                if finding.problem not in (row.dismissed or ())
            ]
        return sorted(failed, key=lambda noted: noted.segment_id or 0)

    def _standing_import(self, upload: Upload, digest: str) -> ReturnedFile | None:
        """The sender's last import of this very file. One in another step, or with times now withheld, is undone."""
        same = ReturnedFile.file_id == upload.file_id, ReturnedFile.digest == digest
        query = select(ReturnedFile, Person.name).join(Person).where(*same, col(ReturnedFile.undone_at).is_(None))
        standing = None
        for earlier, name in self.db.exec(query.order_by(col(ReturnedFile.id))).all():
            own = earlier.person_id == self.sender.id
            other_step = earlier.step != self.step and (
                name.casefold() == self.sender.name.casefold() or self._reviewed_nothing(earlier, upload)
            )
            if other_step or (own and earlier.timed and self.timed is False and self.may_time):
                person = acting(self.db, self.project, self.manager) if self.manager else self.sender
                undoing.undo(self.db, person, earlier)
                self.messages.append(f"The earlier import of {earlier.name} as a {earlier.step} was undone.")
            elif own:
                standing = earlier
        return standing

    def _reviewed_nothing(self, earlier: ReturnedFile, upload: Upload) -> bool:
        """Whether the sender's file was imported as somebody's review, though there was no translation to review."""
        holder_id = self.db.get_one(Package, upload.download.package_id).person_id if upload.download else None
        if earlier.step != "review" or not earlier.changed or holder_id not in (None, self.sender.id):
            return False
        theirs = StoredEvent.person_id == earlier.person_id, StoredEvent.run == earlier.run
        revised = select(Segment.id, Segment.original_confirmed).join(StoredEvent).where(*theirs)
        came_translated = dict(self.db.exec(revised).all())
        return not any(
            came_translated[id_] or any(save.base for save in versions_in(log.stored) if save.run == earlier.run)
            for id_, log in versioning.each_log(self.db, came_translated)
        )

    def _left(self) -> set[int]:
        """The segments that the sender has yet to confirm."""
        own = Segment.translator_id == self.sender.id, ~col(Segment.locked), ~col(Segment.confirmed)
        return set(self.db.exec(select(Segment.id).where(*own)))

    def _report(self, upload: Upload, returned: ReturnedFile, plan: Plan, again: bool, left: set[int]) -> Outcome:
        outcome = Outcome(
            id=returned.id,
            name=upload.file.name,
            used=len(plan.used),
            unchanged=plan.unchanged,
            not_used=dict(plan.not_used),
            remaining=len(left & plan.open_segments),
            question=question_of(self.db, returned),
        )
        self.messages.append(replies.success_of(outcome, again=again))
        problems = Counter(noted.problem for noted in plan.remarks if noted.problem != "not used")
        self.warnings += replies.warnings_of(outcome, {} if again else problems, quoting=not self.on_page)
        if self.step == "review" and (first := plan.first_translations):
            self.warnings.append(
                f"{outcome.name} is the first translation of {replies.segments(first)}. As a review it is neither "
                "measured nor paid as one. If that is a mistake, import it again as a translation."
            )
        if unproposed := plan.unproposed:
            self.warnings.append(
                f"{outcome.name} went out with no proposal for {replies.segments(unproposed)}, which no arm counts."
            )
        return outcome

    def _untimed(self, upload: Upload, plan: Plan) -> str:
        counted = Segment.file_id == upload.file_id, col(Segment.excluded).is_(None)
        times = [ms for id_, ms in self.db.exec(select(Segment.id, Segment.raw_ms).where(*counted)) if id_ in plan.used]
        untimed = times.count(None)
        return replies.no_times(upload.file.name, upload.returned.format, untimed, len(times)) if untimed else ""


def returned_file(db: Session, number: int, *conditions: Any) -> ReturnedFile:
    """Conditions narrow the `Person`s who may have sent it."""
    found = db.exec(select(ReturnedFile).join(Person).where(ReturnedFile.id == number, *conditions)).first()
    if found is None:
        raise InputError(f"There is no returned file {number} here.")
    return found


def acting(db: Session, project: Project, manager: Account) -> Person:
    """The person under whom a manager's changes are recorded."""
    return named_or_new_person(db, project, manager.name, "manager")


@contextmanager
def changing_returns(store: Store, project_id: int) -> Iterator[tuple[Session, Project]]:
    """A long transaction. The race then sees its work at once, so that the next package is drawn from the survivors."""
    with store.write(long=True) as db:
        project = lock_project(db, project_id)
        project.trial.revision += 1
        yield db, project
    advance(store, project.trial_id)


def _remark(returned: ReturnedFile, noted: Noted) -> dict[str, Any]:
    records: Sequence[Any] = noted.link.records if noted.link else ()
    return {
        "returnedfile_id": returned.id,
        "segment_id": noted.segment_id,
        "problem": noted.problem,
        "source": " ".join(record.segment.source for record in records),
        "target": " ".join(record.segment.target for record in records),
        "detail": noted.detail,
    }
