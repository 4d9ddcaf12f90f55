"""An archive, with the archives inside it: what it holds, and the same archive with other job files.

A path leads from the outermost archive to a member, as in `batch/manual.mqxlz/document.mqxliff`.
"""

import posixpath
import unicodedata
from collections.abc import Iterator, Mapping, Set
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from postedit.files import UserFile
from postedit.formats.archives.trados import PROJECT_SUFFIX, RETURN_SUFFIX, TradosPackage
from postedit.zips import Allowance, Member, members_of, zipped

MAX_NESTING = 3
MEMOQ_SUFFIX, ZIP_SUFFIX = ".mqxlz", ".zip"


class Entry(NamedTuple):
    path: str
    file: UserFile
    """Named after the archive and the path, for messages."""
    name: str
    """What a project calls it."""
    holder: "Archive"
    """The innermost archive."""
    role: Literal["candidate", "reference"]
    """A candidate may be a job file."""
    language: str = ""
    """The code of the target language that its package keeps it for."""


def is_archive(file: UserFile) -> bool:
    return file.suffix in (PROJECT_SUFFIX, RETURN_SUFFIX, MEMOQ_SUFFIX, ZIP_SUFFIX)


def delivery_name(name: str) -> str:
    """What an archive is called when it goes back."""
    stem, suffix = posixpath.splitext(name)
    return stem + RETURN_SUFFIX if suffix.lower() == PROJECT_SUFFIX else name


class Archive:
    def __init__(self, file: UserFile, allowance: Allowance, depth: int = 1) -> None:
        if depth > MAX_NESTING:
            raise file.error(f"archives are nested more than {MAX_NESTING} deep. Unzip the outer ones.")
        self.file, self.members = file, members_of(file, allowance)
        self.trados = TradosPackage.among(file, self.members)
        self.suffix = PROJECT_SUFFIX if self.trados else MEMOQ_SUFFIX if file.suffix == MEMOQ_SUFFIX else ZIP_SUFFIX
        """Of its kind, whatever it is called."""
        # An archive in a tool's own package is reference material.
        nested = [member for member in self.members if self.suffix == ZIP_SUFFIX and is_archive(self._file(member))]
        self._inner = {member.path: Archive(self._file(member), allowance, depth + 1) for member in nested}

    def entries(self) -> Iterator[Entry]:
        """Every file, but for those that a tool keeps for itself."""
        for member in self.members:
            if inner := self._inner.get(member.path):
                beside = member.path if inner.suffix == ZIP_SUFFIX else posixpath.dirname(member.path)
                for entry in inner.entries():
                    name = posixpath.join(_composed(beside), entry.name)
                    yield entry._replace(path=f"{member.path}/{entry.path}", name=name)
            elif not member.path.endswith("/") and (found := self._entry(member)):
                yield found._replace(name=_composed(found.name))

    def delivered(self, translations: Mapping[str, bytes], others: Set[str]) -> bytes:
        """The archive with these translations by path, and without `others`. A Trados package becomes its return."""
        if self.trados:
            return zipped(self.trados.returned(translations, others))
        members = []
        for member in self.members:
            inner, prefix = self._inner.get(member.path), f"{member.path}/"
            if inner and (own := {p.removeprefix(prefix): d for p, d in translations.items() if p.startswith(prefix)}):
                data = inner.delivered(own, _below(prefix, others))
                members.append(member._replace(path=delivery_name(member.path), data=data))
            elif member.path not in others and not (inner and _below(prefix, others)):
                members.append(member._replace(data=translations.get(member.path, member.data)))
        return zipped(members)

    def issued(self, path: str, file: UserFile, others: Set[str], identity: str) -> bytes:
        """A package for a translator, like the innermost archive around `path`, with `file` as its one job file."""
        for inner_path, inner in self._inner.items():
            if path.startswith(prefix := f"{inner_path}/"):
                return inner.issued(path.removeprefix(prefix), file, _below(prefix, others), identity)
        if self.trados:
            return zipped(self.trados.issued(path, file.data, others, PurePosixPath(file.name).stem, identity))
        if self.suffix == MEMOQ_SUFFIX:
            return self.delivered({path: file.data}, others)
        return zipped([Member.new(posixpath.join(posixpath.dirname(path), file.name), file.data)])

    def _entry(self, member: Member) -> Entry | None:
        path, file = member.path, self._file(member)
        if self.trados:
            if self.trados.is_machinery(path):
                return None
            language = self.trados.language_of(path)
            if self.trados.is_job_file(path):
                return Entry(path, file, self.trados.name_of(path), self, "candidate", language)
            return Entry(path, file, self.trados.name_of(path), self, "reference", language)
        if self.suffix == ZIP_SUFFIX:
            return Entry(path, file, path, self, "candidate")
        # memoQ calls every document `document.mqxliff`, and keeps its skeleton and its history beside it.
        if file.suffix in (".mqxliff", ".xlf", ".xliff"):
            return Entry(path, file, PurePosixPath(self.file.name).stem + file.suffix, self, "candidate")
        return None

    def _file(self, member: Member) -> UserFile:
        return UserFile(f"{self.file.name}/{member.path}", member.data)


def _below(prefix: str, paths: Set[str]) -> set[str]:
    return {path.removeprefix(prefix) for path in paths if path.startswith(prefix)}


def _composed(name: str) -> str:
    """As people type it. macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name)
