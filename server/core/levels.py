"""How much is logged about a person: the lower of the project's level and their own choice."""

import time
from typing import cast

import sqlalchemy as sa
from sqlmodel import Session, col

from cat_plugin.turns import standing_aside
from postedit.events import Level, lowest_level
from postedit.linguists import LevelChoice
from server.store import lock_project
from server.store.database import LOOK_AGAIN_SECONDS
from server.store.prepared import Prepared
from server.store.tables import Linguist, Person, Project

_LEVELS = Prepared(
    sa.select(col(Project.level), col(Linguist.level))
    .select_from(Person)
    .join(Project)
    .outerjoin(Linguist)
    .where(col(Person.id) == sa.bindparam("person"))
)


def level_of(db: Session, person: Person) -> Level:
    db.flush()
    levels = _LEVELS.first(db, person=person.id)
    return lowest_level(*cast(tuple[Level, Level | None], levels))


def choose_level(db: Session, person: Person, choice: LevelChoice) -> Level:
    """Store a choice for all the person's jobs, and return the level that now holds in this one.

    It needs a transaction of its own. An action in another job may have the linguist, and be waiting for this trial.
    """
    while True:
        lock_project(db, person.project_id)
        if linguist := db.get(
            Linguist, db.get_one(Person, person.id).linguist_id, with_for_update={"skip_locked": True}
        ):
            break
        db.rollback()
        with standing_aside():
            time.sleep(LOOK_AGAIN_SECONDS)
    overtaken = choice.was not in (None, level_of(db, person))
    linguist.level = lowest_level(choice.level, cast(Level | None, linguist.level)) if overtaken else choice.level
    return level_of(db, person)
