"""Files come back from other CAT tools, and join the stored draws."""

import hashlib
import secrets
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, select

from postedit import segments
from postedit.events import MAX_TEXT_CHARS
from postedit.files import UserFile
from postedit.formats import is_bilingual, read_records
from postedit.formats.logs import Timing, log_kind, timings
from postedit.formats.matching import Link, align
from postedit.formats.records import Records
from server.core.services import Services
from server.files import intake
from server.race.state import changing_race, feed
from server.round_trips import logged_times
from server.round_trips.return_events import Importer
from server.round_trips.tables import Package, Remark, ReturnedData, ReturnedFile
from server.segments import versioning
from server.store import chunks, insert_new, lock_project
from server.store.tables import Draw, File, Person, Project, Segment, Share

Step = Literal["translation", "review"]

_TIMER_ADVICE = {
    "SDLXLIFF": "Trados records none by itself. Return Qualitivity's export too; it may come later.",
    "MQXLIFF": "Switch it on in memoQ before the next file: Options, Miscellaneous, Editing time.",
    "MXLIFF": "Return the file that Phrase's editor saved, from the translation step.",
}
_NO_TIMER = "If you used Trados or MateCat, return Qualitivity's export or the quality report too."


class Upload(NamedTuple):
    """A returned job file, matched to one of the project's."""

    file: UserFile
    returned: Records
    file_id: int
    job: list[segments.Segment]
    links: list[Link]


@dataclass
class Batch:
    uploads: list[Upload] = field(default_factory=list)
    logs: list[tuple[UserFile, list[list[Timing]]]] = field(default_factory=list)


class Outcome(NamedTuple):
    message: str
    warning: str


def read_batch(services: Services, project: Project, translator: Person | None, files: Sequence[UserFile]) -> Batch:
    """The slow part, which holds up no writer. A review has no translator, and may be of any file."""
    batch = Batch()
    for file in files:
        if log_kind(file):
            if translator is None:
                raise file.error("a review is not timed. Import the reviewed file alone.")
            batch.logs.append((file, timings(file, project.target_lang)))
            continue
        if not is_bilingual(file):
            raise file.error("return XLIFF or PO as your tool saved it, Qualitivity's export or MateCat's report.")
        returned = read_records(file)
        intake.check_languages(project, file, returned, returned=True)
        with services.store.read() as db:
            job_file = _likeliest_file(db, project, translator, file, returned)
            stored = select(Segment.key, Segment.source).where(Segment.file_id == job_file.id)
            job = [segments.Segment(*row) for row in db.exec(stored.order_by(col(Segment.position)))]
        links = align(job, returned.records)
        if 2 * sum(not link.positions for link in links) > len(returned.records):
            raise file.error("most of its segments are in none of the files of this work. Is it another job's?")
        if any(sum(len(record.segment.target) + 5 for record in link.records) > MAX_TEXT_CHARS for link in links):
            raise file.error(f"a translation in it is longer than {MAX_TEXT_CHARS:,} characters.")
        batch.uploads.append(Upload(file, returned, job_file.id, job, links))
    batch.uploads.sort(key=lambda upload: upload.returned.last_change)
    return batch


def import_batch(db: Session, person: Person, batch: Batch, step: Step, *, timed: bool = True) -> Outcome:
    project = lock_project(db, person.project_id)
    timed = timed and step == "translation" and project.level != "text"
    messages, warnings, worked = [], [], []
    for upload in batch.uploads:
        if (returned := _kept(db, person, upload, step)) is None:
            messages.append(f"{upload.file.name} was imported before, so nothing changed.")
            continue
        worked.append((upload, changed := _import(db, person, upload, returned, timed)))
        returned.changed = len(changed)
        messages.append(f"{returned.name}: {returned.changed:,} segment{'s' * (returned.changed != 1)} taken in.")
        if problems := Counter(db.exec(select(Remark.problem).where(Remark.returnedfile_id == returned.id))):
            warnings.append(f"{returned.name}: {', '.join(f'{name} ({count:,})' for name, count in problems.items())}.")
    for file, documents in batch.logs:
        if not timed:
            messages.append(f"{file.name} was not kept, as no times are recorded.")
        elif count := logged_times.keep(db, person, documents):
            messages.append(f"{file.name}: times for {count:,} segment{'s' * (count != 1)}.")
        else:
            warnings.append(f"{file.name} has no times for this work.")
    if timed:
        logged_times.apply(db, person)
        warnings += filter(None, (_untimed(db, upload, changed) for upload, changed in worked))
    with changing_race(db, project.trial) as race:  # now, so that the next package is drawn from the survivors
        feed(db, project.trial, race)
    return Outcome(" ".join(messages), " ".join(warnings))


