"""How much is logged about a person: the lower of the project's level and their own choice."""

from typing import cast

import sqlalchemy as sa
from sqlmodel import Session, col

from postedit.events import Level, lowest_level
from postedit.linguists import LevelChoice
from server.store import lock_project
from server.store.tables import Linguist, Person, Project

_LEVELS = (
    sa.select(col(Project.level), col(Linguist.level))
    .select_from(Person)
    .join(Project)
    .outerjoin(Linguist)
    .where(col(Person.id) == sa.bindparam("person"))
)


def level_of(db: Session, person: Person) -> Level:
    db.flush()
    levels = db.connection().execute(_LEVELS, {"person": person.id}).one()
    return lowest_level(*cast(tuple[Level, Level | None], levels))


def choose_level(db: Session, person: Person, choice: LevelChoice) -> Level:
    """Store a choice for all the person's jobs, and return the level that now holds in this one."""
    lock_project(db, person.project_id)
    linguist = db.get_one(Linguist, db.get_one(Person, person.id).linguist_id, with_for_update=True)
    overtaken = choice.was not in (None, level_of(db, person))
    linguist.level = lowest_level(choice.level, cast(Level | None, linguist.level)) if overtaken else choice.level
    return level_of(db, person)
