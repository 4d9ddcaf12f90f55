"""The glossary in force: the latest that was loaded for a project or its client, and terms added one by one."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import asdict
from sqlmodel import Session, col, delete, func, select

from assist.messages import Term
from assist.tokens import fold
from postedit.errors import InputError
from server.files.assets import Pool, changing_assets
from server.files.tables import GlossaryEntry
from server.store import insert_new
from server.store.columns import now_ms
from server.store.tables import Project

_SINGLE = col(GlossaryEntry.single)


def glossary_of(db: Session, pool: Pool) -> list[Term]:
    """What a loaded glossary forbids stays forbidden, whatever was added before it."""
    loaded = _terms(db, pool, ~_SINGLE, GlossaryEntry.added_at == _latest(db, pool))
    forbidden = [term for term in loaded if term.forbidden]
    return loaded + [term for term in single_terms(db, pool) if not _forbids(forbidden, term)]


def single_terms(db: Session, pool: Pool) -> list[Term]:
    return _terms(db, pool, _SINGLE)


def load_glossary(db: Session, project: Project, terms: Sequence[Term]) -> None:
    """Replace what this project loaded. Other jobs' earlier glossaries stay behind it, should it leave its client."""
    changing_assets(db, project, keeps_memory=True)
    common = {"project_id": project.id, "added_at": max(now_ms(), _latest(db, Pool.of(project)) + 1), "single": False}
    db.exec(delete(GlossaryEntry).where(col(GlossaryEntry.project_id) == project.id, ~_SINGLE))
    insert_new(db, GlossaryEntry, [common | asdict(term) for term in terms])


def add_single_term(db: Session, project: Project, term: Term) -> None:
    if _forbids(glossary_of(db, Pool.of(project)), term):
        raise InputError(f"The glossary forbids “{term.target}” for “{term.source}”. Load one that does not.")
    remove_single_term(db, project, term)
    db.add(GlossaryEntry(project_id=project.id, single=True, **asdict(term)))
    changing_assets(db, project, keeps_memory=True)


def remove_single_term(db: Session, project: Project, term: Term) -> bool:
    """Says whether there was one with this source and target."""
    alike = delete(GlossaryEntry).filter_by(source=term.source, target=term.target)
    if removed := db.exec(alike.where(Pool.of(project).entries(GlossaryEntry), _SINGLE)).rowcount > 0:
        changing_assets(db, project, keeps_memory=True)
    return removed


def _forbids(terms: Iterable[Term], wanted: Term) -> bool:
    source, target = fold(wanted.source), fold(wanted.target)
    return any(term.forbidden and fold(term.target) == target and fold(term.source) in ("", source) for term in terms)


def _terms(db: Session, pool: Pool, *conditions: Any) -> list[Term]:
    terms = select(GlossaryEntry.source, GlossaryEntry.target, GlossaryEntry.note, GlossaryEntry.forbidden)
    terms = terms.where(pool.entries(GlossaryEntry), *conditions)
    return [Term(*row) for row in db.exec(terms.order_by(col(GlossaryEntry.id)))]


def _latest(db: Session, pool: Pool) -> int:
    return db.exec(select(func.max(GlossaryEntry.added_at)).where(pool.entries(GlossaryEntry), ~_SINGLE)).one() or 0
