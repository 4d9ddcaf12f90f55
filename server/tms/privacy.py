"""Keeps erased people out of the copies of a TMS, which goes on naming them."""

import hashlib
from collections.abc import Container

from msgspec.structs import replace
from sqlmodel import Session, select

from reports.tms import Snapshot
from reports.tms.snapshot import Member
from server.store.tables import Project
from server.tms.tables import ErasedMember

_ERASED = "Erased person"


def digest(system: str, member_id: str) -> str:
    """A member's id is often their name."""
    return hashlib.sha256(f"{system}\n{member_id}".encode()).hexdigest()


def without_erased(
    db: Session, project: Project, system: str, snapshot: Snapshot, *, on_team: Container[str], on_job: Container[str]
) -> Snapshot:
    """Someone stays who has been invited again, or who was erased elsewhere and has a part in this job."""
    erased = db.exec(select(ErasedMember)).all()
    anywhere, here = {row.digest for row in erased}, {row.digest for row in erased if row.project_id == project.id}
    gone = {
        member.id
        for member in snapshot.members
        if member.id not in on_team and digest(system, member.id) in (here if member.id in on_job else anywhere)
    }
    if not gone:
        return snapshot
    new_ids = {id_: f"erased-{digest(system, id_)[:12]}" for id_ in gone}

    def renamed(ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new_ids.get(id_, id_) for id_ in ids)

    return Snapshot(
        [
            replace(task, translators=renamed(task.translators), reviewers=renamed(task.reviewers))
            for task in snapshot.tasks
        ],
        [Member(new_ids[member.id], _ERASED) if member.id in gone else member for member in snapshot.members],
        [rate for rate in snapshot.rates if rate.member not in gone],
        [edit for edit in snapshot.edits if edit.member not in gone],
        snapshot.notes,
    )
