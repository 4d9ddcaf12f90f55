"""Zip files, read within limits and written again. All of it happens in memory: no member's name becomes a file's."""

import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from postedit.files import MAX_FILE_BYTES, ZIP_ERRORS, UserFile

MAX_MEMBERS = 10_000
MAX_NAME_BYTES = 800
"""Room for the 260 characters that Windows allows a path, in any script."""
SIGNATURE = b"PK\x03\x04"

_LISTED = b"PK\x01\x02"
_MOST_LISTED = 20 * MAX_MEMBERS
"""A rough count, made before the slow reading of the list. It takes in the parts of documents that are members."""
_ENCRYPTED, _UTF_8 = 1, 1 << 11
"""Flags, from section 4.4.4 of PKWARE's APPNOTE."""
_LITTER = re.compile(r"(^|/)(__MACOSX(/|$)|(\._[^/]*|~\$[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini)$)", re.IGNORECASE)


@dataclass
class Allowance:
    """What one request may unpack, and what it has so far."""

    most_bytes: int = MAX_FILE_BYTES
    size: int = 0
    members: int = 0

    def spend(self, file: UserFile, kind: str, size: int, members: int = 0) -> None:
        """`kind` is what messages call the file."""
        self.size, self.members = self.size + size, self.members + members
        if self.size > self.most_bytes:
            what = f"the {kind} unpacks" if size > self.most_bytes else "with this, the files unpack"
            raise file.error(f"{what} to more than {self.most_bytes >> 20} MB. Split it.")
        if self.members > MAX_MEMBERS:
            raise file.error(f"with this, there are more than {MAX_MEMBERS:,} files. Split it.")


class Member(NamedTuple):
    path: str
    """With forward slashes, and nothing that leads out of the archive. An empty folder's ends in a slash."""
    data: bytes
    info: zipfile.ZipInfo

    @classmethod
    def new(cls, path: str, data: bytes) -> "Member":
        return cls(path, data, zipfile.ZipInfo(path))


class _InCodePage(zipfile.ZipInfo):
    """A name in the code page of the computer that zipped it. Nothing says which, so it goes back as the same bytes."""

    def _encodeFilenameFlags(self) -> tuple[bytes, int]:
        return self.filename.encode("cp437"), self.flag_bits & ~_UTF_8


def opened(file: UserFile, kind: str, allowance: Allowance) -> zipfile.ZipFile:
    """Open a zip file and charge what it says that it holds, before any of that is unpacked."""
    if (listed := file.data.count(_LISTED)) > _MOST_LISTED:
        allowance.spend(file, kind, 0, listed)
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.data))
    except ZIP_ERRORS:
        raise file.error(f"this is not a {kind}, or it is damaged.") from None
    allowance.spend(file, kind, sum(info.file_size for info in archive.infolist()))
    if any(info.flag_bits & _ENCRYPTED for info in archive.infolist()):
        raise file.error(f"the {kind} has a password. Make it again without one.")
    # zipfile unpacks the other methods with no bound on the size.
    if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in archive.infolist()):
        raise file.error(f"the {kind} is compressed in a way that is not read. Make it again with Deflate.")
    return archive


def members_of(file: UserFile, allowance: Allowance) -> list[Member]:
    """The files and empty folders, without what macOS, Windows and Office leave lying about."""
    archive, members = opened(file, "zip file", allowance), dict[str, Member]()
    allowance.spend(file, "zip file", 0, len(archive.infolist()))
    for info in archive.infolist():
        named = _named(info)
        if not (path := _confined(named.filename)) or _LITTER.search(path):
            continue
        if len(path.encode()) > MAX_NAME_BYTES:
            raise file.error(f"the name of {path[:60]}… in it is longer than {MAX_NAME_BYTES} bytes.")
        if path in members and not path.endswith("/"):
            raise file.error(f"it holds two files named {path}.")
        try:
            members[path] = Member(path, archive.open(info).read(info.file_size), named)
        except ZIP_ERRORS:
            raise file.error(f"{path} in it is damaged. Ask for the archive again.") from None
    filled = {f"{folder}/" for path in members for folder in PurePosixPath(path).parents}
    return [member for path, member in members.items() if path not in filled]


def zipped(members: Iterable[Member]) -> bytes:
    """Each keeps its date, and its name as it was spelt unless that led out of the archive."""
    with zipfile.ZipFile(result := io.BytesIO(), "w") as archive:
        for path, data, info in members:
            as_it_came = info.filename.replace("\\", "/") == path
            entry = type(info)(info.filename, info.date_time) if as_it_came else zipfile.ZipInfo(path, info.date_time)
            entry.external_attr = (0o40755 if path.endswith("/") else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return result.getvalue()


def _named(info: zipfile.ZipInfo) -> zipfile.ZipInfo:
    """A member's name and date. macOS writes names in UTF-8 and does not say so."""
    if info.flag_bits & _UTF_8:
        return zipfile.ZipInfo(info.filename, info.date_time)
    try:
        return zipfile.ZipInfo(info.filename.encode("cp437").decode(), info.date_time)
    except UnicodeError:
        return _InCodePage(info.filename, info.date_time)


def _confined(name: str) -> str:
    name = re.sub(r"^[A-Za-z]:(?=[\\/])|[\x00-\x1f]", "", name).replace("\\", "/")
    path = "/".join(part for part in name.split("/") if part.strip(". "))
    return f"{path}/" if path and name.endswith("/") else path
