"""What a translator's own pages say of their work."""

import polars as pl
from msgspec import Struct
from sqlmodel import Session, col, func, select

from reports.inputs.columns import joined
from reports.inputs.frame import frame_of
from reports.productivity.findings import Group
from reports.productivity.personal import own_groups
from server.observations import observed
from server.pay.statements import OwnPay, own_pay
from server.reporting.facets import facets_of
from server.store.tables import Person, Project, Segment, StoredEvent


class OwnWork(Struct):
    measured: int
    """The confirmed segments that they were the first to translate."""
    groups: dict[str, list[Group]]
    overall: list[Group]
    """Over all the like jobs, if there are several."""
    pay: OwnPay
    events: int


def own_work(db: Session, project: Project, person_id: int, in_like_jobs: list[int]) -> OwnWork:
    """`in_like_jobs` has the id that the same linguist has as a person in each job of this kind."""
    person = db.get_one(Person, person_id)
    work = frame_of(_confirmed(db, person))
    in_project = col(StoredEvent.segment_id).in_(select(Segment.id).where(Segment.project_id == project.id))
    return OwnWork(
        len(work),
        own_groups(work, "pair", "document", "stage"),
        _overall(db, project, in_like_jobs) if len(in_like_jobs) > 1 else [],
        own_pay(db, project, person),
        db.exec(select(func.count()).where(in_project, StoredEvent.person_id == person.id)).one(),
    )


def own_facets(db: Session, project: Project, person_id: int) -> bytes:
    return facets_of(frame_of(observed(db, project, Segment.worker_id == person_id)))


def _confirmed(db: Session, person: Person) -> pl.DataFrame:
    return observed(db, db.get_one(Project, person.project_id), col(Segment.confirmed), Segment.worker_id == person.id)


def _overall(db: Session, project: Project, person_ids: list[int]) -> list[Group]:
    # Jobs may share their own and their files' names, and a person or a language may go by another name in each.
    work = joined(
        [
            _confirmed(db, db.get_one(Person, person_id)).with_columns(
                document=f"{person_id}/" + pl.col("document"),
                translator=pl.lit(""),
                source_lang=pl.lit(project.source_lang),
                target_lang=pl.lit(project.target_lang),
            )
            for person_id in person_ids
        ]
    )
    return own_groups(frame_of(work), "pair")["pair"]
