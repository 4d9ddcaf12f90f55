"""A project's TMS: keeping its snapshot, and what the snapshot adds to the reports."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace
from sqlmodel import Session, col, func, select

from postedit.formats.phrase_job import HEAD_BYTES, phrase_job
from reports.tms import Connection, Snapshot
from reports.tms.linking import Directory
from reports.tms.renaming import carried_over
from reports.tms.snapshot import Rate, Task
from server.store import insert_new
from server.store.columns import now_ms
from server.store.tables import Account, File, Original, Person, Project
from server.tms import privacy
from server.tms.edits import record_edits, team_of
from server.tms.tables import ErasedMember, TmsConnection

if TYPE_CHECKING:
    import polars as pl

SHEET = "sheet"
"""The spec of an uploaded sheet, which only a new upload refreshes."""


class Match(msgspec.Struct):
    name: str
    state: str
    """linked, unmatched, ambiguous, or left out by the manager."""
    candidates: tuple[str, ...]
    by_hand: bool


class Status(msgspec.Struct):
    spec: str
    read_at: int
    failure: str | None
    notes: list[str]
    files: list[Match]
    people: list[Match]


def connection_for(project: Project, spec: str) -> Connection:
    return Connection.parse(spec, project.source_lang, project.target_lang, project.created_at)


def snapshot_of(stored: TmsConnection) -> Snapshot:
    return msgspec.json.decode(stored.snapshot, type=Snapshot)


def keep(db: Session, project: Project, spec: str, snapshot: Snapshot) -> TmsConnection:
    """Store a snapshot. Its edits become events and are not kept twice, so that erasure reaches all the text."""
    stored = db.get(TmsConnection, project.id) or TmsConnection(project_id=project.id, spec=spec, snapshot=b"")
    if _system(project, stored.spec) != _system(project, spec):
        stored.files, stored.people = {}, {}  # another system's ids may be the same by chance
    elif spec == SHEET and stored.snapshot:
        stored.files, stored.people = carried_over(snapshot_of(stored), snapshot, stored.files, stored.people)
    team = {person.name for person in team_of(db, project)}
    stored.people = {name: id_ for name, id_ in stored.people.items() if name in team}  # not those who were erased
    snapshot = _without_erased(db, project, stored, spec, snapshot)
    encoded = msgspec.json.encode(replace(snapshot, edits=[]))
    if encoded != stored.snapshot:
        project.trial.revision += 1
    stored.spec, stored.snapshot, stored.read_at, stored.failure = spec, encoded, now_ms(), None
    stored.notes = snapshot.notes + record_edits(db, project, stored, snapshot)
    db.add(stored)
    return stored


def keep_link(db: Session, project: Project, name: str, new_name: str) -> None:
    """Before a file is renamed, so that the work in it keeps its client, job and rate."""
    if stored := db.get(TmsConnection, project.id):
        link = _directory(db, stored).file(name, project.source_lang, project.target_lang, stored.files.get(name))
        if link.id:
            stored.files = stored.files | {new_name: link.id}


def forget(db: Session, project: Project, person: Person, name: str) -> None:
    """Take someone who has just been erased out of the project's copy, and out of all later reads."""
    if (stored := db.get(TmsConnection, project.id)) is None or person.role == "vendor":
        return
    snapshot, system = snapshot_of(stored), _system(project, stored.spec)
    members = Directory(snapshot).person(name, stored.people.get(name)).candidates
    insert_new(db, ErasedMember, [{"digest": privacy.digest(system, id_), "project_id": project.id} for id_ in members])
    if all(other.name != name for other in team_of(db, project)):
        stored.people = {other: id_ for other, id_ in stored.people.items() if other != name}
    stored.snapshot = msgspec.json.encode(_without_erased(db, project, stored, stored.spec, snapshot))
    names = name, *(member.name for member in snapshot.members if member.id in members)
    stored.notes = [note for note in stored.notes if not any(one in note for one in names)]


def visible_to(db: Session, account: Account, project: Project, stored: TmsConnection) -> Directory:
    """What the account may see and link to."""
    directory = _directory(db, stored)
    if _sees_all(account, project, stored):
        return directory
    tasks = _own_tasks(db, project, stored, directory)
    members = _members_of(tasks) | _team_members(db, project, stored, directory)
    return Directory(Snapshot(tasks, [member for id_, member in directory.members.items() if id_ in members]))


