"""What a report is about: one project, or its whole trial as one manager may see it."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlmodel import Session, col, func, select

from postedit.observations import Observation
from reports.quality.reviews import Review
from server import observations
from server.core.pooling import spelt_as
from server.core.steering import managed_by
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

    def is_large(self, db: Session) -> bool:
        project = self.project(db)
        return observations.is_large(db, project.trial if self.readable else project)

    def observations(self, db: Session, *conditions: Any) -> list[Observation]:
        """Conditions narrow the `Segment`s. Other managers' work comes with no text, and with numbers for names."""
        if not self.readable:
            return observations.observations_of(db, self.project(db), *conditions)
        labels = _Labels(db, self.project(db).trial_id, self.readable)
        wanted = set(db.exec(select(Segment.project_id).where(*conditions).distinct())) if conditions else None
        return [
            labels.relabelled(project, seen)
            for project in labels.projects
            if wanted is None or project.id in wanted
            for seen in observations.observations_of(db, project, *conditions)
        ]

    def reviews(self, db: Session) -> list[Review]:
        """Of the manager's own projects only, as a review is made of text."""
        if not self.readable:
            return reviews_of(db, self.project(db))
        labels = _Labels(db, self.project(db).trial_id, self.readable)
        return [
            review._replace(work=labels.relabelled(project, review.work))
            for project in labels.projects
            if project.id in labels.readable
            for review in reviews_of(db, project)
        ]


class _Labels:
    """A name for each of a trial's projects, files and translators, which no other one has."""

    def __init__(self, db: Session, trial_id: int, readable: Collection[int]) -> None:
        self.readable, in_trial = set(readable), Project.trial_id == trial_id
        self.projects = db.exec(select(Project).where(in_trial).order_by(col(Project.id))).all()
        own = {project.id: project.name for project in self.projects if project.id in self.readable}
        others = [project for project in self.projects if project.id not in own]
        self._projects = _told_apart(own, {project_id: f"#{project_id}" for project_id in own})
        self._projects |= _numbered("Another project", (project.id for project in others))
        self._clients = _numbered("Another client", (project.client_id for project in others if project.client_id))
        files = select(File.id, File.project_id, File.name).join(Project).where(in_trial)
        self._files = self._labelled(db.exec(files.order_by(col(File.id))).all(), "Another file")
        identity = func.coalesce(Person.linguist_id, -Person.id)  # an erased person is nobody's any more
        people = select(identity, Person.project_id, Person.name).join(Project).order_by(col(Person.id))
        translators = db.exec(people.where(in_trial, Person.role == "translator")).all()
        self._translators = self._labelled(translators, "Another translator")

    def relabelled(self, project: Project, seen: Observation) -> Observation:
        name, document = self._projects[project.id], self._files[project.id, seen.document]
        translator = self._translators.get((project.id, seen.translator), "")
        seen = spelt_as(project.trial, seen)
        if project.id in self.readable:
            return seen._replace(project=name, document=document, translator=translator or seen.translator)
        # Built from a list of what is safe, so that a field added later cannot leak.
        figures = {figure: getattr(seen, figure) for figure in _FIGURES}
        client = self._clients.get(project.client_id or 0, "")
        return Observation(name, document, translator=translator, client=client, source="", mt="", target="", **figures)

    def _labelled(self, rows: Sequence[tuple[Any, int, str]], stranger: str) -> dict[tuple[int, str], str]:
        """From rows of identity, project and name, the label for each project and name."""
        own = [row for row in reversed(rows) if row[1] in self.readable]
        known = _told_apart(
            {identity: name for identity, _, name in own},
            {identity: self._projects[project] for identity, project, _ in own},
        )
        unknown = _numbered(stranger, (identity for identity, project, _ in rows if project not in self.readable))
        return {
            (project, name): (known if project in self.readable else unknown)[identity]
            for identity, project, name in rows
        }


def _numbered(stranger: str, keys: Iterable[_Key]) -> dict[_Key, str]:
    """By order and not by id, which a manager may know from elsewhere."""
    return {key: f"{stranger} {number}" for number, key in enumerate(dict.fromkeys(keys), 1)}


_FIGURES = (
    "segment", "source_lang", "target_lang", "engine", "source_words", "edit_distance", "raw_seconds", "active_seconds",
    "capped", "discarded", "discard_seconds", "excluded", "probabilities", "order", "match", "effort", "domain", "date",
    "condition", "segment_id", "confirmed",
)  # fmt: skip


def _told_apart(names: Mapping[_Key, str], marks: Mapping[_Key, str]) -> dict[_Key, str]:
    """Namesakes get their marks after their names."""
    bearers = Counter(names.values())
    return {key: name if bearers[name] == 1 else f"{name} ({marks[key]})" for key, name in names.items()}
