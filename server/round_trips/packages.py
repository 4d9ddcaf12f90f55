"""Job files pre-filled with blind proposals, issued a range at a time so that pruning can act between them."""

import secrets
import time
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from postedit.events import Offer, Save
from postedit.files import UserFile
from postedit.formats import is_bilingual, read_job, write_changes
from postedit.formats.kinds import ANDROID
from postedit.formats.records import LOCK, Change, Status
from postedit.formats.xliff import as_xliff
from postedit.protocol import ProposalRequest, Proposals
from postedit.segments import JobFile, Translation
from server.core.services import Services
from server.editing.proposals import PROPOSAL_COLUMNS, proposal_of, proposals_for
from server.files.archives import issued_data, issued_name
from server.files.export import original_of
from server.round_trips.stamps import stamp_for
from server.round_trips.tables import Download, Package
from server.segments import versioning
from server.store import chunks, is_long, lock_project
from server.store.columns import now_ms
from server.store.tables import Draw, File, Person, Project, Segment, Share

OPEN_PACKAGES = 2
"""One to work in, and a spare."""
PACKAGE_WORDS = 1500
"""About half a day's post-editing."""
MOST_PACKAGES_A_FILE = 20
"""Each is the whole file with one range open, so a very large file gets larger ranges."""
PATIENCE_SECONDS = 30
LATE_PROPOSAL_SECONDS = 10


class Held(NamedTuple):
    """A package in which a translator still has segments."""

    package: Package
    is_open: bool
    """Most of it is yet to come back."""
    remaining: int
    """Its unconfirmed segments."""
    unproposed: int
    """Those of them that still wait for an engine."""


def top_up(services: Services, person: Person, patience_seconds: float = 0) -> bool:
    """Issue packages until the translator has a spare. False if the engines are still at work on one.

    A translator with nothing to work on, who has waited that long, gets a package without the missing proposals.
    """
    give_up_at = time.monotonic() + patience_seconds
    while True:
        with services.store.read() as db:
            held = len(open_packages(db, person))
            segments = _next_range(db, person) if held < OPEN_PACKAGES else []
        if not segments:
            return True
        ask = partial(_proposals, services, person, segments)
        answers = services.wait_until(ask, _complete, give_up_at - time.monotonic())
        if not _complete(answers) and (held or not patience_seconds):
            return False
        answers = answers if _complete(answers) else ask(at_once=True)
        with services.store.write(long=is_long(len(segments))) as db:
            epoch = lock_project(db, person.project_id).editor_epoch
            if all(answer.epoch == epoch for answer in answers) and _next_range(db, person) == segments:
                _issue(db, person, segments)
                _offer(db, person, answers)


def packages_of(db: Session, person: Person) -> list[Held]:
    """Oldest first."""
    project, held = db.get_one(Project, person.project_id), []
    proposing = project.ended_at is None or project.final_engine is not None
    for package in db.exec(select(Package).where(Package.person_id == person.id).order_by(col(Package.id))).all():
        if own := _own_segments(db, package):
            remaining = [segment for segment in own if not segment.confirmed]
            untouched = sum(s.version == package.versions.get(str(s.position), "") for s in remaining)
            unproposed = sum(map(_is_unproposed, own)) if proposing else 0
            held.append(Held(package, 2 * untouched > package.to_do, len(remaining), unproposed))
    return held


def open_packages(db: Session, person: Person) -> list[Package]:
    return [held.package for held in packages_of(db, person) if held.is_open]


def fetch(services: Services, person: Person, package: Package) -> UserFile:
    """A translator's package as it stands now: with the text so far, and any proposal that was missing before."""
    with services.store.read() as db:
        waiting = list(filter(_is_unproposed, _own_segments(db, package)))
    ask = partial(_proposals, services, person, waiting)
    answers = services.wait_until(ask, _complete, LATE_PROPOSAL_SECONDS)
    answers = answers if _complete(answers) else ask(at_once=True)
    with services.store.write(long=is_long(package.last - package.first)) as db:
        epoch = lock_project(db, person.project_id).editor_epoch
        _offer(db, person, [answer for answer in answers if answer.epoch == epoch])
        own = _own_segments(db, package)
        versions = {str(segment.position): segment.version for segment in own if segment.version}
        download = _noted(db, package, versions, [segment.position for segment in own if _is_unproposed(segment)])
    with services.store.read() as db:
        return _contents(db, package, download)


