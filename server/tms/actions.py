"""Connecting a TMS, and linking what could not be matched."""

from typing import Annotated

from msgspec import Meta
from sqlmodel import Session

from postedit.errors import InputError
from postedit.files import UserFile
from reports.tms import read_snapshot
from reports.tms.sheet import read_sheet
from server.core.actions import Done, Question, Scope, action
from server.core.names import file_named
from server.store.tables import Project
from server.tms import snapshots
from server.tms.edits import team_of
from server.tms.rates import noting_rates
from server.tms.refreshing import refresh
from server.tms.tables import TmsConnection

Target = Annotated[str, Meta(description="Its id in the TMS; “none” if it is not there; “auto” to match by name.")]
_NOT_IN_TMS, _BY_NAME = "none", "auto"


@action(administrator=True)
def connect_tms(
    scope: Scope, *, spec: Annotated[str, Meta(max_length=2000, description="KIND[,key=value...]")]
) -> Done:
    """Read a TMS now and every few minutes. It takes an administrator, since the server's credentials go to it."""
    connection = snapshots.connection_for(scope.project, spec)
    if connection.kind == snapshots.SHEET:
        raise InputError("Upload the sheet instead, with upload-tms-sheet.", on_page="Upload the sheet below instead.")
    snapshot = read_snapshot(connection)
    with scope.writing() as (db, project), noting_rates(db, project):
        snapshots.keep(db, project, spec.strip(), snapshot)
    return Done("Connected the TMS.")


@action()
def upload_tms_sheet(scope: Scope, *, sheet: UserFile) -> Done:
    """Take clients, jobs, people and rates from a CSV or xlsx sheet, in place of the last one."""
    snapshot = read_sheet(sheet, snapshots.connection_for(scope.project, snapshots.SHEET))
    if not snapshot.tasks:
        raise sheet.error("no row has a file in this project's language pair.")
    with scope.writing() as (db, project), noting_rates(db, project):
        stored = db.get(TmsConnection, project.id)
        if stored and stored.spec != snapshots.SHEET:
            raise InputError("This project is connected to a TMS. Remove that connection first.")
        snapshots.keep(db, project, snapshots.SHEET, snapshot)
    return Done(f"Read {sheet.name}.")


@action()
def refresh_tms(scope: Scope) -> Done:
    """Read the TMS again now."""
    with scope.reading() as (db, project):
        if _stored(db, project).spec == snapshots.SHEET:
            raise InputError("To refresh a sheet, upload it again.")
    if failure := refresh(scope.services, project.id):
        raise InputError(failure)
    return Done("Read the TMS.")


@action(asks=Question("Remove the TMS?", "Its clients, jobs and rates, and the links that you made, go.", "Remove"))
def remove_tms(scope: Scope) -> Done:
    """Forget the TMS. The job, its text and its measurements stay."""
    with scope.writing() as (db, project), noting_rates(db, project):
        db.delete(_stored(db, project))
    return Done("Removed the TMS. The job goes on.")


@action(reads=True)
def tms_status(scope: Scope) -> snapshots.Status:
    """Show the TMS's notices, and how each file and person is linked."""
    with scope.reading() as (db, project):
        return snapshots.status_for(db, scope.account, project, _stored(db, project))


@action()
def link_tms_file(scope: Scope, *, name: str, to: Target) -> Done:
    """Say which of the TMS's files one of ours is."""
    with scope.writing() as (db, project), noting_rates(db, project):
        stored = _stored(db, project)
        ids = set(snapshots.visible_to(db, scope.account, project, stored).tasks)
        stored.files = _relinked(stored.files, file_named(db, project, name, even_removed=True).name, to, ids)
    return Done(f"Saved the link of {name}.")


@action()
def link_tms_person(scope: Scope, *, name: str, to: Target) -> Done:
    """Say who in the TMS one of our translators or reviewers is."""
    with scope.writing() as (db, project), noting_rates(db, project):
        stored = _stored(db, project)
        if name not in {person.name for person in team_of(db, project)}:
            raise InputError(f"The project has no translator or reviewer named “{name}”.")
        ids = set(snapshots.visible_to(db, scope.account, project, stored).members)
        stored.people = _relinked(stored.people, name, to, ids)
    return Done(f"Saved the link of {name}.")


def _stored(db: Session, project: Project) -> TmsConnection:
    if (stored := db.get(TmsConnection, project.id)) is None:
        raise InputError("This project has no TMS. Connect one, or upload a sheet.")
    return stored


def _relinked(chosen: dict[str, str], name: str, to: str, ids: set[str]) -> dict[str, str]:
    if to in ids or to == _NOT_IN_TMS:
        return chosen | {name: to if to in ids else ""}
    if to != _BY_NAME:
        raise InputError(f"The TMS has nothing with the id “{to[:200]}” that you may link to.")
    return {other: id_ for other, id_ in chosen.items() if other != name}
