"""Job files in and out.

A writer reads the original again and changes only targets and their state, so that whatever we do not understand
survives. Each format is imported on first use.
"""

import importlib
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Protocol, cast

from postedit.errors import InputError
from postedit.files import FirstReading, UserFile
from postedit.formats.kinds import JobDocument, document_kind, refusal, xml_root
from postedit.formats.records import Change, Record, Records
from postedit.segments import JobFile, Translation

_XLIFF_SUFFIXES = (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff", ".txlf", ".xml", ".tmx")
_BY_SUFFIX = {
    **dict.fromkeys(_XLIFF_SUFFIXES, "xliff"),
    **dict.fromkeys((".po", ".pot"), "po"),
    **dict.fromkeys((".txt", ".text", ".md"), "text"),
    **dict.fromkeys((".csv", ".tsv", ".xlsx"), "table"),
}
_PACKAGE_SUFFIXES = (".zip", ".mqxlz", ".mqout", ".sdlppx", ".sdlrpx", ".glp")
_FIRST_PLAIN_SUFFIXES = (".csv", ".tsv", ".xlsx", ".txt", ".text", ".md")
_ZIP_PDF_OR_OFFICE = (b"PK\x03\x04", b"%PDF-", b"\xd0\xcf\x11\xe0", b"{\\rtf")


class NoSegments(InputError):
    """The file is sound, and has nothing to translate."""


class _Format(Protocol):
    def read(self, file: UserFile) -> Records: ...

    def write(self, file: UserFile, changes: Mapping[int, Change]) -> bytes: ...

    def prepare(self, file: UserFile, target_lang: str) -> bytes: ...


class _Bilingual(Protocol):
    def write(self, file: UserFile, changes: Mapping[int, Change], stamp: str) -> bytes: ...


def read_job(file: UserFile) -> JobFile:
    found = read_records(file)
    return JobFile(found.format, found.source_lang, found.target_lang, [record.segment for record in found.records])


def read_records(file: UserFile) -> Records:
    """The segments of `read_job`, each with what the file says about the work done on it."""
    found = _format(file).read(file)
    if not found.records:
        raise NoSegments(f"{file.name}: the file holds no segments to translate.")
    if b"\0" in file.data:  # fixed-width exports pad with it, and PostgreSQL cannot store it
        return found._replace(records=[_without_nul(record) for record in found.records])
    return found


def write_job(file: UserFile, translations: Mapping[int, Translation]) -> bytes:
    """The file with these targets, keyed by position among its segments."""
    changes = {position: Change.of(translation) for position, translation in translations.items()}
    return _format(file).write(file, changes) if changes else file.data


def write_changes(file: UserFile, changes: Mapping[int, Change], stamp: str = "") -> bytes:
    """An XLIFF or PO file for a CAT tool, with a stamp to know it by. A change may also be a proposal or a lock."""
    return cast(_Bilingual, _format(file)).write(file, changes, stamp)


def prepare_job(file: UserFile, target_lang: str, source_lang: str = "") -> UserFile:
    """Complete a template that names no target language. Keep the result as the original: plurals add segments."""
    if document_kind(file):
        return JobDocument.of_job(file, source_lang, target_lang)
    return UserFile(file.name, _format(file).prepare(file, target_lang))


def as_taken_in(file: UserFile, sources: Mapping[int, str], *, complete: bool, target_lang: str = "") -> UserFile:
    """A stored job file, marked with the reading that gave the job its segments.

    Translations are placed by position, and release 0.1 cut some files otherwise: one sheet of a workbook, hidden or
    not, for one. Neither it nor its agent recorded that, so the stored sources decide. They are by position, and
    `complete` says that the file had no others. A document is always cut as they are, whatever split its sentences.
    """

    def misfits(reading: UserFile) -> float:
        try:
            found = {position: segment.source for position, segment in enumerate(read_job(reading).segments)}
        except InputError:
            return math.inf
        surplus = max(0, len(found) - len(sources)) if complete else 0
        return surplus + sum(found.get(position) != source for position, source in sources.items())

    if document_kind(file):
        from postedit.formats.documents import fits

        document = JobDocument.of_job(file, "", target_lang, [sources[position] for position in sorted(sources)])
        was_text = file.suffix == ".md" and not fits(document) and not misfits(FirstReading(*file))
        return FirstReading(*file) if was_text else document
    if not _may_be_read_otherwise(file) or not (today := misfits(file)):
        return file
    return earlier if misfits(earlier := FirstReading(*file)) < today else file


def left_out_of(file: UserFile) -> tuple[str, ...]:
    """Text of a stored job file that is meant to be translated, and is in none of the job's segments."""
    with suppress(InputError):
        if isinstance(file, FirstReading) and file.suffix == ".xlsx":
            taken = {segment.source for segment in read_job(file).segments}
            return tuple(found.source for found in read_job(UserFile(*file)).segments if found.source not in taken)
        if document_kind(file) == "word" or (is_bilingual(file) and _holds_element(file, "sub")):
            return read_records(file).left_out
    return ()


def _may_be_read_otherwise(file: UserFile) -> bool:
    """Tables, plain text, and XLIFF with the markers of version 2."""
    return _holds_element(file, "sm") if is_bilingual(file) else file.suffix in _FIRST_PLAIN_SUFFIXES


def _holds_element(file: UserFile, name: str) -> bool:
    """A quick look at the bytes, in UTF-8 or UTF-16, which may say yes wrongly."""
    return re.search(r"\x00?".join(["[<:]", *name, r"[\s>]"]).encode(), file.data) is not None


def _without_nul(record: Record) -> Record:
    texts = {name: getattr(record.segment, name).replace("\0", "") for name in ("key", "source", "target", "note")}
    return record._replace(segment=replace(record.segment, **texts))


def _format(file: UserFile) -> _Format:
    return cast(_Format, importlib.import_module(f"{__name__}.{_format_name(file)}"))


def is_job_format(file: UserFile) -> bool:
    """Whether there is a reader for this kind of file."""
    with suppress(InputError):
        return bool(_format_name(file))
    return False


def is_bilingual(file: UserFile) -> bool:
    """Whether the file is of a kind that CAT tools work in: XLIFF or PO."""
    return _starts_as_xliff(file) or (_BY_SUFFIX.get(file.suffix) in ("xliff", "po") and not document_kind(file))


def _starts_as_xliff(file: UserFile) -> bool:
    return xml_root(file) in ("xliff", "tmx")


def _format_name(file: UserFile) -> str:
    if file.suffix in _PACKAGE_SUFFIXES:
        raise file.error("this is a package. Unzip it and use the XLIFF files inside.")
    if _starts_as_xliff(file):
        return "xliff"
    kind = document_kind(file)
    if kind != "word" and file.suffix != ".xlsx" and file.data.startswith(_ZIP_PDF_OR_OFFICE):
        raise refusal(file, "this kind of document cannot be read")
    if kind:
        return "documents"
    if file.suffix == ".xml" and (root := xml_root(file)):
        raise refusal(file, f"this is XML (<{root}>), but neither XLIFF nor Android strings")
    if file.suffix not in _BY_SUFFIX:
        raise refusal(file)
    return _BY_SUFFIX[file.suffix]
