"""Who an invitation is for."""

from sqlmodel import Session, select

from postedit.errors import InputError
from server.core.names import find_person, new_person, same_name
from server.people import roster
from server.store.tables import Account, Person, Project


def by_name(db: Session, project: Project, name: str, role: str, replace: bool) -> Person | None:
    """The person whose link is to be replaced, or None if the name is new here."""
    if not name:
        raise InputError("Give the name, or a linguist whom you already work with.", field="name")
    person = find_person(db, project, name, role)
    if person and person.erased:
        raise InputError(f"“{person.name}” stands for erased work. Invite the person by their own name.", field="name")
    if person and not (replace and same_name(person.name, name, case=True)):
        raise InputError(
            f"The project has a {role} named “{person.name}” already. Give another person another name. "
            f"To replace the link of {person.name}, use Replace link, or invite them by exactly that name.",
            field="name",
            on_page=f"{person.name} is here already. Give another person another name, or use Replace link.",
        )
    return person


def by_linguist(db: Session, account: Account, project: Project, linguist_id: int, name: str, role: str) -> Person:
    """A known linguist's part in the project, which is made if they have none in this role."""
    if role == "vendor":
        raise InputError("A linguist is a translator or a reviewer. Invite a vendor by name.")
    linguist = roster.known_linguist(db, account, linguist_id)
    if person := db.exec(select(Person).filter_by(project_id=project.id, linguist_id=linguist.id, role=role)).first():
        return person
    if namesake := find_person(db, project, name or linguist.name, role):
        raise InputError(
            f"The project has another {role} named “{namesake.name}”. Give this one a name that tells them apart, "
            "or join the two if they are one person."
        )
    return new_person(db, project, name or linguist.name, role, linguist)


def namesake_warning(db: Session, account: Account, person: Person, *, on_page: bool) -> str:
    """Says so if the manager knows another linguist by a new person's name."""
    known = roster.known_linguists(db, account) if person.linguist_id else []
    namesakes = [other for other in known if other.id != person.linguist_id and same_name(other.name, person.name)]
    if not namesakes:
        return ""
    latest = namesakes[-1]
    advice = f"This is a new person, though you also work with {latest.label}. If they are one, join them"
    if on_page:
        return f"{advice} on the Job tab."
    return f"{advice} with: join-linguists --linguist {person.linguist_id} --into {latest.id}"
