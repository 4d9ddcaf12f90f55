"""Who has which part of each file, and how far they are."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import sqlalchemy as sa
from msgspec import Struct
from sqlmodel import Session, col, select

from server.files.tallies import ALIKE, Tally, tallied, tallies_of
from server.store.tables import File, Person, Project, Segment, Share

_Share = tuple[int, int | None]
"""A file and a translator."""


class FileProgress(Struct):
    """An unbroken range of a file that one translator has. Locked segments are not counted."""

    file: str
    translator: str | None
    first: int
    last: int
    segments: int
    words: int
    in_trial: int
    confirmed: int
    conflicts: int
    finished: bool


def progress_of(db: Session, project: Project) -> list[FileProgress]:
    files = dict(db.exec(select(File.id, File.name).filter_by(project_id=project.id, removed=False)).all())
    finished = col(Share.finished) | col(Person.finished)
    shares = select(Share.file_id, Person.id, Person.name, finished).join(Person).where(Person.project_id == project.id)
    people: dict[_Share, tuple[str | None, bool]] = {
        (file_id, person_id): (name, done) for file_id, person_id, name, done in db.exec(shares)
    }
    by_share = defaultdict[_Share, list[Tally]](list)
    for tally in tallies_of(db, project):
        if tally.file_id in files:
            by_share[tally.file_id, tally.translator_id].append(tally)
    found = []
    for share, tallies in by_share.items():
        name, done = people.get(share, (None, False))
        for part in [tallies] if _is_unbroken(tallies) else _ranges(db, share):
            found.append((share[0], _progress(files[share[0]], name, part, finished=done)))
    return [progress for _, progress in sorted(found, key=lambda entry: (entry[0], entry[1].first))]


def _is_unbroken(tallies: Sequence[Tally]) -> bool:
    first, last = min(tally.first for tally in tallies), max(tally.last for tally in tallies)
    return last - first + 1 == sum(tally.segments for tally in tallies)


def _ranges(db: Session, share: _Share) -> Iterable[list[Tally]]:
    """The tallies of each unbroken range of a share."""
    # Along one, a segment's place in the file and its place in the share rise together.
    offset = Segment.position - sa.func.row_number().over(order_by=col(Segment.position))
    columns = (getattr(Segment, name) for name in (*ALIKE, "words", "position"))
    own = sa.select(*columns, offset.label("offset")).filter_by(file_id=share[0], translator_id=share[1]).subquery().c
    ranges = defaultdict[int, list[Tally]](list)
    for *tally, number in db.connection().execute(tallied(own).add_columns(own.offset).group_by(own.offset)):
        ranges[number].append(Tally(*tally))
    return ranges.values()


def _progress(file: str, translator: str | None, tallies: Sequence[Tally], *, finished: bool) -> FileProgress:
    unlocked = [tally for tally in tallies if not tally.locked]
    return FileProgress(
        file,
        translator,
        first=min(tally.first for tally in tallies) + 1,
        last=max(tally.last for tally in tallies) + 1,
        segments=sum(tally.segments for tally in unlocked),
        words=round(sum(tally.words for tally in unlocked)),
        in_trial=sum(tally.segments for tally in tallies if tally.ineligible is None),
        confirmed=sum(tally.segments for tally in unlocked if tally.confirmed),
        conflicts=sum(tally.segments for tally in tallies if tally.conflicted),
        finished=finished,
    )
