"""Uploads, within limits that cover the whole request once it is unpacked, and that fit the sender's role."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager

from flask import request, session
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import RequestEntityTooLarge

from postedit.cell_limit import MOST_CELLS
from postedit.files import GZIP_SIGNATURE, UserFile
from postedit.formats import is_bilingual
from postedit.formats.archives.archive import is_archive
from postedit.formats.logs import log_kind
from postedit.formats.xml import markup_in
from postedit.zips import MAX_MEMBERS, SIGNATURE, Allowance, members_of

MAX_FORM_BYTES = 2 * 2**20
"""Of a form without files."""
MAX_FORM_PARTS = MAX_MEMBERS + 100
"""Its files and fields."""

# A guest is a translator, reviewer or vendor. These keep a request of theirs under 500 MB of memory.
GUEST_BYTES = 100 * 2**20
GUEST_TEXT_BYTES = 40 * 2**20
"""What is read: not a package's reference material, nor the document that Trados embeds in an SDLXLIFF."""
GUEST_UNIT_BYTES = 2 * 2**20
GUEST_MARKUP = 1_500_000
GUEST_LINES = 200_000
GUEST_CELLS = 2_000_000

_EMBEDDED = re.compile(rb"<internal-file\b[^<]*")
_UNIT = re.compile(rb"<(?:trans-)?unit\b.*?(?:</(?:trans-)?unit|\Z)", re.DOTALL)
_LINE = re.compile(rb"[^\r\n]+")
_JSON = re.compile(rb"\s*[\[{]")
_LINE_SUFFIXES = (".po", ".pot", ".csv", ".tsv", ".txt", ".text", ".md")
_XML = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*<")


def limit_request(guests_uploads: Container[str]) -> None:
    """Lower the limit for all but a manager, before any form is read. Guests upload to these endpoints."""
    if "manager" not in session and request.blueprint != "manage":
        request.max_content_length = GUEST_BYTES if request.endpoint in guests_uploads else MAX_FORM_BYTES


def read_uploads(uploads: Iterable[FileStorage], allowance: Allowance) -> list[UserFile]:
    files = []
    for upload in uploads:
        # A browser sends a nameless part for an empty file field, and some send the whole path.
        if name := (upload.filename or "").replace("\\", "/").rpartition("/")[2]:
            files.append(_gunzipped(UserFile(name, upload.read()), allowance))
    return files


@contextmanager
def guests_files(field: str, *, tables: bool = False) -> Iterator[list[UserFile]]:
    """The files in a field of a translator's, reviewer's or vendor's form. Read them within the block.

    `tables` says that they will be read as tables, whatever their names.
    """
    allowance = Allowance(GUEST_BYTES)
    files = read_uploads(request.files.getlist(field), allowance)
    _admit(files, allowance, tables)
    before = MOST_CELLS.set(GUEST_CELLS)
    try:
        yield files
    finally:
        MOST_CELLS.reset(before)


def too_large() -> RequestEntityTooLarge:
    """A refusal that names the limit which this request has met, as Werkzeug's does not."""
    most_bytes = request.max_content_length or 0
    if (request.content_length or 0) > most_bytes:
        return RequestEntityTooLarge(f"This request may hold {most_bytes >> 20} MB at most. Send less at a time.")
    kilobytes = (request.max_form_memory_size or 0) // 1000
    return RequestEntityTooLarge(f"A form may hold {MAX_MEMBERS:,} files at most, and {kilobytes} kB in a field.")


def _gunzipped(file: UserFile, allowance: Allowance) -> UserFile:
    file = UserFile.of(*file, most_bytes=allowance.most_bytes)
    allowance.spend(file, "file", len(file.data), 1)
    return file


def _admit(files: Sequence[UserFile], allowance: Allowance, tables: bool) -> None:
    """Refuse files that hold too much between them. Nothing is parsed for this."""
    text_bytes = markup = lines = 0
    for file, part in _parts_to_read(files, allowance):
        data, is_xml = part.data, _XML.match(part.data) is not None
        # A table can begin like XML or JSON, and an XLIFF can have any name.
        has_rows = (tables and not file.data.startswith(SIGNATURE)) or part.suffix in _LINE_SUFFIXES
        in_lines = has_rows or not is_xml or log_kind(part) == "MateCat"
        markup += (markup_in(data) if is_xml else 0) + (data.count(b",") if in_lines else 0)
        _check(file, markup, GUEST_MARKUP, f"{GUEST_MARKUP:,} tags, attributes or values")
        lines += max(data.count(b"\n"), data.count(b"\r")) if in_lines else 0
        _check(file, lines, GUEST_LINES, f"{GUEST_LINES:,} lines")
        text_bytes += len(data) - (0 if in_lines else sum(_lengths(_EMBEDDED, data)))
        _check(file, text_bytes, GUEST_TEXT_BYTES, f"{GUEST_TEXT_BYTES >> 20} MB of text")
        if len(data) > GUEST_UNIT_BYTES and (has_rows or not _JSON.match(data)):
            longest = max(_lengths(_LINE if in_lines else _UNIT, data), default=0)
            _check(file, longest, GUEST_UNIT_BYTES, f"{GUEST_UNIT_BYTES >> 20} MB in one unit or line")


def _lengths(pattern: re.Pattern[bytes], data: bytes) -> Iterator[int]:
    return (found.end() - found.start() for found in pattern.finditer(data))


def _check(file: UserFile, count: int, most: int, limit: str) -> None:
    if count > most:
        raise file.error(
            f"with this, the upload holds more than {limit}. Send less at a time, or give it to your project manager."
        )


def _parts_to_read(files: Sequence[UserFile], allowance: Allowance) -> Iterator[tuple[UserFile, UserFile]]:
    """However deep they are packed, each after the upload that it is in."""
    for upload in files:
        waiting = [upload]
        while waiting:
            file = waiting.pop()
            if file.data.startswith(GZIP_SIGNATURE):
                waiting.append(_gunzipped(file, allowance))
            elif file.data.startswith(SIGNATURE):
                members = (UserFile(member.path, member.data) for member in members_of(file, allowance))
                waiting += filter(_is_read, members) if is_archive(file) and not log_kind(file) else members
            else:
                yield upload, file


def _is_read(member: UserFile) -> bool:
    return is_bilingual(member) or is_archive(member) or member.suffix in (".xml", ".sdlproj") or bool(log_kind(member))
