"""Archives in the shapes that Trados, memoQ and zip programs give them."""

import io
import zipfile

from lxml import etree

from postedit.files import UserFile
from postedit.formats.tmx import write_tmx
from tests.server.round_trips.tools import trados_units


def archive(name, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as zipped:
        for path, content in members.items():
            zipped.writestr(path, content)
    return UserFile(name, data.getvalue())


def inside(data):
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def project_of(members):
    (name,) = (name for name in members if name.endswith(".sdlproj"))
    return etree.fromstring(members[name])


def sdlxliff(sources, language=""):
    target = f'target-language="{language}"' if language else ""
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" '
        f'version="1.2"><file original="a.docx" datatype="xml" source-language="en-US" {target}>'
        f"<body>{trados_units(sources)}</body></file></xliff>"
    ).encode()


def trados_members(documents, languages=("de-DE", "fr-FR"), references=()):
    """`documents` has the sources by name. The project file has the parts of Trados 2017's that name files."""
    members, files, work = {}, "", ""
    for name in (*documents, *references):
        editions = ""
        for language in ("en-US", *languages):
            path, target = f"{language}/{name}", "" if language == "en-US" else language
            members[path] = sdlxliff(documents.get(name, ["For reference."]), target)
            version = '<FileVersion Size="1" FileTimeStamp="2017" PhysicalPath="{}"/>'.format(path.replace("/", "\\"))
            editions += (
                f'<LanguageFile Guid="{path}" LanguageCode="{language}">'
                f"<FileVersions>{version}</FileVersions></LanguageFile>"
            )
            work += f'<TaskFile LanguageFileGuid="{path}"/>' if target and name in documents else ""
        role = "Translatable" if name in documents else "Reference"
        files += f'<ProjectFile Role="{role}"><LanguageFiles>{editions}</LanguageFiles></ProjectFile>'
    directions = "".join(f'<LanguageDirection SourceLanguageCode="en-US" TargetLanguageCode="{t}"/>' for t in languages)
    project = (
        '<PackageProject Guid="p" PackageGuid="q" PackageType="ProjectPackage">'
        f'<LanguageDirections>{directions}</LanguageDirections><GeneralProjectInfo Name="Pumps"/>'
        f'<ProjectFiles>{files}</ProjectFiles><Tasks><ManualTask Guid="t"><Files>{work}</Files></ManualTask></Tasks>'
        '<PackageTasks><TaskRef TaskGuid="t"/></PackageTasks></PackageProject>'
    )
    return {"Pumps.sdlproj": project.encode(), **members}


def return_package(name, members):
    flipped = {path: data.replace(b'"ProjectPackage"', b'"ReturnPackage"') for path, data in members.items()}
    return archive(name, flipped)


def memory(source, language):
    return write_tmx([(source, "Bekannt.")], "en-US", language)
