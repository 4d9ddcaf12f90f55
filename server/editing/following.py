"""What has changed since an editor last asked, and whether the server has gone back in time since then.

A store can be put back by any means, and its counters then repeat. So an editor holds a *mark*: the name of one event
and the moment at which it was stored. A store that still has that event has everything that it had before it.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col

from postedit import protocol
from postedit.inline_code import units_of
from postedit.observations import Exclusion
from server.editing.proposals import PROPOSAL_COLUMNS, proposal_of
from server.files.intake import constraints_of
from server.segments import versioning
from server.store import chunks, project_with_id
from server.store.prepared import Prepared
from server.store.tables import Draw, Linguist, Person, Segment, Share, StoredEvent

_MARK = re.compile(r"(\d{1,10}):([\w.-]{1,64}):(\d{1,10}):(\d{1,15})")
_CURSOR = re.compile(r"(\d{1,18}) (\w+) (\w+) (.*)")

_MARK_COLUMNS = tuple(map(col, (StoredEvent.segment_id, StoredEvent.run, StoredEvent.seq, StoredEvent.received_at)))
_STORED_AT = Prepared(
    sa.select(col(StoredEvent.received_at)).filter_by(
        segment_id=sa.bindparam("segment_id"), run=sa.bindparam("run"), seq=sa.bindparam("seq")
    )
)
_NEWEST_EVENT = Prepared(
    sa.select(*_MARK_COLUMNS)
    .where(col(StoredEvent.segment_id).in_(sa.bindparam("segments", expanding=True)))
    .order_by(col(StoredEvent.received_at).desc())
    .limit(1)
)
_IN_PROJECT = col(Segment.project_id) == sa.bindparam("project")
_IS_OWN = col(Segment.translator_id) == sa.bindparam("person")
_LAST_CHANGED = Prepared(
    sa.select(col(Segment.id), col(Segment.revision)).where(_IN_PROJECT).order_by(col(Segment.revision).desc()).limit(1)
)
_STATE = sa.select(
    *map(col, (Segment.id, Segment.file_id, Segment.position, Segment.source, Segment.target, Segment.version)),
    *map(col, (Segment.confirmed, Segment.translator_id, Segment.locked, Segment.ineligible, Segment.match)),
    *map(col, (Segment.shown_draw, Segment.conflicted, Segment.note, Segment.digest)),
    *map(col, (Segment.tags, Segment.constraints, Segment.dismissed)),
)
_IN_FILE = Prepared(_STATE.where(col(Segment.file_id) == sa.bindparam("file")).order_by(col(Segment.position)))
_CHANGED = Prepared(
    _STATE.where(
        _IN_PROJECT,
        col(Segment.revision) > sa.bindparam("revision"),
        (col(Segment.file_id) + 0).in_(sa.bindparam("files", expanding=True)),  # + 0: look up by revision, not by file
    )
)
_SHARES = Prepared(
    sa.select(col(Share.file_id), col(Share.finished)).where(col(Share.person_id) == sa.bindparam("person"))
)
_LINGUIST = Prepared(sa.select(Linguist).where(col(Linguist.id) == sa.bindparam("linguist")))
_OWN = Prepared(sa.select(col(Segment.id), col(Segment.ineligible)).where(_IS_OWN).order_by(col(Segment.id)))
_SHOWN = Prepared(sa.select(*PROPOSAL_COLUMNS).where(col(Draw.id).in_(sa.bindparam("draws", expanding=True))))
_ONE_OWN = Prepared(sa.select(col(Segment.id)).where(_IS_OWN, col(Segment.file_id) == sa.bindparam("file")).limit(1))


class _Cursor(NamedTuple):
    revision: int = 0
    settings: str = ""
    """A digest of the rows from which the job's description follows."""
    assignment: str = ""
    """A digest of which segments are the translator's."""
    mark: str = ""

    @classmethod
    def parse(cls, text: str) -> "_Cursor":
        found = _CURSOR.fullmatch(text)
        return cls(int(found[1]), found[2], found[3], found[4]) if found else cls()


