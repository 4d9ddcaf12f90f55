"""The links of translators, reviewers and vendors, and which jobs each one opens.

A link opens the job that it was made for, and can open its linguist's other jobs. The manager who made it has seen its
token, so it opens another job only while they manage that job's project.
"""

import hmac
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, delete, select
from werkzeug.exceptions import Unauthorized

from postedit.linguists import Credential
from server.core import access
from server.store import insert_new
from server.store.columns import now_ms
from server.store.prepared import Prepared, Reader, columns_of, instance_in
from server.store.tables import Account, JobLink, Linguist, Person, Project

DEAD_LINK = "This link does not work, or no longer does. Ask your project manager for a new one."

_MADE_FOR_IT = col(JobLink.made_for) == JobLink.person_id
_HOLDER = sa.select(*columns_of(Person)).join(JobLink).where(col(JobLink.token_hash) == sa.bindparam("token"))
_IN_FIRST_JOB = Prepared(_HOLDER.where(_MADE_FOR_IT))
_IN_NAMED_JOB = Prepared(_HOLDER.where(col(Person.key) == sa.bindparam("job")))


class OpenJob(NamedTuple):
    person: Person
    project: Project
    first: bool
    """The link was made for this job, so its token needs no key."""

    def credential(self, token: str) -> Credential:
        return Credential(token, "" if self.first else self.person.key)


def person_for(db: Reader, credential: Credential) -> Person | None:
    """The link's holder in the job that the credential names, if that job is open to it."""
    if credential.job and not credential.job.isalnum():  # PostgreSQL fails on a NUL
        return None
    token, job = access.token_hash(credential.token), credential.job
    row = _IN_NAMED_JOB.first(db, token=token, job=job) if job else _IN_FIRST_JOB.first(db, token=token)
    return instance_in(db, Person, row) if row else None


def translator_for(db: Reader, credential: Credential) -> Person:
    person = person_for(db, credential)
    if person is None or person.role != "translator":
        raise Unauthorized(DEAD_LINK)
    return person


def gateway_key(token: str, person: Person) -> Credential:
    """A key for one job's proposals alone. It is left in other people's systems, which must not get the link."""
    return Credential(_gateway_token(access.token_hash(token), person), person.key)


def gateway_user(db: Session, key: Credential) -> Person:
    """The translator behind a gateway's key. A link serves as one too."""
    for hashed, person in db.exec(select(JobLink.token_hash, Person).join(Person).where(_is_job(key.job))):
        if person.role == "translator" and hmac.compare_digest(
            key.token.encode(errors="replace"), _gateway_token(hashed, person).encode()
        ):
            return person
    return translator_for(db, key)


def _gateway_token(hashed_token: str, person: Person) -> str:
    return hmac.new(hashed_token.encode(), person.key.encode(), "sha256").hexdigest()[:48]


def jobs_of(db: Session, token: str) -> list[OpenJob]:
    """All that a link opens, newest first."""
    query = select(Person, Project, _MADE_FOR_IT).select_from(JobLink).join(Person).join(Project)
    query = query.where(JobLink.token_hash == access.token_hash(token)).order_by(col(Person.id).desc())
    return [OpenJob(*row) for row in db.exec(query)]


def linked(db: Session, project: Project) -> set[int]:
    """The ids of the project's people whom some link lets in."""
    return set(db.exec(select(JobLink.person_id).join(Person).where(Person.project_id == project.id)))


def parts_of(db: Session, person: Person, account: Account | None = None) -> Sequence[Person]:
    """The same human in each of their projects, oldest first; or only in those that an account manages."""
    same = Person.linguist_id == person.linguist_id if person.linguist_id else Person.id == person.id
    query = select(Person).where(same).order_by(col(Person.id))
    return db.exec(query.where(access.manages(account, Person.project_id)) if account else query).all()


