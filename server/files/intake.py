"""Job files come into a project, and each segment's eligibility is settled."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from msgspec import convert, to_builtins
from sqlmodel import Session, col, func, select

from postedit import segments
from postedit.eligibility import Eligibility, repetition_key
from postedit.files import UserFile
from postedit.formats import prepare_job, read_records
from postedit.formats.records import Records
from postedit.languages import base_language, language_name, same_language
from postedit.observations import Exclusion
from postedit.words import count_words
from server.files.memory import Matches
from server.store import insert_new
from server.store.tables import REPEATABLE, File, Original, Project, Segment

Jobs = Sequence[tuple[UserFile, Records]]


def digest(source: str) -> str:
    return hashlib.blake2b(source.encode(), digest_size=16).hexdigest()


def read_uploads(uploads: Iterable[UserFile], project: Project) -> Jobs:
    """Each job file as it will be stored, and its segments. This is the slow part, and needs no transaction."""
    jobs = []
    for upload in uploads:
        prepared = prepare_job(upload, project.target_lang, project.source_lang)
        job = read_records(prepared)
        check_languages(project, upload, job)
        jobs.append((prepared, job))
    return jobs


def sources_of(jobs: Jobs) -> Iterator[str]:
    return (record.segment.source for _, job in jobs for record in job.records)


def warnings_of(jobs: Jobs) -> Iterator[str]:
    """What the files hold that is in no segment."""
    for file, job in jobs:
        yield from (f"{file.name}: {warning}" for warning in job.warnings)
        if job.left_out:
            yield (
                f"{file.name}: some text, such as “{job.left_out[0][:60]}”, is not offered for translation. "
                "The check before delivery lists it."
            )


def add_files(db: Session, project: Project, jobs: Jobs, matches: Matches, replace_targets: bool) -> list[File]:
    earlier = select(Segment.digest, Segment.note, File.format).join(File)
    earlier = earlier.where(Segment.project_id == project.id, REPEATABLE)
    eligibility = Eligibility(project.match_threshold, (repetition_key(*row) for row in db.exec(earlier)))
    files = []
    for upload, job in jobs:
        file = add_file(db, project, upload, job.format)
        rows = []
        for position, record in enumerate(job.records):
            segment = record.segment
            if (match := matches.get(segment.source, 0)) > (segment.match or 0):
                segment = replace(segment, match=match)
            row = segment_row(file, position, segment)
            row["original_ms"], row["stated_match"] = record.total_ms, record.segment.match
            key = repetition_key(row["digest"], segment.note, job.format)
            replaced = replace_targets or record.copied
            reason = eligibility.settle(segment, key, translated=bool(segment.target.strip()) and not replaced)
            if reason is not None:
                row["ineligible"] = row["excluded"] = reason
            if reason is None or (reason is Exclusion.REPETITION and replaced):
                row["replaced_target"] = segment.target
                row["original_target"] = row["target"] = ""
            else:
                row["original_confirmed"] = row["confirmed"] = bool(record.confirmed and segment.target.strip())
            rows.append(row)
        insert_new(db, Segment, rows)
        files.append(file)
    return files


def add_file(db: Session, project: Project, upload: UserFile, file_format: str) -> File:
    if db.exec(select(File).where(File.project_id == project.id, File.name == upload.name)).first():
        raise upload.error("the project already has a file of this name. Remove that one first, or rename this one.")
    file = File(project_id=project.id, name=upload.name, format=file_format)
    db.add(file)
    db.flush()
    db.add(Original(file_id=file.id, data=upload.data))
    return file


def segment_row(file: File, position: int, segment: segments.Segment) -> dict[str, Any]:
    """An eligible segment that nobody has opened."""
    return {
        "project_id": file.project_id,
        "file_id": file.id,
        "position": position,
        "key": segment.key,
        "source": segment.source,
        "digest": digest(segment.source),
        "words": count_words(segment.source),
        "original_target": segment.target,
        "target": segment.target,
        "replaced_target": "",
        "original_ms": None,
        "original_confirmed": False,
        "confirmed": False,
        "note": segment.note,
        "tags": segment.tags,
        "constraints": to_builtins(segment.constraints),
        "locked": segment.locked,
        "stated_match": segment.match,
        "match": segment.match,
        "ineligible": None,
        "excluded": Exclusion.NOT_STARTED,
    }


def constraints_of(row: Any) -> segments.Constraints | None:
    return convert(row.constraints, segments.Constraints) if row.constraints else None


def copied_targets(db: Session, project: Project, files: Sequence[File]) -> list[str]:
    """A warning for each file in which most targets only repeat the source, and so keep their segments from MT."""
    copies = func.count().filter(col(Segment.target) == Segment.source)
    translated = Segment.ineligible == Exclusion.TRANSLATED, col(Segment.file_id).in_([file.id for file in files])
    query = select(File.name, copies).join(Segment).where(*translated).group_by(File.name)
    return [
        f"In {name}, {count:,} of the targets are copies of the source, and count as translated. "
        "To have them translated, remove the file, and add it again with the choice to replace the targets."
        for name, count in db.exec(query.having(2 * copies > func.count()).order_by(File.name))
        if not same_language(project.source_lang, project.target_lang)
    ]


def check_languages(project: Project, upload: UserFile, job: Records, *, returned: bool = False) -> None:
    """Refuse a file of another language or script. A project that names no script may hold files of any already."""
    for side, stated, wanted in (
        ("source", job.source_lang, project.source_lang),
        ("target", job.target_lang, project.target_lang),
    ):
        if stated and not same_language(stated, wanted) and not (returned and wanted == base_language(stated)):
            raise upload.error(
                f"its {side} language is {language_name(stated)}, and the project's is {language_name(wanted)}. "
                "A project has one language pair."
            )
