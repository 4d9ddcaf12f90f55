"""Trados packages: a project file, a folder for each language, and resources such as memories.

RWS does not publish the format. What a return package changes and leaves out follows OpenXLIFF's `Xliff2Sdlrpx`.
"""

import uuid
from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import UTC, datetime
from pathlib import PurePosixPath

from postedit.files import UserFile
from postedit.formats.characters import writable
from postedit.formats.xml import Element, local_name, parse_xml, serialise
from postedit.words import ignoring_spacing
from postedit.zips import Member

PROJECT_SUFFIX, RETURN_SUFFIX, BILINGUAL_SUFFIX = ".sdlppx", ".sdlrpx", ".sdlxliff"
RESOURCE_SUFFIXES = ".sdltm", ".sdltb"
"""Memories and termbases, which are databases of Trados's own."""


class TradosPackage:
    def __init__(self, members: Sequence[Member], project: Member, project_file: UserFile, root: Element) -> None:
        self._members, self._project, self._project_file = members, project, project_file
        self._top = _folder_of(project)
        self.is_return = root.get("PackageType") == "ReturnPackage"
        directions = list(root.iter("{*}LanguageDirection"))
        self._sources = {direction.get("SourceLanguageCode", "").lower() for direction in directions}
        self._targets = {direction.get("TargetLanguageCode", "").lower() for direction in directions}
        references = (file for file in root.iter("{*}ProjectFile") if file.get("Role") == "Reference")
        self._references = {path for file in references for path in _paths_in(file)}

    @classmethod
    def among(cls, archive: UserFile, members: Sequence[Member]) -> "TradosPackage | None":
        """The package that these members make up, whatever the archive is called."""
        for member in members:
            if member.path.lower().endswith(".sdlproj") and all(m.path.startswith(_folder_of(member)) for m in members):
                root = parse_xml(file := UserFile(f"{archive.name}/{member.path}", member.data))
                if local_name(root) == "PackageProject" or archive.suffix in (PROJECT_SUFFIX, RETURN_SUFFIX):
                    return cls(members, member, file, root)
        return None

    def language_of(self, path: str) -> str:
        """The target language whose folder a member is in, as in `de-DE/a` and `Tm/de-DE/a`. Empty if it is none's."""
        folders = self._key(path).split("/")[:-1]
        if folders and folders[0] in self._sources:
            return ""
        return next((folder for folder in folders[:2] if folder in self._targets), "")

    def name_of(self, path: str) -> str:
        """As Trados shows it: without the language's folder."""
        return path.removeprefix(self._top).split("/", 1)[-1]

    def is_job_file(self, path: str) -> bool:
        key = self._key(path)
        return (
            key.endswith(BILINGUAL_SUFFIX) and key not in self._references and self._folder(path) not in self._sources
        )

    def is_machinery(self, path: str) -> bool:
        """Whether the member is Trados's own: the project file, a report, a setting, or a job file's source copy."""
        key = self._key(path)
        if self._folder(path) in self._sources:
            return key.endswith(BILINGUAL_SUFFIX) and key not in self._references
        return path == self._project.path or self._folder(path) in ("reports", "file types")

    def returned(self, translations: Mapping[str, bytes], others: Set[str]) -> list[Member]:
        """The members of a return package: the translations by path, without `others` and the resources."""
        root, members = self._narrowed(translations, others)
        root.set("PackageType", "ReturnPackage")
        _remove(root.iterchildren("{*}TermbaseConfiguration"))
        folders = self._sources | self._targets | set(map(self._folder, translations))
        return self._with_project(root, [member for member in members if self._folder(member.path) in folders])

    def issued(self, path: str, data: bytes, others: Set[str], title: str, identity: str) -> list[Member]:
        """The members of a project package with one job file, and the resources.

        It is a project of its own. Otherwise opening the next range of a file would write over the work in this one.
        """
        root, members = self._narrowed({path: data}, others)
        for attribute in ("Guid", "PackageGuid"):
            root.set(attribute, str(uuid.uuid5(uuid.NAMESPACE_OID, f"{attribute} {identity}")))
        for info in root.iterchildren("{*}GeneralProjectInfo"):
            info.set("Name", writable(title))
        return self._with_project(root, members)

    def _narrowed(self, replaced: Mapping[str, bytes], others: Set[str]) -> tuple[Element, list[Member]]:
        """The project and its members, without other languages, other job files and the reports on them."""
        root, languages = parse_xml(self._project_file), set(map(self.language_of, replaced))
        foreign = self._targets - languages - {""} if "" not in languages else set()
        gone = {self._key(path) for path in others}
        for file in list(root.iter("{*}ProjectFile")):
            editions = [one for one in file.iter("{*}LanguageFile") if _language(one) not in self._sources]
            unwanted = [one for one in editions if _language(one) in foreign or _paths_in(one) & gone]
            _remove(unwanted)
            if unwanted and unwanted == editions:
                gone |= _paths_in(file)
                _remove([file])
        _remove(d for d in root.iter("{*}LanguageDirection") if _language(d, "TargetLanguageCode") in foreign)
        _narrow_tasks(root)
        _date_files(root, {self._key(path): len(data) for path, data in replaced.items()})
        return root, [
            member._replace(data=replaced.get(member.path, member.data))
            for member in self._members
            if member.path in replaced
            or not (
                member is self._project
                or self._key(member.path) in gone
                or self.language_of(member.path) in foreign
                or self._folder(member.path) == "reports"
            )
        ]

    def _with_project(self, root: Element, members: list[Member]) -> list[Member]:
        """The project file comes first and at the top, where Trados has it."""
        members = [self._project._replace(data=serialise(root, self._project_file)), *members]
        return [member._replace(path=member.path.removeprefix(self._top)) for member in members]

    def _key(self, path: str) -> str:
        return _comparable(path.removeprefix(self._top))

    def _folder(self, path: str) -> str:
        return self._key(path).partition("/")[0]


def _narrow_tasks(root: Element) -> None:
    """Leave the manual tasks, for the files that are left."""
    files = {file.get("Guid") for file in root.iter("{*}LanguageFile")}
    _remove(root.iter("{*}AutomaticTask", "{*}Report"))
    _remove(use for use in root.iter("{*}TaskFile", "{*}OutputFile") if use.get("LanguageFileGuid") not in files)
    _remove(task for task in root.iter("{*}ManualTask") if task.find(".//{*}TaskFile") is None)
    tasks = {task.get("Guid") for task in root.iter("{*}ManualTask")}
    _remove(reference for reference in root.iter("{*}TaskRef") if reference.get("TaskGuid") not in tasks)


def _date_files(root: Element, sizes: Mapping[str, int]) -> None:
    """Mark these files as changed. The project's statistics for a file carry the date that they were counted at."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%f0Z")
    for version in root.iter("{*}FileVersion"):
        if (path := _comparable(version.get("PhysicalPath", ""))) in sizes:
            version.set("Size", str(sizes[path]))
            version.set("FileTimeStamp", now)


def _paths_in(element: Element) -> set[str]:
    return {_comparable(version.get("PhysicalPath", "")) for version in element.iter("{*}FileVersion")}


def _comparable(path: str) -> str:
    return ignoring_spacing(path).replace("\\", "/").lower()


def _language(element: Element, attribute: str = "LanguageCode") -> str:
    return element.get(attribute, "").lower()


def _folder_of(member: Member) -> str:
    return member.path.removesuffix(PurePosixPath(member.path).name)


def _remove(elements: Iterable[Element]) -> None:
    for element in list(elements):
        if (parent := element.getparent()) is not None:
            parent.remove(element)
