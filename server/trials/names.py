"""Trials by name. One with a name is the agency's, and one without is shown under the name of a project in it."""

from difflib import get_close_matches

import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from postedit.errors import InputError
from postedit.languages import same_language
from server.core.names import name_key, same_name
from server.core.pooling import Work, kind_of
from server.core.steering import managed_by, seen_by
from server.store.tables import Account, Project, Trial


def same_kind(db: Session, work: Work) -> sa.ColumnElement[bool]:
    """The condition on a `Trial` that this work could be in it."""
    columns = col(Trial.source_lang), col(Trial.target_lang), col(Trial.effort)
    stored = db.connection().execute(sa.select(*columns).distinct())
    return sa.tuple_(*columns).in_([tuple(kind) for kind in stored if kind_of(kind) == kind_of(work)])


def borrowed_names(db: Session, account: Account, *conditions: sa.ColumnElement[bool]) -> dict[int, str]:
    """For the trials without a name, by id: that of the first of the manager's projects in each."""
    firsts = select(func.min(Project.id)).join(Trial).where(managed_by(account), col(Trial.name).is_(None), *conditions)
    firsts = firsts.group_by(col(Project.trial_id))
    return dict(db.exec(select(Project.trial_id, Project.name).where(col(Project.id).in_(firsts))).all())


def known_names(db: Session, account: Account, *conditions: sa.ColumnElement[bool]) -> list[str]:
    """Of the named trials that the manager sees, each once."""
    names = db.exec(select(Trial.name).where(seen_by(account), *conditions).distinct())
    return sorted(filter(None, names), key=name_key)


def find(db: Session, account: Account, name: str, work: Work) -> Trial | None:
    """The trial of this name in any letter case, or else the one that this manager sees under it."""
    if trial := _named(db, name, work):
        return trial
    borrowed = borrowed_names(db, account, same_kind(db, work))
    ids = [trial_id for trial_id, shown in borrowed.items() if same_name(shown, name)]
    if len(ids) > 1:
        raise InputError(
            f"{len(ids)} projects named “{name}” have trials of their own. "
            "Give the trial that you mean a name first, or choose another name."
        )
    return db.get(Trial, ids[0]) if ids else None


def give_name(db: Session, trial: Trial, name: str) -> None:
    if (namesake := _named(db, name, trial)) and namesake.id != trial.id:
        raise InputError(
            f"There is a trial “{namesake.name}” for this language pair already, and two races cannot be added up. "
            "Choose another name. A project that has not begun can join that trial instead."
        )
    trial.name = name


def lookalike(db: Session, trial: Trial) -> Trial | None:
    """Another trial that may have been meant: its name is nearly the same, or it differs only in region or editing."""
    others = db.exec(select(Trial).where(col(Trial.name).is_not(None), Trial.id != trial.id))
    by_name = {
        name_key(other.name or ""): other
        for other in others
        if same_language(other.source_lang, trial.source_lang) and same_language(other.target_lang, trial.target_lang)
    }
    closest = get_close_matches(name_key(trial.name or ""), by_name, n=1, cutoff=0.8)
    return by_name[closest[0]] if closest else None


def _named(db: Session, name: str, work: Work) -> Trial | None:
    named = db.exec(select(Trial).where(same_kind(db, work), col(Trial.name).is_not(None)).order_by(col(Trial.id)))
    return next((trial for trial in named.all() if same_name(trial.name or "", name)), None)
