"""What keeps a manager's projects from giving evidence, or from being delivered."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import sqlalchemy as sa
from sqlmodel import Session, col, select

from postedit.observations import Exclusion
from server.core.services import Services
from server.core.steering import managed_by
from server.engines.health import troubles_of
from server.engines.tables import Engine, Output
from server.store.tables import IN_JOB, Account, File, Project, Segment, Share

Concern = Literal["conflicts", "paused", "no_engine", "no_outputs", "unstaffed"]
WORDING: dict[Concern, str] = {
    "conflicts": "with conflicts",
    "paused": "with a paused engine",
    "no_engine": "without an engine",
    "no_outputs": "without engines' outputs",
    "unstaffed": "with files that nobody has",
}
"""To follow “3 jobs”, the most pressing first."""


def concerns(
    services: Services, db: Session, account: Account, *conditions: sa.ColumnElement[bool]
) -> dict[int, list[Concern]]:
    """By project id, for the manager's projects that have any. Conditions narrow the `Project`s."""
    found = defaultdict[int, list[Concern]](list)
    for concern, condition in _conditions(services, db):
        for project_id in db.exec(select(Project.id).where(managed_by(account), *conditions, condition)):
            found[project_id].append(concern)
    return found


def _conditions(services: Services, db: Session) -> Iterator[tuple[Concern, sa.ColumnElement[bool]]]:
    """Each looks up a few index entries for a project, however large it is."""
    own_segments = sa.exists().where(col(Segment.project_id) == Project.id, IN_JOB)
    work_left = own_segments.where(col(Segment.excluded) == Exclusion.NOT_STARTED)
    racing = col(Project.ended_at).is_(None) & work_left
    engines = sa.exists().where(col(Engine.trial_id) == Project.trial_id, ~col(Engine.removed))
    troubles = troubles_of(db, db.exec(select(Engine.trial_id).where(col(Engine.failing_since).is_not(None))))
    failing = [trial_id for trial_id, found in troubles.items() if any(each.kind == "failing" for each in found)]
    outputs = sa.exists().where(col(Output.project_id) == Project.id)
    unshared = col(File.id).not_in(select(Share.file_id))

    yield "conflicts", col(Project.id).in_(select(Segment.project_id).where(col(Segment.conflicted), IN_JOB))
    if failing:
        yield "paused", racing & col(Project.trial_id).in_(failing)
    yield "no_engine", ~engines & racing
    yield "no_outputs", engines.where(col(Engine.uploaded)) & ~outputs & racing
    yield "unstaffed", col(Project.id).in_(select(File.project_id).where(unshared)) & work_left
