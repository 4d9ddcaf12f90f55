"""The glossary in force: of all that were loaded for a project or its client, the latest."""

from collections.abc import Sequence

from msgspec.structs import asdict
from sqlmodel import Session, col, delete, func, select

from assist.messages import Term
from server.files.assets import Pool, changing_assets
from server.files.tables import GlossaryEntry
from server.store import insert_new
from server.store.columns import now_ms
from server.store.tables import Project


def glossary_of(db: Session, pool: Pool) -> list[Term]:
    terms = select(GlossaryEntry.source, GlossaryEntry.target, GlossaryEntry.note, GlossaryEntry.forbidden)
    in_force = pool.entries(GlossaryEntry), GlossaryEntry.added_at == _latest(db, pool)
    return [Term(*row) for row in db.exec(terms.where(*in_force).order_by(col(GlossaryEntry.id)))]


def load_glossary(db: Session, project: Project, terms: Sequence[Term]) -> None:
    """Replace what this project loaded. Other jobs' earlier glossaries stay behind it, should it leave its client."""
    changing_assets(db, project)
    common = {"project_id": project.id, "added_at": max(now_ms(), _latest(db, Pool.of(project)) + 1)}
    db.exec(delete(GlossaryEntry).where(col(GlossaryEntry.project_id) == project.id))
    insert_new(db, GlossaryEntry, [common | asdict(term) for term in terms])


def _latest(db: Session, pool: Pool) -> int:
    return db.exec(select(func.max(GlossaryEntry.added_at)).where(pool.entries(GlossaryEntry))).one() or 0