def annotated(db: Session, project: Project, columns: "pl.DataFrame") -> "pl.DataFrame":
    stored = db.get(TmsConnection, project.id)
    return _directory(db, stored).annotate(columns, stored.files) if stored else columns


def status_of(db: Session, project: Project, stored: TmsConnection) -> Status:
    directory, pair = _directory(db, stored), (project.source_lang, project.target_lang)
    files = _file_names(db, project, stored)
    people = sorted({person.name for person in team_of(db, project)})
    return Status(
        stored.spec,
        stored.read_at,
        stored.failure,
        stored.notes,
        [_match(name, directory.file(name, *pair, stored.files.get(name)).candidates, stored.files) for name in files],
        [_match(name, directory.person(name, stored.people.get(name)).candidates, stored.people) for name in people],
    )


def status_for(db: Session, account: Account, project: Project, stored: TmsConnection) -> Status:
    status = status_of(db, project, stored)
    if not _sees_all(account, project, stored):
        status.notes = [note for note in status.notes if note not in snapshot_of(stored).notes]  # they name projects
    return status


def rates_for(db: Session, project: Project) -> list[Rate]:
    """The rates of the jobs that this project's files are linked to."""
    if (stored := db.get(TmsConnection, project.id)) is None:
        return []
    linked = {file.candidates[0] for file in status_of(db, project, stored).files if file.state == "linked"}
    snapshot = snapshot_of(stored)
    jobs = {task.place: task for task in snapshot.tasks if task.id in linked}
    return [rate for rate in snapshot.rates if any(map(rate.covers, jobs.values()))]


def _sees_all(account: Account, project: Project, stored: TmsConnection) -> bool:
    """A connection to a whole TMS account also holds other clients' work."""
    connection = connection_for(project, stored.spec)
    return account.administrator or connection.kind == SHEET or bool(connection.options.get("project"))


def _system(project: Project, spec: str) -> str:
    """Names the place within which an id means one thing."""
    connection = connection_for(project, spec)
    return f"{connection.kind} {project.id if connection.kind == SHEET else connection.options.get('url', '')}"


def _without_erased(db: Session, project: Project, stored: TmsConnection, spec: str, snapshot: Snapshot) -> Snapshot:
    directory = _directory(db, stored, snapshot)
    on_team = _team_members(db, project, stored, directory)
    on_job = _members_of(_own_tasks(db, project, stored, directory))
    return privacy.without_erased(db, project, _system(project, spec), snapshot, on_team=on_team, on_job=on_job)


def _own_tasks(db: Session, project: Project, stored: TmsConnection, directory: Directory) -> list[Task]:
    """Those that one of our files could be, and the rest of each job that one is linked to."""
    pair = project.source_lang, project.target_lang
    links = [directory.file(name, *pair, stored.files.get(name)) for name in _file_names(db, project, stored)]
    candidates = {id_ for link in links for id_ in link.candidates}
    jobs = {directory.tasks[link.id].place for link in links if link.id}
    return [task for id_, task in directory.tasks.items() if id_ in candidates or task.place in jobs]


def _members_of(tasks: Iterable[Task]) -> set[str]:
    return {id_ for task in tasks for id_ in (*task.translators, *task.reviewers)}


def _team_members(db: Session, project: Project, stored: TmsConnection, directory: Directory) -> set[str]:
    names = {person.name for person in team_of(db, project)}
    return {id_ for name in names for id_ in directory.person(name, stored.people.get(name)).candidates}


def _file_names(db: Session, project: Project, stored: TmsConnection) -> list[str]:
    """A removed file is among them only if it had a link."""
    files = db.exec(select(File).where(File.project_id == project.id).order_by(col(File.id)))
    return [file.name for file in files if not file.removed or file.name in stored.files]


def _directory(db: Session, stored: TmsConnection, snapshot: Snapshot | None = None) -> Directory:
    """Phrase names a download after neither the job nor its file, but says inside it which they are."""
    heads = select(File.name, func.substr(Original.data, 1, HEAD_BYTES)).join(Original)
    from_phrase = db.exec(heads.where(File.project_id == stored.project_id, File.format == "MXLIFF"))
    return Directory(snapshot or snapshot_of(stored), {name: phrase_job(bytes(head)) for name, head in from_phrase})


def _match(name: str, candidates: tuple[str, ...], chosen: dict[str, str]) -> Match:
    state = "left out" if chosen.get(name) == "" else {0: "unmatched", 1: "linked"}.get(len(candidates), "ambiguous")
    return Match(name, state, candidates, name in chosen)