def new_token(db: Session, person: Person, maker: Account, *, replacing: bool = False) -> str:
    """Make a link to this job and the person's other open ones. Replacing leaves other managers' jobs alone."""
    _take_turn(db, person)
    ids = _ids(parts_of(db, person, maker))
    still_open = set(db.exec(select(JobLink.person_id).where(col(JobLink.person_id).in_(ids))))
    if replacing:
        db.exec(delete(JobLink).where(col(JobLink.person_id).in_(ids)))
    token = access.random_token()
    _open(db, access.token_hash(token), person.id, maker, still_open | {person.id})
    return token


def let_in(db: Session, person: Person, account: Account) -> bool:
    """Open this job to the links that the person holds for the account's projects. Returns whether any opens it now."""
    _take_turn(db, person)
    held = select(JobLink.token_hash, JobLink.made_for, JobLink.maker_id).distinct()
    held = held.where(col(JobLink.person_id).in_(_ids(parts_of(db, person, account))))
    for hashed_token, made_for, maker_id in db.exec(held).all():
        maker = db.get(Account, maker_id) if maker_id else None
        if maker and access.managed_project(db, maker, person.project_id):
            _open(db, hashed_token, made_for, maker, [person.id])
    return is_open(db, person)


def is_open(db: Session, person: Person) -> bool:
    return db.exec(select(JobLink).where(JobLink.person_id == person.id).limit(1)).first() is not None


def close(db: Session, person: Person) -> None:
    """No link opens this job any more."""
    _take_turn(db, person)
    db.exec(delete(JobLink).where(col(JobLink.person_id) == person.id))


def lacking_one_link(db: Session, people: Sequence[Person]) -> Person | None:
    """The newest of these people's open jobs, unless some link opens all that are open."""
    opened = defaultdict(set)
    for row in db.exec(select(JobLink).where(col(JobLink.person_id).in_(_ids(people)))):
        opened[row.token_hash].add(row.person_id)
    every = set().union(*opened.values())
    return db.get(Person, max(every)) if every and every not in opened.values() else None


def opens_beyond(db: Session, person: Person, account: Account) -> bool:
    """Whether a link that was made for this job opens one that the account does not manage."""
    beyond = JobLink.made_for == person.id, ~access.manages(account, Person.project_id)
    return db.exec(select(JobLink).join(Person).where(*beyond).limit(1)).first() is not None


def part_company(db: Session, person: Person) -> None:
    """No link opens both this job and another any more. Each keeps the side that it was made for."""
    _take_turn(db, person)
    here, made_here = col(JobLink.person_id) == person.id, col(JobLink.made_for) == person.id
    db.exec(delete(JobLink).where(here != made_here))


def withdraw(db: Session, maker: Account, *, leaving: bool = False) -> tuple[list[Person], list[Person]]:
    """Close the further jobs of a manager's links, in projects that are no longer theirs.

    Returns who is left with no link there, and who still holds one that was made for that project.
    """
    db.flush()
    lost = sa.true() if leaving else ~access.manages(maker, Person.project_id)
    rows = db.exec(select(JobLink, Person).join(Person).where(JobLink.maker_id == maker.id, lost)).all()
    closed, exposed = {}, {}
    for row, person in rows:
        if row.made_for == person.id:
            exposed[person.id] = person
        else:
            closed[person.id] = person
            db.delete(row)
    return [person for person in closed.values() if not is_open(db, person)], list(exposed.values())


def _is_job(job_id: str) -> sa.ColumnElement[bool]:
    return col(Person.key) == job_id if job_id.isalnum() else sa.false()  # PostgreSQL fails on a NUL


def _open(db: Session, hashed_token: str, made_for: int, maker: Account, person_ids: Iterable[int]) -> None:
    fields = {"token_hash": hashed_token, "made_for": made_for, "maker_id": maker.id, "opened_at": now_ms()}
    insert_new(db, JobLink, [{**fields, "person_id": person_id} for person_id in person_ids])


def _take_turn(db: Session, person: Person) -> None:
    """A link spans trials, so their locks do not keep a revoked job from being copied to a new link."""
    db.flush()
    if person.linguist_id:
        db.get(Linguist, person.linguist_id, with_for_update=True)


def _ids(people: Iterable[Person]) -> list[int]:
    return [person.id for person in people]
