"""A project's TMS: keeping its snapshot, and what the snapshot adds to the reports."""

import msgspec
from sqlmodel import Session, col, func, select

from postedit.formats.phrase_job import HEAD_BYTES, phrase_job
from postedit.observations import Observation
from reports.tms import Connection, Snapshot
from reports.tms.linking import Directory
from reports.tms.snapshot import Rate
from server.store.columns import now_ms
from server.store.tables import File, Original, Project
from server.tms.edits import record_edits, team_of
from server.tms.tables import TmsConnection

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
    before, after = (connection_for(project, one) for one in (stored.spec, spec))
    if (before.kind, before.options.get("url")) != (after.kind, after.options.get("url")):
        stored.files, stored.people = {}, {}  # another system's ids may be the same by chance
    team = {person.name for person in team_of(db, project)}
    stored.people = {name: id_ for name, id_ in stored.people.items() if name in team}  # not those who were erased
    encoded = msgspec.json.encode(msgspec.structs.replace(snapshot, edits=[]))
    if encoded != stored.snapshot:
        project.trial.revision += 1
    stored.spec, stored.snapshot, stored.read_at, stored.failure = spec, encoded, now_ms(), None
    stored.notes = snapshot.notes + record_edits(db, project, stored, snapshot)
    db.add(stored)
    return stored


def annotated(db: Session, project: Project, observations: list[Observation]) -> list[Observation]:
    stored = db.get(TmsConnection, project.id)
    return _directory(db, stored).annotate(observations, stored.files) if stored else observations


def status_of(db: Session, project: Project, stored: TmsConnection) -> Status:
    directory, pair = _directory(db, stored), (project.source_lang, project.target_lang)
    files = db.exec(select(File.name).where(File.project_id == project.id).order_by(col(File.id)))
    people = sorted({person.name for person in team_of(db, project)})
    return Status(
        stored.spec,
        stored.read_at,
        stored.failure,
        stored.notes,
        [_match(name, directory.file(name, *pair, stored.files.get(name)).candidates, stored.files) for name in files],
        [_match(name, directory.person(name, stored.people.get(name)).candidates, stored.people) for name in people],
    )


def rates_for(db: Session, project: Project) -> list[Rate]:
    """The rates of the jobs that this project's files are linked to."""
    if (stored := db.get(TmsConnection, project.id)) is None:
        return []
    linked = {file.candidates[0] for file in status_of(db, project, stored).files if file.state == "linked"}
    snapshot = snapshot_of(stored)
    jobs = {(task.client, task.project, task.job): task for task in snapshot.tasks if task.id in linked}
    return [rate for rate in snapshot.rates if any(map(rate.covers, jobs.values()))]


def _directory(db: Session, stored: TmsConnection) -> Directory:
    """Phrase names a download after neither the job nor its file, but says inside it which they are."""
    heads = select(File.name, func.substr(Original.data, 1, HEAD_BYTES)).join(Original)
    from_phrase = db.exec(heads.where(File.project_id == stored.project_id, File.format == "MXLIFF"))
    return Directory(snapshot_of(stored), {name: phrase_job(bytes(head)) for name, head in from_phrase})


def _match(name: str, candidates: tuple[str, ...], chosen: dict[str, str]) -> Match:
    state = "left out" if chosen.get(name) == "" else {0: "unmatched", 1: "linked"}.get(len(candidates), "ambiguous")
    return Match(name, state, candidates, name in chosen)
