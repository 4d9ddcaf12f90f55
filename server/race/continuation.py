"""Whether a project can carry on with an earlier one's trial."""

from sqlmodel import Session, select

from server.core import access
from server.core.pooling import kind_of
from server.store.tables import Account, Draw, Project, Segment


def has_begun(db: Session, project: Project) -> bool:
    return db.exec(select(Draw.id).join(Segment).where(Segment.project_id == project.id).limit(1)).first() is not None


def continuable(db: Session, account: Account, project: Project) -> list[Project]:
    """The manager's projects whose trials this one may join."""
    others = (other for other in access.projects_of(db, account) if other.trial_id != project.trial_id)
    return [other for other in others if kind_of(other) == kind_of(project)]
