"""Finding a manager's projects among thousands, a page at a time."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col

from postedit.languages import language_name, likeliest_locale
from server.core.steering import managed_by
from server.store.tables import Account, Client, Project, Trial
from server.trials.attention import WORDING, Concern

PAGE_PROJECTS = 25
_COLUMNS = "source_lang", "target_lang", "effort", "domain"
CRITERIA = "q", "concern", *_COLUMNS


class Found(NamedTuple):
    projects: Sequence[Any]
    """One page of rows, newest first."""
    total: int
    page: int
    pages: int
    criteria: Mapping[str, str]
    notes: Mapping[int, list[str]]
    """What needs attention, by project id."""


def search(
    db: Session,
    account: Account,
    concerns: Mapping[int, Sequence[Concern]],
    criteria: Mapping[str, str],
    page: int,
    *conditions: sa.ColumnElement[bool],
) -> Found:
    """Each word of `q` must occur in the project's id, name, client, content type, languages or trial."""
    own = [col(getattr(Project, name)) for name in ("id", "name", "trial_id", "ended_at", *_COLUMNS)]
    named: Any = col(Client.name).label("client"), col(Trial.name).label("trial"), col(Trial.simulated)
    query = sa.select(*own, *named).select_from(Project).join(Trial).outerjoin(Client)
    query = query.where(managed_by(account), *conditions).order_by(col(Project.id).desc())
    exact = {name: criteria[name] for name in _COLUMNS if name in criteria}
    words, concern = criteria.get("q", "").casefold().split(), criteria.get("concern")
    # Not in SQL, since SQLite ignores the case of ASCII letters only.
    rows = [
        row
        for row in db.connection().execute(query)
        if all(_fits(name, getattr(row, name), value) for name, value in exact.items())
        and (not concern or concern in concerns.get(row.id, ()))
        and (not words or _has_words(row, words))
    ]
    pages = max(1, -(-len(rows) // PAGE_PROJECTS))
    page = min(page, pages)
    shown = rows[(page - 1) * PAGE_PROJECTS : page * PAGE_PROJECTS]
    notes = {row.id: [WORDING[concern] for concern in concerns.get(row.id, ())] for row in shown}
    return Found(shown, len(rows), page, pages, criteria, notes)


def _fits(column: str, value: str, wanted: str) -> bool:
    return likeliest_locale(value) == likeliest_locale(wanted) if column.endswith("_lang") else value == wanted


def _has_words(row: Any, words: Sequence[str]) -> bool:
    languages = language_name(row.source_lang), language_name(row.target_lang)
    text = " ".join(filter(None, (str(row.id), row.name, row.client, row.domain, row.trial, *languages))).casefold()
    return all(word in text for word in words)
