"""Files out to other CAT tools and back, for people who get them from the manager and not by their link."""

import zlib
from typing import Annotated

from msgspec import Meta
from sqlmodel import select

from postedit.errors import InputError
from postedit.files import UserFile
from server.core.actions import Done, Name, Number, Scope, action
from server.core.names import file_named, named_or_new_person, person_named
from server.round_trips import packages, returns
from server.round_trips.listing import Returns, returns_of
from server.round_trips.tables import ReturnedData, ReturnedFile
from server.store.tables import Person


@action()
def package(
    scope: Scope,
    *,
    translator: str,
    spare: Annotated[bool, Meta(description="The one after the one that they are working in.")] = False,
) -> UserFile:
    """Get a translator's current file or range, pre-filled with blind proposals."""
    with scope.reading() as (db, project):
        person = person_named(db, project, translator)
    ready = packages.top_up(scope.services, person, packages.PATIENCE_SECONDS)
    with scope.reading() as (db, _):
        if wanted := packages.open_packages(db, person)[spare:]:
            return packages.contents(db, wanted[0])
    raise InputError(f"{person.name} has no more to translate." if ready else "The engines are not done. Try again.")


@action()
def review_copy(scope: Scope, *, file: str, reviewer: Name) -> UserFile:
    """Get a file's translation for a review in another tool. What changes meanwhile becomes a conflict."""
    with scope.writing() as (db, project):
        copy = packages.review_copy(
            db, named_or_new_person(db, project, reviewer, "reviewer"), file_named(db, project, file)
        )
        return packages.contents(db, copy)


@action()
def import_files(
    scope: Scope,
    *,
    files: list[UserFile],
    name: Annotated[Name, Meta(description="The translator or reviewer who worked in them.")],
    step: returns.Step,
) -> Done:
    """Take in XLIFF or PO files from another CAT tool, with any Qualitivity export or MateCat report."""
    with scope.reading() as (db, project):
        translator = person_named(db, project, name) if step == "translation" else None
    batch = returns.read_batch(scope.services, project, translator, files)
    with scope.writing() as (db, project):
        sender = translator or named_or_new_person(db, project, name, "reviewer")
        outcome = returns.import_batch(db, sender, batch, step)
    return Done(outcome.message, warning=outcome.warning)


@action(reads=True)
def list_returns(scope: Scope) -> Returns:
    """List returned files with their split, merged and unmatched segments, origins by arm, and who is timed."""
    with scope.reading() as (db, project):
        return returns_of(db, project)


@action(reads=True)
def download_return(scope: Scope, *, number: Annotated[Number, Meta(description="Its id in the list.")]) -> UserFile:
    """Get a returned file as it came."""
    query = select(ReturnedFile.name, ReturnedData.data).select_from(ReturnedFile).join(ReturnedData).join(Person)
    with scope.reading() as (db, project):
        found = db.exec(query.where(ReturnedFile.id == number, Person.project_id == project.id)).first()
        if found is None:
            raise InputError(f"The project has no returned file {number}.")
        return UserFile(found[0], zlib.decompress(found[1]))
