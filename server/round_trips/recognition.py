"""Which of the job's files a returned file is: by its stamp if the tool has kept that, or else by its ids and text."""

from collections.abc import Sequence
from contextvars import Context
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from sqlmodel import Session, col, select

from cat_plugin.names import flattened
from postedit import segments
from postedit.events import MAX_TEXT_CHARS
from postedit.files import FirstReading, UserFile
from postedit.formats import is_bilingual, read_records
from postedit.formats.archives.unpacking import unpack
from postedit.formats.logs import Timing, log_kind, timings
from postedit.formats.matching import Link, align
from postedit.formats.records import Records
from postedit.languages import language_name, same_locale
from postedit.words import ignoring_spacing
from server.core.services import Services
from server.files import intake
from server.files.export import original_of
from server.round_trips import stamps
from server.round_trips.tables import Download, Package, ReturnedFile
from server.store.tables import File, Person, Project, Segment, Share

MOST_FOREIGN = 0.1
"""The share of an unstamped file's sources that may differ from the job's. Correcting a source is rare."""
MOST_FOREIGN_IF_STAMPED = 0.5

_WITH_GLOBAL_IDS = "SDLXLIFF", "MQXLIFF", "MXLIFF"
_GLOBAL_ID_CHARS = 20
"""These tools name a unit by a GUID or a task id, which no other document has. Old versions only number them."""

_Marks = dict[int, list[tuple[str, str]]]
"""The keys and digests of each job file's segments, read once for all the files of an upload."""


class Comment(NamedTuple):
    link: Link | None
    """None for a comment on the whole file."""
    text: str


class Upload(NamedTuple):
    """A returned job file, matched to one of the project's."""

    file: UserFile
    returned: Records
    file_id: int
    download: Download | None
    """What its stamp says that it went out as."""
    stamped: bool
    """It has this job's stamp. With no `download`, the note of that is lost, as after a restore."""
    job: list[segments.Segment]
    links: list[Link]
    comments: list[Comment]
    """Those that the job's own file lacks."""


