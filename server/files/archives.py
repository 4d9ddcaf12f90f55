"""The archives that job files came in, which are kept so that the files can go out in them."""

import posixpath
from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, delete, select

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats.archives.archive import Archive, Entry, delivery_name
from postedit.formats.archives.unpacking import Unpacked
from postedit.formats.tmx import tmx_warning
from postedit.languages import same_locale, tms_language
from postedit.zips import Allowance
from server.files import intake
from server.files.export import translation_of
from server.files.memory import Matches, Pairs, read_memory
from server.files.tables import ArchivedFile, JobArchive
from server.store.tables import File, Original, Project


class Place(NamedTuple):
    archive: JobArchive
    entry: Entry


class Memories(NamedTuple):
    pairs: Pairs
    message: str
    warnings: list[str]


def keep(db: Session, unpacked: Unpacked) -> dict[str, Place]:
    """Store an upload's archives, once for all its projects. Gives each job file's place, by its name in the upload."""
    places = dict[str, Place]()
    for contents in unpacked.archives:
        (name, data), paths = contents.archive.file, [entry.path for entry, _ in contents.jobs]
        db.add(archive := JobArchive(name=name, data=data, job_paths=paths))
        places |= {entry.file.name: Place(archive, entry) for entry, _ in contents.jobs}
    db.flush()
    return places


def add_files(
    db: Session, project: Project, jobs: intake.Jobs, places: Mapping[str, Place], matches: Matches, replace: bool
) -> list[File]:
    """As `intake.add_files`, noting the place of each file that came in an archive."""
    earlier = {delivery_name(name) for name in archive_names(db, project)}
    stored = select(File.name).where(File.project_id == project.id)
    taken, named = {*db.exec(stored), *(upload.name for upload, _ in jobs)}, dict[str, UserFile]()
    for upload, _ in jobs:
        if place := places.get(upload.name):
            if delivery_name(place.archive.name) in earlier:
                raise InputError(f"{place.archive.name}: the project already has an archive of this name.")
            name = place.entry.name
            if name in taken:
                namesake = next((file.data for file in named.values() if file.name == name), None)
                if upload.data == (namesake or _original_named(db, project, name)):
                    raise upload.error(f"the project already has this very file, as {name}.")
                name = upload.name  # nobody can rename a file in a package
            taken.add(name)
            named[upload.name] = UserFile(name, upload.data)
    files = intake.add_files(db, project, [(named.get(file.name, file), job) for file, job in jobs], matches, replace)
    for (upload, _), file in zip(jobs, files, strict=True):
        if place := places.get(upload.name):
            archive, entry = place
            db.add(ArchivedFile(file_id=file.id, jobarchive_id=archive.id, path=entry.path, suffix=entry.holder.suffix))
    return files


def read_memories(unpacked: Unpacked, project: Project) -> Memories:
    """What the archives' TMX files hold for the project."""
    entries = [entry for contents in unpacked.archives for entry in contents.memories]
    own = (e for e in entries if not e.language or same_locale(tms_language(e.language), project.target_lang))
    pairs, warnings = Pairs(), []
    for file in {entry.file.data: entry.file for entry in own}.values():
        try:
            pairs += read_memory(file, project)
            warnings.append(tmx_warning(file))
        except InputError as refusal:
            warnings.append(f"A memory was not loaded. {refusal}")
    message = f"Loaded {len(pairs):,} translations from TMX that came with the files." if pairs else ""
    return Memories(pairs, message, list(filter(None, warnings)))


def archive_names(db: Session, project: Project) -> list[str]:
    query = select(JobArchive.name).where(_is_of(project)).order_by(col(JobArchive.id))
    return list(db.exec(query))


def delivered_archive(db: Session, project: Project, name: str) -> UserFile | None:
    """The archive of this name with the project's translations in it, and without other languages' job files."""
    fitting = [known for known in archive_names(db, project) if name in (known, delivery_name(known))]
    archive = db.exec(select(JobArchive).where(_is_of(project), col(JobArchive.name).in_(fitting))).first()
    if archive is None:
        return None
    own = select(ArchivedFile.path, File).join(File)
    own = own.where(ArchivedFile.jobarchive_id == archive.id, File.project_id == project.id)
    translations = {path: translation_of(db, file).data for path, file in db.exec(own).all()}
    others = set(archive.job_paths) - set(translations)
    stem, suffix = posixpath.splitext(delivery_name(archive.name))
    language = f"_{project.target_lang}" if others or project.batch else ""
    return UserFile(stem + language + suffix, _opened(archive).delivered(translations, others))


def issued_name(db: Session, file: File, name: str) -> str:
    """The name under which a copy of the file goes out: a package's, if it came in one."""
    archived = db.get(ArchivedFile, file.id)
    return posixpath.splitext(name)[0] + archived.suffix if archived else name


def issued_data(db: Session, file: File, copy: UserFile, identity: str) -> bytes:
    """A copy of the file for a translator or reviewer, in a package if it came in one."""
    if (archived := db.get(ArchivedFile, file.id)) is None:
        return copy.data
    archive = db.get_one(JobArchive, archived.jobarchive_id)
    return _opened(archive).issued(archived.path, copy, set(archive.job_paths) - {archived.path}, identity)


def forget_unused(db: Session) -> None:
    """After projects have been deleted."""
    db.exec(delete(JobArchive).where(~sa.exists().where(col(ArchivedFile.jobarchive_id) == JobArchive.id)))


def _is_of(project: Project) -> sa.ColumnElement[bool]:
    return col(JobArchive.id).in_(select(ArchivedFile.jobarchive_id).join(File).where(File.project_id == project.id))


def _opened(archive: JobArchive) -> Archive:
    return Archive(UserFile(archive.name, archive.data), Allowance())


def _original_named(db: Session, project: Project, name: str) -> bytes | None:
    return db.exec(select(Original.data).join(File).where(File.project_id == project.id, File.name == name)).first()
