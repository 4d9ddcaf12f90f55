"""Inviting people, giving them work, taking access away, and their rights to their data."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from sqlmodel import Session, col, func, select, update

from postedit.errors import InputError
from postedit.files import UserFile
from server.core import access
from server.core.actions import Done, Name, Number, Scope, action
from server.core.names import file_named, named_or_new_person, person_named
from server.core.settings import Settings
from server.engines.roster import engine_named
from server.people import privacy
from server.store import insert_new
from server.store.tables import Account, Manages, Person, Segment, Share

Role = Literal["translator", "reviewer", "vendor"]


@action()
def invite(
    scope: Scope,
    *,
    name: Name,
    role: Role = "translator",
    engine: Annotated[str, Meta(description="A vendor's own engine.")] = "",
) -> Done:
    """Make a person's link. Inviting them again replaces it, and their work stays."""
    with scope.writing() as (db, project):
        person = named_or_new_person(db, project, name, role)
        if role == "vendor":
            if not (engine or person.engine):
                raise InputError("Say which engine is this vendor's.")
            person.engine = engine_named(db, project.trial, engine or person.engine or "").name
        return _with_new_link(db, scope.services.settings, person)


@action()
def revoke(scope: Scope, *, name: str, role: Role = "translator") -> Done:
    """Make a person's link stop working. Their work stays."""
    with scope.writing() as (db, project):
        person = person_named(db, project, name, role)
        access.revoke_links(db, person)
    return Done(f"The link of {person.name} no longer works.")


@action()
def assign(
    scope: Scope,
    *,
    file: str,
    translator: str,
    first: Annotated[Number, Meta(description="The first segment, counted from 1.")] = 1,
    last: Annotated[Number, Meta(description="The last segment. Without it, to the end.")] | None = None,
) -> Done:
    """Give a file, or a range of it, to a translator. Whoever had it can no longer change it."""
    with scope.writing() as (db, project):
        job_file, person = file_named(db, project, file), person_named(db, project, translator)
        size = db.exec(select(func.count()).where(Segment.file_id == job_file.id)).one()
        last = last or size
        if not first <= last <= size:
            raise InputError(f"{file} has segments 1 to {size}, so {first} to {last} is no range in it.")
        in_range = col(Segment.file_id) == job_file.id, col(Segment.position).between(first - 1, last - 1)
        db.exec(update(Segment).where(*in_range).values(translator_id=person.id))
        db.merge(Share(person_id=person.id, file_id=job_file.id, finished=False))
        project.reloads += 1
        warning = (
            f"{person.name} has finished the project. Unlock it so that they can start." if person.finished else ""
        )
    return Done(f"{person.name} has segments {first} to {last} of {file}.", warning=warning)


@action()
def unlock(scope: Scope, *, translator: str) -> Done:
    """Undo a translator's Finish Project and Finish File."""
    with scope.writing() as (db, project):
        person = person_named(db, project, translator)
        person.finished = False
        db.exec(update(Share).where(col(Share.person_id) == person.id).values(finished=False))
    return Done(f"{person.name} can edit again.")


@action(on_project=False, administrator=True)
def add_manager(scope: Scope, *, name: Name, administrator: bool = False) -> Done:
    """Make a manager's link, which replaces any earlier one. It lets them set a password; its token opens the API."""
    with scope.transaction() as db:
        account = _account(db, name) or Account(name=name.strip().casefold())
        account.administrator |= administrator
        db.add(account)
        return _with_new_link(db, scope.services.settings, account)


@action(on_project=False, administrator=True)
def remove_manager(scope: Scope, *, name: str) -> Done:
    """Delete a manager's account and links. Their projects stay."""
    with scope.transaction() as db:
        account = _known_account(db, name)
        if account.id == scope.account.id:
            raise InputError("You cannot remove your own account.")
        db.delete(account)
    return Done(f"Removed {account.name}.")


@action()
def share_project(scope: Scope, *, manager: str) -> Done:
    """Let another manager work on this project."""
    with scope.writing() as (db, project):
        account = _known_account(db, manager)
        insert_new(db, Manages, [{"account_id": account.id, "project_id": project.id}])
        return Done(f"{account.name} now manages this project too.")


def _account(db: Session, name: str) -> Account | None:
    return db.exec(select(Account).where(Account.name == name.strip().casefold())).first()


def _known_account(db: Session, name: str) -> Account:
    if (account := _account(db, name)) is None:
        raise InputError(f"There is no manager named “{name}”.")
    return account


def _with_new_link(db: Session, settings: Settings, holder: Person | Account) -> Done:
    db.flush()
    access.revoke_links(db, holder)
    link = access.new_link(db, holder, settings)
    return Done(f"Send {holder.name} this link. It is shown only now.", link=link, warning=settings.loopback_warning)


@action(reads=True)
def export_person(scope: Scope, *, name: str, role: Role = "translator") -> UserFile:
    """Get everything that this project stores about a person, as JSON."""
    with scope.reading() as (db, project):
        return UserFile(
            "personal-data.json", msgspec.json.encode(privacy.data_of(db, person_named(db, project, name, role)))
        )


@action()
def erase_person(scope: Scope, *, name: str, role: Role = "translator") -> Done:
    """Erase a person's name, times and logs from this project, for good. Their translations stay."""
    with scope.writing() as (db, project):
        privacy.erase(db, project, person := person_named(db, project, name, role))
    return Done(f"Erased. The translations now stand under “{person.name}”.")