@dataclass
class Batch:
    uploads: list[Upload] = field(default_factory=list)
    logs: list[tuple[UserFile, list[list[Timing]]]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """On what was left in the archives."""


@dataclass
class _Original:
    """The job's own file. Most returns never need it read."""

    services: Services
    file: File

    @cached_property
    def stored(self) -> UserFile:
        with self.services.store.read() as db:
            return original_of(db, self.file)

    @cached_property
    def found(self) -> Records:
        return Context().run(read_records, self.stored)  # outside the limits of whoever returns a file


def read_batch(services: Services, project: Project, translator: Person | None, files: Sequence[UserFile]) -> Batch:
    """Read and recognise an upload's files: the slow part, which holds up no writer. A review has no translator."""
    unpacked, targets = unpack(files, "return"), [project.target_lang]
    batch, marks = Batch(notes=unpacked.notes(targets)), _Marks()
    for file in unpacked.files(targets):
        if log_kind(file):
            if translator is None:
                raise file.error("a review is not timed. Import the reviewed file alone.")
            batch.logs.append((file, timings(file, project.target_lang)))
        elif is_bilingual(file):
            batch.uploads.append(_recognised(services, project, translator, file, marks))
        else:
            raise file.error("return XLIFF or PO as your tool saved it, Qualitivity's export or MateCat's report.")
    batch.uploads.sort(key=lambda upload: upload.returned.last_change)
    return batch


def _recognised(
    services: Services, project: Project, translator: Person | None, file: UserFile, marks: _Marks
) -> Upload:
    returned = read_records(file)
    intake.check_languages(project, file, returned, returned=True)
    with services.store.read() as db:
        issued = select(Download, File).select_from(Download).join(Package).join(File)
        issued = issued.where(Download.stamp == returned.stamp, File.project_id == project.id)
        found = db.exec(issued).first() if returned.stamp else None
        download, job_file = found or (None, _likeliest_file(db, project, translator, file, returned, marks))
        stored = select(Segment.key, Segment.source, Segment.note).where(Segment.file_id == job_file.id)
        rows = db.exec(stored.order_by(col(Segment.position)))
        job = [segments.Segment(key, source, note=note) for key, source, note in rows]
        dates = set(db.exec(select(ReturnedFile.last_change).where(ReturnedFile.file_id == job_file.id)))
    original, stamped = _Original(services, job_file), stamps.is_of(project, returned.stamp)
    if job_file.format == "XLIFF" and isinstance(original.stored, FirstReading):
        returned = read_records(FirstReading(*file))
    _check_regions(project, file, returned, original)
    # The job's own file has another job's stamp if a package was uploaded as a job.
    if returned.stamp and not stamped and returned.stamp != original.found.stamp:
        raise file.error("it was issued for another job. Return it there.")
    links = align(job, returned.records)
    foreign = sum(len(link.records) for link in links if _is_foreign(link, job, returned.format, stamped))
    size, most = len(returned.records), MOST_FOREIGN_IF_STAMPED if stamped else MOST_FOREIGN
    if foreign > max(1, most * size) or foreign == size:
        raise file.error(
            f"{foreign:,} of its {size:,} segments are in none of the files of this work. Is it another job's?"
        )
    if any(sum(len(record.segment.target) + 5 for record in link.records) > MAX_TEXT_CHARS for link in links):
        raise file.error(f"a translation in it is longer than {MAX_TEXT_CHARS:,} characters.")
    if returned.last_change in dates - {""} and returned.last_change == original.found.last_change:
        returned = returned._replace(last_change="")  # the editor leaves the date as it was, so it tells nothing
    comments = _new_comments(returned, links, job, original)
    return Upload(file, returned, job_file.id, download, stamped, job, links, comments)


def _check_regions(project: Project, file: UserFile, returned: Records, original: _Original) -> None:
    """Refuse a file for another region. The job's own file may name one that the project does not."""
    stated = returned.target_lang
    if stated and stated != project.target_lang and stated != original.found.target_lang:
        known = [tag for tag in (original.found.target_lang, project.target_lang) if tag and "-" in tag]
        if known and not any(same_locale(stated, tag) for tag in known):
            raise file.error(
                f"its target language is {language_name(stated)}, and this job's is {language_name(known[0])}. "
                "Is it another job's?"
            )


def _is_foreign(link: Link, job: Sequence[segments.Segment], file_format: str, stamped: bool) -> bool:
    if link.kind != "source changed":
        return not link.positions
    key = link.records[0].segment.key
    global_id = file_format in _WITH_GLOBAL_IDS and len(key) >= _GLOBAL_ID_CHARS
    return not (stamped or (global_id and key == job[link.positions[0]].key))


def _likeliest_file(
    db: Session, project: Project, translator: Person | None, file: UserFile, found: Records, marks: _Marks
) -> File:
    """By what the file holds, since tools and people rename files. Whose it is, and the name, decide between equals."""
    candidates = db.exec(select(File).filter_by(project_id=project.id, removed=False)).all()
    own = set(db.exec(select(Share.file_id).where(Share.person_id == translator.id))) if translator else set()
    if not candidates or (translator and not own):
        raise file.error("no file has been assigned, so there is none that this could be.")
    keyed = {(record.segment.key, intake.digest(record.segment.source)) for record in found.records}
    digests = {digest for _, digest in keyed}

    def likeness(candidate: File) -> tuple[int, ...]:
        if candidate.id not in marks:
            rows = db.exec(select(Segment.key, Segment.digest).where(Segment.file_id == candidate.id))
            marks[candidate.id] = [(key, digest) for key, digest in rows]
        stored, path = marks[candidate.id], PurePosixPath(candidate.name.casefold())
        stem, folder = path.stem, str(path.parent)
        exported_by_an_agent = folder != "." and flattened(candidate.name) == PurePosixPath(file.name).name.casefold()
        return (
            len(keyed.intersection(stored)),
            len(digests & {digest for _, digest in stored}),
            candidate.id in own,
            exported_by_an_agent,
            len(stem) if stem in file.name.casefold() else 0,
            len(folder) if f"/{folder}/" in f"/{file.name.casefold()}" else 0,
            file.name.casefold().endswith(f"/{path}"),
            -abs(len(stored) - len(found.records)),
        )

    if len(candidates) == 1:
        return candidates[0]
    best, second, *_ = sorted(((likeness(one), one.id, one) for one in candidates), reverse=True)
    if best[0] == second[0] and any(best[0][:2]):
        raise file.error(f"it could be {best[2].name} or {second[2].name}. Give it the name that it came with.")
    return best[2]


def _new_comments(
    returned: Records, links: Sequence[Link], job: Sequence[segments.Segment], original: _Original
) -> list[Comment]:
    """A tool's own comments, and lines added to a note, which is where XLIFF and PO editors put theirs."""
    comments = [Comment(None, text) for text in returned.comments if text not in original.found.comments]
    for link in links:
        texts = [text for record in link.records for text in record.comments]
        if texts:
            known = {text for position in link.positions for text in original.found.records[position].comments}
            texts = [text for text in texts if text not in known]
        if link.positions and (lines := [line for record in link.records for line in record.segment.note.splitlines()]):
            notes = ignoring_spacing(" ".join(job[position].note for position in link.positions))
            theirs = (line for line in lines if not line.startswith(segments.PLURAL_NOTE))
            if added := [line for line in theirs if ignoring_spacing(line) not in notes]:
                texts.append("\n".join(dict.fromkeys(added)))
        comments += [Comment(link, text) for text in dict.fromkeys(texts)]
    return comments
