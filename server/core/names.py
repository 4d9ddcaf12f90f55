"""Files, people and managers, by the names that a manager gives."""

import unicodedata

from sqlmodel import Session, select

from postedit.errors import InputError
from server.store.tables import Account, File, Linguist, Person, Project


def file_named(db: Session, project: Project, name: str) -> File:
    file = db.exec(select(File).where(File.project_id == project.id, File.name == name)).first()
    if file is None:
        raise InputError(f"The project has no file named “{name}”.")
    return file


def person_named(db: Session, project: Project, name: str, role: str = "translator") -> Person:
    if (person := find_person(db, project, name, role)) is None:
        raise InputError(f"The project has no {role} named “{name}”. Invite them first.")
    return person


def named_or_new_person(db: Session, project: Project, name: str, role: str) -> Person:
    return find_person(db, project, name, role) or new_person(db, project, name, role)


def new_person(db: Session, project: Project, name: str, role: str, linguist: Linguist | None = None) -> Person:
    """A translator or reviewer is a new linguist, unless one is given."""
    if linguist is None and role in ("translator", "reviewer"):
        db.add(linguist := Linguist(name=name.strip()))
        db.flush()
    person = Person(project_id=project.id, name=name.strip(), role=role, linguist_id=linguist.id if linguist else None)
    db.add(person)
    db.flush()
    return person


def find_person(db: Session, project: Project, name: str, role: str) -> Person | None:
    people = db.exec(select(Person).where(Person.project_id == project.id, Person.role == role))
    return next((person for person in people if same_name(person.name, name)), None)


def same_name(one: str, other: str, *, case: bool = False) -> bool:
    """Whether two names differ at most in the space around them, in how accents are encoded, and by default in case."""
    one, other = (unicodedata.normalize("NFD", name.strip()) for name in (one, other))
    return one == other if case else one.casefold() == other.casefold()


def find_account(db: Session, name: str) -> Account | None:
    return db.exec(select(Account).where(Account.name == name.strip().casefold())).first()


def account_named(db: Session, name: str) -> Account:
    if (account := find_account(db, name)) is None:
        raise InputError(f"There is no manager named “{name}”.")
    return account