def _likeliest_file(db: Session, project: Project, translator: Person | None, file: UserFile, found: Records) -> File:
    """By what the file holds, since tools and people rename files. The name only decides between equals."""
    query = select(File).where(File.project_id == project.id)
    candidates = db.exec(query.join(Share).where(Share.person_id == translator.id) if translator else query).all()
    if not candidates:
        raise file.error("no file has been assigned, so there is none that this could be.")
    keyed = {(record.segment.key, intake.digest(record.segment.source)) for record in found.records}
    digests = {digest for _, digest in keyed}

    def likeness(candidate: File) -> tuple[int, ...]:
        stored = db.exec(select(Segment.key, Segment.digest).where(Segment.file_id == candidate.id)).all()
        stem = PurePath(candidate.name).stem.casefold()
        return (
            sum((key, digest) in keyed for key, digest in stored),
            len(digests & {digest for _, digest in stored}),
            len(stem) * (stem in file.name.casefold()),
            -abs(len(stored) - len(found.records)),
        )

    if len(candidates) == 1:
        return candidates[0]
    best, second, *_ = sorted(((likeness(one), one.id, one) for one in candidates), reverse=True)
    if best[0] == second[0] and any(best[0][:2]):
        raise file.error(f"it could be {best[2].name} or {second[2].name}. Give it the name that it came with.")
    return best[2]


def _import(db: Session, person: Person, upload: Upload, returned: ReturnedFile, timed: bool) -> set[int]:
    """Gives the segments that got a new version."""
    packages = select(Package).where(Package.person_id == person.id, Package.file_id == upload.file_id)
    given = {
        position: package.versions.get(str(position), "")
        for package in db.exec(packages.order_by(col(Package.id)))
        for position in range(package.first, package.last + 1)
    }
    earlier = db.exec(select(ReturnedFile.run, ReturnedFile.last_change).where(ReturnedFile.person_id == person.id))
    later_runs = {run for run, last_change in earlier if "" < returned.last_change < last_change}
    review, changed = returned.step == "review", set[int]()
    for links in chunks(upload.links, 2000):
        stored = _stored(db, upload.file_id, [position for link in links for position in link.positions])
        logs = versioning.logs_of(db, (segment.id for segment in stored.values()))
        importer = Importer(returned.run, person.id, review, later_runs, timed, upload.job, stored, logs, given)
        for link in links:
            importer.take(link)
        conflicts = versioning.record(db, person, dict(enumerate(importer.events))).conflicts
        importer.remarks += [(id_, "conflict", importer.changed[id_]) for id_ in conflicts if id_ in importer.changed]
        remarks = [
            {
                "returnedfile_id": returned.id,
                "segment_id": segment_id,
                "problem": problem,
                "source": " ".join(record.segment.source for record in link.records),
                "target": " ".join(record.segment.target for record in link.records),
            }
            for segment_id, problem, link in importer.remarks
        ]
        insert_new(db, Remark, remarks)
        changed |= importer.changed.keys()
    return changed


def _stored(db: Session, file_id: int, positions: list[int]) -> dict[int, Any]:
    columns: tuple[Any, ...] = (
        Segment.id, Segment.position, Segment.version, Segment.shown_draw, col(Draw.text).label("proposal"),
        Segment.original_target, Segment.original_confirmed, Segment.replaced_target, Segment.original_ms,
    )  # fmt: skip
    query = sa.select(*columns).select_from(Segment).outerjoin(Draw, col(Draw.id) == Segment.shown_draw)
    query, run = query.where(col(Segment.file_id) == file_id), db.connection().execute
    return {
        row.position: row for chunk in chunks(positions) for row in run(query.where(col(Segment.position).in_(chunk)))
    }


def _kept(db: Session, person: Person, upload: Upload, step: Step) -> ReturnedFile | None:
    """None if this person has returned the very same file before."""
    digest = hashlib.sha256(upload.file.data).hexdigest()
    if db.exec(select(ReturnedFile).where(ReturnedFile.person_id == person.id, ReturnedFile.digest == digest)).first():
        return None
    returned = ReturnedFile(
        person_id=person.id,
        file_id=upload.file_id,
        name=upload.file.name,
        digest=digest,
        run=secrets.token_hex(12),
        step=step,
        last_change=upload.returned.last_change[:40],
        changed=0,
    )
    db.add(returned)
    db.flush()
    insert_new(db, ReturnedData, [{"returnedfile_id": returned.id, "data": zlib.compress(upload.file.data, 1)}])
    return returned


def _untimed(db: Session, upload: Upload, changed: set[int]) -> str:
    query = select(Segment.id, Segment.raw_ms).where(Segment.file_id == upload.file_id, col(Segment.excluded).is_(None))
    times = [ms for id_, ms in db.exec(query) if id_ in changed]
    if not (untimed := times.count(None)):
        return ""
    advice = _TIMER_ADVICE.get(upload.returned.format, _NO_TIMER)
    return (
        f"{upload.file.name} has no editing time for {untimed:,} of {len(times):,} segments, "
        f"so they say nothing about speed. {advice}"
    )