def review_copy(db: Session, reviewer: Person, file: File) -> UserFile:
    """The file's translation. The versions are noted, so that a review of text which has changed since is known."""
    segments = db.exec(select(Segment.position, Segment.version).where(Segment.file_id == file.id)).all()
    versions = {str(position): version for position, version in segments if version}
    package = Package(
        person_id=reviewer.id,
        file_id=file.id,
        name=_name(db, file, ""),
        first=0,
        last=len(segments) - 1,
        versions=versions,
        to_do=len(segments),
    )
    db.add(package)
    db.flush()
    return _contents(db, package, _noted(db, package, versions, []))


def _own_segments(db: Session, package: Package) -> Sequence[Any]:
    columns: tuple[Any, ...] = (
        Segment.id, Segment.position, Segment.version, Segment.confirmed, Segment.ineligible, Segment.shown_draw,
    )  # fmt: skip
    own = *_within(package), col(Segment.translator_id) == package.person_id, ~col(Segment.locked)
    return db.execute(sa.select(*columns).where(*own).order_by(col(Segment.position))).all()


def _is_unproposed(segment: Any) -> bool:
    return not (segment.ineligible or segment.version or segment.shown_draw)


def _noted(db: Session, package: Package, versions: dict[str, str], unproposed: list[int]) -> Download:
    project = db.get_one(Project, db.get_one(File, package.file_id).project_id)
    stamp = stamp_for(project, package, versions, unproposed)
    if (download := db.get(Download, (package.id, stamp))) is None:
        db.add(download := Download(package_id=package.id, stamp=stamp, versions=versions, unproposed=unproposed))
    return download


def _contents(db: Session, package: Package, download: Download) -> UserFile:
    """Documents, plain text and tables go out as XLIFF."""
    file, person = db.get_one(File, package.file_id), db.get_one(Person, package.person_id)
    columns: tuple[Any, ...] = Segment.id, Segment.position, Segment.translator_id, Segment.ineligible
    query = sa.select(*columns, col(Segment.replaced_target) != "").where(col(Segment.file_id) == file.id)
    segments: Sequence[Any] = db.execute(query).all()
    shown = sa.select(*PROPOSAL_COLUMNS).join(Segment, col(Segment.shown_draw) == Draw.id).where(*_within(package))
    draws = db.connection().execute(shown.execution_options(yield_per=versioning.SEGMENTS_AT_ONCE))
    proposals = {draw.segment_id: proposal_of(draw).text for draw in draws}
    versions = {row.id: version for row in segments if (version := download.versions.get(str(row.position)))}
    given = {
        id_: Change.of(Translation(save.text or "", save.confirmed))
        for id_, log in versioning.each_log(db, versions)
        if isinstance(save := log.stored.get(versions[id_]), Save)
    }
    changes, translating = {}, person.role == "translator"
    for id_, position, translator_id, ineligible, replaced in segments:
        if translating and not (translator_id == person.id and package.first <= position <= package.last):
            changes[position] = LOCK
        elif id_ in given:
            changes[position] = given[id_]
        elif translating and not ineligible:
            changes[position] = Change(proposals.get(id_, ""), Status.PROPOSAL)
        elif replaced:
            changes[position] = Change("", Status.DRAFT)
    original = original_of(db, file)
    if not is_bilingual(original):
        project, job = db.get_one(Project, file.project_id), read_job(original)
        original = as_xliff(file.name, JobFile(job.format, project.source_lang, project.target_lang, job.segments))
    prefix = package.name.removesuffix(_name(db, file, ""))
    copy = UserFile(prefix + _copy_name(file), write_changes(original, changes, download.stamp))
    return UserFile(package.name, issued_data(db, file, copy, f"{package.id} {package.issued_at}"))


