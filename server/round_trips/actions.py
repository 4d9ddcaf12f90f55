"""Files out to other CAT tools and back, for people who get them from the manager and not by their link."""

import zlib
from typing import Annotated

from msgspec import Meta
from sqlmodel import Session

from postedit.errors import InputError
from postedit.files import UserFile
from server.core.actions import Done, FileWithWarning, Name, Number, Scope, action
from server.core.names import file_named, named_or_new_person, person_named
from server.round_trips import packages, questions, returns, undoing
from server.round_trips.listing import Returns, returns_of
from server.round_trips.recognition import read_batch
from server.round_trips.replies import Imported, segments
from server.round_trips.tables import Package, ReturnedData, ReturnedFile
from server.store.tables import Person, Project

_ReturnNumber = Annotated[Number, Meta(description="Its id in the list.")]


@action()
def package(
    scope: Scope,
    *,
    translator: str,
    spare: Annotated[bool, Meta(description="The one after the one that they are working in.")] = False,
    name: Annotated[str, Meta(description="An earlier package, to get it again with the text so far.")] = "",
) -> UserFile:
    """Get a translator's current file or range, pre-filled with blind proposals."""
    with scope.reading() as (db, project):
        person = person_named(db, project, translator)
    ready = bool(name) or packages.top_up(scope.services, person, packages.PATIENCE_SECONDS)
    with scope.reading() as (db, _):
        held = packages.packages_of(db, person)
    wanted = [one for one in held if (one.package.name == name if name else one.is_open)]
    if wanted := wanted[1:] if spare and not name else wanted:
        return _fetched(scope, person, wanted[0].package)
    if name:
        raise InputError(f"{person.name} has no package named “{name}”.")
    if not ready:
        raise InputError("The engines are not done. Try again.")
    if left := [f"{segments(one.remaining)} in “{one.package.name}”" for one in held if one.remaining]:
        raise InputError(
            f"{person.name} has yet to confirm {', '.join(left)}. Beyond that there is no more to translate."
        )
    raise InputError(f"{person.name} has no more to translate.")


@action()
def review_copy(scope: Scope, *, file: str, reviewer: Name) -> UserFile:
    """Get a file's translation for a review in another tool. What changes meanwhile becomes a conflict."""
    with scope.writing() as (db, project):
        person = named_or_new_person(db, project, reviewer, "reviewer")
        return packages.review_copy(db, person, file_named(db, project, file))


@action()
def import_files(
    scope: Scope,
    *,
    files: list[UserFile],
    name: Annotated[Name, Meta(description="The translator or reviewer who worked in them.")],
    step: returns.Step,
) -> Imported:
    """Take in XLIFF, PO, return packages or zip files of them, with any Qualitivity export or MateCat report."""
    with scope.reading() as (db, project):
        translator = person_named(db, project, name) if step == "translation" else None
    batch = read_batch(scope.services, project, translator, files)
    with returns.changing_returns(scope.services.store, scope.project.id) as (db, project):
        sender = translator or named_or_new_person(db, project, name, "reviewer")
        return returns.Importer(db, sender, manager=scope.account, on_page=scope.on_page).take(batch)


@action()
def answer_return(
    scope: Scope,
    *,
    number: _ReturnNumber,
    use: Annotated[questions.Side, Meta(description="The file's text, or the text that it clashes with.")],
) -> Done:
    """Answer a returned file's question: say which text to deliver where it clashes with another."""
    with returns.changing_returns(scope.services.store, scope.project.id) as (db, project):
        returned = _returned(db, project, number)
        message = questions.answer(db, returns.acting(db, project, scope.account), returned, use)
    return Done(message)


@action()
def undo_return(scope: Scope, *, number: _ReturnNumber) -> undoing.Undone:
    """Take back a returned file's texts and times. What others have done since stays."""
    with returns.changing_returns(scope.services.store, scope.project.id) as (db, project):
        returned = _returned(db, project, number)
        return undoing.undo(db, returns.acting(db, project, scope.account), returned)


@action(reads=True)
def list_returns(scope: Scope) -> Returns:
    """List returned files with their remarks and questions, origins by arm, who is timed, and packages still out."""
    with scope.reading() as (db, project):
        return returns_of(db, project)


@action(reads=True)
def download_return(scope: Scope, *, number: _ReturnNumber) -> UserFile:
    """Get a returned file as it came."""
    with scope.reading() as (db, project):
        returned = _returned(db, project, number)
        if (kept := db.get(ReturnedData, returned.id)) is None:
            raise InputError("This file is not kept: its sender was erased, or it held times that may not be stored.")
        return UserFile(returned.name, zlib.decompress(kept.data))


def _fetched(scope: Scope, person: Person, wanted: Package) -> UserFile:
    file = packages.fetch(scope.services, person, wanted)
    with scope.reading() as (db, _):
        unproposed = sum(held.unproposed for held in packages.packages_of(db, person) if held.package.id == wanted.id)
    if not unproposed:
        return file
    return FileWithWarning.about(
        file,
        f"{file.name} has no proposal for {segments(unproposed)}, as no engine has answered. "
        "Get it again once one works: what is translated in this copy counts for no arm.",
    )


def _returned(db: Session, project: Project, number: int) -> ReturnedFile:
    return returns.returned_file(db, number, Person.project_id == project.id)
