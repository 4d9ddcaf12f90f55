"""The server's side of the protocol: one translator's work."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, cast

import sqlalchemy as sa
from sqlmodel import Session, col, select, update
from werkzeug.exceptions import Conflict, NotFound

from cat_plugin.wire import read_events
from postedit import protocol
from postedit.events import Level
from postedit.files import UserFile
from postedit.languages import right_to_left
from postedit.linguists import Credential
from server.core import links
from server.core.levels import level_of
from server.core.services import Services
from server.editing import following
from server.editing.proposals import proposals_for
from server.files.export import original_of, translation_of
from server.pay.rates import rates_of
from server.race.state import race_to_read
from server.segments import asides, versioning
from server.store import chunks, lock_project, project_with_id
from server.store.prepared import Prepared
from server.store.tables import File, Person, Segment, Share

_COUNTS = Prepared(
    sa.select(col(Segment.file_id), sa.func.count(), sa.func.sum(Segment.words))
    .add_columns(sa.func.count().filter(col(Segment.confirmed)))
    .where(col(Segment.translator_id) == sa.bindparam("person"), ~col(Segment.locked))
    .group_by(col(Segment.file_id))
)
_SHARED_FILES = Prepared(
    sa.select(col(File.id), col(File.name), col(File.fetched), col(Share.finished))
    .join(Share)
    .where(col(Share.person_id) == sa.bindparam("person"))
)


@dataclass(eq=False)
class ServerTranslatorApi:
    services: Services
    person: Person

    @classmethod
    def for_token(cls, services: Services, token: str) -> "ServerTranslatorApi":
        with services.store.glance() as db:
            return cls(services, links.translator_for(db, Credential.parse(token)))

    def job(self) -> protocol.Job:
        person = self.person
        with self.services.store.read() as db:
            project = project_with_id(db, person.project_id)
            race = race_to_read(db, project.trial) if project.ended_at is None else None
            rates = rates_of(db, project)
            return protocol.Job(
                id=person.key,
                project=project.name,
                translator=person.name,
                source_lang=project.source_lang,
                target_lang=project.target_lang,
                source_rtl=right_to_left(project.source_lang),
                target_rtl=right_to_left(project.target_lang),
                level=level_of(db, person),
                project_level=cast(Level, project.level),
                no_mt_share=race.no_mt_share if race else 0.0,
                watching=race is not None and race.settings.watch,
                look_ahead=project.look_ahead,
                finished=person.finished,
                files=file_summaries(db, person),
                instructions=project.instructions,
                rate=rates.in_words(person.name),
                hourly=(rate := rates.of(person.name)) is not None and rate.unit == "hour",
                conditions=cast(list[protocol.Condition], project.conditions),
                queries=asides.queries_for(db, person),
                terms=asides.terms_for(db, person),
            )

    def file(self, file_id: int) -> protocol.FileContent:
        self.note_fetched([file_id])
        with self.services.store.read() as db:
            file, share = self._share(db, file_id)
            states = following.states_in(db, self.person, file_id)
        return protocol.FileContent(file.id, file.name, share.finished or self.person.finished, states)

    def changes(self, since: protocol.Since) -> protocol.Changes:
        with self.services.store.read() as db:
            changes, job_changed = following.changes_for(db, self.person, since)
        if job_changed:
            changes.job = self.job()
        changes.wait_seconds = self.services.pacing.wait_seconds(self.person.id)
        return changes

    def original(self, file_id: int) -> UserFile:
        self.note_fetched([file_id])
        with self.services.store.read() as db:
            return original_of(db, self._share(db, file_id)[0])

    def translation(self, file_id: int) -> UserFile:
        self.note_fetched([file_id])
        with self.services.store.read() as db:
            return translation_of(db, self._share(db, file_id)[0])

    def proposals(self, wanted: protocol.ProposalRequest) -> protocol.Proposals:
        return proposals_for(self.services, self.person, wanted)

    def record(self, batch: protocol.Batch) -> protocol.Receipt:
        events, unreadable = read_events(batch)
        with versioning.transaction_for(self.services.store, {event.segment for event in events.values()}) as db:
            receipt = versioning.record(db, self.person, events)
            if batch.mark is not None:
                refused = {rejection.index for rejection in receipt.rejected}
                taken = {event.segment for index, event in events.items() if index not in refused}
                receipt.forgotten = following.is_forgotten(db, batch.mark)
                receipt.mark = following.mark_of(db, taken, "" if receipt.forgotten else batch.mark)
        receipt.rejected = sorted(unreadable + receipt.rejected, key=lambda rejection: rejection.index)
        return receipt

    def finish_file(self, file_id: int, claim: protocol.FinishRequest) -> protocol.Finished:
        with self.services.store.write() as db:
            lock_project(db, self.person.project_id).trial.revision += 1  # the race stops waiting for what is left
            share = self._share(db, file_id)[1]
            outcome = self._readiness(db, claim, Segment.file_id == file_id)
            outcome.finished = share.finished = share.finished or outcome.finished
        return outcome

    def unlock_file(self, file_id: int) -> protocol.Finished:
        with self.services.store.write() as db:
            lock_project(db, self.person.project_id)
            share = self._share(db, file_id)[1]
            if db.get_one(Person, self.person.id).finished:
                raise Conflict("You have finished the project. Only a manager can unlock it.")
            share.finished = False
        return protocol.Finished(finished=False)

    def finish_project(self, claim: protocol.FinishRequest) -> protocol.Finished:
        with self.services.store.write() as db:
            lock_project(db, self.person.project_id).trial.revision += 1
            person = db.get_one(Person, self.person.id)
            outcome = self._readiness(db, claim)
            outcome.finished = person.finished = person.finished or outcome.finished
        return outcome

    def note_fetched(self, file_ids: Collection[int]) -> None:
        """Call this before files' text goes out, so that removing one then keeps it."""
        with self.services.store.glance() as connection:
            unfetched = {file.id for file in _SHARED_FILES.rows(connection, person=self.person.id) if not file.fetched}
        if new := unfetched.intersection(file_ids):
            with self.services.store.write() as db:
                lock_project(db, self.person.project_id)
                for chunk in chunks(new):
                    db.exec(update(File).where(col(File.id).in_(chunk)).values(fetched=True))

    def _share(self, db: Session, file_id: int) -> tuple[File, Share]:
        share = db.get(Share, (self.person.id, file_id))
        if share is None or not following.has_work_in(db, self.person, file_id):
            raise NotFound("This file is not part of your work.")
        return db.get_one(File, file_id), share

    def _readiness(self, db: Session, claim: protocol.FinishRequest, *conditions: Any) -> protocol.Finished:
        query = select(Segment.id, Segment.version, Segment.confirmed, Segment.conflicted)
        query = query.where(Segment.translator_id == self.person.id, ~col(Segment.locked), *conditions)
        segments: Sequence[Any] = db.exec(query.order_by(col(Segment.id))).all()
        differing = [s.id for s in segments if claim.versions.get(s.id, "") not in ("", s.version)]
        logs = versioning.logs_of(db, differing)
        unsynchronised = [id_ for id_ in differing if claim.versions[id_] not in logs[id_].stored]
        unconfirmed = [s.id for s in segments if not s.confirmed]
        conflicts = [s.id for s in segments if s.conflicted]
        ready = not (unsynchronised or conflicts) and (claim.leave_unconfirmed or not unconfirmed)
        return protocol.Finished(ready, unconfirmed, unsynchronised, conflicts)


def file_summaries(db: Session, person: Person) -> list[protocol.FileSummary]:
    files = {
        file.id: (file.name, file.finished or person.finished) for file in _SHARED_FILES.rows(db, person=person.id)
    }
    return [
        protocol.FileSummary(file_id, files[file_id][0], segments, round(words), done, files[file_id][1])
        for file_id, segments, words, done in sorted(_COUNTS.rows(db, person=person.id))
    ]