def changes_for(db: Session, person: Person, since: protocol.Since) -> tuple[protocol.Changes, bool]:
    """The changes to segments, and whether the job must be described again."""
    old, project = _Cursor.parse(since.cursor), project_with_id(db, person.project_id)
    shares = sorted(_SHARES.rows(db, person=person.id))
    last_segment, revision = _LAST_CHANGED.first(db, project=project.id) or (0, 0)
    gone_back = revision < old.revision or is_forgotten(db, old.mark)

    described = project.model_dump(exclude={"spent"})  # which every call to an engine changes
    rows = (
        described,
        project.editor_epoch,
        person.model_dump(),
        _LINGUIST.first(db, linguist=person.linguist_id),
        shares,
    )
    settings = _digest([sorted(row.items()) if isinstance(row, dict) else row for row in rows])
    job_changed = gone_back or settings != old.settings
    assignment = (
        _digest([project.trial_id, *map(tuple, _OWN.rows(db, person=person.id))]) if job_changed else old.assignment
    )
    reread = gone_back or assignment != old.assignment

    mark, segments = "" if gone_back else old.mark, []
    if gone_back or revision != old.revision:
        mark = mark_of(db, [last_segment], mark)
    if not reread and revision != old.revision:
        changed = _CHANGED.rows(db, project=project.id, revision=old.revision, files=[id_ for id_, _ in shares])
        files = {id_ for id_ in {row.file_id for row in changed} if has_work_in(db, person, id_)}
        segments = states_of(db, person, [row for row in changed if row.file_id in files])
    cursor = " ".join(map(str, _Cursor(revision, settings, assignment, mark)))
    changes = protocol.Changes(cursor, project.editor_epoch, segments, reread, is_forgotten(db, since.mark))
    return changes, job_changed


def mark_of(db: Session, segment_ids: Iterable[int], earlier: str = "") -> str:
    """A mark that stands for all that is stored about these segments, and for an earlier mark that still holds."""
    marked = [int(earlier.partition(":")[0])] if earlier else []
    newest = _NEWEST_EVENT.first(db, segments=[*segment_ids, *marked])
    return ":".join(map(str, newest or ()))


def is_forgotten(db: Session, mark: str) -> bool:
    """Whether the store has lost what it had when it gave out this mark."""
    found = _MARK.fullmatch(mark)
    if found is None or max(int(found[1]), int(found[3])) >= 2**31:
        return bool(mark)
    return bool(_STORED_AT.scalar(db, segment_id=int(found[1]), run=found[2], seq=int(found[3])) != int(found[4]))


def has_work_in(db: Session, person: Person, file_id: int) -> bool:
    return _ONE_OWN.first(db, person=person.id, file=file_id) is not None


def states_in(db: Session, person: Person, file_id: int) -> list[protocol.SegmentState]:
    return states_of(db, person, _IN_FILE.rows(db, file=file_id))


def states_of(db: Session, person: Person, segments: Sequence[Any]) -> list[protocol.SegmentState]:
    """Segments' rows as this translator may see them: another's comes without its proposal and conflicts."""
    person_id = person.id
    own = [segment for segment in segments if segment.translator_id == person_id]
    shown = {
        draw.segment_id: proposal_of(draw)
        for chunk in chunks(segment.shown_draw for segment in own if segment.shown_draw)
        for draw in _SHOWN.rows(db, draws=chunk)
    }
    logs = versioning.logs_of(db, [segment.id for segment in own if segment.conflicted])
    return [
        protocol.SegmentState(
            id=segment.id,
            position=segment.position,
            source=segment.source,
            target=segment.target,
            version=segment.version,
            confirmed=segment.confirmed,
            editable=segment.translator_id == person_id and not segment.locked,
            in_trial=segment.ineligible is None,
            shown=shown.get(segment.id),
            conflicts=_conflicts(logs[segment.id]) if segment.id in logs else [],
            note=segment.note,
            tags=segment.tags,
            code=units_of(segment.source),
            constraints=constraints_of(segment),
            dismissed=segment.dismissed or [],
            left_out=segment.ineligible or "",
            match=segment.match if segment.ineligible == Exclusion.MATCH else None,
            check=segment.digest[: versioning.CHECK_CHARS],
        )
        for segment in segments
    ]


def _conflicts(log: versioning.Log) -> list[protocol.Version]:
    return [protocol.Version(save.id, save.text or "", save.confirmed) for save in log.history().conflicts]


def _digest(value: object) -> str:
    return hashlib.blake2b(repr(value).encode(), digest_size=8).hexdigest()
