"""Inviting people, giving them work, taking access away, and their rights to their data."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from sqlmodel import col, func, select, update

from postedit.errors import InputError
from postedit.files import UserFile
from server.core import access
from server.core.actions import Done, Name, Number, Scope, action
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
    person = scope.find_person(name, role) or Person(project_id=scope.project.id, name=name.strip(), role=role)
    if role == "vendor":
        if not (engine or person.engine):
            raise InputError("Say which engine is this vendor's.")
        person.engine = engine_named(scope, engine or person.engine or "").name
    scope.db.add(person)
    return _with_new_link(scope, person)


@action()
def revoke(scope: Scope, *, name: str, role: Role = "translator") -> Done:
    """Make a person's link stop working. Their work stays."""
    person = scope.person(name, role)
    access.revoke_links(scope.db, person)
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
    db, job_file, person = scope.db, scope.file(file), scope.person(translator)
    size = db.exec(select(func.count()).where(Segment.file_id == job_file.id)).one()
    last = last or size
    if not first <= last <= size:
        raise InputError(f"{file} has segments 1 to {size}, so {first} to {last} is no range in it.")
    in_range = col(Segment.file_id) == job_file.id, col(Segment.position).between(first - 1, last - 1)
    db.exec(update(Segment).where(*in_range).values(translator_id=person.id))
    db.merge(Share(person_id=person.id, file_id=job_file.id, finished=False))
    scope.project.revision += 1
    scope.project.epoch += 1  # which tells every editor to look at its work again
    warning = f"{person.name} has finished the project. Unlock it so that they can start." if person.finished else ""
    return Done(f"{person.name} has segments {first} to {last} of {file}.", warning=warning)


@action()
def unlock(scope: Scope, *, translator: str) -> Done:
    """Undo a translator's Finish Project and Finish File."""
    person = scope.person(translator)
    person.finished = False
    scope.db.exec(update(Share).where(col(Share.person_id) == person.id).values(finished=False))
    return Done(f"{person.name} can edit again.")


@action(on_project=False, administrator=True)
def add_manager(scope: Scope, *, name: Name, administrator: bool = False) -> Done:
    """Make a manager's link, which replaces any earlier one. It lets them set a password; its token opens the API."""
    account = _account(scope, name) or Account(name=name.strip().casefold())
    account.administrator |= administrator
    scope.db.add(account)
    return _with_new_link(scope, account)


@action(on_project=False, administrator=True)
def remove_manager(scope: Scope, *, name: str) -> Done:
    """Delete a manager's account and links. Their projects stay."""
    account = _known_account(scope, name)
    if account.id == scope.account.id:
        raise InputError("You cannot remove your own account.")
    scope.db.delete(account)
    return Done(f"Removed {account.name}.")


@action()
def share_project(scope: Scope, *, manager: str) -> Done:
    """Let another manager work on this project."""
    account = _known_account(scope, manager)
    insert_new(scope.db, Manages, [{"account_id": account.id, "project_id": scope.project.id}])
    return Done(f"{account.name} now manages this project too.")


def _account(scope: Scope, name: str) -> Account | None:
    return scope.db.exec(select(Account).where(Account.name == name.strip().casefold())).first()


def _known_account(scope: Scope, name: str) -> Account:
    if (account := _account(scope, name)) is None:
        raise InputError(f"There is no manager named “{name}”.")
    return account


def _with_new_link(scope: Scope, holder: Person | Account) -> Done:
    settings = scope.services.settings
    scope.db.flush()
    access.revoke_links(scope.db, holder)
    link = access.new_link(scope.db, holder, settings)
    return Done(f"Send {holder.name} this link. It is shown only now.", link=link, warning=settings.loopback_warning)


@action(reads=True)
def export_person(scope: Scope, *, name: str, role: Role = "translator") -> UserFile:
    """Get everything that this project stores about a person, as JSON."""
    return UserFile("personal-data.json", msgspec.json.encode(privacy.data_of(scope.db, scope.person(name, role))))


@action()
def erase_person(scope: Scope, *, name: str, role: Role = "translator") -> Done:
    """Erase a person's name, times and logs from this project, for good. Their translations stay."""
    privacy.erase(scope.db, scope.project, person := scope.person(name, role))
    return Done(f"Erased. The translations now stand under “{person.name}”.")
