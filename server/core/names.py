"""Files, segments, people and managers, by the names that a manager gives."""

import unicodedata

from sqlmodel import Session, col, select

from postedit.errors import InputError
from server.store.tables import Account, File, Linguist, Person, Project, Segment


def file_named(db: Session, project: Project, name: str, *, even_removed: bool = False) -> File:
    file = db.exec(select(File).where(File.project_id == project.id, File.name == name)).first()
    if file is None or (file.removed and not even_removed):
        raise InputError(f"The project has no file named “{name}”.")
    return file


def segment_numbered(db: Session, project: Project, file: str, number: int) -> Segment:
    file_id = file_named(db, project, file, even_removed=True).id
    query = select(Segment).where(Segment.file_id == file_id, Segment.position == number - 1)
    if (segment := db.exec(query).first()) is None:
        raise InputError(f"{file} has no segment {number}.")
    return segment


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
    """The exact spelling comes first, as an upgraded project may have two that are the same name."""
    people = select(Person).filter_by(project_id=project.id, role=role).order_by(col(Person.name) != name.strip())
    return next((person for person in db.exec(people) if same_name(person.name, name)), None)


def name_key(name: str) -> str:
    """Equal for names that differ only in case, in spacing, or in how accents are encoded."""
    return _tidied(name).casefold()


def same_name(one: str, other: str, *, case: bool = False) -> bool:
    """Whether two names have one key and, if asked, one case."""
    return _tidied(one) == _tidied(other) if case else name_key(one) == name_key(other)


def _tidied(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def find_account(db: Session, name: str) -> Account | None:
    return db.exec(select(Account).where(Account.name == name.strip().casefold())).first()


def account_named(db: Session, name: str) -> Account:
    if (account := find_account(db, name)) is None:
        raise InputError(f"There is no manager named “{name}”.")
    return account