def _proposals(services: Services, person: Person, segments: Sequence[Any], at_once: bool = False) -> list[Proposals]:
    requests = map(ProposalRequest, chunks((segment.id for segment in segments), 500))
    return [proposals_for(services, person, request, at_once=at_once) for request in requests]


def _complete(answers: Sequence[Proposals]) -> bool:
    return not any(answer.pending for answer in answers)


def _within(package: Package) -> tuple[Any, ...]:
    return Segment.file_id == package.file_id, col(Segment.position).between(package.first, package.last)


def _next_range(db: Session, person: Person) -> Sequence[Any]:
    """The translator's next unbroken run of segments that has work in it and is in none of their packages."""
    packaged = sa.exists().where(
        col(Package.person_id) == person.id,
        col(Package.file_id) == Segment.file_id,
        col(Segment.position).between(Package.first, Package.last),
    )
    unfinished = (
        select(Share.file_id).join(Person).where(Person.id == person.id, ~(col(Share.finished) | Person.finished))
    )
    free = col(Segment.translator_id) == person.id, col(Segment.file_id).in_(unfinished), ~packaged
    to_do = select(Segment.file_id).where(*free, ~col(Segment.locked), ~col(Segment.confirmed))
    if (file_id := db.exec(to_do.order_by(col(Segment.id)).limit(1)).first()) is None:
        return []
    file_words = db.exec(select(func.sum(Segment.words)).where(Segment.file_id == file_id)).one()
    most_words = max(PACKAGE_WORDS, file_words / MOST_PACKAGES_A_FILE)
    columns: tuple[Any, ...] = Segment.id, Segment.file_id, Segment.position, Segment.version, Segment.words
    query = sa.select(*columns, (col(Segment.locked) | Segment.confirmed).label("done"))
    run, words_so_far = list[Any](), [0.0]
    for segment in db.execute(
        query.where(*free, col(Segment.file_id) == file_id).order_by(col(Segment.position))
    ).all():
        if run and segment.position != run[-1].position + 1:
            if not all(earlier.done for earlier in run):
                break
            run.clear()
            del words_so_far[1:]
        run.append(segment)
        words_so_far.append(words_so_far[-1] + (0 if segment.done else segment.words))
        if words_so_far[-1] > 1.3 * most_words:  # or a few words would be left over for a package of their own
            return run[: next(count for count, words in enumerate(words_so_far) if words >= most_words)]
    return run


def _issue(db: Session, person: Person, segments: Sequence[Any]) -> None:
    file, first, last = db.get_one(File, segments[0].file_id), segments[0].position, segments[-1].position
    size = db.exec(select(func.count()).where(Segment.file_id == file.id)).one()
    db.add(
        Package(
            person_id=person.id,
            file_id=file.id,
            name=_name(db, file, "" if len(segments) == size else f"{first + 1}-{last + 1} "),
            first=first,
            last=last,
            versions={str(segment.position): segment.version for segment in segments if segment.version},
            to_do=sum(not segment.done for segment in segments),
        )
    )


def _offer(db: Session, person: Person, answers: Sequence[Proposals]) -> None:
    draws = {found.segment: found.draw for answer in answers for found in answer.proposals if found.draw}
    run, at = secrets.token_hex(12), now_ms()
    offers = {
        seq: Offer(device="server", run=run, seq=seq, segment=segment, at=at, draw=draw)
        for seq, (segment, draw) in enumerate(draws.items())
    }
    versioning.record(db, person, offers)


def _name(db: Session, file: File, prefix: str) -> str:
    """With the file's folders, since another folder may hold one of the same name."""
    return issued_name(db, file, prefix + "_".join([*PurePosixPath(file.name).parent.parts, _copy_name(file)]))


def _copy_name(file: File) -> str:
    name = PurePosixPath(file.name).name
    if name.lower().endswith(".pot"):  # PO editors do not translate in a template
        return name[:-1]
    return name if is_bilingual(UserFile(name, b"")) and file.format != ANDROID else f"{name}.xlf"
