"""Logs that tools keep beside the job file, and their times and origins carried over to it."""

import io
import re
import zipfile
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import NamedTuple

from postedit.files import ZIP_ERRORS, UserFile
from postedit.formats import matecat, qualitivity
from postedit.formats.inline import coded_log_texts
from postedit.formats.records import Record, Records, stated_language
from postedit.languages import same_language
from postedit.words import ignoring_spaces_and_tags

_HEAD_BYTES = 2**16
_MATECAT_FIELDS = (b"sid", b"suggestion_source", b"time_to_edit")


class Timing(NamedTuple):
    key: str
    letters: str
    """Of the source."""
    started: str
    """Tells one visit to the segment from another. Empty where the time is a running total."""
    ms: int


def log_kind(file: UserFile) -> str | None:
    """`Qualitivity`, `MateCat`, or None for any other file."""
    head = _head(file).replace(b"\0", b"").lower()
    if b"<qualitivityprofessional" in head or (file.suffix == ".xlsx" and b">active milliseconds<" in head):
        return "Qualitivity"
    if b"<xliff" not in head and all(re.search(rb"\b%s\b" % field, head) for field in _MATECAT_FIELDS):
        return "MateCat"
    return None


def read_logs(files: Sequence[UserFile]) -> list[Records]:
    """By document."""
    reports = [found for file in files if log_kind(file) == "MateCat" for found in matecat.read(file)]
    return qualitivity.read(file for file in files if log_kind(file) == "Qualitivity") + reports


def timings(file: UserFile, target_lang: str) -> list[list[Timing]]:
    """For each document of the log that is in this language, its times with nothing of what was typed."""
    documents = defaultdict[str, list[Timing]](list)
    if log_kind(file) == "MateCat":
        for found in matecat.read(file):
            for record in found.records if same_language(found.target_lang, target_lang) else ():
                documents[record.document].append(
                    Timing(
                        record.segment.key, ignoring_spaces_and_tags(record.segment.source), "", record.total_ms or 0
                    )
                )
    else:
        for visit in qualitivity.visits_in(file):
            if same_language(stated_language(visit.target_lang), target_lang):
                source = ignoring_spaces_and_tags(coded_log_texts(visit.source)[0])
                documents[visit.document].append(Timing(visit.key, source, visit.started[:40], visit.ms))
    return list(documents.values())


def with_log(job: Records, log: Records) -> Records | None:
    """The job file's records with the log's times and origins. None if the log is of another file."""
    if not same_language(log.target_lang, job.target_lang):
        return None
    # Trados's ids are unique to a document. MateCat has ids of its own, so there the source must tell.
    by_key = log.format == "Qualitivity"
    places = defaultdict[str, deque[int]](deque)
    for place, record in enumerate(job.records):
        places[_identity(record, by_key)].append(place)
    records, found = list(job.records), 0
    for logged in log.records:
        if queue := places[_identity(logged, by_key)]:
            place, found = queue.popleft(), found + 1
            records[place] = _completed(records[place], logged)
    return job._replace(records=records) if 2 * found > len(log.records) else None


def document_name(record: Record) -> str:
    return PureWindowsPath(record.document).name.removesuffix(".sdlxliff")


def _identity(record: Record, by_key: bool) -> str:
    return record.segment.key.replace("_x0020_", " ") if by_key else ignoring_spaces_and_tags(record.segment.source)


def _completed(record: Record, logged: Record) -> Record:
    record = record._replace(total_ms=logged.total_ms or record.total_ms)
    if record.origin is None:
        record = record._replace(origin=logged.origin, system=logged.system)
    if record.origin is logged.origin and record.segment.source == logged.segment.source:  # or tags would differ
        record = record._replace(mt=record.mt or logged.mt, tm=record.tm or logged.tm)
    return record


def _head(file: UserFile) -> bytes:
    """The start of the file, or of each part that can hold its column names."""
    if not file.data.startswith(b"PK\x03\x04"):
        return file.data[:_HEAD_BYTES]
    with suppress(*ZIP_ERRORS):
        archive = zipfile.ZipFile(io.BytesIO(file.data))
        parts = [name for name in archive.namelist() if re.search(r"qr_file|sharedStrings|sheet\d*\.xml$", name)]
        return b"".join(archive.open(name).read(_HEAD_BYTES) for name in parts[:10])
    return b""
