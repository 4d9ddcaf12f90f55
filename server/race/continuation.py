"""Whether a project can carry on with an earlier one's trial."""

from sqlmodel import Session, select

from server.core import access
from server.store.tables import Account, Draw, Project, Segment


def has_begun(db: Session, project: Project) -> bool:
    return db.exec(select(Draw.id).join(Segment).where(Segment.project_id == project.id).limit(1)).first() is not None


def continuable(db: Session, account: Account, project: Project) -> list[Project]:
    """The manager's projects whose trials this one may join."""

    def kind(project: Project) -> tuple[str, str, str]:
        return project.source_lang, project.target_lang, project.effort

    others = (other for other in access.projects_of(db, account) if other.trial_id != project.trial_id)
    return [other for other in others if kind(other) == kind(project)]
