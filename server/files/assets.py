"""Which projects share a memory and a glossary: those of one client in one pair, or else one alone."""

from dataclasses import dataclass
from typing import Any, Self

import sqlalchemy as sa
from sqlmodel import Session, col, select, update

from cat_plugin.turns import standing_aside
from server.files.tables import FixedContext
from server.store import change_at_the_end
from server.store.tables import Assets, Project, Segment


@dataclass(frozen=True)
class Pool:
    assets_id: int | None
    project_id: int | None = None
    may_leave: bool = False
    """Whether it is only the part that may leave the network, which no local-only project gave."""

    @classmethod
    def of(cls, project: Project) -> Self:
        return cls(project.assets_id, project.id)

    def entries(self, table: Any) -> sa.ColumnElement[bool]:
        """Selects its rows of the memory or the glossary."""
        loaded = self._holds(table.project_id)
        if self.assets_id is None:
            return loaded
        inherited = col(table.assets_id) == self.assets_id
        return loaded | (inherited & col(table.local_only).is_not(True) if self.may_leave else inherited)

    def segments(self) -> sa.ColumnElement[bool]:
        return self._holds(Segment.project_id)

    def _holds(self, project_id: Any) -> sa.ColumnElement[bool]:
        if self.assets_id is None:
            return col(project_id).in_([self.project_id])
        members = select(Project.id).where(Project.assets_id == self.assets_id)
        return col(project_id).in_(members.where(~col(Project.local_only)) if self.may_leave else members)


def changing_assets(db: Session, project: Project, *, keeps_memory: bool = False) -> Assets:
    """The project's assets, made if it has none, and marked so that the aids and the engines load them again."""
    if project.assets is None:
        project.assets = Assets(source_lang=project.source_lang, target_lang=project.target_lang)
        db.flush()
    ours = col(Assets.id) == project.assets.id
    with standing_aside():
        db.exec(select(Assets.id).where(ours).with_for_update(key_share=True))  # its projects take turns, across trials
    raised = update(Assets).where(ours).values(revision=Assets.revision + 1)
    change_at_the_end(db, raised if keeps_memory else raised.values(memory_revision=Assets.memory_revision + 1))
    redraw_if_informed(db, col(Project.assets_id) == project.assets.id)
    return project.assets


def redraw_if_informed(db: Session, projects: sa.ColumnElement[bool]) -> None:
    """Have those whose engines were given context draw their unopened segments again, since it may have changed."""
    informed = sa.exists().where(col(FixedContext.segment_id) == Segment.id, col(Segment.project_id) == Project.id)
    chosen = col(Project.id).in_(db.exec(select(Project.id).where(projects)).all())
    change_at_the_end(db, update(Project).where(chosen, informed).values(epoch=Project.epoch + 1))
