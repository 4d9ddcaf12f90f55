"""A project's files and people, by the names that a manager gives."""

from sqlmodel import Session, select

from postedit.errors import InputError
from server.store.tables import File, Linguist, Person, Project


def file_named(db: Session, project: Project, name: str) -> File:
    file = db.exec(select(File).where(File.project_id == project.id, File.name == name)).first()
    if file is None:
        raise InputError(f"The project has no file named “{name}”.")
    return file


def person_named(db: Session, project: Project, name: str, role: str = "translator") -> Person:
    if (person := _find_person(db, project, name, role)) is None:
        raise InputError(f"The project has no {role} named “{name}”. Invite them first.")
    return person


def named_or_new_person(db: Session, project: Project, name: str, role: str) -> Person:
    if person := _find_person(db, project, name, role):
        return person
    person = Person(project_id=project.id, name=name.strip(), role=role)
    if role in ("translator", "reviewer"):
        db.add(linguist := Linguist(name=person.name))
        db.flush()
        person.linguist_id = linguist.id
    db.add(person)
    db.flush()
    return person


def _find_person(db: Session, project: Project, name: str, role: str) -> Person | None:
    people = db.exec(select(Person).where(Person.project_id == project.id, Person.role == role))
    return next((person for person in people if person.name.casefold() == name.strip().casefold()), None)
