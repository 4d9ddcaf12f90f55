"""What a report is about: one project, or its whole trial as one manager may see it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import polars as pl
from sqlmodel import Session, col, func, select

from reports.inputs.columns import chance_names, completed, joined
from reports.quality.reviews import review_columns
from server.core.prebuilt import is_large
from server.core.steering import managed_by
from server.observations import observed
from server.review.sample import reviews_of
from server.store.tables import Account, File, Person, Project, Segment

_Key = TypeVar("_Key", bound=Hashable)


@dataclass(frozen=True)
class Subject:
    project_id: int
    """For a whole trial, the first of the manager's projects in it."""
    readable: tuple[int, ...] = ()
    """For a whole trial, the projects whose text and names the manager may see."""

    @classmethod
    def whole_trial(cls, db: Session, account: Account | None, trial_id: int) -> "Subject":
        """The trial as a manager with a project in it sees it. Without a manager, all of it is readable."""
        projects = select(Project.id).where(Project.trial_id == trial_id).order_by(col(Project.id))
        readable = tuple(db.exec(projects.where(managed_by(account)) if account else projects))
        return cls(readable[0], readable)

    def project(self, db: Session) -> Project:
        return db.get_one(Project, self.project_id)

    def project_names(self, db: Session) -> dict[int, str]:
        """As the columns have them, for the projects whose text they hold."""
        ids = self.readable or [self.project_id]
        return _project_names(db.exec(select(Project).where(col(Project.id).in_(ids))))

    def is_large(self, db: Session) -> bool:
        project = self.project(db)
        return is_large(db, project.trial if self.readable else project)

    def columns(self, db: Session, *conditions: Any, translations: bool = True) -> pl.DataFrame:
        """As `observed`. Other managers' work comes with no text, and with numbers for names."""

        def read(project: Project) -> pl.DataFrame:
            return observed(db, project, *conditions, translations=translations)

        if not self.readable:
            return read(self.project(db))
        labels = _Labels(db, self.project(db).trial_id, self.readable)
        wanted = set(db.exec(select(Segment.project_id).where(*conditions).distinct())) if conditions else None
        projects = (project for project in labels.projects if wanted is None or project.id in wanted)
        return joined([labels.relabelled(project, read(project)) for project in projects])

    def translations(self, db: Session, segment_ids: Sequence[int]) -> pl.DataFrame:
        """`mt` and `target` of a few segments, in this order."""
        found = self.columns(db, col(Segment.id).in_(segment_ids))
        wanted = pl.DataFrame({"segment_id": segment_ids})
        return wanted.join(found, "segment_id", "left", maintain_order="left").select("mt", "target")

    def reviews(self, db: Session) -> pl.DataFrame:
        """Of the manager's own projects only, as a review is made of text."""
        if not self.readable:
            return review_columns(reviews_of(db, self.project(db)))
        labels = _Labels(db, self.project(db).trial_id, self.readable)
        own = ((project, reviews_of(db, project)) for project in labels.projects if project.id in labels.readable)
        return joined([labels.relabelled(project, review_columns(reviews)) for project, reviews in own if reviews])


class _Labels:
    """A name for each of a trial's projects, files and translators, which no other one has."""

    def __init__(self, db: Session, trial_id: int, readable: Collection[int]) -> None:
        self.readable, in_trial = set(readable), Project.trial_id == trial_id
        self.projects = db.exec(select(Project).where(in_trial).order_by(col(Project.id))).all()
        others = [project for project in self.projects if project.id not in self.readable]
        self._projects = _project_names(project for project in self.projects if project.id in self.readable)
        self._projects |= _numbered("Another project", (project.id for project in others))
        self._clients = _numbered("Another client", (project.client_id for project in others if project.client_id))
        files = select(File.id, File.project_id, File.name).join(Project).where(in_trial)
        self._files = self._labelled(db.exec(files.order_by(col(File.id))).all(), "Another file")
        identity = func.coalesce(Person.linguist_id, -Person.id)  # an erased person is nobody's any more
        people = select(identity, Person.project_id, Person.name).join(Project).order_by(col(Person.id))
        translators = db.exec(people.where(in_trial, Person.role == "translator")).all()
        self._translators = self._labelled(translators, "Another translator")

    def relabelled(self, project: Project, columns: pl.DataFrame) -> pl.DataFrame:
        """Also under the trial's language tags, so that a report pools the work with the rest."""
        labels = {
            "project": pl.lit(self._projects[project.id]),
            "document": pl.col("document").replace_strict(self._files[project.id], return_dtype=pl.String),
            "source_lang": pl.lit(project.trial.source_lang),
            "target_lang": pl.lit(project.trial.target_lang),
        }
        translator, people = pl.col("translator"), self._translators[project.id]
        if project.id in self.readable:
            return columns.with_columns(translator.replace(people), **labels)
        # Built from a list of what is safe, so that a field added later cannot leak.
        figures = columns.select(
            *_FIGURES,
            *chance_names(columns),
            translator.replace_strict(people, default="", return_dtype=pl.String),
            **labels,
            **dict.fromkeys(("source", "mt", "target"), pl.lit("")),
            client=pl.lit(self._clients.get(project.client_id or 0, "")),
        )
        return completed(figures)

    def _labelled(self, rows: Sequence[tuple[Any, int, str]], stranger: str) -> dict[int, dict[str, str]]:
        """From rows of identity, project and name, each project's label for each name."""
        own = [row for row in reversed(rows) if row[1] in self.readable]
        known = _told_apart(
            {identity: name for identity, _, name in own},
            {identity: self._projects[project] for identity, project, _ in own},
        )
        unknown = _numbered(stranger, (identity for identity, project, _ in rows if project not in self.readable))
        labels = defaultdict[int, dict[str, str]](dict)
        for identity, project, name in rows:
            labels[project][name] = (known if project in self.readable else unknown)[identity]
        return labels


def _project_names(projects: Iterable[Project]) -> dict[int, str]:
    names = {project.id: project.name for project in projects}
    return _told_apart(names, {project_id: f"#{project_id}" for project_id in names})


def _numbered(stranger: str, keys: Iterable[_Key]) -> dict[_Key, str]:
    """By order and not by id, which a manager may know from elsewhere."""
    return {key: f"{stranger} {number}" for number, key in enumerate(dict.fromkeys(keys), 1)}


_FIGURES = (
    "segment", "engine", "source_words", "edit_distance", "raw_seconds", "active_seconds", "capped", "discarded",
    "discard_seconds", "excluded", "order", "match", "effort", "domain", "date", "condition", "segment_id", "confirmed",
    "simulated",
)  # fmt: skip


def _told_apart(names: Mapping[_Key, str], marks: Mapping[_Key, str]) -> dict[_Key, str]:
    """Namesakes get their marks after their names."""
    bearers = Counter(names.values())
    return {key: name if bearers[name] == 1 else f"{name} ({marks[key]})" for key, name in names.items()}
