"""Job files come into a project, and each segment's eligibility is settled."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlmodel import Session, col, select

from postedit import segments
from postedit.files import UserFile
from postedit.formats import prepare_job, read_records
from postedit.formats.records import Records
from postedit.languages import base_language, language_name
from postedit.observations import Exclusion
from postedit.words import count_words, has_words
from server.files.memory import Matches
from server.store import insert_new
from server.store.tables import File, Original, Project, Segment

Jobs = Sequence[tuple[UserFile, Records]]


def digest(source: str) -> str:
    return hashlib.blake2b(source.encode(), digest_size=16).hexdigest()


def repetition_key(source_digest: str, note: str, file_format: str) -> tuple[str, str]:
    # A PO entry's plural forms share a source, need different targets, and differ in their note.
    return source_digest, note if file_format == "PO" else ""


def read_uploads(uploads: Iterable[UserFile], project: Project) -> Jobs:
    """Each job file as it will be stored, and its segments. This is the slow part, and needs no transaction."""
    jobs = []
    for upload in uploads:
        prepared = prepare_job(upload, project.target_lang)
        job = read_records(prepared)
        check_languages(project, upload, job)
        jobs.append((prepared, job))
    return jobs


def sources_of(jobs: Jobs) -> Iterator[str]:
    return (record.segment.source for _, job in jobs for record in job.records)


def add_files(db: Session, project: Project, jobs: Jobs, matches: Matches, replace_targets: bool) -> list[File]:
    earlier = select(Segment.digest, Segment.note, File.format).join(File)
    earlier = earlier.where(Segment.project_id == project.id, ~col(Segment.locked))
    seen = {repetition_key(*row) for row in db.exec(earlier)}
    files = []
    for upload, job in jobs:
        file = add_file(db, project, upload, job.format)
        rows = []
        for position, record in enumerate(job.records):
            segment = record.segment
            row = segment_row(file, position, segment)
            row["original_ms"] = record.total_ms
            if (match := matches.get(segment.source, 0)) > (segment.match or 0):
                row["match"] = match
            reason = _ineligible(segment, (row["match"] or 0) >= project.match_threshold, replace_targets)
            key = repetition_key(row["digest"], segment.note, job.format)
            if reason is None and key in seen:
                reason = Exclusion.REPETITION
            if not segment.locked:
                seen.add(key)
            if reason is None:
                row["replaced_target"] = segment.target
                row["original_target"] = row["target"] = ""
            else:
                row["ineligible"] = row["excluded"] = reason
                row["original_confirmed"] = row["confirmed"] = bool(record.confirmed and segment.target.strip())
            rows.append(row)
        insert_new(db, Segment, rows)
        files.append(file)
    return files


def add_file(db: Session, project: Project, upload: UserFile, file_format: str) -> File:
    if db.exec(select(File).where(File.project_id == project.id, File.name == upload.name)).first():
        raise upload.error("the project already has a file of this name. Rename one of them.")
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
        "locked": segment.locked,
        "match": segment.match,
        "ineligible": None,
        "excluded": Exclusion.NOT_STARTED,
    }


def _ineligible(segment: segments.Segment, matched: bool, replace_targets: bool) -> Exclusion | None:
    if segment.locked:
        return Exclusion.LOCKED
    if not has_words(segment.source):
        return Exclusion.TAG_ONLY
    if matched:
        return Exclusion.MATCH
    if segment.target.strip() and not replace_targets:
        return Exclusion.TRANSLATED
    return None


def check_languages(project: Project, upload: UserFile, job: Records) -> None:
    for side, stated, wanted in (
        ("source", job.source_lang, project.source_lang),
        ("target", job.target_lang, project.target_lang),
    ):
        if stated and base_language(stated) != base_language(wanted):
            raise upload.error(
                f"its {side} language is {language_name(stated)}, and the project's is {language_name(wanted)}. "
                "A project has one language pair."
            )
