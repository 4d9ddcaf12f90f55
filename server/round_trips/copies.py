"""What is known of the copy that a returned file was made in."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlmodel import Session, col, select

from server.round_trips.recognition import Upload
from server.round_trips.tables import Download, Package
from server.store.tables import Draw, Person, Project, Segment, ServerValue


@dataclass
class Copy:
    """All by position."""

    given: Mapping[int, str]
    """The version that went out, or "" for none. A position is missing if we have no note of it."""
    maybe_given: Mapping[int, set[str]] = field(default_factory=dict)
    """Those of the sender's later downloads, any of which an unstamped file may be."""
    unproposed: set[int] = field(default_factory=set)
    """It went out, or may have, without its proposal."""
    download: Download | None = None
    holder_id: int | None = None
    """Whom it was issued to, if the stamp says."""
    redrawn: set[int] = field(default_factory=set)
    """A restore lost the draw that it went out with, and another has been made since."""


def copy_of(db: Session, sender: Person, upload: Upload) -> Copy:
    """By the stamp's download, or else on the safe side of all that the sender was given."""
    if (download := upload.download) is not None:
        package = db.get_one(Package, download.package_id)
        given, for_review = _given(package, download.versions), db.get_one(Person, package.person_id).role == "reviewer"
        # A translator's package that a reviewer returns has been translated since, so its versions say nothing.
        if sender.role == "translator" or for_review:
            unproposed = set(given if for_review and sender.role == "translator" else download.unproposed)
            return Copy(given, {}, unproposed, download, package.person_id)
        return Copy({}, holder_id=package.person_id)
    if sender.role == "reviewer":  # it may as well be the delivery as any review copy
        return Copy({})
    own = Package.person_id == sender.id, Package.file_id == upload.file_id
    given, maybe_given, unproposed = dict[int, str](), defaultdict[int, set[str]](set), set[int]()
    for package in db.exec(select(Package).where(*own).order_by(col(Package.id).desc())):
        given |= _given(package, package.versions)
    for fetched in db.exec(select(Download).join(Package).where(*own)):
        unproposed.update(fetched.unproposed)
        for position, version in fetched.versions.items():
            maybe_given[int(position)].add(version)
    if upload.stamped:  # it is none of those downloads, so a later one must not vouch for what it held
        drawn = select(Segment.position).join(Draw, col(Draw.id) == Segment.shown_draw)
        since = drawn.where(Segment.file_id == upload.file_id, Draw.created_at >= restored_at(db, sender.project_id))
        return Copy({}, unproposed=unproposed, redrawn=set(db.exec(since)))
    return Copy(given, maybe_given, unproposed)


def restored_at(db: Session, project_id: int) -> int:
    """0 unless the project has come back from a backup."""
    at = int(noted.value) if (noted := db.get(ServerValue, "restored_at")) else 0
    return at if db.get_one(Project, project_id).created_at < at else 0


def _given(package: Package, versions: Mapping[str, str]) -> dict[int, str]:
    return {position: versions.get(str(position), "") for position in range(package.first, package.last + 1)}
