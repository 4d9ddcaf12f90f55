"""The stamp in each file that goes out. It names the job, and the download within it."""

import hashlib

import msgspec

from server.round_trips.tables import Package
from server.store.tables import Project


def stamp_for(project: Project, package: Package, versions: dict[str, str], unproposed: list[int]) -> str:
    """Equal for equal contents. It tells an outsider nothing."""
    return f"{_job(project)}-{_digest(package.id, package.issued_at, versions, unproposed)}"


def is_of(project: Project, stamp: str) -> bool:
    """True also for a download that the server has forgotten, as after restoring a backup."""
    return stamp.partition("-")[0] == _job(project)


def _job(project: Project) -> str:
    return _digest(project.id, project.created_at)


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:12]
